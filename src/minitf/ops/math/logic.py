"""Logic on booleans, and on the bits of integers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.core import dtypes
from minitf.core.arrays import Array
from minitf.graph.tensor import Tensor
from minitf.ops.elementwise import Elementwise, binary, elementwise, unary


class Logical(Elementwise):
    accepts = (dtypes.bool,)


class LogicalAnd(Logical):
    kernel = np.logical_and


class LogicalOr(Logical):
    kernel = np.logical_or


class LogicalXor(Logical):
    kernel = np.logical_xor


class LogicalNot(Logical):
    kernel = np.logical_not


class Bitwise(Elementwise):
    accepts = dtypes.INTEGERS


class BitwiseAnd(Bitwise):
    kernel = np.bitwise_and


class BitwiseOr(Bitwise):
    kernel = np.bitwise_or


class BitwiseXor(Bitwise):
    kernel = np.bitwise_xor


class Invert(Bitwise):
    kernel = np.invert


class LeftShift(Bitwise):
    arity = 2

    def kernel(self, x: Array, y: Array) -> Array:
        return np.left_shift(x, _within_width(y))


class RightShift(Bitwise):
    arity = 2

    def kernel(self, x: Array, y: Array) -> Array:
        return np.right_shift(x, _within_width(y))


def _within_width(shift: Array) -> Array:
    return np.minimum(np.maximum(shift, 0), 8 * shift.itemsize - 1)


logical_and = binary(LogicalAnd(), "Whether both x and y hold.")
logical_or = binary(LogicalOr(), "Whether x or y holds.")
logical_xor = binary(LogicalXor(), "Whether just one of x and y holds.")
logical_not = unary(LogicalNot(), "Whether x does not hold.")
bitwise_and = binary(BitwiseAnd(), "The bits set in both x and y.")
bitwise_or = binary(BitwiseOr(), "The bits set in x or in y.")
bitwise_xor = binary(BitwiseXor(), "The bits set in just one of x and y.")
invert = unary(Invert(), "x with every bit flipped.")
left_shift = binary(LeftShift(), "x << y, where y is first brought within x's width.")
right_shift = binary(RightShift(), "x >> y, where y is first brought within x's width.")


def _by_dtype(logical: Logical, bitwise: Bitwise) -> Callable[..., Tensor]:
    """An operator that is logical on booleans and bitwise on integers."""

    def operator(*operands: Any) -> Tensor:
        dtype = next(x.dtype for x in operands if hasattr(x, "dtype"))
        return elementwise(logical if dtype == dtypes.bool else bitwise, *operands)

    return operator


and_ = _by_dtype(LogicalAnd(), BitwiseAnd())
or_ = _by_dtype(LogicalOr(), BitwiseOr())
xor = _by_dtype(LogicalXor(), BitwiseXor())
not_ = _by_dtype(LogicalNot(), Invert())
