"""Chunks: the runs of elements that move between stages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array, filler, objects
from minitf._src.core.errors import NO_FAULT_OF_THE_DATA, OpError, forget_frames
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec


@dataclass(frozen=True, eq=False)
class Failure(Savable):
    """An error that stands in an element's place, and is raised if that place is reached.

    A *fault* is about the stream, not one element: a missing file, or a broken promise of length.
    Stages that pass over elements, such as `skip` and `shard`, never pass over a fault.
    """

    error: OpError
    is_fault: bool = False

    def __post_init__(self) -> None:
        forget_frames(self.error)

    @property
    def is_ignorable(self) -> bool:
        """Whether the data is to blame, and not the machine or the network."""
        return not isinstance(self.error, NO_FAULT_OF_THE_DATA)

    def exception(self) -> OpError:
        """A new exception each time, since a cached failure is raised in every epoch."""
        error = type(self.error)(str(self.error))
        error.is_located, error.__cause__ = self.error.is_located, self.error.__cause__
        return error


@dataclass(eq=False, slots=True)
class Chunk(Savable):
    """`count` elements, as one column for each component.

    A failed element's rows are filler, so stages that only move elements about need not know of
    failures.

    Args:
        columns: An array for each component, whose first axis is the elements.
        count: How many elements there are.
        failures: None, or a column with a Failure or None for each element.

    >>> len(tf.extend.Chunk([np.arange(5)], 5)[1:3])
    2
    """

    columns: Sequence[Array]
    count: int
    failures: Array | None = None

    @staticmethod
    def failed(
        error: OpError | Failure, specs: Sequence[TensorSpec], is_fault: bool = False
    ) -> Chunk:
        """One failed element."""
        failure = error if isinstance(error, Failure) else Failure(error, is_fault)
        return Chunk([filler(spec)[np.newaxis] for spec in specs], 1, objects([failure]))

    @staticmethod
    def of_rows(rows: Sequence[Sequence[Array]]) -> Chunk:
        """The chunk of the elements, each given as its components."""
        return Chunk([columns.from_rows(column) for column in zip(*rows, strict=True)], len(rows))

    @staticmethod
    def join(chunks: Sequence[Chunk]) -> Chunk:
        chunks = chunks if len(chunks) == 1 else [chunk for chunk in chunks if chunk.count]
        if len(chunks) <= 1:
            return chunks[0] if chunks else EMPTY
        joined = list(map(columns.join, zip(*(chunk.columns for chunk in chunks), strict=True)))
        failures = None
        if any(chunk.failures is not None for chunk in chunks):
            failures = np.concatenate([chunk.failure_column() for chunk in chunks])
        return Chunk(joined, sum(map(len, chunks)), failures)

    @staticmethod
    def merge(chunks: Sequence[Chunk], places: Sequence[Array]) -> Chunk:
        """One chunk with the elements of each at its places."""
        if len(filled := [(x, rows) for x, rows in zip(chunks, places, strict=True) if x]) < 2:
            return Chunk.join(chunks)
        chunks, places = zip(*filled, strict=True)
        if max(rows.max() for rows in places) >= sum(map(len, places)):  # Gaps close up.
            every = np.sort(np.concatenate(places))
            places = [np.searchsorted(every, rows) for rows in places]
        merged = [columns.merge(x, places) for x in zip(*(c.columns for c in chunks), strict=True)]
        failures = None
        if any(chunk.failures is not None for chunk in chunks):
            failures = columns.merge([chunk.failure_column() for chunk in chunks], places)
        return Chunk(merged, sum(map(len, chunks)), failures)

    def among(self, failures: Mapping[int, Failure], specs: Sequence[TensorSpec]) -> Chunk:
        """Its elements in order, with a failed one put in at each of these rows."""
        if not failures:
            return self
        count, rows = len(failures), np.array(list(failures))
        fillers = [columns.repeated(filler(spec), count) for spec in specs]
        failed = Chunk(fillers, count, objects(list(failures.values())))
        others = np.delete(np.arange(self.count + count), rows)
        return Chunk.merge([self, failed], [others, rows])

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: slice | Array) -> Chunk:
        """The elements in a slice, or at an array of indices."""
        if isinstance(rows, slice):
            count = len(range(self.count)[rows])
            if count == self.count:
                return self
            if not count:
                return EMPTY
            picked = [column[rows] for column in self.columns]
        else:
            count, picked = len(rows), [column.take(rows, 0) for column in self.columns]
        if self.failures is None or not (failures := self.failures[rows]).any():
            return Chunk(picked, count)
        return Chunk(picked, count, failures)

    def element(self, index: int) -> list[Array]:
        return [columns.row(column, index) for column in self.columns]

    def failure(self, index: int) -> Failure | None:
        return None if self.failures is None else self.failures[index]

    def failure_column(self) -> Array:
        return np.full(self.count, None) if self.failures is None else self.failures

    def is_failed(self) -> Array:
        """A bool for each element."""
        return np.zeros(self.count, bool) if self.failures is None else self.failures.astype(bool)

    def first_failure(self) -> int:
        """The index of the first failed element, or the length if there is none."""
        return self.count if self.failures is None else int(self.is_failed().argmax())

    def faults(self) -> list[int]:
        if self.failures is None:
            return []
        return [i for i, failure in enumerate(self.failures) if failure and failure.is_fault]

    @property
    def nbytes(self) -> int:
        return sum(map(columns.size_in_bytes, self.columns))


EMPTY = Chunk((), 0)  # From a stage: "nothing yet, ask again". From a cursor: the end.
END = Chunk((), 0)  # From a stage: "there is no more".
