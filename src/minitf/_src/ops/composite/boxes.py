"""Boxes: variant scalars that each hold a tuple of arrays, so that any sizes batch together."""

from dataclasses import dataclass

import numpy as np

from minitf._src.core import columns, dtypes, runs
from minitf._src.core.arrays import Array, box, box_all, contents, unbox, zeros
from minitf._src.core.specs import VARIANT, TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import all_batched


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
        count = boxes.shape[0]
        return [self.values, TensorSpec([None if count is None else count + 1], dtypes.int64)]


class RaggedToBoxes(Op):
    can_raise = False

    def kernel(self, values: Array, splits: Array) -> Array:
        return boxed_rows(runs.cut(values, splits))

    def infer(self, values: Tensor, splits: Tensor) -> TensorSpec:
        return VARIANT.stacked(None if splits.shape[0] is None else splits.shape[0] - 1)


def box_tensors(*tensors: Tensor) -> Tensor:
    """A variant scalar that holds the tensors."""
    return BoxTensors()(*tensors)
