"""Picking items by a boolean mask."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.packing import Moving
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.gathering import along, gather, send_back
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import expand_dims
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.batching import axis_in
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor, static_int
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import IntLike
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import Index, converted
from minitf._src.runtime.native.values import Value


@dataclass(frozen=True)
class BooleanMask(Varying, Moving):
    axis: int = 0  # The first of the axes that the mask covers.

    def kernel(self, x: Array, mask: Array) -> Array:
        axis = resolve_axis(self.axis, x.ndim)
        if not mask.ndim or x.shape[axis : axis + mask.ndim] != mask.shape:
            raise ValueError(f"A mask of shape {mask.shape} does not fit the shape {x.shape}.")
        return x[along(axis, mask)]

    def infer(self, x: Tensor, mask: Tensor) -> TensorSpec:
        if mask.shape.rank == 0:
            raise ValueError("The mask cannot be a scalar.")
        if x.shape.rank is None or mask.shape.rank is None:
            return TensorSpec(None, x.dtype)
        axis = resolve_axis(self.axis, x.shape.rank)
        end = axis + mask.shape.rank
        x.shape[axis:end].assert_is_compatible_with(mask.shape)
        return TensorSpec([*x.shape[:axis], None, *x.shape[end:]], x.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Tensor:
        x, mask = inputs
        if not batched[1] and x.shape[1:].is_fully_defined():
            return BooleanMask(axis_in(x, self.axis))(x, mask)
        return super().batch(batched, x, mask)

    def stacked_kernel(self, x: Array, mask: Array) -> Any:
        if self.axis or mask.ndim < 2 or x.shape[: mask.ndim] != mask.shape:
            return NotImplemented
        counts = _counts(mask)
        check_budget(len(x), int(counts.sum()) * math.prod(x.shape[mask.ndim :]) * x.itemsize)
        return columns.from_lengths(x[mask], counts)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, mask: Tensor) -> Gradients:
        return send_back(self, dy, x, mask)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(min_rank=1)
        axis = draw.integer(0, len(x.shape) - 1)
        covered = x.shape[axis : draw.integer(axis + 1, len(x.shape))]
        return cls(axis), x, TensorSpec(covered, dtypes.bool)

    def native(self, b: Builder, x: Value, mask: Value) -> Any:
        axis = resolve_axis(self.axis, x.ndim)
        if not mask.ndim:
            return NotImplemented
        before, after = x.shape[:axis], x.shape[axis + mask.ndim :]
        x, places = b.shared(x.with_shape([*before, *mask.shape, *after])), _places(b, mask)

        def source(*index: Index) -> list[Index]:
            return [*index[:-1], *(places.at(index[-1], k) for k in range(mask.ndim))]

        return views.moved(x, [*before, places.shape[0], *after], source, len(after))


class Where(Varying):
    can_raise = False

    def kernel(self, condition: Array) -> Array:
        return np.argwhere(condition).astype(np.int64, copy=False)

    def infer(self, condition: Tensor) -> TensorSpec:
        return TensorSpec([None, condition.shape.rank], dtypes.int64)

    def stacked_kernel(self, condition: Array) -> Array:
        return columns.from_lengths(self.kernel(condition)[:, 1:], _counts(condition))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec([dtypes.bool, dtypes.int32, dtypes.float32])

    def native(self, b: Builder, condition: Value) -> Value:
        return _places(b, condition.astype(bool))


def _places(b: Builder, mask: Value) -> Value:
    """Every index is written, and the next overwrites it unless it counts. So nothing branches."""
    mask, places, count = b.shared(mask), b.allocate([mask.size, mask.ndim], np.int64), b.cell(0)
    for index in b.indices(mask.shape):
        for axis, i in enumerate(index):
            places.store([count.value, axis], i)
        count.value += converted(mask.at(*index), np.int64)
    return places.reshaped([count.value, mask.ndim])


def _counts(masks: Array) -> Array:
    return np.count_nonzero(masks.reshape(len(masks), -1), axis=1)


@composite_dispatch
def boolean_mask(
    tensor: TensorLike, mask: TensorLike, axis: IntLike | None = None, name: str | None = None
) -> Tensor:
    """The slices where the mask is true. The axes that it covers, from `axis` on, become one."""
    x, mask = convert_to_tensor(tensor), convert_to_tensor(mask)
    op = BooleanMask(0 if axis is None else static_int(axis, "axis"))
    op.infer(x, mask)  # A mask that does not fit is a ValueError in eager code too.
    return op(x, cast(mask, dtypes.bool))


@composite_dispatch
def dynamic_partition(
    data: TensorLike, partitions: TensorLike, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """For each number below `num_partitions`, the slices of `data` that `partitions` gives it."""
    # The lookup refuses a number out of range, and the new axis lets a scalar serve as a mask.
    numbers = expand_dims(gather(range_(num_partitions), partitions), 0)
    data = expand_dims(data, 0)
    return [BooleanMask()(data, numbers == number) for number in range(num_partitions)]


def where_true(condition: Any) -> Tensor:
    """`tf.where` with one argument: a row of coordinates for each true or nonzero item."""
    return Where()(convert_one("Where", condition, (dtypes.bool, *dtypes.NUMBERS)))
