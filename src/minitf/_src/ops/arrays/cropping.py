"""Cutting a block out of a tensor, at offsets that are tensors too."""

from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.gathering import send_back
from minitf._src.ops.arrays.joining import unstack
from minitf._src.ops.arrays.measuring import convert_sizes, listed, static_listed
from minitf._src.ops.arrays.slicing import getitem
from minitf._src.ops.arrays.varying import Varying, shared_row
from minitf._src.ops.arrays.windows import cut_windows
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.movement import Movement
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import select
from minitf._src.runtime.native.values import Value


class Slice(Varying, Movement):
    def kernel(self, x: Array, begin: Array, size: Array) -> Array:
        starts, sizes = listed(begin), listed(size)
        if not len(starts) == len(sizes) == x.ndim:
            raise ValueError(f"begin {starts} and size {sizes} must each have {x.ndim} items.")
        key: Any = []
        for start, length, limit in zip(starts, sizes, x.shape, strict=True):
            stop = limit if length == -1 else start + length
            if not 0 <= start <= stop <= limit:
                raise ValueError(f"A block of size {sizes} at {starts} is not within {x.shape}.")
            key.append(slice(start, stop))
        return x[(*key, ...)]

    def infer(self, x: Tensor, begin: Tensor, size: Tensor) -> TensorSpec:
        starts, sizes = static_listed(begin), static_listed(size)
        if sizes is None:
            return TensorSpec(x.shape.dims and [None] * len(x.shape), x.dtype)
        limits = x.shape.with_rank(len(sizes))
        if starts is not None and len(starts) != len(sizes):
            raise ValueError(f"begin has {len(starts)} items, but size has {len(sizes)}.")
        for axis, start in enumerate(starts or [None] * len(sizes)):
            if sizes[axis] == -1:
                sizes[axis] = None if None in (start, limits[axis]) else limits[axis] - start
        return TensorSpec(sizes, x.dtype)

    def stacked_kernel(self, x: Array, begin: Array, size: Array) -> Any:
        if not begin.shape == size.shape == (len(x), x.ndim - 1) or x.dtype.kind == "V":
            return NotImplemented
        room = np.array(x.shape[1:], np.int64) - begin
        sizes = shared_row(np.where(size == -1, room, size))
        if sizes is None or (begin < 0).any() or (sizes < 0).any() or (sizes > room).any():
            return NotImplemented
        if (start := shared_row(begin)) is not None:
            return x[(slice(None), *map(slice, start, start + sizes))]
        moving = np.flatnonzero(begin.any(axis=0)).tolist()
        return cut_windows(x, sizes.tolist(), {axis: begin[:, axis] for axis in moving})

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, begin: Tensor, size: Tensor) -> Gradients:
        return send_back(self, dy, x, begin, size)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec()
        most = min([draw.integer(0, 1), *x.shape])
        begin = Within(TensorSpec([len(x.shape)], dtypes.int32), 0, most)
        sizes = [draw.choice([size - most, min(size - most, 1), -1, 0]) for size in x.shape]
        return cls(), x, begin, np.array(sizes, np.int32)

    def native(self, b: Builder, x: Value, begin: Value, size: Value) -> Value:
        starts, sizes = begin.indices(), []
        for start, length, limit in zip(starts, size.indices(), x.shape, strict=True):
            sizes.append(length := select(length == -1, limit - start, length))
            b.require((start >= 0) & (start <= limit) & (length >= 0) & (length <= limit - start))
        return views.window(x, starts, sizes)


def slice_(
    input_: TensorLike, begin: TensorLike, size: TensorLike, name: str | None = None
) -> Tensor:
    """The block of shape `size` that starts at `begin`. A size of -1 runs to the axis's end."""
    x = convert_to_tensor(input_)
    return Slice()(x, convert_sizes("Slice", begin), convert_sizes("Slice", size))


def strided_slice(
    input_: TensorLike,
    begin: TensorLike,
    end: TensorLike,
    strides: TensorLike | None = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """`input_[...]` with the key spelled as vectors. Bit i of a mask speaks of entry i."""
    refuse_arguments("tf.strided_slice", var=var is not None)
    starts, stops = (unstack(convert_sizes("StridedSlice", bounds)) for bounds in (begin, end))
    steps = (
        [1] * len(starts) if strides is None else unstack(convert_sizes("StridedSlice", strides))
    )
    key: list[Any] = []
    for place, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        bit = 1 << place
        if (ellipsis_mask | new_axis_mask) & bit:
            key.append(... if ellipsis_mask & bit else None)
        elif shrink_axis_mask & bit:
            key.append(start)
        else:
            first, last = None if begin_mask & bit else start, None if end_mask & bit else stop
            key.append(slice(first, last, step))
    return getitem(input_, tuple(key))
