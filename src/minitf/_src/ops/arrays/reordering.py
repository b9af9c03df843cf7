"""Reversing, rolling, and trading space for depth."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import resolve_axes, resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.axes import late_axes, on_axes
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.identities import ensure_shape
from minitf._src.ops.arrays.joining import concat, size_along, slice_along, unstack
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import move_axis, reshape
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor, static_ints
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import Axes
from minitf._src.ops.movement import Movement
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


@dataclass(frozen=True)
class ReverseV2(Movement):
    axes: tuple[int, ...]

    def kernel(self, x: Array) -> Array:
        return np.flip(x, resolve_axes(self.axes, x.ndim)) if self.axes else x

    def infer(self, x: Tensor) -> TensorSpec:
        if x.shape.rank is not None:
            resolve_axes(self.axes, x.shape.rank)
        return x.spec

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        return ReverseV2(tuple(axis + 1 for axis in resolve_axes(self.axes, len(x.shape) - 1)))(x)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (self(dy),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec()
        return cls(tuple(axis for axis in range(-len(x.shape), 0) if draw.flag())), x

    def native(self, b: Builder, x: Value) -> Value:
        return functools.reduce(views.flipped, resolve_axes(self.axes, x.ndim), x)


@composite_dispatch
def reverse(tensor: TensorLike, axis: Axes, name: str | None = None) -> Tensor:
    """The tensor backward along each axis in the list `axis`."""
    if axis is None:
        raise ValueError("tf.reverse needs a list of axes, not None.")
    return on_axes(ReverseV2, axis)(convert_to_tensor(tensor))


def roll(input: TensorLike, shift: TensorLike, axis: Axes, name: str | None = None) -> Tensor:
    """Items moved `shift` places along `axis`, and round its end. Both may be lists."""
    x, late = convert_to_tensor(input), late_axes(axis)
    axes: Any = static_ints(axis, "axis") if late is None else unstack(reshape(late, [-1]))
    shifts = reshape(cast(convert_indices("Roll", shift), dtypes.int64), [-1])
    for each, places in zip(axes, unstack(shifts, len(axes)), strict=True):
        if late is None and x.shape.rank is not None and not -x.shape.rank <= each < x.shape.rank:
            raise bad_value(f"A tensor of shape {x.shape} has no axis {each} to roll.")
        count = size_along(x, each) if late is None else shape(x)[each]
        known = static_value(places)
        if isinstance(count, int) and known is not None:  # Two blocks copy faster than a gather.
            seam = -int(known) % max(count, 1)
            x = concat([slice_along(x, each, seam, None), slice_along(x, each, 0, seam)], each)
        else:
            count = cast(count, dtypes.int64)
            rolled = gather(x, (range_(count) - places) % count, axis=each)
            x = rolled if late is None else ensure_shape(rolled, x.shape)
    return x


def reverse_sequence(
    input: TensorLike,
    seq_lengths: TensorLike,
    seq_axis: Any = None,
    batch_axis: Any = None,
    name: str | None = None,
) -> Tensor:
    """Reverse, for each slice i along `batch_axis`, the first `seq_lengths[i]` along `seq_axis`."""
    x = convert_to_tensor(input)
    sequence, batch = (resolve_axis(axis, len(x.shape)) for axis in (seq_axis, batch_axis or 0))
    if sequence == batch:
        raise bad_value(f"seq_axis and batch_axis must differ, but both are {batch}.")
    count = size_along(x, sequence)
    # Looking each length up among the possible ones refuses any other.
    lengths = gather(range_(count + 1), convert_indices("ReverseSequence", seq_lengths))[:, None]
    steps = range_(count)
    sources = steps + cast(steps < lengths, dtypes.int32) * (lengths - 1 - 2 * steps)
    picked = gather(
        move_axis(x, batch, 0), sources, axis=sequence + (sequence < batch), batch_dims=1
    )
    return move_axis(picked, 0, batch)


def space_to_depth(
    input: TensorLike, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """A batch of images in which each square block of pixels has become one pixel's channels."""
    x, (count, height, width, depth) = _images("space_to_depth", input, block_size, data_format)
    rows, columns = height // block_size, width // block_size
    blocks = reshape(x, [count, rows, block_size, columns, block_size, depth])
    return reshape(move_axis(blocks, 2, 3), [count, rows, columns, depth * block_size**2])


def depth_to_space(
    input: TensorLike, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """The inverse of `space_to_depth`."""
    x, (count, rows, columns, depth) = _images("depth_to_space", input, block_size, data_format)
    channels = depth // block_size**2
    blocks = reshape(x, [count, rows, columns, block_size, block_size, channels])
    return reshape(
        move_axis(blocks, 2, 3), [count, rows * block_size, columns * block_size, channels]
    )


def _images(function: str, input: Any, block_size: int, layout: str) -> tuple[Tensor, list[Any]]:
    refuse_arguments(f"tf.nn.{function}", data_format=layout != "NHWC")
    x = convert_to_tensor(input)
    if block_size < 2 or x.shape.rank not in (None, 4):
        raise bad_value(
            f"{function} needs four axes and a block size of at least 2, "
            f"but got the shape {x.shape} and {block_size}."
        )
    return x, [size_along(x, axis) for axis in range(4)]
