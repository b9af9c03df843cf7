"""Cutting boxes out of images, and drawing them.

A box is [top, left, bottom, right], where 0 is the first pixel's centre and 1 is the last's.
"""

from dataclasses import dataclass

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.lowering import Composed
from minitf._src.graph.op import Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.arrays import ensure_shape, gather, reshape, shape, tile, unstack
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_one, convert_to_tensor
from minitf._src.ops.math import Assert, abs, equal, floor, reduce_all, where

_COLOURS = [
    [1.0, 1.0, 0.0, 1.0],
    [0.0, 0.0, 1.0, 1.0],
    [1.0, 0.0, 0.0, 1.0],
    [0.0, 1.0, 0.0, 1.0],
    [0.5, 0.0, 0.5, 1.0],
    [0.5, 0.5, 0.0, 1.0],
    [0.5, 0.0, 0.0, 1.0],
    [0.0, 0.0, 0.5, 1.0],
    [0.0, 1.0, 1.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
]


@dataclass(frozen=True)
class CropAndResize(Composed):
    """Takes images, boxes, the image that each is in, and the crops' size.

    All is float32. Along an axis whose last pixel is `last`, sample `i` of `n` lies at
    `start * last + i * ((end - start) * last / (n - 1))`, and a lone one at
    `0.5 * (start + end) * last`. Beyond 0 to `last` it is `fill`. "nearest" rounds halves up.
    "bilinear" mixes floor and ceiling across and then down, each as `a + (b - a) * share`.
    """

    method: str
    fill: float
    is_heavy = True

    def lower(self, images: Tensor, boxes: Tensor, owners: Tensor, size: Tensor) -> Tensor:
        count, height, width, channels = unstack(shape(images, dtypes.int64), 4)
        owners = cast(owners, dtypes.int64)
        _require(equal(shape(boxes)[0], shape(owners)[0]), "Each box needs one of `box_indices`.")
        _require((owners >= 0) & (owners < count), "`box_indices` names no image:", owners)
        _require(abs(boxes) < np.inf, "The boxes must be finite, but are", boxes)
        _require((size > 0) & (height * width > 0), "Neither images nor crops may be empty:", size)
        top, left, bottom, right = unstack(cast(boxes, dtypes.float32), 4, axis=1)
        y, y_is_inside = _samples(top, bottom, height, size[0])
        x, x_is_inside = _samples(left, right, width, size[1])
        pixels = reshape(images, [count * height * width, channels])

        def at(rows: Tensor, columns: Tensor) -> Tensor:
            starts = (owners[:, None] * height + cast(rows, dtypes.int64)) * width
            places = starts[:, :, None] + cast(columns, dtypes.int64)[:, None]
            return cast(gather(pixels, places), dtypes.float32)

        def across(values: Tensor) -> Tensor:  # Tiled, or NumPy would start a loop at each pixel.
            return tile(values[:, None, :, None], [1, 1, 1, shape(images)[3]])

        y0, x0 = floor(y), floor(x)
        if self.method == "nearest":
            crops = at(where(y - y0 < 0.5, y0, y0 + 1), where(x - x0 < 0.5, x0, x0 + 1))
        else:
            x1, share = -floor(-x), across(x - x0)
            above, below = (_mix(at(row, x0), at(row, x1), share) for row in (y0, -floor(-y)))
            crops = _mix(above, below, (y - y0)[:, :, None, None])
        return where(y_is_inside[:, :, None, None] & across(x_is_inside), crops, self.fill)

    def infer(self, images: Tensor, boxes: Tensor, owners: Tensor, size: Tensor) -> TensorSpec:
        count, sizes = boxes.shape[:1].merge_with(owners.shape), static_shape(size) or [None, None]
        return TensorSpec(count + sizes + [images.shape[-1]])

    @classmethod
    def example(cls, draw: Draw) -> Example:
        images, count = draw.spec([dtypes.float32, dtypes.uint8], 4, 4, 1), draw.integer(0, 3)
        owners = Within(TensorSpec([count], dtypes.int32), 0, draw.choice([0, 1]))
        op, size = cls(draw.choice(["bilinear", "nearest"]), 2.0), draw.shape(2, 2, 1)
        return op, images, Within(TensorSpec([count, 4]), -0.2, 1.2), owners, np.array(size, "i")


def _require(holds: Tensor, *message: str | Tensor) -> None:
    Assert(reduce_all(holds), list(message), summarize=16)


def _mix(a: Tensor, b: Tensor, share: Tensor) -> Tensor:
    return a + (b - a) * share


def _samples(start: Tensor, end: Tensor, length: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
    """The places to sample along one axis, as [boxes, count], and whether each is in the image."""
    start, end, last = start[:, None], end[:, None], cast(length - 1, dtypes.float32)
    step = (end - start) * last / cast(where(count > 1, count - 1, 1), dtypes.float32)
    spread = start * last + cast(range_(count), dtypes.float32) * step
    places = where(count > 1, spread, 0.5 * (start + end) * last)
    is_inside = (places >= 0) & (places <= last)
    return where(is_inside, places, 0.0), is_inside


def _as_boxes(boxes: TensorLike, rank: int) -> Tensor:
    boxes = with_rank("`boxes`", convert_to_tensor(boxes, dtypes.float32), rank)
    if boxes.shape[-1] not in (4, None):
        raise bad_value(f"A box is four numbers, but `boxes` has shape {boxes.shape}.")
    return boxes


def crop_and_resize(
    image: TensorLike,
    boxes: TensorLike,
    box_indices: TensorLike,
    crop_size: TensorLike,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """Box `i` of `image[box_indices[i]]` at `crop_size`, in float32, for each box.

    A box whose ends are swapped is flipped. What lies outside the image is `extrapolation_value`.
    """
    if method not in ("bilinear", "nearest"):
        raise bad_value(f'`method` must be "bilinear" or "nearest", not {method!r}.')
    op = CropAndResize(method, float(extrapolation_value))
    size = convert_sizes(op.type, crop_size)
    return op(
        with_rank("`image`", convert_one(op.type, image, dtypes.NUMBERS), 4),
        _as_boxes(boxes, 2),
        with_rank("`box_indices`", convert_indices(op.type, box_indices), 1),
        size if size.shape == [2] else ensure_shape(size, [2]),
    )


class DrawBoundingBoxes(Op):
    """Takes images, boxes for each, and a row for each colour."""

    allocates = True

    def kernel(self, images: Array, boxes: Array, colours: Array) -> Array:
        count, height, width, channels = images.shape
        if channels not in (1, 3, 4) or (colours.size and colours.shape[1] < channels):
            raise ValueError(f"Cannot draw colours of {colours.shape} on {channels} channels.")
        if (len(boxes), boxes.shape[2]) != (count, 4):
            raise ValueError(f"`boxes` must have the shape [{count}, n, 4], not {boxes.shape}.")
        usual = _COLOURS if channels > 1 else [[1.0]]  # Grey gets white.
        palette = (colours if colours.size else np.array(usual))[:, :channels]
        edges = np.trunc(boxes * np.array([height - 1, width - 1] * 2, np.float32))
        drawn = images.copy()
        for image, own in zip(drawn, edges.clip(-1, 2**31).tolist(), strict=True):
            for index, (top, left, bottom, right) in enumerate(own):
                if max(top, 0) <= bottom and max(left, 0) <= right:
                    down = slice(int(max(top, 0)), int(bottom) + 1)
                    across = slice(int(max(left, 0)), int(right) + 1)
                    rows = [int(y) for y in (top, bottom) if 0 <= y < height]
                    columns = [int(x) for x in (left, right) if 0 <= x < width]
                    image[rows, across] = image[down, columns] = palette[index % len(palette)]
        return drawn

    def infer(self, images: Tensor, boxes: Tensor, colours: Tensor) -> TensorSpec:
        return images.spec

    @classmethod
    def example(cls, draw: Draw) -> Example:
        images = TensorSpec([*draw.shape(3, 3), draw.choice([1, 3, 4])])
        boxes = TensorSpec([images.shape[0], draw.integer(0, 3), 4])
        return cls(), images, boxes, TensorSpec([draw.integer(0, 2), 4])


def draw_bounding_boxes(
    images: TensorLike, boxes: TensorLike, colors: TensorLike | None, name: str | None = None
) -> Tensor:
    """Float images with the outlines of their boxes, [batch, n, 4], in each of `colors` in turn."""
    colours = convert_to_tensor(np.zeros((0, 4)) if colors is None else colors, dtypes.float32)
    images = with_rank("`images`", convert_one("draw_bounding_boxes", images, dtypes.FLOATS), 4)
    return DrawBoundingBoxes()(images, _as_boxes(boxes, 3), with_rank("`colors`", colours, 2))
