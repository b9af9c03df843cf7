"""Random ops. None has state: each turns the key that it is given into values."""

from minitf.ops.random.stateful import normal as normal, uniform as uniform
