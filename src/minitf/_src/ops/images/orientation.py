"""Flips and quarter turns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.batching import on_whole_columns
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor
from minitf._src.ops.images.layout import (
    as_images,
    check_rank,
    example_images,
    on_first_axes,
    with_size,
)
from minitf._src.ops.math import reduce_prod, where
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import Index, select
from minitf._src.runtime.native.values import Stored, Value

HEIGHT, WIDTH = -3, -2
_WORTH_A_LOOP = 20_000  # Items in an image.


@dataclass(frozen=True)
class FlipImages(Op):
    """Takes images and flags, whose axes are the images' first, and flips those marked True."""

    axis: int
    allocates = True

    def lower(self, images: Tensor, chosen: Tensor) -> Tensor:
        return where(on_first_axes(chosen, images), arrays.reverse(images, [self.axis]), images)

    def kernel(self, images: Array, chosen: Array) -> Array:
        check_rank(images.shape[chosen.ndim :])
        result = np.empty(images.shape, images.dtype)
        if chosen.all():
            self._flip(images, result)
        elif images.size > chosen.size * _WORTH_A_LOOP:
            for place in np.ndindex(chosen.shape):
                if chosen[place]:
                    self._flip(images[place], result[place])
                else:
                    result[place] = images[place]
        else:  # Copying is several times quicker than flipping, so only the chosen are flipped.
            result[...], picked = images, images[chosen]
            result[chosen] = self._flip(picked, np.empty(picked.shape, picked.dtype))
        return result

    def native(self, b: Builder, images: Value, chosen: Value) -> Value:
        chosen = chosen.with_shape(images.shape[: chosen.ndim])
        images = b.stored(images) if images.line_rank > 2 else images

        def write(line: Stored, *index: Index) -> None:
            is_chosen, y = chosen.at(*index[: chosen.ndim]), index[-1]
            if self.axis == HEIGHT:
                y = select(is_chosen, images.shape[HEIGHT] - 1 - y, y)
            source = views.part(images, [*index[:-1], y])
            if self.axis == WIDTH:
                source = b.shared(source)
                with b.when(is_chosen):
                    b.fill(line, views.flipped(source, 0))
            with b.when(self.axis == HEIGHT or ~is_chosen):
                b.fill(line, source)

        return b.by_lines(images.shape, images.dtype, 2, write)

    def _flip(self, images: Array, out: Array) -> Array:
        view = np.flip(images, self.axis)
        if self.axis == HEIGHT or images.shape[-1] > 4:
            out[...] = view
        else:
            for channel in range(images.shape[-1]):  # Or NumPy would start a loop for every pixel.
                out[..., channel] = view[..., channel]
        return out

    def infer(self, images: Tensor, chosen: Tensor) -> TensorSpec:
        check_rank(images.shape.dims)
        return images.spec

    batch = on_whole_columns

    @classmethod
    def example(cls, draw: Draw) -> Example:
        images = example_images(draw)
        chosen = TensorSpec(images.shape[:-3] if draw.flag() else (), dtypes.bool)
        return cls(draw.choice([WIDTH, HEIGHT])), images, chosen


class Rot90(Varying):
    """Takes images and a number of quarter turns."""

    def lower(self, images: Tensor, turns: Tensor) -> Tensor:
        """Among the pixels laid flat, a turn only changes where to start and how far to step."""
        dims = arrays.shape(images)
        height, width = dims[HEIGHT], dims[WIDTH]
        walks = [
            [height, width, 0, width, 1],
            [width, height, width - 1, -1, width],
            [height, width, height * width - 1, -width, -1],
            [width, height, (height - 1) * width, 1, -width],
        ]
        rows, columns, start, down, across = arrays.unstack(arrays.gather(walks, turns % 4), 5)
        places = start + arrays.range(rows)[:, None] * down + arrays.range(columns) * across
        flat = arrays.reshape(images, [reduce_prod(dims[:HEIGHT]), height * width, dims[-1]])
        turned = arrays.concat([dims[:HEIGHT], [rows, columns, dims[-1]]], 0)
        return arrays.reshape(arrays.gather(flat, places, axis=1), turned)

    def kernel(self, images: Array, turns: Array) -> Array:
        check_rank(images.shape)
        if turns.ndim:
            raise ValueError(f"`k` must be one integer, but has shape {turns.shape}.")
        return np.rot90(images, int(turns), (HEIGHT, WIDTH))

    def infer(self, images: Tensor, turns: Tensor) -> TensorSpec:
        turns.shape.assert_has_rank(0)
        check_rank(images.shape.dims)
        size, known = [images.shape[HEIGHT], images.shape[WIDTH]], static_value(turns)
        if known is None:
            size = size if size[0] == size[1] else [None, None]
        elif known % 2:
            size.reverse()
        return TensorSpec(with_size(images, size), images.dtype)

    def stacked_kernel(self, images: Array, turns: Array) -> Any:
        self.kernel(images[0, ...], turns[0, ...])  # Only for its checks: it makes a view.
        counts = np.unique(turns % 4)
        if len(counts) == 1:
            return self.kernel(images, counts[0])
        if images.shape[HEIGHT] != images.shape[WIDTH]:
            return NotImplemented
        result = np.empty(images.shape, images.dtype)
        for count in counts:
            result[turns % 4 == count] = self.kernel(images[turns % 4 == count], count)
        return result

    @classmethod
    def example(cls, draw: Draw) -> Example:
        turns = Within(TensorSpec((), dtypes.int32), -5, 5)
        return cls(), example_images(draw), turns if draw.flag() else np.array(draw.integer(0, 3))


def flip_left_right(image: TensorLike) -> Tensor:
    """Each image mirrored."""
    return FlipImages(WIDTH)(as_images(image), convert_to_tensor(True))


def flip_up_down(image: TensorLike) -> Tensor:
    """Each image with its rows in reverse order."""
    return FlipImages(HEIGHT)(as_images(image), convert_to_tensor(True))


def rot90(image: TensorLike, k: TensorLike = 1, name: str | None = None) -> Tensor:
    """Each image after `k` quarter turns anticlockwise."""
    return Rot90()(as_images(image), convert_indices("rot90", k))


def transpose(image: TensorLike, name: str | None = None) -> Tensor:
    """Each image with its height and width swapped."""
    image = as_images(image)
    if image.shape.rank is None:
        return flip_up_down(rot90(image))
    return arrays.transpose(image, [1, 0, 2] if image.shape.rank == 3 else [0, 2, 1, 3])
