"""Colour spaces, and adjustments of colour and tone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf.core import dtypes
from minitf.core.arrays import Array
from minitf.core.specs import TensorSpec
from minitf.graph.examples import Draw, Example, Within
from minitf.graph.op import Batched, Op
from minitf.graph.tensor import Tensor, static_value
from minitf.ops.arrays import ensure_shape, stack, unstack
from minitf.ops.batching import all_batched
from minitf.ops.casting import cast
from minitf.ops.conversion import convert_one, convert_to_tensor
from minitf.ops.images.layout import as_images
from minitf.ops.images.pixels import as_floats, convert_image_dtype, like
from minitf.ops.math import pow, reduce_mean

Planes = Sequence[Array] | Array

_GREY = [[0.2989, 0.5870, 0.1140]]
_YUV = [
    [0.299, 0.587, 0.114],
    [-0.14714119, -0.28886916, 0.43601035],
    [0.61497538, -0.51496512, -0.10001026],
]
_PIECE = 16_384  # Pixels at a time, so that the many intermediate planes stay in the cache.


class Recolour(Op):
    """Maps each pixel's three channels to three others. Some members also take an amount."""

    allocates = True

    def recolour(self, *planes_and_amounts: Any, **_: Any) -> Planes:
        raise NotImplementedError

    def kernel(self, images: Array, *amounts: Array) -> Array:
        if images.shape[-1:] != (3,):
            raise ValueError(f"Expected 3 channels, but the images have shape {images.shape}.")
        pixels, result = images.reshape(-1, 3), np.empty(images.shape, images.dtype)
        # Once vectorised, an amount has an item for each row.
        spread = [x.repeat(len(pixels) // x.size) for x in amounts]
        for start in range(0, len(pixels), _PIECE):
            piece = slice(start, start + _PIECE)
            planes = pixels[piece].T.astype(np.promote_types(images.dtype, np.float32), "C")
            for channel, plane in enumerate(self.recolour(planes, *(x[piece] for x in spread))):
                result.reshape(-1, 3)[piece, channel] = plane
        return result

    def infer(self, images: Tensor, *amounts: Tensor) -> TensorSpec:
        channels = images.shape.with_rank_at_least(1)[-1:].merge_with([3])
        return TensorSpec(images.shape[:-1] + channels, images.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Tensor:
        return self(*all_batched(batched, inputs))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        images = Within(TensorSpec([*draw.shape(), 3], draw.choice(dtypes.FLOATS)), 0, 1)
        takes_amount = cls in (AdjustHue, AdjustSaturation)
        return cls(), images, *[Within(TensorSpec(()), -1, 2)] * takes_amount


def _ratio(a: Array, b: Array) -> Array:
    """a / b, or 0 where b is not positive."""
    return a / np.where(b > 0, b, np.inf)


def _value_and_chroma(rgb: Array) -> tuple[Array, Array]:
    value = rgb.max(0)
    return value, value - rgb.min(0)


def _hue(rgb: Array, value: Array, chroma: Array) -> Array:
    """In sixths of a turn from red, from -1 to 5."""
    r, g, b = rgb
    sixths = np.where(
        r == value, g - b, np.where(g == value, b - r + 2 * chroma, r - g + 4 * chroma)
    )
    return _ratio(sixths, chroma)


def _from_hue(sixths: Array, value: Array, chroma: Array) -> Planes:
    """Each channel is at `value` near its own hue, and lower by `chroma` far from it."""
    distances = np.abs(sixths - 3), np.abs(sixths - 2), np.abs(sixths - 4)
    drops = 2 - distances[0], distances[1] - 1, distances[2] - 1
    return [value - chroma * drop.clip(0, 1) for drop in drops]


def _wrapped(turns: Array) -> Array:
    return turns - np.floor(turns)


class RGBToHSV(Recolour):
    def recolour(self, rgb: Array) -> Planes:
        value, chroma = _value_and_chroma(rgb)
        return _wrapped(_hue(rgb, value, chroma) / 6), _ratio(chroma, value), value


class HSVToRGB(Recolour):
    def recolour(self, hsv: Array) -> Planes:
        return _from_hue(hsv[0] * 6, hsv[2], hsv[1] * hsv[2])


class AdjustHue(Recolour):
    def recolour(self, rgb: Array, delta: Array) -> Planes:
        value, chroma = _value_and_chroma(rgb)
        return _from_hue(_wrapped(_hue(rgb, value, chroma) / 6 + delta) * 6, value, chroma)


class AdjustSaturation(Recolour):
    def recolour(self, rgb: Array, factor: Array) -> Planes:
        value, chroma = _value_and_chroma(rgb)
        new_chroma = np.maximum(np.minimum(chroma * factor, value), 0)
        return value - (value - rgb) * _ratio(new_chroma, chroma)


def _scalar(amount: Any, dtype: dtypes.DType = dtypes.float32) -> Tensor:
    amount = cast(amount, dtype)
    return amount if amount.shape.rank == 0 else ensure_shape(amount, ())


def _channels(images: Tensor, count: int) -> list[Tensor]:
    if images.shape.rank == 0 or images.shape[-1] not in (None, count):
        raise ValueError(f"Expected {count} on the last axis, the channels, of {images.shape}.")
    return list(unstack(images, count, axis=-1))


def _mixed(images: Tensor, matrix: list[list[float]]) -> Tensor:
    # Not a matmul, whose rounding would depend on how many images there are.
    first, second, third = _channels(images, 3)
    return stack([first * a + second * b + third * c for a, b, c in matrix], -1)


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """One channel of brightness, in the images' own dtype."""
    images = convert_to_tensor(images)
    grey = _mixed(convert_image_dtype(images, dtypes.float32), _GREY)
    return convert_image_dtype(grey, images.dtype)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The one channel, three times."""
    return stack(_channels(convert_to_tensor(images), 1) * 3, -1)


def rgb_to_yuv(images: Any) -> Tensor:
    """Brightness and two colour differences, from floats in [0, 1]."""
    return _mixed(convert_one("rgb_to_yuv", images, dtypes.FLOATS), _YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(convert_one("yuv_to_rgb", images, dtypes.FLOATS), np.linalg.inv(_YUV).tolist())


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Hue, saturation and value, from floats. All are in [0, 1]."""
    return RGBToHSV()(convert_one("RGBToHSV", images, dtypes.FLOATS))


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return HSVToRGB()(convert_one("HSVToRGB", images, dtypes.FLOATS))


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """Add `delta`, on the scale from 0 to 1. Integer images saturate, floats do not."""
    floats = as_floats(image := convert_to_tensor(image))
    return like(image, floats + cast(delta, floats.dtype))


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Scale each pixel's distance from the mean of its channel in its image."""
    floats = as_floats(images := as_images(images, any_batch_axes=True))
    mean = reduce_mean(floats, (-3, -2), keepdims=True)
    return like(images, (floats - mean) * _scalar(contrast_factor, floats.dtype) + mean)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """`gain * image ** gamma`, on the scale from 0 to 1."""
    floats = as_floats(image := convert_to_tensor(image))
    gamma = cast(gamma, floats.dtype)
    if (known := static_value(gamma)) is not None and (known < 0).any():
        raise ValueError(f"`gamma` cannot be negative, but is {known}.")
    return like(image, pow(floats, gamma) * cast(gain, floats.dtype))


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Multiply the saturation of RGB pixels, up to full saturation."""
    floats = as_floats(image := convert_to_tensor(image))
    return like(image, AdjustSaturation()(floats, _scalar(saturation_factor)))


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Move RGB pixels round the colour wheel by `delta` turns, from -1 to 1."""
    delta = _scalar(delta)
    if (known := static_value(delta)) is not None and not -1 <= known <= 1:
        raise ValueError(f"`delta` must be from -1 to 1, not {known}.")
    return like(image := convert_to_tensor(image), AdjustHue()(as_floats(image), delta))
