"""The ops behind sparse tensors, which are `(indices, values, dense_shape)`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, runs
from minitf._src.core.arrays import Array, contents, zeros
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import DataLossError
from minitf._src.core.specs import VARIANT, TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.packing import Moving
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops import arrays, math
from minitf._src.ops.arrays.gathering import check_indices
from minitf._src.ops.batching import all_batched
from minitf._src.ops.composite.box_gradients import gather_up, share_out
from minitf._src.ops.composite.boxes import boxed_rows


def component_specs(rank: int | None, dtype: DType) -> list[TensorSpec]:
    return [
        TensorSpec([None, rank], dtypes.int64),
        TensorSpec([None], dtype),
        TensorSpec([rank], dtypes.int64),
    ]


def _offsets(indices: Array, values: Array, sizes: Array) -> Array:
    """Where each value goes in its flattened tensor. `sizes` is one shape, or one for each."""
    if values.ndim != 1 or indices.shape != (len(values), sizes.shape[-1]):
        raise ValueError(
            f"Indices of shape {indices.shape} and values of shape {values.shape} do not make a "
            f"sparse tensor of rank {sizes.shape[-1]}."
        )
    if (is_outside := (indices < 0) | (indices >= sizes)).any():
        place = is_outside.any(1).argmax()
        shape = np.broadcast_to(sizes, indices.shape)[place]
        raise ValueError(f"The index {indices[place]} is out of bounds for the shape {shape}.")
    offsets = np.zeros(len(values), np.int64)
    for axis in range(indices.shape[1]):
        offsets = offsets * sizes[..., axis] + indices[:, axis]
    return offsets


def _check_order(offsets: Array, indices: Array) -> None:
    if (is_early := offsets[1:] <= offsets[:-1]).any():
        raise ValueError(
            f"The index {indices[is_early.argmax() + 1]} is repeated or out of order. "
            "tf.sparse.reorder sorts the indices."
        )


@dataclass(frozen=True)
class SparseToDense(Moving):
    validate_indices: bool = True
    batches_uneven = True

    def kernel(self, indices: Array, values: Array, shape: Array, default: Array) -> Array:
        offsets = _offsets(indices, values, shape)
        if self.validate_indices:
            _check_order(offsets, indices)
        dense = np.full(shape, default.reshape(()), values.dtype)
        dense.reshape(-1)[offsets] = values
        return dense

    def infer(self, indices: Tensor, values: Tensor, shape: Tensor, default: Tensor) -> TensorSpec:
        return TensorSpec(static_shape(shape), values.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Tensor:
        dense = self.infer(*inputs) if not batched[2] else None
        rank = inputs[2].shape[-1]
        row = dense or TensorSpec(None if rank is None else [None] * rank, inputs[1].dtype)
        return SparseColumnsToDense(self.validate_indices, row)(*all_batched(batched, inputs))

    def gradient(self, dy: Tensor, y: Tensor, indices: Tensor, *others: Tensor) -> Gradients:
        at_entries = arrays.gather_nd(dy, indices)
        in_gaps = math.reduce_sum(dy) - math.reduce_sum(at_entries)
        return None, at_entries, None, arrays.reshape(in_gaps, arrays.shape(others[-1]))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        shape, dtype = draw.shape(1), draw.choice(dtypes.VALUES)
        indices = np.argwhere(np.ones(shape))[:: draw.integer(1, 3)]
        values, default = TensorSpec([len(indices)], dtype), TensorSpec([], dtype)
        return cls(draw.flag()), indices, values, np.array(shape, np.int64), default


@dataclass(frozen=True)
class SparseColumnsToDense(Op):
    """SparseToDense for a column of sparse tensors, by filling one buffer for them all."""

    validate_indices: bool
    row: TensorSpec

    def kernel(self, indices: Array, values: Array, shapes: Array, defaults: Array) -> Array:
        indices, counts = runs.column_as_runs(indices)
        values, value_counts = runs.column_as_runs(values)
        if not np.array_equal(counts, value_counts):
            raise ValueError("A sparse tensor must have one index for each value.")
        shapes, defaults = columns.evened(shapes), columns.evened(defaults)
        sizes = shapes.prod(1)
        offsets = _offsets(indices, values, np.repeat(shapes, counts, 0))
        offsets += np.repeat(runs.splits_of(sizes)[:-1], counts)
        if self.validate_indices:
            _check_order(offsets, indices)
        dense = np.repeat(defaults.reshape(len(shapes)), sizes)
        dense[offsets] = values
        if (shapes == shapes[0]).all():
            return dense.reshape(len(shapes), *shapes[0])
        rows = runs.cut(dense, runs.splits_of(sizes))
        if shapes.shape[1] > 1:
            rows = list(map(np.reshape, rows, shapes.tolist()))
        return columns.uneven(rows)

    def infer(self, *inputs: Tensor) -> TensorSpec:
        return self.row.stacked()


class SparseOrder(Op):
    """The positions that sort the indices by their first axis, then their second, and so on."""

    def kernel(self, indices: Array) -> Array:
        return np.lexsort(indices.T[::-1])

    def infer(self, indices: Tensor) -> TensorSpec:
        return TensorSpec([indices.shape[0]], dtypes.int64)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec([dtypes.int64], 2, 2, 1)


class SparseRowSplits(Op):
    """The row splits of a sparse matrix whose values sit at the start of each row."""

    def kernel(self, indices: Array, shape: Array) -> Array:
        if len(shape) != 2:
            raise ValueError(f"This needs a sparse matrix, not a tensor of shape {shape}.")
        check_indices(indices[:, 0], shape[0])
        splits = runs.splits_of(np.bincount(indices[:, 0], minlength=shape[0]))
        packed = np.column_stack([runs.row_ids(splits), runs.places_in_rows(splits)])
        if not np.array_equal(indices, packed):
            raise ValueError(
                "The sparse tensor is not ragged: each row must be filled from its start, in order."
            )
        return splits

    def infer(self, indices: Tensor, shape: Tensor) -> TensorSpec:
        return TensorSpec([None], dtypes.int64)


def _stacked(indices: Sequence[Array], values: Sequence[Array], shape: Any) -> list[Array]:
    rows = np.repeat(np.arange(len(values)), list(map(len, values)))
    joined = np.column_stack([rows, np.concatenate(indices)])
    return [joined, np.concatenate(values), np.array([len(values), *shape], np.int64)]


@dataclass(frozen=True)
class BoxesToSparse(Op):
    """Boxed sparse tensors along a new first axis, each other axis as long as its longest."""

    dtype: DType
    rank: int | None  # Of the result.

    def kernel(self, boxes: Array) -> list[Array]:
        if not len(boxes):
            shape = np.zeros(self.rank or 1, np.int64)
            return [np.zeros((0, len(shape)), np.int64), zeros([0], self.dtype), shape]
        indices, values, shapes = zip(*contents(boxes).tolist(), strict=True)
        if len(ranks := set(map(len, shapes))) > 1:
            raise ValueError(f"Cannot batch sparse tensors of different ranks: {sorted(ranks)}.")
        return _stacked(indices, values, np.max(shapes, 0))

    def infer(self, boxes: Tensor) -> list[TensorSpec]:
        return component_specs(self.rank, self.dtype)

    def gradient(self, dys: Gradients, ys: Any, boxes: Tensor) -> Gradients:
        return (share_out(dys[1], boxes, place=1),)


@dataclass(frozen=True)
class DenseBoxesToSparse(Op):
    """Boxed dense tensors as the rows of a sparse one, which lists every item, zeros too."""

    dtype: DType

    def kernel(self, boxes: Array, row_shape: Array) -> list[Array]:
        rows = [parts[0] for parts in contents(boxes).tolist()]
        shapes = {row.shape for row in rows}
        for shape in sorted(shapes):
            if len(shape) != len(row_shape):
                raise ValueError(f"An element of shape {shape} lacks the rank of {row_shape}.")
            if ((row_shape >= 0) & (shape > row_shape)).any():
                raise DataLossError(f"An element of shape {shape} does not fit in {row_shape}.")
        grids = {shape: np.argwhere(np.ones(shape, bool)) for shape in shapes}
        sizes = np.where(row_shape < 0, np.max(list(shapes), 0), row_shape)
        return _stacked([grids[row.shape] for row in rows], [row.ravel() for row in rows], sizes)

    def infer(self, boxes: Tensor, row_shape: Tensor) -> list[TensorSpec]:
        rank = row_shape.shape.with_rank(1)[0]
        return component_specs(None if rank is None else rank + 1, self.dtype)


class SparseToBoxes(Op):
    """Each slice of a sparse tensor along its first axis, boxed."""

    def kernel(self, indices: Array, values: Array, shape: Array) -> Array:
        order = np.argsort(_offsets(indices, values, shape), stable=True)
        splits = runs.splits_of(np.bincount(indices[:, 0], minlength=shape[0]))
        inner_shapes = [shape[1:]] * shape[0]
        return boxed_rows(
            runs.cut(indices[order, 1:], splits), runs.cut(values[order], splits), inner_shapes
        )

    def infer(self, indices: Tensor, values: Tensor, shape: Tensor) -> TensorSpec:
        return VARIANT.stacked((static_shape(shape) or [None])[0])

    def gradient(
        self, dy: Tensor, y: Tensor, indices: Tensor, values: Tensor, shape: Tensor
    ) -> Gradients:
        in_order = gather_up(dy, y, values, place=1)
        return None, arrays.gather(in_order, arrays.argsort(SparseOrder()(indices))), None
