"""Rounding, signs, and tests for the floats that are not numbers."""

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zeros_like
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.elementwise import Elementwise, elementwise
from minitf._src.ops.math.comparison import maximum, minimum
from minitf._src.ops.math.complex_numbers import ComplexAbs
from minitf._src.runtime.native.builder import by_kernel


class Rounding(Elementwise):
    accepts = dtypes.FLOATS

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (None,)


class Floor(Rounding):
    kernel = np.floor


class Ceil(Rounding):
    kernel = np.ceil


class Rint(Rounding):
    kernel = np.rint


class Round(Elementwise):
    def kernel(self, x: Array) -> Array:
        return np.rint(x) if x.dtype.kind == "f" else x

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (None,)

    native = by_kernel


class Sign(Elementwise):
    kernel = np.sign
    accepts = dtypes.SIGNED

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (zeros_like(x),)  # Zeros, where TensorFlow gives None for the roundings.


class Abs(Elementwise):
    kernel = np.absolute
    accepts = dtypes.SIGNED + dtypes.COMPLEX

    def on_complex(self, *operands: Tensor) -> Tensor:
        return ComplexAbs()(*operands)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec(dtypes.SIGNED)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy * sign(x),)


class NextAfter(Elementwise):
    kernel = np.nextafter
    accepts = (dtypes.float32, dtypes.float64)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor, toward: Tensor) -> Gradients:
        return dy, zeros_like(dy)


class FloatTest(Elementwise):
    accepts = dtypes.FLOATS
    result = dtypes.bool


class IsNan(FloatTest):
    kernel = np.isnan


class IsInf(FloatTest):
    kernel = np.isinf


class IsFinite(FloatTest):
    kernel = np.isfinite


def floor(x: TensorLike, name: str | None = None) -> Tensor:
    """The greatest whole number that is not above x."""
    return elementwise(Floor(), x)


def ceil(x: TensorLike, name: str | None = None) -> Tensor:
    """The least whole number that is not below x."""
    return elementwise(Ceil(), x)


def rint(x: TensorLike, name: str | None = None) -> Tensor:
    """The whole number nearest to a float. Halves go to the even one."""
    return elementwise(Rint(), x)


def round(x: TensorLike, name: str | None = None) -> Tensor:
    """The whole number nearest to x. Halves go to the even one.

    Args:
        x: Numbers. The dtype stays as it is.
        name: Has no effect.

    >>> tf.round([0.5, 1.5, 2.7]).numpy().tolist()
    [0.0, 2.0, 3.0]
    """
    return elementwise(Round(), x)


def sign(x: TensorLike, name: str | None = None) -> Tensor:
    """-1, 0 or 1, as x is negative, zero or positive."""
    return elementwise(Sign(), x)


def abs(x: TensorLike, name: str | None = None) -> Tensor:
    """The absolute value of x, which is real even if x is complex.

    Args:
        x: Numbers.
        name: Has no effect.

    >>> tf.abs([-2, 3]).numpy().tolist()
    [2, 3]
    """
    return elementwise(Abs(), x)


def nextafter(x1: TensorLike, x2: TensorLike, name: str | None = None) -> Tensor:
    """The float next to x1 in the direction of x2."""
    return elementwise(NextAfter(), x1, x2)


def is_nan(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x is NaN."""
    return elementwise(IsNan(), x)


def is_inf(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x is an infinity."""
    return elementwise(IsInf(), x)


def is_finite(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether x is neither NaN nor an infinity."""
    return elementwise(IsFinite(), x)


@on_values("value")
def saturate_cast(value: TensorLike, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """Like `cast`, but a value beyond the dtype's range becomes the nearest that is within it."""
    x = convert_to_tensor(value)
    source, target = x.dtype, as_dtype(dtype)
    # Every dtype's limits are whole numbers, which Python compares exactly.
    low, high = max(int(source.min), int(target.min)), min(int(source.max), int(target.max))
    if (low, high) == (int(source.min), int(source.max)):
        return cast(x, target)
    bounds = np.array([low, high], source.storage)
    if bounds[1].item() > high:  # As a float, the greatest integer can round up out of range.
        bounds[1] = np.nextafter(bounds[1], bounds[0])
    return cast(maximum(minimum(x, bounds[1]), bounds[0]), target)
