"""Stamps, which tell whether a file is still the one that was indexed, wherever it is copied."""

import zlib
from typing import Any

from minitf._src.core.files import StaleIndexError, file_errors
from minitf._src.formats.files.opening import Readable, open_to_read

_END_BYTES, _SAMPLES, _SAMPLE_BYTES = 2**16, 64, 2**11


def stamp_of(file: Readable) -> int:
    """Of its size, its ends, where formats keep their indices, and samples in between."""
    size = file.size
    spans = [(max(0, size - _END_BYTES), _END_BYTES), (0, _END_BYTES)]
    if (between := size - 2 * _END_BYTES) > 0 and not file.is_remote:
        spans += [(_END_BYTES + n * between // _SAMPLES, _SAMPLE_BYTES) for n in range(_SAMPLES)]
    return size << 32 | zlib.crc32(b"".join(file.read_at(*span) for span in spans))


class StampedFile(Readable):
    """A file that raises once it no longer has its stamp. With none given, it takes its own."""

    def __init__(self, name: str, stamp: int | None = None) -> None:
        with file_errors(name):
            self._file = open_to_read(name)
            super().__init__(self._file.name)
            self._version, self.stamp = self._file.version(), stamp_of(self._file)
        if stamp not in (None, self.stamp):
            raise StaleIndexError.of(self.name)

    def read_at(self, offset: int, count: int) -> bytes:
        with file_errors(self.name):
            data = self._file.read_at(offset, min(count, max(0, self.size - offset)))
            if (version := self._file.version()) != self._version:
                if stamp_of(self._file) != self.stamp:
                    raise StaleIndexError.of(self.name)
                self._version = version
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
