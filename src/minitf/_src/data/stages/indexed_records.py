"""TFRecord files with an index."""

import itertools
import math
import zlib
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.errors import OpError
from minitf._src.core.files import file_error, file_errors, is_passing, is_url
from minitf._src.core.specs import TensorSpec
from minitf._src.data.reading.chunks import Chunk, Failure
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.indexed import IndexedSource
from minitf._src.data.stages.parts import edges_of, part_at
from minitf._src.formats.files.opening import Readable, open_to_read
from minitf._src.formats.records.index import checksums_of, index_of, read_run, why_unlike
from minitf._src.runtime.threads import map_on_threads

_REQUESTS = 16  # To a server, at once.
_MOST_OPEN = 64  # Files, for each iterator.
_WORTH_A_READ = 2**14  # Bytes.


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
        """How many reads may be under way at once."""
        return _REQUESTS if any(map(is_url, self.filenames)) else 1

    @cached_property
    def stamps(self) -> list[tuple[str, int]]:
        spans = map(slice, self.starts[:-1], self.starts[1:])
        sums = (zlib.crc32(self.checksums[span].astype("<u4").tobytes()) for span in spans)
        return list(zip(self.filenames, sums, strict=True))

    def fetch(self, cursor: Cursor, indices: Array) -> Chunk:
        files = cursor.scratch = cursor.scratch or {}
        parts = part_at(self.starts, indices)
        numbers, ends = indices - self.starts[parts], self.ends[indices]
        begins = self.ends[indices - 1] * (numbers > 0)
        # Neighbours are read together, unless a read of its own costs less than a copy.
        is_apart = (indices[1:] != indices[:-1] + 1) | (numbers[1:] == 0)
        is_apart |= (ends - begins)[1:] > (_WORTH_A_READ if self.width == 1 else math.inf)
        cuts = [0, *(np.flatnonzero(is_apart) + 1).tolist(), len(indices)]
        owners, starts, stops = parts.tolist(), begins.tolist(), ends.tolist()
        failures: dict[int, Failure] = {}

        def read(run: tuple[int, int]) -> list[bytes]:
            first, after = run
            try:
                file = files.get(owners[first]) or self._opened(files, owners[first])
                return read_run(file, starts[first:after], stops[first:after])
            except (OSError, OpError) as problem:
                name = self.filenames[owners[first]]
                error = file_error(name, problem) if isinstance(problem, OSError) else problem
            if is_passing(error):
                raise error
            failures.update(dict.fromkeys(range(first, after), Failure(error, is_fault=True)))
            return [b""] * (after - first)

        runs = map_on_threads(read, list(itertools.pairwise(cuts)), self.width)
        records, checksums = list(itertools.chain(*runs)), self.checksums[indices]
        for i in np.flatnonzero(checksums_of(records) != checksums).tolist():
            if i not in failures:
                file = files.get(owners[i]) or self._opened(files, owners[i])
                with file_errors(file.name):
                    error = why_unlike(
                        file, int(numbers[i]), starts[i], stops[i], int(checksums[i])
                    )
                failures[i] = Failure(error)
        column = objects(list(map(failures.get, range(len(records))))) if failures else None
        return Chunk([objects(records)], len(records), column)

    def _opened(self, files: dict[int, Readable], part: int) -> Readable:
        for oldest in list(files)[: 1 - _MOST_OPEN]:
            files.pop(oldest, None)
        with file_errors(self.filenames[part]):
            file = files[part] = open_to_read(self.filenames[part])
        return file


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
