"""The ops. The files here are what the families in the folders share."""

from minitf._src.ops import operators as operators
