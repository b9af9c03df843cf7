"""Ops that compute. `__all__` lists the top-level `tf.*` names."""

from minitf.ops.math.arithmetic import add, divide, multiply, negative, subtract

__all__ = ["add", "divide", "multiply", "negative", "subtract"]
