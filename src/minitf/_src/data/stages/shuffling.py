"""Stages that reorder elements. Each order depends on the key and on positions alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minitf._src.core import columns, dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import INT64_MAX, UNKNOWN, BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.randomness import SeededStage
from minitf._src.data.stages.sources import Source, indices_below
from minitf._src.graph.op import Effect
from minitf._src.runtime.tuning import MOST_ELEMENTS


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
        state, source = cursor.state, cursor.source
        slots = (INT64_MAX if self.buffer_size == UNKNOWN else self.buffer_size) - 1
        if state.held is None:
            first = (yield source.read(slots, slots)) if slots else EMPTY
            state.held = first[np.arange(len(first))]
        if state.last_order is None:
            # Swapping costs much the same for few arrivals as for many.
            most = max(room, min(cursor.affordable, cursor.run.chunk_size))
            if arrivals := (yield source.read(need, most)):
                return self._swap(cursor, arrivals) if slots else arrivals
            words = keys.bits(keys.fold(self.word(cursor), 1), len(state.held))
            state.last_order = np.argsort(words)
        rows, state.last_order = state.last_order[:room], state.last_order[room:]
        return state.held[rows] or END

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
    """The numbers below `length` in a random order, in constant memory.

    A Feistel network permutes the numbers below a power of four. Applying it again to those that
    land too high leaves a permutation of the range.
    """

    length: int

    def infer_specs(self) -> Sequence[TensorSpec]:
        return (TensorSpec((), dtypes.int64),)

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(self.length)

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        half = max(3, math.ceil((self.length - 1).bit_length() / 2))  # Tiny halves mix poorly.
        shift, mask = np.uint64(half), np.uint64(2**half - 1)
        round_keys = keys.bits(self.word(cursor), 6)
        values, outside = indices.astype(np.uint64), np.arange(len(indices))
        while len(outside):
            left, right = values[outside] >> shift, values[outside] & mask
            for key in round_keys:
                left, right = right, left ^ (keys.fold(key, right) & mask)
            values[outside] = left << shift | right
            outside = outside[values[outside] >= self.length]
        return Chunk([values.astype(np.int64)], len(indices))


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
        order = cursor.input(1)
        chunk = yield order.read(need, room if order.buffered >= need else MOST_ELEMENTS)
        order.unread(chunk[room:])
        return (yield cursor.source.gather(chunk.columns[0][:room])) if chunk else END

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        chunk = yield cursor.input(1).gather(indices)
        return (yield cursor.source.gather(chunk.columns[0]))
