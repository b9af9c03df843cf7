"""Stages that read several datasets, or one several times."""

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
from minitf._src.data.dataset_op import Access, DatasetOp, Traits, stages
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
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


def _common_specs(sources: Sequence[DatasetOp]) -> list[Any]:
    columns = zip(*(source.specs for source in sources), strict=True)
    specs = [functools.reduce(lambda a, b: a and a.join(b), column) for column in columns]
    if None in specs:
        raise ValueError("The datasets' elements differ in dtype.")
    return specs


class ConcatenateDataset(DatasetOp):
    source: DatasetOp
    another: DatasetOp

    def infer_specs(self) -> Sequence[TensorSpec]:
        return _common_specs(self.inputs)

    def infer_bounds(self) -> Bounds:
        return self.source.bounds + self.another.bounds

    def infer_batch_sizes(self) -> BatchSizes | None:
        if not any(each.batch_sizes for each in self.inputs):
            return None
        filled = [each for each in self.inputs if each.bounds.high]
        parts = [(each.batch_sizes or BatchSizes()).first(each.bounds.length) for each in filled]
        if not all(part.runs for part in parts):
            return BatchSizes()
        runs = [run for part in parts for run in part.runs]
        return BatchSizes.of(runs, all(part.is_ordered for part in parts))

    def infer_access(self) -> Access:
        return min(self.source.access, self.another.access)

    # A chain of these is read by its last stage alone, so no chunk passes through all the others.
    # The state is a stack of cursors: the part being read, over the joins whose second is unread.

    def _part(self, cursor: Cursor, is_skipping: bool = False) -> Cursor | None:
        if cursor.state is None:
            whole = cursor.open(self)
            whole.inputs, cursor.inputs = cursor.inputs, {}
            cursor.state = [whole, whole.source]
            del whole.inputs[0]
        stack = cursor.state
        while stack and _is_plain_join(part := stack[-1]):
            if is_skipping and part.dataset.access is Access.DIRECT:
                break
            stack.append(part.source)
            del part.inputs[0]
        return stack[-1] if stack else None

    def _finish_part(self, cursor: Cursor) -> None:
        joins = cursor.state[-2:-1]
        # `input` searches all that came before for a random stage that the next part has too.
        if joins and not self._reuses_randomness:
            joins[0].inputs.setdefault(1, joins[0].open(joins[0].dataset.another))
        cursor.state[-2:] = [join.input(1) for join in joins]

    @functools.cached_property
    def _reuses_randomness(self) -> bool:
        uses: list[Any] = []
        for stage in stages(self, with_held=True) if self.traits.is_random else ():
            uses += [each for each in (*stage.inputs, *stage.held) if each.traits.is_random]
            uses += filter(None, [stage.epochs_drawn])
        return len(set(uses)) < len(uses)

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if (part := self._part(cursor)) is None:
            return END
        if not (chunk := (yield part.read(need, room))):
            self._finish_part(cursor)
        return chunk or EMPTY

    def skip(self, cursor: Cursor, count: int) -> Task[int]:
        skipped = 0
        while skipped < count and (part := self._part(cursor, is_skipping=True)):
            skipped += yield part.skip(count - skipped)
            if skipped < count:
                if fault := (yield part.read(1, 1)):
                    part.unread(fault)
                    break
                self._finish_part(cursor)
        return skipped

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        order = np.argsort(indices, kind="stable")
        wanted, chunks, places = indices[order], [], []
        # Each part, the index of its first element, and the span of `wanted` that falls in it.
        waiting = [(cursor, 0, 0, len(wanted))]
        while waiting:
            part, start, low, high = waiting.pop()
            if isinstance(part.dataset, ConcatenateDataset):
                split = start + part.dataset.source.bounds.high
                middle = high if split > wanted[high - 1] else max(low, wanted.searchsorted(split))
                waiting += [(part.input(1), split, middle, high)] if middle < high else []
                waiting += [(part.source, start, low, middle)] if low < middle else []
            else:
                places.append(np.sort(order[low:high]))  # Effects keep the order asked for.
                chunks.append((yield part.gather(indices[places[-1]] - start)))
        return Chunk.merge(chunks, places)


def _is_plain_join(cursor: Cursor) -> bool:
    """Whether reading it comes to reading its two inputs in turn."""
    is_join = isinstance(cursor.dataset, ConcatenateDataset) and cursor.state is None
    return is_join and not (cursor.pending or cursor.has_jumped or cursor.is_ended)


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
        chunks, places = [], [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
        for rows in places:
            one_pass = cursor.open(self.source, int(numbers[rows[0]]))
            chunks.append((yield one_pass.gather(within[rows])))
        return Chunk.merge(chunks, places)


class DirectedInterleaveDataset(DatasetOp):
    """Each of the selector's integers says which source the next element comes from."""

    selector: DatasetOp
    sources: tuple[DatasetOp, ...]
    stop_on_empty_dataset: bool
    reaches_all: bool  # The selector is endless, and never stops naming any source.
    can_fail = True

    def infer_specs(self) -> Sequence[TensorSpec]:
        return _common_specs(self.sources)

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
