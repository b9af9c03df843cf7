"""Telling whether a file is still the one that was indexed, without reading all of it.

A *stamp* comes of the file's bytes, so it holds wherever the file is copied. A *version*, such as
the time of the last write, misses no edit, but holds only for one copy.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from minitf._src.core.files import StaleIndexError, file_errors
from minitf._src.core.savable import Savable
from minitf._src.formats.files.opening import Readable, open_to_read

_END_BYTES, _SAMPLES, _SAMPLE_BYTES, _BLOCK_BYTES = 2**16, 64, 2**11, 2**23

IndexBytes = Callable[[bytes], int]  # From a file's last bytes: how far back its index reaches.


def _stamp_of(file: Readable, index_bytes: IndexBytes) -> tuple[int, bool]:
    """Of its size, all its index, its start and samples in between; and whether that is all."""
    size = file.size
    end = file.read_at(last := max(0, size - _END_BYTES), _END_BYTES)
    index = min(last, max(0, size - index_bytes(end)))
    spans = [(at, min(_BLOCK_BYTES, last - at)) for at in range(index, last, _BLOCK_BYTES)]
    spans.append((0, _END_BYTES))
    if (unread := index - _END_BYTES) > 0 and not file.is_remote:
        spans += [(_END_BYTES + n * unread // _SAMPLES, _SAMPLE_BYTES) for n in range(_SAMPLES)]
        unread -= _SAMPLES * _SAMPLE_BYTES
    checksum = zlib.crc32(end)
    for span in spans:
        checksum = zlib.crc32(file.read_at(*span), checksum)
    return size << 32 | checksum, unread <= 0


@dataclass(eq=False)
class Versions(Savable):
    """Of a dataset's files, as this process first saw them. They are neither saved nor sent."""

    @cached_property
    def by_name(self) -> dict[str, Any]:
        return {}


class StampedFile(Readable):
    """A file that raises once it no longer has its stamp. With none given, it takes its own.

    A format whose index has no checksums of the rest also gives `versions`. Then a file that is
    larger than its stamp covers must keep its version too.
    """

    def __init__(
        self,
        name: str,
        index_bytes: IndexBytes,
        stamp: int | None = None,
        versions: Versions | None = None,
    ) -> None:
        self._index_bytes, self._versions = index_bytes, versions
        with file_errors(name):
            self._file = open_to_read(name)
            super().__init__(self._file.name)
            self.stamp = self._checked(self._file.version(), stamp)

    def _checked(self, version: Any, expected: int | None) -> int:
        stamp, is_of_all = _stamp_of(self._file, self._index_bytes)
        if expected not in (None, stamp):
            raise StaleIndexError.of(self.name)
        versions = None if is_of_all else self._versions
        if versions and versions.by_name.setdefault(self.name, version) != version:
            raise StaleIndexError.of_touched(self.name)
        self._version = version
        return stamp

    def read_at(self, offset: int, count: int) -> bytes:
        with file_errors(self.name):
            data = self._file.read_at(offset, min(count, max(0, self.size - offset)))
            if (version := self._file.version()) != self._version:
                self._checked(version, self.stamp)
        return data

    @property
    def size(self) -> int:
        return self.stamp >> 32

    def version(self) -> Any:
        return self.stamp

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()
