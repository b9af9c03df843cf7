"""Decoded elements in a temporary file, a row at a time, so that any one takes a single read."""

import itertools
import marshal
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, spans
from minitf._src.core.arrays import Array, objects
from minitf._src.core.errors import OpError, ResourceExhaustedError
from minitf._src.core.specs import TensorSpec
from minitf._src.data.reading.chunks import EMPTY, Chunk, Failure


@dataclass
class Shelved:
    edges: Array  # The offset of each row, and of the end of the last.
    failures: dict[int, Failure] = field(default_factory=dict)
    damage: OpError | None = None  # Why it has no more rows.


class Shelf:
    """The file has no name, so it goes with the dataset or the process, and only this reads it."""

    def __init__(self, specs: Sequence[TensorSpec]) -> None:
        self.specs = specs
        self._begin()

    def _begin(self) -> None:
        self.parts: dict[int, Shelved] = {}
        self._opaque: list[Array] = []  # Rows that have no bytes, such as datasets.
        self._file: Any = None
        self._size, self._process, self._lock = 0, os.getpid(), threading.RLock()

    def lock(self) -> Any:
        if self._process != os.getpid():  # A forked child would write over its parent's rows.
            self._begin()
        return self._lock

    def add(self, part: int, blocks: Iterable[Chunk]) -> Shelved:
        """Call it with the lock held."""
        sizes, failures, count = [np.array([self._size])], {}, 0
        for block in blocks:
            fields = itertools.chain(*map(self._packed, block.columns, self.specs))
            records = list(map(marshal.dumps, zip(range(len(block)), *fields, strict=True)))
            self._write(b"".join(records))
            sizes.append(np.fromiter(map(len, records), np.int64, len(records)))
            for row in np.flatnonzero(block.is_failed()).tolist():
                failures[count + row] = block.failure_column()[row]
            count += len(block)
        self.parts[part] = Shelved(np.cumsum(np.concatenate(sizes)), failures)
        return self.parts[part]

    def _write(self, data: bytes) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(self._size)
            left = memoryview(data)
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise ResourceExhaustedError(
                f"Reading this dataset out of order needs room for it in {tempfile.gettempdir()}: "
                f"{error.strerror}. Set TMPDIR to another folder."
            ) from None
        self._size += len(data)

    def take(self, part: int, rows: Array) -> Chunk:
        if not len(rows):
            return EMPTY
        kept = self.parts[part]
        starts = kept.edges[rows]
        records = self._records((kept.edges[rows + 1] - starts).tolist(), starts.tolist())
        fields = zip(*map(marshal.loads, records), strict=True)
        next(fields)  # The rows' numbers, which give a record even to an element of nothing.
        failures = objects(list(map(kept.failures.get, rows.tolist()))) if kept.failures else None
        made = [self._unpacked(fields, spec) for spec in self.specs]
        return Chunk(made, len(rows), failures if failures is not None and failures.any() else None)

    def _records(self, counts: list[int], offsets: list[int]) -> Iterable[bytes]:
        if hasattr(os, "pread"):
            return map(os.pread, itertools.repeat(self._file.fileno()), counts, offsets)
        records = []
        with self._lock:
            for count, offset in zip(counts, offsets, strict=True):
                self._file.seek(offset)
                records.append(self._file.read(count))
        return records

    def _packed(self, column: Array, spec: TensorSpec) -> list[Sequence[Any]]:
        """One or two fields, each with a value for each row that marshal can take."""
        if _is_fixed(spec):
            return [_bytes_of_rows(columns.evened(column))]
        if spec.dtype is dtypes.string and spec.shape.rank == 0:
            return [column.tolist()]
        if _is_flat(spec):
            uneven = columns.as_uneven(column)
            sizes = uneven.flat.sizes * spec.dtype.storage.itemsize
            stops = np.cumsum(sizes)
            items = spans.cut(uneven.values().tobytes(), stops - sizes, stops)
            return [_bytes_of_rows(uneven.shapes.astype(np.int64)), items.tolist()]
        rows = columns.to_rows(column)
        if spec.dtype.is_opaque:
            self._opaque += rows
            return [range(len(self._opaque) - len(rows), len(self._opaque))]
        is_text = spec.dtype is dtypes.string
        return [[(x.shape, x.ravel().tolist() if is_text else x.tobytes()) for x in rows]]

    def _unpacked(self, fields: Iterator[Sequence[Any]], spec: TensorSpec) -> Array:
        values, storage = next(fields), spec.dtype.storage
        if _is_fixed(spec):
            return np.frombuffer(b"".join(values), storage).reshape(-1, *spec.shape.as_list())
        if spec.dtype is dtypes.string and spec.shape.rank == 0:
            return objects(values)
        if _is_flat(spec):
            shapes = np.frombuffer(b"".join(values), np.int64).reshape(len(values), -1)
            return columns.from_values(np.frombuffer(b"".join(next(fields)), storage), shapes)
        if spec.dtype.is_opaque:
            return columns.from_rows([self._opaque[index] for index in values])
        read = objects if spec.dtype is dtypes.string else lambda x: np.frombuffer(x, storage)
        return columns.from_rows([read(items).reshape(shape) for shape, items in values])


def _bytes_of_rows(column: Array) -> list[bytes]:
    flat = np.ascontiguousarray(column).reshape(len(column), -1)
    return flat.view(f"V{flat[0].nbytes}").ravel().tolist()


def _is_fixed(spec: TensorSpec) -> bool:
    is_sized = spec.shape.is_fully_defined() and 0 not in spec.shape.as_list()
    return is_sized and not spec.dtype.storage.hasobject


def _is_flat(spec: TensorSpec) -> bool:
    return bool(spec.shape.rank) and not spec.dtype.storage.hasobject
