"""Stages that keep some of their source's elements, by position or by value."""

import math
import warnings
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.errors import FailedPreconditionError
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import ANY_LENGTH, ENDLESS, INFINITE, BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp, Passthrough
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor


class TakeDataset(Passthrough):
    count: int  # Negative takes all.

    @property
    def limit(self) -> Any:
        return math.inf if self.count < 0 else self.count

    def infer_bounds(self) -> Bounds:
        return self.source.bounds.at_most(Bounds.exactly(self.limit))

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        left = self.limit - cursor.position
        return (yield cursor.source.read(min(need, left), min(room, left))) or END if left else END

    def skip(self, cursor: Cursor, count: int) -> Task[int]:
        return cursor.source.skip(min(count, self.limit - cursor.position))


class SkipDataset(Passthrough):
    count: int  # Negative skips all.

    def infer_bounds(self) -> Bounds:
        if self.count < 0:
            return Bounds.exactly(0)
        return self.source.bounds.through(lambda length: max(0, length - self.count))

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.source.batch_sizes and self.source.batch_sizes.skipping(max(0, self.count))

    def start(self) -> int:
        return self.count  # Still to be skipped.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if self.count < 0:
            return END
        if cursor.state:
            cursor.state -= yield cursor.source.skip(cursor.state)
        if cursor.state:  # It stopped at the end, or at a fault.
            need = room = 1
        return (yield cursor.source.read(need, room)) or END

    def skip(self, cursor: Cursor, count: int) -> Task[int]:
        if cursor.state > 0:
            cursor.state -= yield cursor.source.skip(cursor.state)
        return 0 if cursor.state else (yield cursor.source.skip(count))

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        return (yield cursor.source.gather(indices + self.count))


class IgnoreErrorsDataset(DatasetOp):
    source: DatasetOp
    log_warning: bool

    def infer_bounds(self) -> Bounds:
        return self.source.bounds.or_fewer()

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        chunk = yield cursor.source.read(need, room)
        if chunk.failures is None:
            return chunk or END
        kept = ~chunk.is_failed()
        for index in np.flatnonzero(~kept):
            failure = chunk.failures[index]
            kept[index] = not failure.is_ignorable
            if self.log_warning and failure.is_ignorable:
                warnings.warn(f"ignore_errors dropped an element: {failure.error}", stacklevel=1)
        return chunk[np.flatnonzero(kept)]


class UniqueDataset(DatasetOp):
    source: DatasetOp

    def infer_bounds(self) -> Bounds:
        return self.source.bounds.or_fewer()

    def start(self) -> dict[Any, None]:
        return {}  # The elements seen.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        chunk = yield cursor.source.read(need, room)
        seen, kept = cursor.state, []
        for index, value in enumerate(zip(*map(_hashable_rows, chunk.columns), strict=True)):
            if chunk.failure(index):
                kept.append(index)
            elif value not in seen:
                seen[value] = None
                kept.append(index)
        return chunk[np.array(kept, np.int64)] if chunk else END


def _hashable_rows(column: Array) -> list[Any]:
    if column.ndim == 1 and not columns.is_uneven(column):
        return column.tolist()
    return [
        (row.shape, *row.ravel().tolist()) if row.ndim else row.item()
        for row in columns.to_rows(column)
    ]


class AssertCardinalityDataset(Passthrough):
    cardinality: int
    can_fail = True

    def infer_bounds(self) -> Bounds:
        if self.cardinality < 0:
            return ENDLESS if self.cardinality == INFINITE else ANY_LENGTH
        return Bounds.exactly(self.cardinality)

    def infer_access(self) -> Access:
        return self.source.access if self.source.bounds == self.bounds else Access.IN_ORDER

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        can_hold = self.cardinality >= INFINITE
        left = self.bounds.high - cursor.position if can_hold else 0
        chunk = yield cursor.source.read(min(need, left or 1), min(room, left or 1))
        if can_hold and bool(chunk) == bool(left):
            return chunk or END
        cursor.is_ended = True
        found = f"at least {cursor.position + 1}" if chunk else cursor.position
        promised = "infinitely many" if self.cardinality == INFINITE else self.cardinality
        message = f"assert_cardinality promised {promised} elements, but there are {found}."
        return self.failed(FailedPreconditionError(message), is_fault=True)
