"""The stage that keeps its source's elements in memory."""

import bisect
from dataclasses import dataclass, field

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.savable import Savable
from minitf._src.core.tasks import Task
from minitf._src.data.dataset_op import Access, Passthrough
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.graph.op import Effect
from minitf._src.runtime.tuning import MOST_BYTES


@dataclass(eq=False)
class Store(Savable):
    """Elements in order, in a few large chunks."""

    chunks: list[Chunk] = field(default_factory=list)
    edges: list[int] = field(default_factory=lambda: [0])
    loose: list[Chunk] = field(default_factory=list)  # The latest, not yet joined.
    loose_bytes: int = 0
    is_sound: bool = True  # It has no failure that a later pass might not meet.

    def add(self, chunk: Chunk, is_last: bool) -> None:
        self.loose.append(chunk)
        self.loose_bytes += chunk.nbytes + 1024  # With what a chunk itself takes.
        if self.loose_bytes >= MOST_BYTES or is_last:
            if joined := Chunk.join(self.loose):
                self.chunks.append(joined)
                self.edges.append(self.edges[-1] + len(joined))
            self.loose, self.loose_bytes = [], 0

    def span(self, start: int, count: int) -> Chunk:
        if start >= self.edges[-1]:
            return END
        index = bisect.bisect_right(self.edges, start) - 1
        offset = start - self.edges[index]
        return self.chunks[index][offset : offset + count]

    def gather(self, indices: Array) -> Chunk:
        owners = np.searchsorted(self.edges, indices, "right") - 1
        places = {owner: np.flatnonzero(owners == owner) for owner in np.unique(owners).tolist()}
        parts = [self.chunks[i][indices[rows] - self.edges[i]] for i, rows in places.items()]
        return Chunk.merge(parts, list(places.values()))


@dataclass(eq=False)
class CacheSlot(Savable):
    """Where the first complete pass is left for all later ones. `tf.save` leaves that out."""

    store: Store | None = field(default=None, init=False)


def read_to_keep(cursor: Cursor, need: int, room: int) -> Task[tuple[Chunk, bool]]:
    """The source's next elements, and whether they are its last."""
    cursor.path = 0  # Every repeat has the same elements, whether or not they are kept yet.
    source = cursor.source
    chunk = yield source.read(need, room)
    if source.taken == source.dataset.bounds.length:  # Under `zip`, nothing else would ask.
        source.unread((yield source.read(1, 1)))
    return chunk, source.is_ended and not source.pending


class CacheDataset(Passthrough):
    slot: CacheSlot = field(default_factory=CacheSlot, repr=False)

    def infer_access(self) -> Access:
        return min(self.source.access, Access.INDEXED)  # Jumping would leave it unfilled.

    def start(self) -> tuple[Store, bool]:
        """A store, and whether it is complete."""
        return (self.slot.store, True) if self.slot.store else (Store(), False)

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        store, is_complete = cursor.state
        if is_complete:
            self.slot.store = self.slot.store or store  # After a restore, it may be the only one.
            return store.span(cursor.position, room)
        chunk, cursor.is_ended = yield from read_to_keep(cursor, need, room)
        store.add(chunk, cursor.is_ended)
        store.is_sound &= self._always_fails_so(chunk)
        if cursor.is_ended and store.is_sound:
            self.slot.store = self.slot.store or store
        return chunk

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        store, is_complete = cursor.state
        cursor.path = 0
        return store.gather(indices) if is_complete else (yield cursor.source.gather(indices))

    def _always_fails_so(self, chunk: Chunk) -> bool:
        """Whether its failures come of the values alone, not of files, Python or the machine."""
        if chunk.failures is None:
            return True
        is_closed = self.source.traits.effect is Effect.NONE
        return is_closed and all(x.is_ignorable and not x.is_fault for x in chunk.failures if x)
