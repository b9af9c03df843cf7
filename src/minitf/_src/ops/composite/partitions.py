"""Ops on row splits. They only compute positions: `gather` moves the values, and has a gradient."""

import itertools
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import broadcast_shapes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor, static_shape


def row_count(splits: Tensor) -> int | None:
    """The number of rows, if it is known while tracing."""
    size = splits.shape.with_rank(1)[0]
    return None if size is None else size - 1


def splits_spec(rows: int | None, dtype: Any = dtypes.int64) -> TensorSpec:
    return TensorSpec([None if rows is None else rows + 1], dtype)


def example_splits(draw: Draw) -> Array:
    return runs.splits_of([draw.integer(0, 3) for _ in range(draw.integer(0, 4))])


class RowSplitsFromLengths(Op):
    def kernel(self, lengths: Array) -> Array:
        if lengths.ndim != 1 or (lengths < 0).any():
            raise ValueError(f"Row lengths must be a vector with no negative item, not {lengths}.")
        return runs.splits_of(lengths, lengths.dtype)

    def infer(self, lengths: Tensor) -> TensorSpec:
        return splits_spec(lengths.shape.with_rank(1)[0], lengths.dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), Within(draw.spec(dtypes.INDICES, 1, 1), 0, 5)


class RowSplitsFromIds(Op):
    """Splits from the row of each value. A negative count stands for as many rows as are used."""

    def kernel(self, ids: Array, count: Array) -> Array:
        if ids.ndim != 1 or (ids < 0).any():
            raise ValueError(f"Row ids must be a vector with no negative item, not {ids}.")
        lengths = np.bincount(ids, minlength=max(int(count), 0))
        if (np.diff(ids) < 0).any() or 0 <= count < len(lengths):
            raise ValueError(f"Row ids must be sorted and less than the number of rows: {ids}.")
        return runs.splits_of(lengths, ids.dtype)

    def infer(self, ids: Tensor, count: Tensor) -> TensorSpec:
        (rows,) = static_shape(count) or [None]
        return splits_spec(None if rows is None or rows < 0 else rows, ids.dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), runs.row_ids(example_splits(draw)), Within(TensorSpec([], "int64"), -1, 6)


class CheckRowSplits(Op):
    def kernel(self, splits: Array, values: Array) -> Array:
        is_vector = splits.ndim == 1 and splits.size > 0
        if not is_vector or splits[0] or splits[-1] != len(values) or (np.diff(splits) < 0).any():
            raise ValueError(
                f"The rows do not cover the {len(values)} values: row splits must rise from 0 to "
                f"{len(values)}, but are {splits}."
            )
        return splits

    def infer(self, splits: Tensor, values: Tensor) -> TensorSpec:
        return splits_spec(row_count(splits), splits.dtype)


class CheckSameRows(Op):
    def kernel(self, splits: Array, others: Array) -> Array:
        if not np.array_equal(splits, others):
            raise ValueError(
                "Ragged operands must have rows of the same lengths, but got "
                f"{np.diff(splits)} and {np.diff(others)}."
            )
        return splits

    def infer(self, splits: Tensor, others: Tensor) -> TensorSpec:
        return TensorSpec(splits.shape.merge_with(others.shape), splits.dtype)


class RowIds(Op):
    """The row of each value, and its place in that row."""

    can_raise = False

    def kernel(self, splits: Array) -> list[Array]:
        return [runs.row_ids(splits), runs.places_in_rows(splits)]

    def infer(self, splits: Tensor) -> list[TensorSpec]:
        return [TensorSpec([None], splits.dtype)] * 2

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), example_splits(draw)


class RaggedRange(Op):
    """The values and row splits of one range for each start, limit and delta."""

    def kernel(self, *bounds: Array) -> list[Array]:
        starts, limits, deltas = np.broadcast_arrays(*map(np.atleast_1d, bounds))
        if starts.ndim != 1 or not deltas.all():
            raise ValueError(
                "Starts, limits and deltas must be scalars or vectors, and no delta 0."
            )
        spans = np.subtract(limits, starts, dtype=np.int64 if starts.dtype.kind == "i" else None)
        lengths = np.maximum(np.ceil(spans / deltas), 0).astype(np.int64)
        splits = runs.splits_of(lengths)
        steps = runs.places_in_rows(splits).astype(starts.dtype)
        return [np.repeat(starts, lengths) + steps * np.repeat(deltas, lengths), splits]

    def infer(self, *bounds: Tensor) -> list[TensorSpec]:
        shape = broadcast_shapes(*(x.shape for x in bounds))
        rows = 1 if shape.rank == 0 else shape.with_rank(1)[0]
        return [TensorSpec([None], bounds[0].dtype), splits_spec(rows)]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec(dtypes.INDICES, 0, 1)
        return cls(), *[Within(spec, -9, 9)] * 3


class PaddedPositions(Op):
    """A matrix of each value's position, padded with the one after the last.

    `sizes` has its height and width, each -1 for as much as the rows need.
    """

    def kernel(self, splits: Array, sizes: Array) -> Array:
        height, width = sizes.tolist()
        if height >= 0:
            bounds = splits[np.minimum(np.arange(height + 1), len(splits) - 1)]
        else:
            bounds = splits
        if width < 0:
            width = np.diff(splits).max(initial=0)
        positions = bounds[:-1, np.newaxis] + np.arange(width)
        return np.where(positions < bounds[1:, np.newaxis], positions, splits[-1])

    def infer(self, splits: Tensor, sizes: Tensor) -> TensorSpec:
        wanted = static_shape(sizes) or [None, None]
        dims = [
            size if size is None or size >= 0 else needed
            for size, needed in zip(wanted, (row_count(splits), None), strict=True)
        ]
        return TensorSpec(dims, dtypes.int64)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), example_splits(draw), Within(TensorSpec([2], dtypes.int64), -1, 5)


class BroadcastPositions(Op):
    """For each value, the position in a dense operand's first two axes that broadcasts to it."""

    def kernel(self, splits: Array, dense: Array) -> Array:
        (height, width), lengths = dense.shape[:2], np.diff(splits)
        if height not in (1, len(lengths)) or (width != 1 and (lengths != width).any()):
            raise ValueError(
                f"A tensor of shape {dense.shape} does not broadcast to rows of lengths {lengths}."
            )
        rows, places = runs.row_ids(splits), runs.places_in_rows(splits)
        return rows * (width if height > 1 else 0) + places * (width > 1)

    def infer(self, splits: Tensor, dense: Tensor) -> TensorSpec:
        return TensorSpec([None], splits.dtype)


class ColumnPositions(Op):
    """The positions and row splits that make each column of a ragged tensor a row."""

    can_raise = False

    def kernel(self, splits: Array) -> list[Array]:
        places = runs.places_in_rows(splits)
        return [np.argsort(places, stable=True), runs.splits_of(np.bincount(places), splits.dtype)]

    def infer(self, splits: Tensor) -> list[TensorSpec]:
        return [TensorSpec([None], dtypes.int64), splits_spec(None, splits.dtype)]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), example_splits(draw)


class JoinedRowPositions(Op):
    """The positions, in several tensors' values end to end, and splits that join row to row."""

    def kernel(self, *all_splits: Array) -> list[Array]:
        counts = [len(splits) - 1 for splits in all_splits]
        if len(set(counts)) > 1:
            raise ValueError(f"Rows are joined one to one, but the inputs have {counts} rows.")
        ids = np.concatenate([runs.row_ids(splits) for splits in all_splits])
        return [np.argsort(ids, stable=True), np.sum(all_splits, 0, all_splits[0].dtype)]

    def infer(self, *all_splits: Tensor) -> list[TensorSpec]:
        counts = [count for count in map(row_count, all_splits) if count is not None]
        if any(a != b for a, b in itertools.pairwise(counts)):
            raise ValueError(f"Rows are joined one to one, but the inputs have {counts} rows.")
        splits = splits_spec(counts[0] if counts else None, all_splits[0].dtype)
        return [TensorSpec([None], dtypes.int64), splits]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), *[example_splits(draw)] * 2
