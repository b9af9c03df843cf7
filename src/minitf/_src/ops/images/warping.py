"""Projective warps, which rotate, shear, shift and zoom images."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.arrays import pad, reshape
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.batching import all_batched
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.images.layout import fill_by_pieces, size_of, with_size
from minitf._src.ops.math.solving import inv
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import Index, Item, converted, select
from minitf._src.runtime.native.values import Stored, Value, as_index

_INTERPOLATIONS = ("NEAREST", "BILINEAR")
_FILL_MODES = ("CONSTANT", "REFLECT", "WRAP", "NEAREST")
_BORDER = 2  # Pixels of fill round each image, so that both of a place's neighbours can be fill.
_UNDER_HALF = np.nextafter(np.float32(0.5), np.float32(0))


@dataclass(frozen=True)
class ImageProjectiveTransform(Op):
    """Takes images, eight numbers `t` for each or for all, the output's size, and a fill value.

    All is float32, rounded after each step, from left to right. Output row `i`, column `j` reads

        k = t6 * j + t7 * i + 1
        x = (t0 * j + t1 * i + t2) / k
        y = (t3 * j + t4 * i + t5) / k

    If x or y is not finite, the pixel is the fill value, cast to the images' dtype. Otherwise
    `_brought_inside` moves them, and any pixel outside the image reads as that fill value.
    NEAREST rounds halves away from zero. BILINEAR, with `x0 = floor(x)`, mixes each of two rows
    as `(x0 + 1 - x) * left + (x - x0) * right`, mixes those likewise by y, and casts.
    """

    interpolation: str
    fill_mode: str
    allocates = True
    is_heavy = True

    def kernel(self, images: Array, transforms: Array, size: Array, fill: Array) -> Array:
        _check_transforms(TensorShape(images.shape), TensorShape(transforms.shape))
        if size.shape != (2,) or size.min() < 1:
            raise ValueError(f"`output_shape` must be a positive height and width, not {size}.")
        batch, count = images.shape[:-3], math.prod(images.shape[:-3])
        dims = (*size.tolist(), images.shape[-1])
        check_budget(fill.size, count * math.prod(dims) * images.itemsize)
        out = np.empty((count, *dims), images.dtype)
        stack = images.reshape(count, *images.shape[-3:])
        numbers = np.broadcast_to(transforms, (*batch, 8)).reshape(count, 8)
        fills = fill.astype(images.dtype).repeat(batch[-1]).reshape(count, 1, 1, 1)

        def fill_run(run: slice) -> None:
            self._warp(stack[run], numbers[run], fills[run], out[run])

        if out.size:
            fill_by_pieces(fill_run, count, 4 * out.size // count)
        return out.reshape(*batch, *dims)

    def native(
        self, b: Builder, images: Value, transforms: Value, size: Value, fill: Value
    ) -> Value:
        images, (count, height, width, channels) = b.stored(images), images.shape
        transforms, sizes = views.broadcast(transforms, [count, 8]), size.with_shape([2]).indices()
        for side in (height, width, *sizes):  # float32 must count them exactly.
            b.require((side > 0) & (side < 2**24))
        outside = fill.with_shape([]).astype(images.dtype).at()
        sides = [converted(side, np.float32) for side in (height, width)]

        def pixels(n: Index, y: Any, x: Any) -> Value:
            is_inside = (y >= 0) & (y < sides[0]) & (x >= 0) & (x < sides[1])
            y, x = (np.where(is_inside, z, 0).astype(np.int32) for z in (y, x))
            places = b.stored(np.where(is_inside, y * converted(width, np.int32) + x, -1))
            image = images.part(n).reshaped([height * width, channels])

            def item(j: Index, channel: Index) -> Item:
                place = as_index(places.at(j))
                return select(place < 0, outside, image.at(np.maximum(place, 0), channel))

            return b.lazy([sizes[1], channels], images.dtype, item, 3)

        def write(line: Stored, n: Index, i: Index) -> None:
            t, i, j = (
                transforms[n].items(),
                converted(i, np.float32),
                b.arange(sizes[1], np.float32),
            )
            x, y, k = (t[a] * j + t[a + 1] * i + end for a, end in ((0, t[2]), (3, t[5]), (6, 1)))
            x, y = b.stored(x / k), b.stored(y / k)
            b.require_all(np.isfinite(x) & np.isfinite(y))
            y, x = (
                b.shared(_brought_inside(self.fill_mode, *z))
                for z in zip((y, x), sides, strict=True)
            )
            if self.interpolation == "NEAREST":
                b.fill(
                    line, pixels(n, *(np.trunc(z + np.copysign(_UNDER_HALF, z)) for z in (y, x)))
                )
                return
            x0, y0 = np.floor(x), np.floor(y)
            left, right, upper, lower = (
                z[:, None] for z in (x0 + 1 - x, x - x0, y0 + 1 - y, y - y0)
            )
            above, below = (
                left * pixels(n, row, x0).astype(np.float32)
                + right * pixels(n, row, x0 + 1).astype(np.float32)
                for row in (y0, y0 + 1)
            )
            b.fill(line, (upper * above + lower * below).astype(line.dtype))

        return b.by_lines([count, *sizes, channels], images.dtype, 2, write)

    @np.errstate(all="ignore")
    def _warp(self, images: Array, transforms: Array, fills: Array, out: Array) -> None:
        count, height, width, channels = images.shape
        x, y = _sources(transforms, *out.shape[1:3])
        is_lost = ~(np.isfinite(x) & np.isfinite(y))
        x, y = (_brought_inside(self.fill_mode, *each) for each in ((x, width), (y, height)))
        framed = np.empty((count, height + 2 * _BORDER, width + 2 * _BORDER, channels), out.dtype)
        framed[...] = fills
        framed[:, _BORDER:-_BORDER, _BORDER:-_BORDER] = images
        pixels, line = framed.reshape(-1, channels), framed.shape[2]

        def places(down: Array, across: Array) -> Array:
            # Unlike `clip`, fmax replaces NaN.
            found = np.fmin(np.fmax(down, -_BORDER), height).astype(np.intp) * line
            found += np.fmin(np.fmax(across, -_BORDER), width).astype(np.intp)
            found += np.arange(_BORDER * (line + 1), len(pixels), len(pixels) // count)[
                :, None, None
            ]
            return found

        if self.interpolation == "NEAREST":
            rounded = (np.trunc(z + np.copysign(_UNDER_HALF, z)) for z in (y, x))
            pixels.take(places(*rounded), 0, out, mode="wrap")
        else:
            x0, y0 = np.floor(x), np.floor(y)
            corner = places(y0, x0)
            left, right, upper, lower = x0 + 1 - x, x - x0, y0 + 1 - y, y - y0
            for channel, plane in enumerate(pixels.T.astype(np.float32, "C")):
                above, below = (
                    left * plane[row:].take(corner) + right * plane[row + 1 :].take(corner)
                    for row in (0, line)
                )
                out[..., channel] = upper * above + lower * below
        if is_lost.any():
            np.copyto(out, fills, where=is_lost[..., np.newaxis])

    def infer(self, images: Tensor, transforms: Tensor, size: Tensor, fill: Tensor) -> TensorSpec:
        _check_transforms(images.shape, transforms.shape)
        size.shape.assert_is_compatible_with([2])
        return TensorSpec(with_size(images, static_shape(size) or [None, None]), images.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        if batched[2]:
            return NotImplemented
        images, transforms, size, fill = inputs
        images, transforms, fill = all_batched(
            batched[:2] + batched[3:], (images, transforms, fill)
        )
        return self(images, transforms, size, fill)

    def gradient(
        self, dy: Tensor, y: Tensor, images: Tensor, transforms: Tensor, *_: Tensor
    ) -> Gradients:
        """TensorFlow's estimate: `dy` warped back. It is exact only where pixels merely move."""
        matrices = reshape(pad(transforms, [[0, 0], [0, 1]], constant_values=1.0), [-1, 3, 3])
        inverses = reshape(inv(matrices), [-1, 9])
        back = inverses[:, :8] / inverses[:, 8:]
        return self(dy, back, size_of(images), convert_to_tensor(0.0)), None, None, None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        # Integers, because finite differences would not bear out the gradient.
        images = TensorSpec(draw.shape(4, 4), draw.choice([dtypes.uint8, dtypes.int32]))
        transforms = Within(TensorSpec([draw.choice([1, images.shape[0]]), 8]), -1, 2)
        size = np.array(draw.shape(2, 2, 1), np.int32)
        op = cls(draw.choice(_INTERPOLATIONS), draw.choice(_FILL_MODES))
        return op, images, transforms, size, Within(TensorSpec(()), 0, 9)


def _check_transforms(images: TensorShape, transforms: TensorShape) -> None:
    if images.rank is None or transforms.rank is None:
        return
    count, length = transforms[-2], transforms[-1]
    if length not in (8, None) or (images[-4] is not None and count not in (1, None, images[-4])):
        raise ValueError(
            f"`transforms` needs a row of 8 numbers for each image, or one row for all, but has "
            f"shape {transforms}. The images have shape {images}."
        )


def _sources(transforms: Array, height: int, width: int) -> tuple[Array, Array]:
    """Where each output pixel comes from, as x and y of shape [images, height, width]."""
    t = transforms.T[..., np.newaxis, np.newaxis]
    i, j = np.arange(height, dtype="f")[:, np.newaxis], np.arange(width, dtype="f")
    x, y = t[0] * j + t[1] * i + t[2], t[3] * j + t[4] * i + t[5]
    if not t[6:].any():  # Then k is 1.
        return x, y
    k = t[6] * j + t[7] * i + 1
    return x / k, y / k


def _brought_inside(fill_mode: str, x: Any, length: Any) -> Array:
    """Places on an axis, with those beyond its ends reflected, wrapped, or moved to the end."""
    length = converted(length, np.float32)
    last = np.maximum(length - 1, 1)  # Along a side of one pixel, the end brings all to that.
    if fill_mode == "CONSTANT":
        return x
    if fill_mode == "REFLECT":
        period = 2 * length
        near = x - period * np.trunc(x / period)
        before = np.where(near < -length, near + period, -near - 1)
        x = np.where(x < 0, before, np.where(near >= length, period - near - 1, near))
    elif fill_mode == "WRAP":
        # TensorFlow counts the laps in lengths of `last`, but steps back by `length`.
        laps = np.trunc(x / last) - (x < 0)
        x = np.where((x < 0) | (x > last), x - length * laps, x)
    return np.minimum(np.maximum(x, 0), np.maximum(length - 1, 0))


def ImageProjectiveTransformV3(
    *,
    images: TensorLike,
    transforms: TensorLike,
    output_shape: TensorLike,
    fill_value: TensorLike,
    interpolation: str,
    fill_mode: str | None = "CONSTANT",
    name: str | None = None,
) -> Tensor:
    """A batch of images, warped. A row of `transforms` maps output places to input places.

    `interpolation` is "NEAREST" or "BILINEAR". `fill_mode`, for what lies outside the image, is
    "CONSTANT", "REFLECT", "WRAP" or "NEAREST".
    """
    op = ImageProjectiveTransform(interpolation, fill_mode or "CONSTANT")
    if op.interpolation not in _INTERPOLATIONS:
        raise bad_value(f"`interpolation` must be in {_INTERPOLATIONS}, not {interpolation!r}.")
    if op.fill_mode not in _FILL_MODES:
        raise bad_value(f"`fill_mode` must be in {_FILL_MODES}, not {fill_mode!r}.")
    return op(
        with_rank("`images`", convert_one(op.type, images, dtypes.NUMBERS), 4),
        with_rank("`transforms`", convert_to_tensor(transforms, dtypes.float32), 2),
        convert_sizes(op.type, output_shape),
        with_rank("`fill_value`", convert_to_tensor(fill_value, dtypes.float32), 0),
    )


def ImageProjectiveTransformV2(
    *,
    images: TensorLike,
    transforms: TensorLike,
    output_shape: TensorLike,
    interpolation: str,
    fill_mode: str | None = "CONSTANT",
    name: str | None = None,
) -> Tensor:
    """`ImageProjectiveTransformV3` with a fill value of 0."""
    return ImageProjectiveTransformV3(
        images=images,
        transforms=transforms,
        output_shape=output_shape,
        fill_value=0.0,
        interpolation=interpolation,
        fill_mode=fill_mode,
    )
