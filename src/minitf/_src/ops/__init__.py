"""The ops. The files here are what the families in the folders share."""

from minitf._src.ops import loop_compiler as loop_compiler, operators as operators
