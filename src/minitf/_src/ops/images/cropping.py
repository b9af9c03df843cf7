"""Cropping and padding, which are one op: a window that may reach beyond the image."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from minitf._src.core import arrays, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor, static_shape, static_value
from minitf._src.ops.arrays import shape
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.arrays.windows import cut_windows
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.images.layout import as_images, as_ranked_images, example_images, pair, size_of
from minitf._src.ops.math import abs, sign
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value, as_index


@dataclass(frozen=True)
class ExtractWindow(Varying):
    """Takes a tensor, and the window's start and size on some axes. Outside it all is zero."""

    only: Literal["crop", "pad", None] = None
    kept_axes: int = 1  # How many axes follow those of the window: an image's channels.

    def kernel(self, x: Array, start: Array, size: Array) -> Array:
        axes = self._axes(x.ndim, len(start))
        whole, starts, sizes = x.shape[axes], start.tolist(), size.tolist()
        self._check(whole, starts, sizes)
        kept: Any = [slice(None)] * self.kept_axes
        source: Any = [
            slice(max(first, 0), min(max(first + count, 0), max(first, limit)))
            for limit, first, count in zip(whole, starts, sizes, strict=True)
        ]
        overlap = x[..., *source, *kept]
        if list(overlap.shape[axes]) == sizes:
            return overlap
        dims = (*x.shape[: axes.start], *sizes, *x.shape[axes.stop :])
        window = arrays.zeros(dims, dtypes.as_dtype(x.dtype))
        target: Any = [
            slice(max(-first, 0), max(-first, 0) + count)
            for first, count in zip(starts, overlap.shape[axes], strict=True)
        ]
        window[..., *target, *kept] = overlap
        return window

    def native(self, b: Builder, x: Value, start: Value, size: Value) -> Value:
        axes = range(x.ndim)[self._axes(x.ndim, len(start.indices()))]
        before, shape = [0] * x.ndim, list(x.shape)
        for axis, first, count in zip(axes, start.indices(), size.indices(), strict=True):
            limit, shape[axis] = x.shape[axis], count
            b.check_shape([count])
            b.require((count >= self.kept_axes) & (first > -(2**31)) & (first < 2**31))
            if self.only == "crop":
                b.require((first >= 0) & (first <= limit - count))
                x = views.span(x, axis, first, count)
                continue
            if self.only == "pad":
                b.require((first >= limit - count) & (first <= 0))
            low, high = (np.minimum(np.maximum(end, 0), limit) for end in (first, first + count))
            x = views.span(x, axis, as_index(low), as_index(high - low))
            before[axis] = as_index(np.minimum(np.maximum(-first, 0), count))
        return x if self.only == "crop" else views.padded(x, before, shape, x.dtype.type(0))

    def _axes(self, rank: int, count: int) -> slice:
        if rank < count + self.kept_axes:
            raise ValueError(f"Expected at least {count + self.kept_axes} axes, but got {rank}.")
        return slice(rank - self.kept_axes - count, rank - self.kept_axes)

    def _check(self, whole: Any, starts: list[int], sizes: list[int]) -> None:
        if min(sizes, default=1) < self.kept_axes:  # An image may not be empty.
            raise ValueError(f"The target size must be positive, not {sizes}.")
        for limit, first, count in zip(whole, starts, sizes, strict=True):
            if limit is None:
                continue
            if self.only == "crop" and not 0 <= first <= limit - count:
                raise ValueError(
                    f"A crop of {sizes} at the offset {starts} does not fit in {list(whole)}."
                )
            if self.only == "pad" and not limit - count <= first <= 0:
                raise ValueError(
                    f"An image of {list(whole)} at the offset {[-each for each in starts]} does "
                    f"not fit in {sizes}."
                )

    def check_early(self, x: Tensor, start: Tensor, size: Tensor) -> None:
        """Raise ValueError, as TensorFlow does, if the arguments are already known to be wrong."""
        starts, sizes = static_value(start), static_value(size)
        if starts is not None and sizes is not None:
            self._check(x.shape[-3:-1] or [None, None], starts.tolist(), sizes.tolist())

    def infer(self, x: Tensor, start: Tensor, size: Tensor) -> TensorSpec:
        sizes = static_shape(size)
        if sizes is not None and not self.kept_axes:
            return TensorSpec(sizes, x.dtype)
        if sizes is None or x.shape.rank is None:
            return TensorSpec(x.shape.rank and [None] * x.shape.rank, x.dtype)
        axes = self._axes(x.shape.rank, len(sizes))
        return TensorSpec(x.shape[: axes.start] + sizes + x.shape[axes.stop :], x.dtype)

    def stacked_kernel(self, x: Array, start: Array, size: Array) -> Any:
        axes = self._axes(x.ndim - 1, start.shape[1])
        if (size != size[0]).any() or (size[0] <= 0).any():
            return NotImplemented
        dims = list(x.shape[1:])
        whole, dims[axes] = np.array(dims[axes]), size[0].tolist()
        if (start == start[0]).all():
            check_budget(len(x), len(x) * int(np.prod(dims)) * x.itemsize)
            return self.kernel(x, start[0], size[0])
        if self.only == "pad" or (start < 0).any() or (start > whole - size).any():
            return NotImplemented
        return cut_windows(x, dims, dict(enumerate(start.T, axes.start)))

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, start: Tensor, size: Tensor) -> Gradients:
        whole = size_of(x) if self.kept_axes else shape(x)
        return ExtractWindow(None, self.kept_axes)(dy, -start, whole), None, None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        modes: list[Any] = [None, "crop", "pad"]
        start = Within(TensorSpec([2], dtypes.int32), draw.choice([0, -5]), draw.choice([1, 0, 5]))
        size = np.array(draw.shape(2, 2, 1), np.int32)
        return cls(draw.choice(modes)), example_images(draw), start, size


def _window(op: ExtractWindow, image: Tensor, start: Tensor, size: Tensor) -> Tensor:
    op.check_early(image, start, size)
    return op(image, start, size)


def crop_to_bounding_box(
    image: TensorLike,
    offset_height: TensorLike,
    offset_width: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
) -> Tensor:
    """The part of each image that has this top left corner and size."""
    start, size = pair(offset_height, offset_width), pair(target_height, target_width)
    return _window(ExtractWindow("crop"), as_ranked_images(image), start, size)


def pad_to_bounding_box(
    image: TensorLike,
    offset_height: TensorLike,
    offset_width: TensorLike,
    target_height: TensorLike,
    target_width: TensorLike,
) -> Tensor:
    """Each image on a larger canvas of zeros, with its top left corner at the offset."""
    start, size = -pair(offset_height, offset_width), pair(target_height, target_width)
    return _window(ExtractWindow("pad"), as_ranked_images(image), start, size)


def resize_with_crop_or_pad(
    image: TensorLike, target_height: TensorLike, target_width: TensorLike
) -> Tensor:
    """Each image at the target size, about its centre: cut where larger, padded where smaller."""
    image, size = as_ranked_images(image), pair(target_height, target_width)
    excess = size_of(image) - size
    return _window(ExtractWindow(), image, abs(excess) // 2 * sign(excess), size)


def central_crop(image: TensorLike, central_fraction: TensorLike) -> Tensor:
    """The middle of each image: about this share of its height and of its width."""
    image = as_images(image)
    fraction = cast(central_fraction, dtypes.float64)
    if (known := static_value(fraction)) is not None and not 0 < known <= 1:
        raise ValueError(f"`central_fraction` must be in (0, 1], not {known}.")
    size = size_of(image)
    whole = cast(size, dtypes.float64)
    start = cast((whole - whole * fraction) / 2, dtypes.int32)
    return ExtractWindow("crop")(image, start, size - 2 * start)
