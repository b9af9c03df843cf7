"""Stages that keep their source's elements for later passes, in memory or in a file."""

import os
from dataclasses import dataclass, field
from typing import Any

from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError, as_op_error
from minitf._src.core.savable import Savable
from minitf._src.core.tasks import Halt, Task
from minitf._src.data.dataset_op import Access, Passthrough
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.element_files import ElementFile, ElementWriter, element_writer
from minitf._src.data.stages.parts import Store
from minitf._src.graph.op import Effect


@dataclass(eq=False)
class CacheSlot(Savable):
    """Where the first complete pass is left for all later ones. `tf.save` leaves that out."""

    store: Store | None = field(default=None, init=False)


def _read_to_keep(cursor: Cursor, need: int, room: int) -> Task[tuple[Chunk, bool]]:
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
        chunk, cursor.is_ended = yield from _read_to_keep(cursor, need, room)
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


@dataclass
class Recording:
    """A file of elements that is being written."""

    writer: ElementWriter
    watched: list[Any] = field(default_factory=list)  # For a snapshot.


class FileCacheDataset(Passthrough):
    """A pass reads the file if it is there when the pass begins, and otherwise writes it."""

    own_effect = Effect.READS_FILES
    can_fail = True
    path: str
    makes_folder: bool = False
    level: int = 0  # Of compression.

    def infer_access(self) -> Access:
        return Access.IN_ORDER

    def plan(self, cursor: Cursor) -> tuple[str, bool]:
        """This pass's file, and whether to write it."""
        if cursor.state is None:
            cursor.state = "reading" if os.path.exists(self.path) else "writing"
        return self.path, cursor.state == "writing"

    def read_source(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        chunk, cursor.is_ended = yield from _read_to_keep(cursor, need, room)
        return chunk

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        path, is_writing = self.plan(cursor)
        if not is_writing:
            return self._stored(cursor, path, room)
        if cursor.position == 0:  # Not if it was restored midway.
            cursor.scratch = Recording(
                element_writer(path, self.specs, self.batch_sizes, self.level)
            )
        chunk = yield from self.read_source(cursor, need, room)
        if chunk.failures is not None:
            cursor.scratch = None
        try:
            if cursor.scratch is not None:
                self._write(cursor, path, chunk)
        except OSError as error:
            cursor.scratch = None  # Whoever reads on gets the rest of the pass, uncached.
            message = f"Cannot write the cache {path!r}: {error.strerror}"
            yield Halt(as_op_error(type(error)(error.errno, message)))
        return chunk

    def _write(self, cursor: Cursor, path: str, chunk: Chunk) -> None:
        writer = cursor.scratch.writer
        if cursor.position == 0:
            if self.makes_folder:
                os.makedirs(os.path.dirname(path), exist_ok=True)
            next(writer)
        writer.send(chunk)
        if cursor.is_ended:
            writer.send(None)

    def _stored(self, cursor: Cursor, path: str, count: int) -> Chunk:
        try:
            if cursor.scratch is None:
                (opened := ElementFile(path)).check(self.specs, self.bounds)
                cursor.scratch = opened
            if (chunk := cursor.scratch.span(cursor.position, count)) is END:
                cursor.scratch = None  # Which closes the file.
            return chunk
        except OpError as error:
            cursor.is_ended, cursor.scratch = True, None
            return self.failed(error, is_fault=True)
