"""Logic on booleans, and on the bits of integers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import Elementwise, elementwise
from minitf._src.runtime.native.builder import by_kernel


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

    native = by_kernel


class RightShift(Bitwise):
    arity = 2

    def kernel(self, x: Array, y: Array) -> Array:
        return np.right_shift(x, _within_width(y))

    native = by_kernel


def _within_width(shift: Array) -> Array:
    return np.minimum(np.maximum(shift, 0), 8 * shift.itemsize - 1)


def logical_and(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Whether both x and y hold.

    Args:
        x: Bools.
        y: Bools. The two broadcast.
        name: Has no effect.

    >>> tf.logical_and([True, False], True).numpy().tolist()
    [True, False]
    """
    return elementwise(LogicalAnd(), x, y)


def logical_or(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Whether x or y holds."""
    return elementwise(LogicalOr(), x, y)


def logical_xor(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Whether just one of x and y holds."""
    return elementwise(LogicalXor(), x, y)


def logical_not(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x does not hold."""
    return elementwise(LogicalNot(), x)


def bitwise_and(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The bits set in both x and y."""
    return elementwise(BitwiseAnd(), x, y)


def bitwise_or(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The bits set in x or in y."""
    return elementwise(BitwiseOr(), x, y)


def bitwise_xor(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The bits set in just one of x and y."""
    return elementwise(BitwiseXor(), x, y)


def invert(x: TensorLike, name: str | None = None) -> Tensor:
    """x with every bit flipped."""
    return elementwise(Invert(), x)


def left_shift(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x << y, where y is first brought within x's width."""
    return elementwise(LeftShift(), x, y)


def right_shift(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x >> y, where y is first brought within x's width."""
    return elementwise(RightShift(), x, y)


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
