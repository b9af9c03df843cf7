"""Stages that reorder elements. Each order depends on the key and on positions alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minitf._src.core import columns, dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import INT64_MAX, UNKNOWN, BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.options import OptionsDataset
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.caching import CacheDataset
from minitf._src.data.stages.combining import RepeatDataset
from minitf._src.data.stages.parts import Store
from minitf._src.data.stages.randomness import SeededStage
from minitf._src.data.stages.selecting import SkipDataset, TakeDataset
from minitf._src.data.stages.sources import Source, indices_below
from minitf._src.graph.op import Effect
from minitf._src.runtime.budget import row_bytes
from minitf._src.runtime.tuning import LARGE_ROW_BYTES, MOST_BYTES, MOST_ELEMENTS

_ORDER = 2  # Among the inputs of a shuffle of a full cache: the same shuffle of its indices.


def _store_of(stage: DatasetOp) -> Store | None:
    return stage.slot.store if isinstance(stage, CacheDataset) else None


@dataclass(eq=False)
class Reservoir(Savable):
    held: Chunk | None = None  # Its arrays are its own, and are written to.
    last_order: Array | None = None  # Once the source has ended: the slots still to come.


class ShuffleDataset(SeededStage):
    """Holds `buffer_size - 1` elements. Each arrival displaces one, or comes straight out."""

    source: DatasetOp
    buffer_size: int  # UNKNOWN means all.

    def check(self) -> None:
        if self.buffer_size < 1 and self.buffer_size != UNKNOWN:
            raise ValueError(f"`buffer_size` must be at least 1, not {self.buffer_size}.")

    def infer_bounds(self) -> Bounds:
        return self.source.bounds

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = self.source.batch_sizes
        return sizes and sizes.shuffled(self.source.bounds.length)

    def infer_access(self) -> Access:
        return min(self.source.access, Access.INDEXED)

    def start(self) -> Reservoir:
        return Reservoir()

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        state, store = cursor.state, _store_of(self.source)
        if store and not cursor.inputs:
            order = self.replace(source=indices_below(store.edges[-1]))
            cursor.inputs[_ORDER] = cursor.open(order)
        if _ORDER in cursor.inputs:
            return (yield from _gathered(cursor, cursor.inputs[_ORDER], need, room))
        slots = (INT64_MAX if self.buffer_size == UNKNOWN else self.buffer_size) - 1
        if state.held is None:
            first = (yield self._arrivals(cursor, slots, slots)) if slots else EMPTY
            state.held = first[np.arange(len(first))]
        if state.last_order is None:
            # Swapping costs much the same for few arrivals as for many.
            most = max(room, min(cursor.affordable, cursor.run.chunk_size))
            if arrivals := (yield self._arrivals(cursor, need, most)):
                return self._stacked(self._swap(cursor, arrivals) if slots else arrivals)
            words = keys.bits(keys.fold(self.word(cursor), 1), len(state.held))
            state.last_order = np.argsort(words)
        rows, state.last_order = state.last_order[:room], state.last_order[room:]
        return self._stacked(state.held[rows]) or END

    @cached_property
    def _lender(self) -> DatasetOp | None:
        """The stage that keeps the arrivals in memory anyway, if they are worth pointing at."""
        stage = self.source
        while isinstance(stage, RepeatDataset | TakeDataset | SkipDataset | OptionsDataset):
            stage = stage.source
        is_large = sum(map(row_bytes, self.specs)) >= LARGE_ROW_BYTES
        return stage if is_large and isinstance(stage, CacheDataset) else None

    def _arrivals(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if (lender := self._lender) is None:
            return (yield cursor.source.read(need, room))
        parts: list[Chunk] = []
        while need > 0:
            # Several elements of a full cache might be joined, and so copied.
            at_once = min(need, lender.bounds.high, MOST_BYTES // int(cursor.element_bytes))
            least = 1 if _store_of(lender) else at_once
            if not (part := (yield cursor.source.read(max(least, 1), need))):
                break
            rows = [columns.uneven(columns.to_rows(column)) for column in part.columns]
            parts.append(Chunk(rows, len(part), part.failures))
            need -= len(part)
        return Chunk.join(parts)

    def _stacked(self, chunk: Chunk) -> Chunk:
        if self._lender is None or not chunk:
            return chunk
        return Chunk(list(map(columns.evened, chunk.columns)), len(chunk), chunk.failures)

    def _swap(self, cursor: Cursor, arrivals: Chunk) -> Chunk:
        """What one arrival after another would displace, worked out for all of them at once."""
        held, count = cursor.state.held, len(arrivals)
        words = keys.bits(self.word(cursor), count, cursor.position)
        picks = (keys.unit_floats(words) * (len(held) + 1)).astype(np.int64)
        # Sorted by slot, each arrival follows the one that it displaces.
        order = np.argsort(picks.astype(np.uint16) if len(held) < 2**16 else picks, kind="stable")
        slots = picks[order]
        passing = np.searchsorted(slots, len(held))
        displaces = np.arange(count)
        displaces[order[1:passing]] = order[: max(0, passing - 1)]
        edges = np.flatnonzero(np.diff(slots[:passing], prepend=-1, append=-1))
        last, touched = order[edges[1:] - 1], slots[edges[:-1]]
        later = np.delete(order, edges[:-1])  # Those that displace another arrival, or none.

        def swap(stored: Array, arriving: Array) -> tuple[Array, Array]:
            stored, arriving = columns.alike([stored, arriving])
            leaving = stored.take(picks, 0, mode="clip")
            leaving[later] = arriving[displaces[later]]
            stored[touched] = arriving[last]
            return stored, leaving

        pairs = list(map(swap, held.columns, arrivals.columns))
        held.columns, failures = [stored for stored, _ in pairs], None
        if held.failures is not None or arrivals.failures is not None:
            held.failures, failures = swap(held.failure_column(), arrivals.failure_column())
        leaving = [column for _, column in pairs]
        return Chunk(leaving, count, failures if failures is not None and failures.any() else None)

    def order(self) -> "ShuffleDataset":
        """The same shuffle of the source's indices. The source's length must be known."""
        return self.replace(source=indices_below(self.source.bounds.length))

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        count = int(indices.max()) + 1
        if 1 not in cursor.inputs:
            cursor.inputs[1] = cursor.open(self.order())
        order = cursor.inputs[1]
        known = yield order.read(count, max(count, order.buffered))
        order.unread(known)
        return (yield cursor.source.gather(known.columns[0][indices]))


class PermutationDataset(SeededStage, Source):
    """The numbers below `length` in a random order, in constant memory."""

    length: int

    def infer_specs(self) -> Sequence[TensorSpec]:
        return (TensorSpec((), dtypes.int64),)

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(self.length)

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        key, last = self.word(cursor).reshape(1), np.array([self.length - 1], np.uint64)
        return Chunk([keys.permuted(key, indices, last).astype(np.int64)], len(indices))


class GatherDataset(DatasetOp):
    """The source's elements at the indices that another dataset yields: a permutation of them."""

    source: DatasetOp
    indices: DatasetOp

    def infer_bounds(self) -> Bounds:
        return self.indices.bounds

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = self.source.batch_sizes
        return sizes and sizes.shuffled(self.source.bounds.length)

    def infer_access(self) -> Access:
        return min(self.source.access, self.indices.access)

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if self.traits.effect >= Effect.READS_STATE:
            # Only a source that calls Python has no other effects to take turns with.
            need = room = need if self.source.access is Access.DIRECT else 1
        return _gathered(cursor, cursor.input(1), need, room)

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        chunk = yield cursor.input(1).gather(indices)
        return (yield cursor.source.gather(chunk.columns[0]))


def _gathered(cursor: Cursor, order: Cursor, need: int, room: int) -> Task[Chunk]:
    chunk = yield order.read(need, room if order.buffered >= need else MOST_ELEMENTS)
    order.unread(chunk[room:])
    return (yield cursor.source.gather(chunk.columns[0][:room])) if chunk else END
