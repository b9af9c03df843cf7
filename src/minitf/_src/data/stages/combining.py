"""Stages that read several datasets at once, or one several times."""

import dataclasses
import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.errors import InvalidArgumentError
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import ENDLESS, BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp, Traits
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.parts import places_of
from minitf._src.graph.op import Effect


class ZipDataset(DatasetOp):
    sources: tuple[DatasetOp, ...]

    def check(self) -> None:
        if not self.sources:
            raise ValueError("There must be at least one dataset to zip.")

    def infer_specs(self) -> Sequence[TensorSpec]:
        return [spec for source in self.sources for spec in source.specs]

    def infer_bounds(self) -> Bounds:
        return functools.reduce(Bounds.at_most, (source.bounds for source in self.sources))

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = {source.batch_sizes for source in self.sources} - {None}
        others = (spec for each in self.sources if not each.batch_sizes for spec in each.specs)
        if len(sizes) > 1 or (sizes and any(spec.shape.rank != 0 for spec in others)):
            return BatchSizes()
        return next(iter(sizes), None)

    def infer_access(self) -> Access:
        return min(source.access for source in self.sources)

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        need = max(1, min(need, self.bounds.high - cursor.position))
        # Effects must take turns, and none may happen for an element that another input lacks.
        sure = [source for source in self.sources if source.access is Access.DIRECT]
        if self.traits.effect >= Effect.READS_STATE and len(self.sources) - len(sure) > 1:
            need = 1
        chunks = []
        for index in range(len(self.sources)):
            chunks.append((yield cursor.input(index).read(need, room)))
            if not chunks[-1]:
                return END
            need, room = min(need, len(chunks[-1])), len(chunks[-1])
        for index, chunk in enumerate(chunks):
            cursor.input(index).unread(chunk[room:])
        return _side_by_side([chunk[:room] for chunk in chunks])

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        chunks = []
        for index in range(len(self.sources)):
            chunks.append((yield cursor.input(index).gather(indices)))
        return _side_by_side(chunks)


def _side_by_side(chunks: Sequence[Chunk]) -> Chunk:
    failures: Any = None
    for chunk in reversed(chunks):
        if chunk.failures is not None:
            failures = np.where(chunk.is_failed(), chunk.failures, failures)
    return Chunk([column for chunk in chunks for column in chunk.columns], len(chunks[0]), failures)


def common_specs(sources: Sequence[DatasetOp]) -> list[Any]:
    columns = zip(*(source.specs for source in sources), strict=True)
    specs = [functools.reduce(lambda a, b: a and a.join(b), column) for column in columns]
    if None in specs:
        raise ValueError("The datasets' elements differ in dtype.")
    return specs


class RepeatDataset(DatasetOp):
    source: DatasetOp
    count: int  # Negative repeats for ever.

    @property
    def limit(self) -> Any:
        return math.inf if self.count < 0 else self.count

    def infer_bounds(self) -> Bounds:
        if self.count < 0 and self.source.bounds.high:
            return ENDLESS
        return self.source.bounds * Bounds.exactly(self.limit)

    def infer_traits(self) -> Traits:
        traits, once = super().infer_traits(), self.source.bounds
        if (self.count is None or self.count < 0) and once.low == 0 < once.high:
            return dataclasses.replace(traits, assumes_elements=True)
        return traits

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = self.source.batch_sizes
        return sizes and (sizes if sizes.is_uniform else sizes.first(self.source.bounds.length))

    def infer_access(self) -> Access:
        return self.source.access

    def start(self) -> list[int]:
        return [0, 0]  # The number of this pass, and the elements that it has had.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        passes_are_alike = self.access is Access.DIRECT and not self.traits.is_random
        if passes_are_alike and self.source.bounds.high < room:
            cursor.has_jumped = True  # One gather reads many short passes.
            return EMPTY
        number, seen = cursor.state
        if number >= self.limit:
            return END
        if 0 not in cursor.inputs:
            cursor.inputs[0] = cursor.open(self.source, number)
        if chunk := (yield cursor.source.read(need, room)):
            cursor.state[1] += len(chunk) - len(chunk.faults())
            return chunk
        del cursor.inputs[0]
        cursor.state = [number + 1, 0]
        return EMPTY if seen or (self.count >= 0 and self.source.bounds.high) else END

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        numbers, within = np.divmod(indices, min(self.source.bounds.high, 2**63 - 1))
        if not self.traits.is_random:
            return (yield cursor.source.gather(within))
        chunks, places = [], places_of(numbers)
        for number, rows in places.items():
            chunks.append((yield cursor.open(self.source, number).gather(within[rows])))
        return Chunk.merge(chunks, list(places.values()))


class DirectedInterleaveDataset(DatasetOp):
    """Each of the selector's integers says which source the next element comes from."""

    selector: DatasetOp
    sources: tuple[DatasetOp, ...]
    stop_on_empty_dataset: bool
    reaches_all: bool  # The selector is endless, and never stops naming any source.
    can_fail = True

    def infer_specs(self) -> Sequence[TensorSpec]:
        return common_specs(self.sources)

    def infer_bounds(self) -> Bounds:
        lengths = [source.bounds for source in self.sources]
        total = functools.reduce(operator.add, lengths)
        if all(length == ENDLESS for length in lengths):
            return self.selector.bounds
        if self.reaches_all and not self.stop_on_empty_dataset:
            return total
        return total.at_most(self.selector.bounds).or_fewer()

    def infer_batch_sizes(self) -> BatchSizes | None:
        return BatchSizes() if any(source.batch_sizes for source in self.sources) else None

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        sources = [cursor.input(index + 1) for index in range(len(self.sources))]
        is_spent = [source.is_ended and not source.pending for source in sources]
        if all(is_spent):
            return END
        choices = yield cursor.source.read(1, room)
        if not choices:
            return END
        picks = choices.columns[0]
        is_bad = choices.is_failed() | (picks < 0) | (picks >= len(sources))
        if is_bad[0]:
            cursor.source.unread(choices[1:])
            error = InvalidArgumentError(f"There is no dataset {picks[0]} among {len(sources)}.")
            return Chunk.failed(choices.failure(0) or error, self.specs)
        # Only the first choice is surely needed. The others are served from what is made already.
        first = sources[picks[0]]
        first.unread((yield first.read(1, room + first.buffered)))
        if self.stop_on_empty_dataset and not first.pending:
            return END
        usable = int(is_bad.argmax()) or len(picks)
        for index, source in enumerate(sources):
            unserved = np.flatnonzero(picks[:usable] == index)[source.buffered :]
            if len(unserved) and (self.stop_on_empty_dataset or not source.is_ended):
                usable = int(unserved[0])
        cursor.source.unread(choices[usable:])
        chunks, places = [], []
        for index, source in enumerate(sources):
            places.append(np.flatnonzero(picks[:usable] == index)[: source.buffered])
            chunks.append((yield source.read(len(places[-1]), 0)) if len(places[-1]) else EMPTY)
        return Chunk.merge(chunks, places)
