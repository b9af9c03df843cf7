"""The scale of pixel values, and statistics of whole images."""

import math
from typing import Any

import numpy as np

from minitf.core import dtypes
from minitf.core.dtypes import DType, as_dtype
from minitf.graph.tensor import Tensor
from minitf.ops.arrays import shape
from minitf.ops.casting import cast
from minitf.ops.conversion import convert_to_tensor
from minitf.ops.images.layout import as_images
from minitf.ops.math import abs, clip_by_value, maximum, reduce_mean, reduce_prod, reduce_sum, sqrt
from minitf.ops.math.powers import log, rsqrt, square

_IMAGE_AXES = (-3, -2, -1)


def convert_image_dtype(
    image: Any, dtype: Any, saturate: bool = False, name: str | None = None
) -> Tensor:
    """The image in another dtype, rescaled: floats run from 0 to 1, integers to their maximum."""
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
    """Cast to an integer dtype, with what is out of its range at the nearer end."""
    low, high = max(int(x.dtype.min), dtype.min), min(int(x.dtype.max), dtype.max)
    if int(rounded := x.dtype.storage.type(high)) > high:
        high = int(np.nextafter(rounded, type(rounded)(0)))
    ends = np.array([low, high], x.dtype.storage)
    clipped = clip_by_value(x, ends[0], ends[1])
    # Floats reach int32 several times quicker than any narrower dtype.
    return cast(cast(clipped, dtypes.int32) if dtype.size < 4 else clipped, dtype)


def as_floats(images: Tensor) -> Tensor:
    """The images in floats from 0 to 1, for arithmetic that `like` then converts back."""
    return images if images.dtype.is_floating else convert_image_dtype(images, dtypes.float32)


def like(original: Tensor, adjusted: Tensor) -> Tensor:
    return convert_image_dtype(adjusted, original.dtype, saturate=True)


def per_image_standardization(image: Any) -> Tensor:
    """Each image in float32, with a mean of 0 and, unless it is nearly flat, a variance of 1."""
    image = cast(as_images(image, any_batch_axes=True), dtypes.float32)
    centred = image - reduce_mean(image, _IMAGE_AXES, keepdims=True)
    deviation = sqrt(reduce_mean(square(centred), _IMAGE_AXES, keepdims=True))
    least = rsqrt(cast(reduce_prod(shape(image)[-3:]), dtypes.float32))
    return centred / maximum(deviation, least)


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    a, b = as_images(a, any_batch_axes=True), as_images(b, any_batch_axes=True)
    a.shape[-3:].assert_is_compatible_with(b.shape[-3:])
    peak, a, b = (convert_image_dtype(x, dtypes.float32) for x in (cast(max_val, a.dtype), a, b))
    return (2 * log(peak) - log(reduce_mean(square(a - b), _IMAGE_AXES))) * (10 / math.log(10))


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels."""
    images = as_images(images)
    down = images[..., 1:, :, :] - images[..., :-1, :, :]
    across = images[..., 1:, :] - images[..., :-1, :]
    return reduce_sum(abs(down), _IMAGE_AXES) + reduce_sum(abs(across), _IMAGE_AXES)
