"""Contrast, the one adjustment of tone that looks beyond a single pixel."""

import math
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.lowering import Composed
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import on_whole_columns
from minitf._src.ops.casting import cast
from minitf._src.ops.images.layout import (
    check_rank,
    example_images,
    fill_by_pieces,
    on_first_axes,
    size_of,
)
from minitf._src.ops.math import cumsum, reduce_prod
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.folds import in_turn
from minitf._src.runtime.native.scalars import converted
from minitf._src.runtime.native.values import Value


class AdjustContrastv2(Composed):
    """Takes images and a factor, and gives `(x - mean) * factor + mean`, in at least float32.

    A channel's total is found by adding up each column from the top, and then those sums from the
    left, starting from 0. The mean is that over `height * width`.
    """

    allocates = True

    def lower(self, images: Tensor, factor: Tensor) -> Tensor:
        x = images if images.dtype is dtypes.float64 else cast(images, dtypes.float32)
        columns = cumsum(x, -3)[..., -1:, :, :]  # Unlike reduce_sum, it always adds in turn.
        mean = (cumsum(columns, -2)[..., -1:, :] + 0) / cast(reduce_prod(size_of(x)), x.dtype)
        return cast((x - mean) * on_first_axes(cast(factor, x.dtype), x) + mean, images.dtype)

    def kernel(self, images: Array, factor: Array) -> Array:
        """`lower` would spend its time in loops over three channels."""
        check_rank(images.shape[factor.ndim :])
        *batch, height, width, channels = images.shape
        result = np.empty(images.shape, np.promote_types(images.dtype, np.float32))
        count = math.prod(batch)
        lines, into = (x.reshape(count, height, width * channels) for x in (images, result))
        factors = factor.repeat(count // factor.size).reshape(count, 1, 1)

        def fill(run: slice) -> None:
            pixels = np.ascontiguousarray(lines[run], result.dtype)
            totals = _sum_in_turn(_sum_in_turn(pixels).reshape(len(pixels), width, channels))
            means = np.tile(totals / (height * width), width)[:, np.newaxis]
            piece = np.subtract(pixels, means, out=into[run])
            piece *= factors[run]
            piece += means

        if result.size:
            fill_by_pieces(fill, count, height * width * channels)
        return result.astype(images.dtype, copy=False)

    def native(self, b: Builder, images: Value, factor: Value) -> Value:
        x, zero = b.shared(images), images.dtype.type(0)
        totals = in_turn(np.add, in_turn(np.add, x, [x.ndim - 3], zero), [x.ndim - 3], zero)
        mean = (totals / converted(x.shape[-3] * x.shape[-2], x.dtype))[..., None, None, :]
        return (x - mean) * factor.with_shape([]) + mean

    batch = on_whole_columns

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), example_images(draw, dtypes.FLOATS), TensorSpec(())


def _sum_in_turn(x: Array) -> Any:
    """Along the middle of three axes. Were the last of length 1, `sum` would add pairwise."""
    return (x.sum(1) if x.shape[2] > 1 else x.cumsum(1)[:, -1]) + 0
