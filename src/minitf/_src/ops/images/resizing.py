"""`tf.image.resize`. The arithmetic is in `resampling.py`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.tensor import Tensor, static_shape, static_value
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import Sizes
from minitf._src.ops.images import resampling
from minitf._src.ops.images.cropping import ExtractWindow
from minitf._src.ops.images.layout import (
    as_images,
    as_ranked_images,
    check_rank,
    example_images,
    fill_by_pieces,
    pair,
    size_of,
    with_size,
)
from minitf._src.ops.images.native_resizing import resized
from minitf._src.ops.math import floor, maximum, reduce_max, reduce_min, round
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


class ResizeMethod:
    """The names that `resize` takes as its method."""

    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"
    BICUBIC = "bicubic"
    AREA = "area"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    GAUSSIAN = "gaussian"
    MITCHELLCUBIC = "mitchellcubic"


@dataclass(frozen=True)
class Resize(Varying):
    """Takes images and a size. `resampling.taps` gives each axis's places and weights.

    Pixels are cast to float32, and each step rounds. Plain bilinear mixes across and then down, as
    `a + (b - a) * weights[1]`. Other methods start from the first tap's `pixel * weight` and add
    the other taps' products in order, down and then across.
    """

    method: str
    antialias: bool
    allocates = True
    is_heavy = True

    def kernel(self, images: Array, size: Array) -> Array:
        storage = images.dtype if self.method == "nearest" else np.float32
        out = np.empty(_resized_shape(images, size), storage)
        count = math.prod(images.shape[:-3])
        stack, into = (x.reshape(count, *x.shape[-3:]) for x in (images, out))

        def fill(run: slice) -> None:
            resampling.resample(stack[run], self.method, self.antialias, into[run])

        if out.size:
            fill_by_pieces(fill, count, out.size // count)
        return out

    def infer(self, images: Tensor, size: Tensor) -> TensorSpec:
        dtype = images.dtype if self.method == "nearest" else dtypes.float32
        size.shape.assert_is_compatible_with([2])
        return TensorSpec(with_size(images, static_shape(size) or [None, None]), dtype)

    def stacked_kernel(self, images: Array, sizes: Array) -> Any:
        if (sizes != sizes[0]).any():
            return NotImplemented
        row = _resized_shape(images[0, ...], sizes[0, ...])
        check_budget(len(images), len(images) * math.prod(row) * dtypes.float32.size)
        return self.kernel(images, sizes[0])

    def gradient(self, dy: Tensor, y: Tensor, images: Tensor, size: Tensor) -> Gradients:
        return ResizeGrad(self.method, self.antialias)(dy, images), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op = cls(draw.choice(resampling.METHODS), draw.flag())
        return op, example_images(draw), np.array(draw.shape(2, 2, 1), np.int32)

    def native(self, b: Builder, images: Value, size: Value) -> Value:
        return resized(b, images, size, self.method, self.antialias)


def _resized_shape(images: Array, size: Array) -> tuple[int, ...]:
    check_rank(images.shape)
    if size.shape != (2,) or min(sizes := size.tolist()) < 1:
        raise ValueError(f"The size must be a positive height and width, not {size.tolist()}.")
    if 0 in images.shape[-3:-1]:
        raise ValueError(f"An image of shape {images.shape} has no pixels to resize.")
    return (*images.shape[:-3], *sizes, images.shape[-1])


@dataclass(frozen=True)
class ResizeGrad(Op):
    """Takes the gradient of resized images, and the images, and transposes the linear map."""

    method: str
    antialias: bool

    def kernel(self, dy: Array, images: Array) -> Array:
        down, across = (
            resampling.as_matrix(resampling.taps(self.method, self.antialias, old, new), old).T
            for old, new in zip(images.shape[-3:-1], dy.shape[-3:-1], strict=True)
        )
        planes = np.moveaxis(dy, -1, -3)
        return np.moveaxis(down @ planes @ across.T, -3, -1).astype(images.dtype, "C")

    def infer(self, dy: Tensor, images: Tensor) -> TensorSpec:
        return images.spec

    def gradient(self, ddx: Tensor, dx: Tensor, dy: Tensor, images: Tensor) -> Gradients:
        return cast(Resize(self.method, self.antialias)(ddx, size_of(dy)), dy.dtype), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        images = example_images(draw, [dtypes.float32])
        dy = TensorSpec([*images.shape[:-3], *draw.shape(2, 2, 1), images.shape[-1]])
        return cls(draw.choice(resampling.METHODS), draw.flag()), dy, images


@composite_dispatch
def resize(
    images: TensorLike,
    size: Sizes,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each image at another size, in float32 unless the method is "nearest".

    Args:
        images: `[height, width, channels]`, or a batch of those.
        size: The new `[height, width]`.
        method: One of `tf.image.ResizeMethod`.
        preserve_aspect_ratio: Whether to give the largest undistorted image that fits in `size`.
        antialias: Whether to widen the filter when shrinking, so that every pixel counts.
        name: Has no effect.

    >>> tf.image.resize(tf.zeros([8, 8, 3]), [4, 6]).shape.as_list()
    [4, 6, 3]
    """
    if method not in resampling.METHODS:
        raise ValueError(f"`method` must be one of {resampling.METHODS}, not {method!r}.")
    images = convert_one("resize", as_images(images), dtypes.NUMBERS)
    size = convert_to_tensor(size, dtype_hint=dtypes.int32)
    if not size.dtype.is_integer or not size.shape.is_compatible_with([2]):
        raise ValueError(f"`size` must be two integers, [height, width], not {size.spec.brief}.")
    if (known := static_value(size)) is not None and known.min() < 0:
        raise ValueError(f"`size` cannot be negative, but is {known.tolist()}.")
    if preserve_aspect_ratio:
        old = cast(size_of(images), dtypes.float32)
        size = cast(round(reduce_min(cast(size, dtypes.float32) / old) * old), dtypes.int32)
    return Resize(method, bool(antialias))(images, convert_sizes("resize", size))


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = ResizeMethod.BILINEAR,
    antialias: bool = False,
) -> Tensor:
    """Each image scaled to fit the target without distortion, and centred on zeros."""
    image, size = as_ranked_images(image), pair(target_height, target_width)
    if (known := static_value(size)) is not None and known.min() < 1:
        raise ValueError(f"The target size must be positive, not {known.tolist()}.")
    old, target = cast(size_of(image), dtypes.float32), cast(size, dtypes.float32)
    fitted = old / reduce_max(old / target)
    margin = cast(maximum(floor((target - fitted) / 2), 0), dtypes.int32)
    resized = resize(image, cast(fitted, dtypes.int32), method, antialias=antialias)
    return ExtractWindow("pad")(resized, -margin, size)
