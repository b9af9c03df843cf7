"""The scale of pixel values, and statistics of whole images."""

import math
from dataclasses import dataclass

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.lowering import Composed
from minitf._src.graph.op import Batched
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import shape
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.elementwise import Elementwise
from minitf._src.ops.images.layout import as_images, check_rank, example_images, fill_by_pieces
from minitf._src.ops.math import abs, maximum, reduce_mean, reduce_prod, reduce_sum, sqrt
from minitf._src.ops.math.powers import log, square
from minitf._src.runtime.native.builder import by_kernel

_IMAGE_AXES = (-3, -2, -1)


def convert_image_dtype(
    image: TensorLike, dtype: DTypeLike, saturate: bool = False, name: str | None = None
) -> Tensor:
    """The image in another dtype, rescaled: floats run from 0 to 1, integers to their maximum.

    Args:
        image: Pixels, in any shape.
        dtype: The result's dtype.
        saturate: Whether to clip what the new dtype cannot hold.
        name: Has no effect.

    >>> tf.image.convert_image_dtype(np.uint8([0, 255]), tf.float32).numpy().tolist()
    [0.0, 1.0]
    """
    image, dtype = convert_to_tensor(image), as_dtype(dtype)
    if image.dtype is dtype:
        return image
    if not (dtype.is_numeric and image.dtype.is_numeric):
        raise TypeError(f"Images are numbers: cannot convert {image.dtype.name} to {dtype.name}.")
    if dtype.is_floating:
        return (
            cast(image, dtype) * (1 / image.dtype.max)
            if image.dtype.is_integer
            else cast(image, dtype)
        )
    narrow = _saturated if saturate else cast
    if image.dtype.is_floating:
        return narrow(image * (dtype.max + 0.5), dtype)
    old, new = image.dtype.max + 1, dtype.max + 1
    return (
        narrow(image // (old // new), dtype) if old > new else narrow(image, dtype) * (new // old)
    )


def _saturated(x: Tensor, dtype: DType) -> Tensor:
    return SaturatePixels(dtype)(x)


@dataclass(frozen=True)
class SaturatePixels(Elementwise):
    """Cast to an integer dtype, with what is out of its range at the nearer end."""

    dtype: DType
    allocates = True

    def kernel(self, x: Array) -> Array:
        own = as_dtype(x.dtype)
        low, high = max(int(own.min), self.dtype.min), min(int(own.max), self.dtype.max)
        if int(rounded := x.dtype.type(high)) > high:
            high = int(np.nextafter(rounded, x.dtype.type(0)))
        clipped = np.minimum(np.maximum(x, x.dtype.type(low)), x.dtype.type(high))
        # By way of int32, so that NaN gives the same wherever it stands.
        return (clipped.astype(np.int32) if self.dtype.size < 4 else clipped).astype(
            self.dtype.storage
        )

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(x.shape, self.dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(dtypes.INTEGERS)), draw.spec(dtypes.NUMBERS)

    native = by_kernel


def as_floats(images: Tensor) -> Tensor:
    """The images in floats from 0 to 1, for arithmetic that `in_dtype_of` converts back."""
    return images if images.dtype.is_floating else convert_image_dtype(images, dtypes.float32)


def in_dtype_of(original: Tensor, adjusted: Tensor) -> Tensor:
    return convert_image_dtype(adjusted, original.dtype, saturate=True)


class StandardizeImages(Composed):
    allocates = True

    def lower(self, images: Tensor) -> Tensor:
        x = cast(images, dtypes.float32)
        centred = x - reduce_mean(x, _IMAGE_AXES, keepdims=True)
        variance = reduce_mean(square(centred), _IMAGE_AXES, keepdims=True)
        least = 1 / cast(reduce_prod(shape(x)[-3:]), dtypes.float32)
        return centred / sqrt(maximum(variance, least))

    def kernel(self, images: Array) -> Array:
        """`lower`'s six passes over a batch of photos would each go out to main memory."""
        check_rank(images.shape)
        result = np.empty(images.shape, np.float32)
        count, length = math.prod(images.shape[:-3]), math.prod(images.shape[-3:])
        rows, into = images.reshape(count, length), result.reshape(count, length)

        def fill(run: slice) -> None:
            piece = into[run]
            piece[...] = rows[run]
            piece -= piece.sum(1, keepdims=True) / length
            variance = np.square(piece).sum(1, keepdims=True) / length
            piece /= np.sqrt(np.maximum(variance, 1 / np.float32(length)))

        fill_by_pieces(fill, count, length)
        return result

    def batch(self, batched: Batched, images: Tensor) -> Tensor:
        return self(images)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), example_images(draw)


def per_image_standardization(image: TensorLike) -> Tensor:
    """Each image in float32, with a mean of 0 and, unless it is nearly flat, a variance of 1."""
    image = as_images(image, any_batch_axes=True)
    return StandardizeImages()(convert_one("per_image_standardization", image, dtypes.NUMBERS))


def psnr(a: TensorLike, b: TensorLike, max_val: TensorLike, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    a, b = as_images(a, any_batch_axes=True), as_images(b, any_batch_axes=True)
    a.shape[-3:].assert_is_compatible_with(b.shape[-3:])
    peak, a, b = (convert_image_dtype(x, dtypes.float32) for x in (cast(max_val, a.dtype), a, b))
    return (2 * log(peak) - log(reduce_mean(square(a - b), _IMAGE_AXES))) * (10 / math.log(10))


def total_variation(images: TensorLike, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels."""
    images = as_images(images)
    down = images[..., 1:, :, :] - images[..., :-1, :, :]
    across = images[..., 1:, :] - images[..., :-1, :]
    return reduce_sum(abs(down), _IMAGE_AXES) + reduce_sum(abs(across), _IMAGE_AXES)
