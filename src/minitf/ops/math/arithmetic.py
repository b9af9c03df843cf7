"""The ops behind `+`, `-`, `*`, `/`, `//` and `%`."""

from typing import Any

import numpy as np

from minitf.core import dtypes
from minitf.core.arrays import Array
from minitf.graph.op import Gradients
from minitf.graph.tensor import Tensor
from minitf.ops.casting import cast
from minitf.ops.conversion import convert_alike
from minitf.ops.elementwise import Elementwise, binary, elementwise, unary


class AddV2(Elementwise):
    kernel = np.add
    accepts = (*dtypes.NUMBERS, dtypes.string)
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy, dy


class Sub(Elementwise):
    kernel = np.subtract
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy, -dy


class Mul(Elementwise):
    kernel = np.multiply
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy * y, dy * x


class RealDiv(Elementwise):
    kernel = np.divide
    accepts = dtypes.FLOATS
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy / y, -dy * z / y


class Neg(Elementwise):
    kernel = np.negative
    accepts = dtypes.SIGNED

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (-dy,)


class FloorDiv(Elementwise):
    arity = 2
    can_raise = True

    def kernel(self, x: Array, y: Array) -> Array:
        if x.dtype.kind == "f":
            return np.floor(x / y)
        return np.floor_divide(x, _divisor(x, y))

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return None, None


class FloorMod(Elementwise):
    arity = 2
    can_raise = True

    def kernel(self, x: Array, y: Array) -> Array:
        if x.dtype.kind == "f":
            return np.mod(x, y)
        # NumPy's integer division by a scalar is several times faster than its remainder.
        return np.subtract(x, np.multiply(np.floor_divide(x, _divisor(x, y)), y))

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy, -dy * (x // y)


def _divisor(x: Array, y: Array) -> Array:
    if x.size and not (y.all() if y.ndim else y):
        raise ValueError("Integer division by zero.")
    return y


add = binary(AddV2(), "x + y. Strings are joined.")
subtract = binary(Sub(), "x - y.")
multiply = binary(Mul(), "x * y.")
floordiv = binary(FloorDiv(), "x / y, rounded toward minus infinity.")
floormod = binary(FloorMod(), "The remainder of `floordiv`, with the sign of y.")
negative = unary(Neg(), "-x.")
_REAL_DIV = RealDiv()


def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y. Integers of up to 16 bits give float32, and wider ones float64."""
    if hasattr(x, "map_values") or hasattr(y, "map_values"):
        return (x if hasattr(x, "map_values") else y).map_values(divide, (x, y))
    x, y = convert_alike("RealDiv", (x, y), dtypes.NUMBERS)
    if x.dtype.is_integer:
        wide = dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
        x, y = cast(x, wide), cast(y, wide)
    return elementwise(_REAL_DIV, x, y)
