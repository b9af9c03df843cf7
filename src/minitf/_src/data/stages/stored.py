"""Elements in a file: `Dataset.save` and `load`, `cache(filename)` and `snapshot`."""

import bisect
import contextlib
import itertools
import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf._src.archive.container import Reader, writing
from minitf._src.core.arrays import Array
from minitf._src.core.errors import DataLossError, FailedPreconditionError, OpError, as_op_error
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Halt, Task, drive
from minitf._src.data.bounds import ENDLESS, BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp, Passthrough
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.caching import read_to_keep
from minitf._src.functions.structure import flat_specs
from minitf._src.graph.op import Effect
from minitf._src.runtime.tuning import MOST_ELEMENTS

_KIND, _FILE = "set of elements", "elements.mtf"
_PART_BYTES = 8 * 2**20


def _writer(path: str, dataset: DatasetOp, structure: Any) -> Generator[None, Chunk | None, None]:
    """Send it chunks, and then None. If it is dropped before that, it leaves no file."""
    counts: list[int] = []
    with writing(path, _KIND) as writer:
        loose, size, is_last = [], 0, False
        while not is_last:
            if not (is_last := (chunk := (yield)) is None):
                loose.append(chunk)
                size += chunk.nbytes + 1024
            if (is_last or size >= _PART_BYTES) and (part := Chunk.join(loose)):
                writer.add(part, f"part-{len(counts)}")
                counts.append(len(part))
                loose, size = [], 0
        index = {"structure": structure, "counts": counts, "batch_sizes": dataset.batch_sizes}
        writer.add(index)
    yield


class _Parts:
    """An open file of elements, with the part that was last read."""

    def __init__(self, path: str, specs: Sequence[TensorSpec], length: Bounds) -> None:
        self.reader = Reader(path, _KIND)
        index = self.reader.read()
        self.edges = [0, *itertools.accumulate(index["counts"])]
        self.number, self.part = -1, END
        found = flat_specs(index["structure"])
        fits = len(found) == len(specs) and all(map(TensorSpec.is_subtype_of, found, specs))
        if not fits or not length.low <= self.edges[-1] <= length.high:
            one, other = (", ".join(spec.brief for spec in side) for side in (found, specs))
            raise FailedPreconditionError(
                f"{path!r} holds {self.edges[-1]} elements of ({one}), but this pipeline's are "
                f"({other}) and its length is {length}. Delete the file, or use another name."
            )

    def span(self, start: int, count: int) -> Chunk:
        if start >= self.edges[-1]:
            return END
        number = bisect.bisect_right(self.edges, start) - 1
        if number != self.number:
            self.number, self.part = number, self.reader.read(f"part-{number}")
        if len(self.part) != self.edges[number + 1] - self.edges[number]:
            raise DataLossError(f"Part {number} of {self.reader.name} has the wrong length.")
        return self.part[start - self.edges[number] :][:count]


class StoredElements(DatasetOp):
    """The family of stages that read such a file."""

    own_effect = Effect.READS_FILES
    can_fail = True
    path: str

    def stored(self, cursor: Cursor, start: int, count: int) -> Chunk:
        try:
            cursor.scratch = cursor.scratch or _Parts(self.path, self.specs, self.bounds)
            return cursor.scratch.span(start, count)
        except OpError as error:
            cursor.is_ended = True
            return self.failed(error, is_fault=True)


class LoadDataset(StoredElements):
    output_specs: tuple[TensorSpec, ...]
    length: int
    sizes: BatchSizes | None

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(self.length)

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.sizes

    def infer_access(self) -> Access:
        return Access.INDEXED

    def read(self, cursor: Cursor, need: int, room: int) -> Chunk:
        return self.stored(cursor, cursor.position, room)

    def skip(self, cursor: Cursor, count: int) -> int:
        return min(count, self.length - cursor.position)

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        order = np.argsort(indices)  # So that each part is read once.
        first = np.zeros(1, int)  # Indexing by an array copies, which lets the part go.
        rows = [self.stored(cursor, index, 1)[first] for index in indices[order].tolist()]
        return Chunk.join(rows)[np.argsort(order)]


@dataclass
class Recording:
    """A file of elements that is being written."""

    writer: Generator[None, Chunk | None, None]
    watched: list[Any] = field(default_factory=list)  # For a snapshot.


class FileCacheDataset(Passthrough):
    """A pass reads the file if it is there when the pass begins, and otherwise writes it."""

    own_effect = Effect.READS_FILES
    can_fail = True
    path: str
    makes_folder: bool = False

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
            cursor.scratch = Recording(_writer(path, self.source, self.specs))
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
            cursor.scratch = cursor.scratch or _Parts(path, self.specs, self.bounds)
            chunk = cursor.scratch.span(cursor.position, count)
        except OpError as error:
            cursor.is_ended, chunk = True, self.failed(error, is_fault=True)
        if chunk is END or cursor.is_ended:
            cursor.scratch = None  # Which closes the file.
        return chunk


def save_elements(dataset: DatasetOp, structure: Any, folder: str) -> None:
    if dataset.bounds == ENDLESS:
        raise ValueError("Cannot save the elements of an infinite dataset. Cut it with take(n).")
    os.makedirs(folder, exist_ok=True)
    cursor = open_cursor(dataset)
    with contextlib.closing(_writer(os.path.join(folder, _FILE), dataset, structure)) as writer:
        next(writer)
        try:
            while chunk := drive(cursor.read(1, MOST_ELEMENTS)):
                if chunk.failures is not None:
                    raise chunk.failures[chunk.first_failure()].exception()
                writer.send(chunk)
        finally:
            cursor.run.stop()
        writer.send(None)


def saved_elements(folder: str, element_spec: Any) -> tuple[Any, dict[str, Any]]:
    """The structure of what `save_elements` wrote, and the arguments of its LoadDataset."""
    with Reader(path := os.path.join(folder, _FILE), _KIND) as reader:
        index = reader.read()
    structure = index["structure"] if element_spec is None else element_spec
    specs, length = flat_specs(structure), sum(index["counts"])
    _Parts(path, specs, Bounds.exactly(length))
    sizes = index["batch_sizes"]
    return structure, {"path": path, "output_specs": specs, "length": length, "sizes": sizes}
