"""TFRecord files with an index."""

import zlib
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.files import file_errors, is_url
from minitf._src.core.specs import TensorSpec
from minitf._src.data.reading.chunks import Chunk, Failure
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.indexed import IndexedSource, edges_of
from minitf._src.formats.files.opening import open_to_read
from minitf._src.formats.records.index import index_of, read_run
from minitf._src.runtime.threads import map_on_threads

_REQUESTS = 16  # To a server, at once.


class IndexedTFRecordDataset(IndexedSource):
    """Each file is a part. The index has each record's checksum, so no other can pass for it."""

    filenames: tuple[str, ...]
    starts: Array = field(repr=False)  # Of the files, among the records.
    ends: Array = field(repr=False)  # Of the records, in their files.
    checksums: Array = field(repr=False)

    def check(self) -> None:
        if len(self.starts) != len(self.filenames) + 1 or not (
            self.starts[-1] == len(self.ends) == len(self.checksums)
        ):
            raise ValueError("The index does not fit the files.")

    def infer_specs(self) -> Sequence[TensorSpec]:
        return (TensorSpec((), dtypes.string),)

    @property
    def edges(self) -> Array:
        return self.starts

    @cached_property
    def width(self) -> int:
        return _REQUESTS if any(map(is_url, self.filenames)) else 1

    @cached_property
    def stamps(self) -> list[tuple[str, int]]:
        spans = map(slice, self.starts[:-1], self.starts[1:])
        sums = (zlib.crc32(self.checksums[span].astype("<u4").tobytes()) for span in spans)
        return list(zip(self.filenames, sums, strict=True))

    def rows(self, cursor: Cursor, part: int, rows: Array) -> Chunk:
        name, base = self.filenames[part], int(self.starts[part])
        remote = cursor.scratch = cursor.scratch or {}  # These hold nothing open.
        breaks = (np.flatnonzero(rows[1:] != rows[:-1] + 1) + 1).tolist()
        listed = rows.tolist()

        def read(start: int, stop: int) -> list[Any]:
            first, after = listed[start], base + listed[stop - 1] + 1
            bounds = self.ends[base + max(0, first - 1) : after].tolist()
            checksums = self.checksums[base + first : after].tolist()
            return read_run(file, first, bounds if first else [0, *bounds], checksums)

        with file_errors(name):
            file = remote.get(part) or open_to_read(name)
            try:
                runs = list(zip([0, *breaks], [*breaks, len(rows)], strict=True))
                found = map_on_threads(lambda run: read(*run), runs, self.width)
            finally:
                if file.is_remote:
                    remote[part] = file
                else:
                    file.close()
        records = [record for run in found for record in run]
        failures = {i: Failure(x) for i, x in enumerate(records) if type(x) is not bytes}
        sound = [record for record in records if type(record) is bytes] if failures else records
        return Chunk([objects(sound)], len(sound)).among(failures, self.specs)


def index_arguments(filenames: Sequence[str]) -> dict[str, Any]:
    def indexed(name: str) -> tuple[Array, Array]:
        with file_errors(name), open_to_read(name) as file:
            if not file.seekable():
                raise OSError("a pipe has no random access")
            return index_of(file)

    found = map_on_threads(indexed, filenames, _REQUESTS if any(map(is_url, filenames)) else 1)
    return {
        "filenames": tuple(filenames),
        "starts": edges_of([len(ends) for ends, _ in found]),
        "ends": np.concatenate([np.empty(0, np.int64), *(ends for ends, _ in found)]),
        "checksums": np.concatenate([np.empty(0, np.uint32), *(sums for _, sums in found)]),
    }
