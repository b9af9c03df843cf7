"""Elements in a file: `Dataset.save` and `load`, `cache(filename)` and `snapshot`."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError, as_op_error
from minitf._src.core.files import make_folder
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Halt, Task, drive
from minitf._src.data.bounds import ENDLESS, BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp, Passthrough
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.blocks import BlockSource
from minitf._src.data.stages.caching import read_to_keep
from minitf._src.data.stages.element_files import ElementFile, ElementWriter, element_writer
from minitf._src.graph.op import Effect
from minitf._src.runtime.tuning import MOST_ELEMENTS


class LoadDataset(BlockSource):
    path: str
    output_specs: tuple[TensorSpec, ...]
    length: int
    sizes: BatchSizes | None
    shard: int | None = None
    stamp: int | None = field(default=None, repr=False)

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(self.length)

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.sizes

    @cached_property
    def edges(self) -> Array:
        return self.open(0).edges

    @property
    def stamps(self) -> list[tuple[str, int]]:
        return [] if self.stamp is None else [(self.path, self.stamp)]

    def open(self, file: int) -> ElementFile:
        opened = ElementFile(self.path, self.stamp, self.shard)
        opened.check(self.specs, self.bounds)
        return opened

    def blocks(self, opened: ElementFile, part: int) -> Iterator[Chunk]:
        yield opened.part(part)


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
        chunk, cursor.is_ended = yield from read_to_keep(cursor, need, room)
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
                cursor.scratch = opened, EMPTY
            opened, rest = cursor.scratch
            if cursor.position >= opened.edges[-1]:
                cursor.scratch = None  # Which closes the file.
                return END
            if not rest:
                part = int(opened.edges.searchsorted(cursor.position, "right")) - 1
                rest = opened.part(part)[int(cursor.position - opened.edges[part]) :]
            cursor.scratch = opened, rest[count:]
            return rest[:count]
        except OpError as error:
            cursor.is_ended, cursor.scratch = True, None
            return self.failed(error, is_fault=True)


def save_elements(dataset: DatasetOp, writer: ElementWriter, folder: str) -> None:
    if dataset.bounds == ENDLESS:
        raise ValueError("Cannot save the elements of an infinite dataset. Cut it with take(n).")
    make_folder(folder)
    cursor = open_cursor(dataset)
    with contextlib.closing(writer):
        next(writer)
        try:
            while chunk := drive(cursor.read(1, MOST_ELEMENTS)):
                if chunk.failures is not None:
                    raise chunk.failures[chunk.first_failure()].exception()
                writer.send(chunk)
        finally:
            cursor.run.stop()
        writer.send(None)
