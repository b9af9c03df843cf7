"""Boxes: variant scalars that each hold a tuple of arrays, so that any sizes batch together."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, runs
from minitf._src.core.arrays import Array, box, box_all, contents, unbox, zeros
from minitf._src.core.specs import VARIANT, TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op, as_tuple
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import all_batched
from minitf._src.ops.composite.box_gradients import (
    box_gradient,
    gather_up,
    part_gradients,
    share_out,
)
from minitf._src.ops.composite.partitions import row_count, splits_spec


class Parts(tuple[Array, ...]):
    """What a box holds. `nbytes` lets a chunk of boxes be measured."""

    __slots__ = ()

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self)


def boxed_rows(*parts: list[Array]) -> Array:
    """A vector of boxes, the i-th with item i of each list."""
    return box_all(list(map(Parts, zip(*parts, strict=True))))


class BoxTensors(Op):
    can_raise = False
    batches_uneven = True

    def kernel(self, *parts: Array) -> Array:
        return box(Parts(parts))

    def infer(self, *parts: Tensor) -> TensorSpec:
        return VARIANT

    def batch(self, batched: Batched, *parts: Tensor) -> Tensor:
        return BoxColumns()(*all_batched(batched, parts))

    def gradient(self, dy: Tensor, y: Tensor, *parts: Tensor) -> Gradients:
        return part_gradients(dy, parts)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec(), draw.spec()


class BoxColumns(Op):
    can_raise = False

    def kernel(self, *parts: Array) -> Array:
        return boxed_rows(*map(columns.to_rows, parts))

    def infer(self, *parts: Tensor) -> TensorSpec:
        return VARIANT.stacked(parts[0].shape[0])


@dataclass(frozen=True)
class UnboxTensors(Op):
    specs: tuple[TensorSpec, ...]
    can_raise = False

    def kernel(self, scalar: Array) -> list[Array]:
        return list(unbox(scalar))

    def infer(self, scalar: Tensor) -> tuple[TensorSpec, ...]:
        return self.specs

    def batch(self, batched: Batched, boxes: Tensor) -> tuple[Tensor, ...]:
        return tuple(UnboxColumns(self.specs).apply(boxes))

    def gradient(self, dy: Any, y: Any, scalar: Tensor) -> Gradients:
        return (box_gradient(as_tuple(dy)),)


@dataclass(frozen=True)
class UnboxColumns(Op):
    specs: tuple[TensorSpec, ...]  # Of one row.
    can_raise = False

    def kernel(self, boxes: Array) -> list[Array]:
        parts = zip(*contents(boxes).tolist(), strict=True)
        return [
            columns.from_rows(rows) if spec.shape.is_fully_defined() else columns.uneven(rows)
            for spec, rows in zip(self.specs, parts, strict=True)
        ]

    def infer(self, boxes: Tensor) -> list[TensorSpec]:
        return [spec.stacked(boxes.shape[0]) for spec in self.specs]


@dataclass(frozen=True)
class BoxesToRagged(Op):
    """The values and row splits of the rows in a vector of boxes."""

    values: TensorSpec

    def kernel(self, boxes: Array) -> list[Array]:
        rows = [parts[0] for parts in contents(boxes).tolist()]
        splits = runs.splits_of(list(map(len, rows)))
        if rows:
            return [np.concatenate(rows), splits]
        inner = self.values.shape[1:].dims or ()
        return [zeros([0, *(size or 0 for size in inner)], self.values.dtype), splits]

    def infer(self, boxes: Tensor) -> list[TensorSpec]:
        return [self.values, splits_spec(boxes.shape[0])]

    def gradient(self, dys: Gradients, ys: Any, boxes: Tensor) -> Gradients:
        return (share_out(dys[0], boxes),)


class RaggedToBoxes(Op):
    can_raise = False

    def kernel(self, values: Array, splits: Array) -> Array:
        return boxed_rows(runs.cut(values, splits))

    def infer(self, values: Tensor, splits: Tensor) -> TensorSpec:
        return VARIANT.stacked(row_count(splits))

    def gradient(self, dy: Tensor, y: Tensor, values: Tensor, splits: Tensor) -> Gradients:
        return gather_up(dy, y, values), None


@dataclass(frozen=True)
class BoxesToNested(Op):
    """The flat values and nested row splits of the ragged tensors in a vector of boxes."""

    values: TensorSpec
    ragged_rank: int  # Of the result.

    def kernel(self, boxes: Array) -> list[Array]:
        values, _ = BoxesToRagged(self.values).kernel(boxes)
        _, *levels = list(zip(*contents(boxes).tolist(), strict=True)) or [()] * self.ragged_rank
        outer = runs.splits_of([len(splits) - 1 for splits in levels[0]])
        return [values, outer, *map(_joined_splits, levels)]

    def infer(self, boxes: Tensor) -> list[TensorSpec]:
        inner = [TensorSpec([None], dtypes.int64)] * (self.ragged_rank - 1)
        return [*BoxesToRagged(self.values).infer(boxes), *inner]

    def gradient(self, dys: Gradients, ys: Any, boxes: Tensor) -> Gradients:
        return (share_out(dys[0], boxes),)


def _joined_splits(each: Sequence[Array]) -> Array:
    """Row splits that cover the rows of all, end to end."""
    if not each:
        return np.zeros(1, np.int64)
    lengths = np.diff(np.concatenate(each))
    return runs.splits_of(np.delete(lengths, np.cumsum(list(map(len, each)))[:-1] - 1))


class NestedToBoxes(Op):
    """Each row of a tensor with several ragged axes, boxed as a ragged tensor."""

    can_raise = False

    def kernel(self, values: Array, bounds: Array, *nested_splits: Array) -> Array:
        levels = []
        for splits in nested_splits:
            ends = itertools.pairwise(bounds.tolist())
            levels.append([splits[start : end + 1] - splits[start] for start, end in ends])
            bounds = splits[bounds]
        return boxed_rows(runs.cut(values, bounds), *levels)

    def infer(self, values: Tensor, bounds: Tensor, *nested_splits: Tensor) -> TensorSpec:
        return RaggedToBoxes().infer(values, bounds)

    def gradient(self, dy: Tensor, y: Tensor, values: Tensor, *splits: Tensor) -> Gradients:
        return gather_up(dy, y, values), *[None] * len(splits)


def box_tensors(*tensors: Tensor) -> Tensor:
    """A variant scalar that holds the tensors."""
    return BoxTensors()(*tensors)
