"""What batching rules share. The batch axis is always 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.packing import Moving
from minitf._src.graph.tensor import SymbolicTensor, Tensor

_NOWHERE = FuncGraph("row")


class RepeatRows(Moving):
    """A shared value as a column with as many rows as another."""

    can_raise = False

    def kernel(self, value: Array, column: Array) -> Array:
        return columns.repeated(value, len(column))

    def infer(self, value: Tensor, column: Tensor) -> TensorSpec:
        return value.spec.stacked(column.shape[0])


@dataclass(frozen=True)
class ReshapeRows(Moving):
    """Give every row another static shape."""

    shape: tuple[int, ...]
    can_raise = False

    def kernel(self, column: Array) -> Array:
        return column.reshape(len(column), *self.shape)

    def infer(self, column: Tensor) -> TensorSpec:
        return TensorSpec([column.shape[0], *self.shape], column.dtype)


@dataclass(frozen=True)
class Widen(Moving):
    """Repeat the last axis along the one before it."""

    count: int
    can_raise = False

    def kernel(self, x: Array) -> Array:
        return np.atleast_2d(x).repeat(self.count, -2)

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec([*x.shape[:-2], self.count, x.shape[-1]], x.dtype)


def per_pixel(operands: Sequence[Tensor]) -> Sequence[Tensor]:
    """With a value for each channel repeated across the width of the images that it meets.

    Otherwise NumPy would start a loop for every pixel of `images - [r, g, b]`.
    """
    images = max(operands, key=lambda x: (len(x.shape), math.prod(n or 1 for n in x.shape)))
    if len(images.shape) < 4 or None in (last := images.shape[-2:].as_list()):
        return operands
    width, channels = last
    if not 1 < channels < 8 < width:
        return operands
    return [Widen(width)(x) if x.shape[-2:] in ([channels], [1, channels]) else x for x in operands]


def shifted(axis: int) -> int:
    """Where an element's axis is, once there is a batch axis before it."""
    return axis + 1 if axis >= 0 else axis


def axis_in(column: Tensor, axis: int) -> int:
    """`shifted`, counted from the front. Raises ValueError if a row has no such axis."""
    return resolve_axis(axis, len(column.shape) - 1) + 1


def reshape_rows(column: Tensor, shape: Sequence[int]) -> Tensor:
    return column if column.shape[1:] == shape else ReshapeRows(tuple(shape))(column)


def all_batched(batched: Batched, inputs: Sequence[Tensor]) -> list[Tensor]:
    """The inputs as columns, with the shared ones repeated."""
    column = inputs[batched.index(True)]
    return [
        x if is_batched else RepeatRows()(x, column)
        for is_batched, x in zip(batched, inputs, strict=True)
    ]


def on_whole_columns(op: Op, batched: Batched, *inputs: Tensor) -> Tensor:
    """The `batch` rule of an op whose kernel takes columns, provided that every input is one."""
    return op(*all_batched(batched, inputs))


def aligned(batched: Batched, inputs: Sequence[Tensor]) -> list[Tensor]:
    """The inputs with axes added after the batch axis, so that they broadcast as one row would."""
    rank = max(len(x.shape) - is_batched for is_batched, x in zip(batched, inputs, strict=True))
    return [
        reshape_rows(x, [1] * (rank + 1 - len(x.shape)) + x.shape[1:].as_list())
        if is_batched
        else x
        for is_batched, x in zip(batched, inputs, strict=True)
    ]


def stand_in(spec: TensorSpec) -> Tensor:
    """A tensor of no graph, for a shape rule to look at."""
    return SymbolicTensor(_NOWHERE, 0, spec, None)


def one_row(batched: Batched, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Stand-ins for one row's inputs."""
    return [
        stand_in(x.spec.unstacked()) if is_batched else x
        for is_batched, x in zip(batched, inputs, strict=True)
    ]
