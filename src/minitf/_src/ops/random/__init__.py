"""Random ops. None has state: each turns the key that it is given into values."""

from minitf._src.ops.random.stateful import normal as normal, uniform as uniform
