"""Parquet files, a block of rows at a time."""

import contextlib
import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from minitf._src.core.errors import DataLossError, OpError, ResourceExhaustedError
from minitf._src.core.missing import import_extra
from minitf._src.formats.files.stamps import StampedFile, Versions

MOST_GROUP_ROWS = 2**40
_BLOCK_BYTES, _MOST_BLOCK_ROWS, _BUFFER_BYTES = 2**22, 2**16, 2**20


def _footer_bytes(end: bytes) -> int:
    """The footer has each column's sizes and statistics, and is followed by its own length."""
    return int.from_bytes(end[-8:-4], "little") + 8 if end.endswith(b"PAR1") else 0


class ParquetFile:
    def __init__(self, name: str, versions: Versions, stamp: int | None = None) -> None:
        parquet = import_extra("pyarrow.parquet", "arrow")
        file = StampedFile(name, _footer_bytes, stamp, versions)
        self.name, self.stamp, self._lock = file.name, file.stamp, threading.Lock()
        with _blaming(f"{self.name} is cut short, or is not a Parquet file"):
            self._file = parquet.ParquetFile(
                file,
                buffer_size=_BUFFER_BYTES,  # Or else it would hold each column of a group whole.
                pre_buffer=False,
                page_checksum_verification=True,
            )
            self.schema, self._metadata = self._file.schema_arrow, self._file.metadata

    def group_lengths(self) -> list[int]:
        lengths = [self._metadata.row_group(n).num_rows for n in range(self._file.num_row_groups)]
        if not all(0 <= length <= MOST_GROUP_ROWS for length in lengths):
            raise DataLossError(f"{self.name} claims a row group of over {MOST_GROUP_ROWS} rows.")
        return lengths

    def batches(self, group: int, columns: Sequence[str]) -> Iterator[Any]:
        details = self._metadata.row_group(group)
        chunks = map(details.column, range(details.num_columns))
        asked = tuple(f"{name}." for name in columns)
        size = sum(
            max(chunk.total_uncompressed_size, 4 * chunk.num_values)  # A dictionary hides much.
            for chunk in chunks
            if f"{chunk.path_in_schema}.".startswith(asked)
        )
        fitting = max(1, details.num_rows * _BLOCK_BYTES // max(1, size))
        rows = min(_MOST_BLOCK_ROWS, 2 ** round(math.log2(fitting)))  # Most batches then divide it.
        return self._decoded(group, columns, rows)

    def _decoded(self, group: int, columns: Sequence[str], rows: int) -> Iterator[Any]:
        with _blaming(f"{self.name}, row group {group}, is damaged"):
            # Arrow's own threads would call back into Python, which can hang a process's exit.
            batches = self._file.iter_batches(rows, [group], columns, use_threads=False)
            while True:
                with self._lock:  # Another group may be decoding ahead.
                    batch = next(batches, None)
                if batch is None:
                    return
                batch.validate()
                yield batch


@contextlib.contextmanager
def _blaming(problem: str) -> Iterator[None]:
    try:
        yield
    except OpError:
        raise
    except MemoryError as error:
        raise ResourceExhaustedError(f"{problem}, or does not fit in memory: {error}") from None
    except Exception as error:
        raise DataLossError(f"{problem}: {error}") from None
