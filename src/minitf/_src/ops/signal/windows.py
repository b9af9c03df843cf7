"""Windows, which fade a frame in and out. One of a static length is a constant in a trace."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.joining import concat
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.powers import sqrt, square
from minitf._src.ops.math.scans import cumsum
from minitf._src.ops.math.trigonometry import cos, sin
from minitf._src.ops.signal.sizes import as_size, known_size, precomputed


class KaiserWindow(Op):
    def kernel(self, length: Array, beta: Array) -> Array:
        return np.kaiser(length.item(), beta.item())

    def infer(self, length: Tensor, beta: Tensor) -> TensorSpec:
        return TensorSpec([known_size(length)], dtypes.float64)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        length = Within(TensorSpec((), dtypes.int32), 0, 9)
        return cls(), length, Within(TensorSpec((), dtypes.float64), 0, 20)


def _window(function: Callable[..., Tensor], window_length: Any, dtype: Any, *rest: Any) -> Tensor:
    """`function(length, *rest)`, which is computed in float64."""
    if not (dtype := as_dtype(dtype)).is_floating:
        raise ValueError(f"A window's `dtype` must be a float, not {dtype.name}.")
    length = as_size(window_length, "window_length")
    if (known_size(length) or 0) < 0:
        raise ValueError(f"`window_length` cannot be negative, but is {known_size(length)}.")
    settings = [cast(each, dtypes.float64) for each in rest]
    return precomputed(lambda *known: cast(function(*known), dtype), length, *settings)


def _places(length: Tensor) -> Tensor:
    return cast(range_(length), dtypes.float64)


def _raised_cosine(length: Tensor, periodic: Tensor, middle: Tensor) -> Tensor:
    # As in TensorFlow, a window of odd length is symmetric even if asked to be periodic.
    period = cast(length - 1, dtypes.float64) + periodic * cast(length % 2 == 0, dtypes.float64)
    window = middle - (1 - middle) * cos(2 * math.pi * _places(length) / period)
    return where(length == 1, 1, window)


def hann_window(
    window_length: TensorLike,
    periodic: TensorLike = True,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """One period of a cosine, from 0 up to 1 and back. A `periodic` one lacks the last 0."""
    return _window(_raised_cosine, window_length, dtype, periodic, 0.5)


def hamming_window(
    window_length: TensorLike,
    periodic: TensorLike = True,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Like `hann_window`, but from 0.08."""
    return _window(_raised_cosine, window_length, dtype, periodic, 0.54)


def vorbis_window(
    window_length: TensorLike, dtype: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """A window whose square, laid half over itself, sums to 1, as `mdct` needs."""

    def window(length: Tensor) -> Tensor:
        angles = math.pi * (_places(length) + 0.5) / cast(length, dtypes.float64)
        return sin(math.pi / 2 * square(sin(angles)))

    return _window(window, window_length, dtype)


def kaiser_window(
    window_length: TensorLike,
    beta: TensorLike = 12.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A bell made of a Bessel function, which narrows as `beta` grows."""
    return _window(KaiserWindow(), window_length, dtype, beta)


def kaiser_bessel_derived_window(
    window_length: TensorLike,
    beta: TensorLike = 12.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A window for `mdct`, from the running sum of a Kaiser window. Its length is made even."""

    def window(length: Tensor, beta: Tensor) -> Tensor:
        sums = cumsum(KaiserWindow()(length // 2 + 1, beta))
        rising = sqrt(sums[:-1] / sums[-1])
        return concat([rising, rising[::-1]], 0)

    return _window(window, window_length, dtype, beta)
