"""Colour spaces, and adjustments of colour and tone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays import ensure_shape, one_hot, roll, stack, unstack
from minitf._src.ops.batching import on_whole_columns
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.images.contrast import AdjustContrastv2
from minitf._src.ops.images.layout import as_images
from minitf._src.ops.images.pixels import as_floats, convert_image_dtype, in_dtype_of
from minitf._src.ops.math import pow
from minitf._src.ops.math.arg_extremes import argmax, argmin
from minitf._src.ops.math.arithmetic import divide_no_nan
from minitf._src.ops.math.reductions import reduce_sum
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import Index, Item, converted
from minitf._src.runtime.native.values import Value, choose
from minitf._src.runtime.threads import map_on_threads

Planes = Sequence[Array] | Array

_GREY = [[0.2989, 0.5870, 0.1140]]
_YUV = [
    [0.299, 0.587, 0.114],
    [-0.14714119, -0.28886916, 0.43601035],
    [0.61497538, -0.51496512, -0.10001026],
]
_YIQ = [
    [0.299, 0.587, 0.114],
    [0.59590059, -0.27455667, -0.32134392],
    [0.2115, -0.52273617, 0.31119955],
]
# Pixels at a time. More would leave the cache; fewer, and threads queue for the GIL.
_PIECE = 160_000


class Recolour(Op):
    """Maps each pixel's three channels to three others. Some members also take an amount.

    Each pixel is worked alone, in at least float32, rounding after each step that `recolour` takes.
    """

    allocates = True

    def recolour(self, *planes_and_amounts: Any, **_: Any) -> Planes:
        """Takes three planes, which it may overwrite, and any amount. In native code, one pixel."""
        raise NotImplementedError

    def kernel(self, images: Array, *amounts: Array) -> Array:
        if images.shape[-1:] != (3,):
            raise ValueError(f"Expected 3 channels, but the images have shape {images.shape}.")
        result = np.empty(images.shape, images.dtype)
        # Once vectorised, an amount has an item for each row.
        amounts = tuple(x.reshape(-1, 1) for x in amounts)
        pixels, into = (
            x.reshape(len(amounts[0]) if amounts else 1, -1, 3) for x in (images, result)
        )

        def fill(piece: tuple[slice, slice]) -> None:
            planes = pixels[piece].transpose(2, 0, 1)
            planes = planes.astype(np.promote_types(images.dtype, np.float32), "C")
            for channel, plane in enumerate(self.recolour(planes, *(x[piece[0]] for x in amounts))):
                into[piece][..., channel] = plane

        map_on_threads(fill, _pieces(*pixels.shape[:2]))
        return result

    def native(self, b: Builder, images: Value, *amounts: Value) -> Value:
        images = images.with_shape([*images.shape[:-1], 3])
        images = b.stored(images) if images.line_rank == 1 else images
        numbers = [x.with_shape([]).at() for x in amounts]

        def item(*index: Index) -> Item:
            pixel = [images.at(*index[:-1], channel) for channel in range(3)]
            return choose(
                index[-1], [converted(x, images.dtype) for x in self.recolour(pixel, *numbers)]
            )

        return b.lazy(images.shape, images.dtype, item, images.cost + 20, 1, images.line_rank)

    def infer(self, images: Tensor, *amounts: Tensor) -> TensorSpec:
        channels = images.shape.with_rank_at_least(1)[-1:].merge_with([3])
        return TensorSpec(images.shape[:-1] + channels, images.dtype)

    batch = on_whole_columns

    @classmethod
    def example(cls, draw: Draw) -> Example:
        images = Within(TensorSpec([*draw.shape(), 3], draw.choice(dtypes.FLOATS)), 0, 1)
        takes_amount = cls in (AdjustHue, AdjustSaturation)
        return cls(), images, *[Within(TensorSpec(()), -1, 2)] * takes_amount


def _pieces(rows: int, length: int) -> list[tuple[slice, slice]]:
    """Groups of short rows, or parts of long ones."""
    together = max(_PIECE // max(length, 1), 1)
    return [
        (slice(row, row + together), slice(start, start + _PIECE))
        for row in range(0, rows, together)
        for start in range(0, length, _PIECE)
    ]


def _extremes(rgb: Array) -> tuple[Array, Array]:
    return np.minimum(np.minimum(*rgb[:2]), rgb[2]), np.maximum(np.maximum(*rgb[:2]), rgb[2])


def _arc(rgb: Array, low: Array, high: Array) -> Array:
    """The hue, as a signed distance from red round a hexagon whose sides are `high - low` long.

    Along each side one channel rises or falls, so their changes add up to the distance.
    """
    red, green, blue = rgb
    return np.copysign((high - red) + (green - low) + (blue - low), green - blue)


def _turned(arc: Array, turns: Array, low: Array, high: Array) -> Planes:
    """The colour `turns` on from `arc`. A channel is high within one side of its own hue."""
    side = high - low
    halfway, base = 3 * side, low - side
    planes = []
    for own_hue in (0, 1 / 3, 2 / 3):
        offset = turns - own_hue
        plane = 6 * (offset - np.rint(offset)) * side
        plane += arc
        plane = np.abs(plane, out=plane)
        plane -= halfway
        plane = np.abs(plane, out=plane)  # By now, the distance from the opposite hue.
        plane += base
        planes.append(np.minimum(np.maximum(plane, low, out=plane), high, out=plane))
    return planes


def _ratio(a: Array, b: Array) -> Array:
    """a / b, or 0 where b is not positive."""
    return a / np.where(b > 0, b, np.inf)


class RGBToHSV(Recolour):
    def recolour(self, rgb: Array) -> Planes:
        low, high = _extremes(rgb)
        turns = _ratio(_arc(rgb, low, high), 6 * (high - low))
        return turns - np.floor(turns), _ratio(high - low, high), high

    def gradient(self, dy: Tensor, hsv: Tensor, rgb: Tensor) -> Gradients:
        is_high, is_low = (one_hot(find(rgb, -1), 3, dtype=rgb.dtype) for find in (argmax, argmin))
        # The slopes of high - low, and of the difference of the channels beside the highest.
        widening, turning = is_high - is_low, roll(is_high, 1, -1) - roll(is_high, 2, -1)
        side, turn = (reduce_sum(rgb * each, -1, keepdims=True) for each in (widening, turning))
        hue = divide_no_nan(turning - divide_no_nan(turn, side) * widening, 6 * side)
        saturation = divide_no_nan(widening - hsv[..., 1:2] * is_high, hsv[..., 2:])
        return (dy[..., :1] * hue + dy[..., 1:2] * saturation + dy[..., 2:] * is_high,)


class HSVToRGB(Recolour):
    def recolour(self, hsv: Array) -> Planes:
        hue, saturation, value = hsv
        shares = abs(6 * hue - 3) - 1, 2 - abs(6 * hue - 2), 2 - abs(6 * hue - 4)
        return [
            (1 - saturation + saturation * np.minimum(np.maximum(share, 0), 1)) * value
            for share in shares
        ]


class AdjustHue(Recolour):
    def recolour(self, rgb: Array, delta: Array) -> Planes:
        low, high = _extremes(rgb)
        return _turned(_arc(rgb, low, high), delta, low, high)


class AdjustSaturation(Recolour):
    def recolour(self, rgb: Array, factor: Array) -> Planes:
        low, high = _extremes(rgb)
        # At full saturation the lowest channel reaches 0. fmin passes over black's 0 / 0.
        factor, planes = np.maximum(np.fmin(high / (high - low), factor), 0), []
        for plane in rgb:
            plane -= high
            plane *= factor
            plane += high
            planes.append(plane)
        return planes


def _scalar(amount: Any) -> Tensor:
    amount = cast(amount, dtypes.float32)
    return amount if amount.shape.rank == 0 else ensure_shape(amount, ())


def _channels(images: Tensor, count: int) -> list[Tensor]:
    if images.shape.rank == 0 or images.shape[-1] not in (None, count):
        raise ValueError(f"Expected {count} on the last axis, the channels, of {images.shape}.")
    return list(unstack(images, count, axis=-1))


def _mixed(images: Tensor, matrix: list[list[float]]) -> Tensor:
    # Not a matmul, whose rounding would depend on how many images there are.
    first, second, third = _channels(images, 3)
    return stack([first * a + second * b + third * c for a, b, c in matrix], -1)


def rgb_to_grayscale(images: TensorLike, name: str | None = None) -> Tensor:
    """One channel of brightness, in the images' own dtype."""
    images = convert_to_tensor(images)
    grey = _mixed(convert_image_dtype(images, dtypes.float32), _GREY)
    return convert_image_dtype(grey, images.dtype)


def grayscale_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """The one channel, three times."""
    return stack(_channels(convert_to_tensor(images), 1) * 3, -1)


def rgb_to_yuv(images: TensorLike) -> Tensor:
    """Brightness and two colour differences, from floats in [0, 1]."""
    return _mixed(convert_one("rgb_to_yuv", images, dtypes.FLOATS), _YUV)


def yuv_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(convert_one("yuv_to_rgb", images, dtypes.FLOATS), np.linalg.inv(_YUV).tolist())


def rgb_to_yiq(images: TensorLike) -> Tensor:
    """Brightness and NTSC's two colour differences, from floats in [0, 1]."""
    return _mixed(convert_one("rgb_to_yiq", images, dtypes.FLOATS), _YIQ)


def yiq_to_rgb(images: TensorLike) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mixed(convert_one("yiq_to_rgb", images, dtypes.FLOATS), np.linalg.inv(_YIQ).tolist())


def rgb_to_hsv(images: TensorLike, name: str | None = None) -> Tensor:
    """Hue, saturation and value, from floats. All are in [0, 1]."""
    return RGBToHSV()(convert_one("RGBToHSV", images, dtypes.FLOATS))


def hsv_to_rgb(images: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return HSVToRGB()(convert_one("HSVToRGB", images, dtypes.FLOATS))


def adjust_brightness(image: TensorLike, delta: TensorLike) -> Tensor:
    """Add `delta`, on the scale from 0 to 1. Integer images saturate, floats do not."""
    floats = as_floats(image := convert_to_tensor(image))
    return in_dtype_of(image, floats + cast(delta, floats.dtype))


def adjust_contrast(images: TensorLike, contrast_factor: TensorLike) -> Tensor:
    """Scale each pixel's distance from the mean of its channel in its image."""
    floats = as_floats(images := as_images(images, any_batch_axes=True))
    return in_dtype_of(images, AdjustContrastv2()(floats, _scalar(contrast_factor)))


def adjust_gamma(image: TensorLike, gamma: TensorLike = 1, gain: TensorLike = 1) -> Tensor:
    """`gain * image ** gamma`, on the scale from 0 to 1."""
    floats = as_floats(image := convert_to_tensor(image))
    gamma = cast(gamma, floats.dtype)
    if (known := static_value(gamma)) is not None and (known < 0).any():
        raise ValueError(f"`gamma` cannot be negative, but is {known}.")
    return in_dtype_of(image, pow(floats, gamma) * cast(gain, floats.dtype))


def adjust_saturation(
    image: TensorLike, saturation_factor: TensorLike, name: str | None = None
) -> Tensor:
    """Multiply the saturation of RGB pixels, up to full saturation."""
    floats = as_floats(image := convert_to_tensor(image))
    return in_dtype_of(image, AdjustSaturation()(floats, _scalar(saturation_factor)))


def adjust_hue(image: TensorLike, delta: TensorLike, name: str | None = None) -> Tensor:
    """Move RGB pixels round the colour wheel by `delta` turns, from -1 to 1."""
    delta = _scalar(delta)
    if (known := static_value(delta)) is not None and not -1 <= known <= 1:
        raise ValueError(f"`delta` must be from -1 to 1, not {known}.")
    return in_dtype_of(image := convert_to_tensor(image), AdjustHue()(as_floats(image), delta))
