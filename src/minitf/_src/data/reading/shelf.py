"""Decoded elements in a temporary file, a row at a time, so that any one takes a single read."""

import array
import itertools
import marshal
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, spans
from minitf._src.core.arrays import Array, objects
from minitf._src.core.errors import ResourceExhaustedError
from minitf._src.core.specs import TensorSpec
from minitf._src.data.reading.chunks import Chunk, Failure


class Shelf:
    """The file has no name, so it goes with the dataset or the process, and only this reads it."""

    def __init__(self, specs: Sequence[TensorSpec], parts: int) -> None:
        self.specs, self._parts = specs, parts
        self._begin()

    def _begin(self) -> None:
        self._slots = np.zeros((self._parts, 2), np.int64)  # Of each part: its first, and how many.
        self._edges = array.array("q", [0])  # The offset of each slot, and of the end of the last.
        self._failures: dict[int, Failure] = {}  # By slot.
        self._opaque: list[Array] = []  # Rows that have no bytes, such as datasets.
        self._file: Any = None
        self._process, self._lock = os.getpid(), threading.RLock()

    def lock(self) -> Any:
        if self._process != os.getpid():  # A forked child would write over its parent's rows.
            self._begin()
        return self._lock

    def has(self, parts: Any) -> Any:
        with self.lock():
            return self._slots[parts, 1] > 0

    def add(self, part: int, blocks: Iterable[Chunk]) -> None:
        """Call it with the lock held. The last row also stands for any after it."""
        first = len(self._edges) - 1
        for block in blocks:
            fields = itertools.chain(*map(self._packed, block.columns, self.specs))
            records = list(map(marshal.dumps, zip(range(len(block)), *fields, strict=True)))
            self._write(b"".join(records))
            for row in np.flatnonzero(block.is_failed()).tolist():
                self._failures[len(self._edges) - 1 + row] = block.failure_column()[row]
            sizes = np.fromiter(map(len, records), np.int64, len(records))
            self._edges.frombytes((self._edges[-1] + np.cumsum(sizes)).tobytes())
        self._slots[part] = first, len(self._edges) - 1 - first

    def _write(self, data: bytes) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(self._edges[-1])
            left = memoryview(data)
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise ResourceExhaustedError(
                f"Reading this dataset out of order needs room for it in {tempfile.gettempdir()}: "
                f"{error.strerror}. Set TMPDIR to another folder."
            ) from None

    def take(self, parts: Any, rows: Array) -> Chunk:
        """Each row from its own part, or all from one."""
        with self._lock:  # The edges cannot grow while they are viewed.
            slots = self._slots[parts, 0] + np.minimum(rows, self._slots[parts, 1] - 1)
            starts, stops = np.frombuffer(self._edges, np.int64)[np.array([slots, slots + 1])]
        records = self._records((stops - starts).tolist(), starts.tolist())
        fields = zip(*map(marshal.loads, records), strict=True)
        next(fields)  # The rows' numbers, which give a record even to an element of nothing.
        failures = (
            objects(list(map(self._failures.get, slots.tolist()))) if self._failures else None
        )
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
