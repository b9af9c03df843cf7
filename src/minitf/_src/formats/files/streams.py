"""A file's plain bytes, read from the front with bounded memory."""

import itertools
import zlib
from collections.abc import Iterator
from typing import Any

from minitf._src.core.errors import DataLossError, OpError
from minitf._src.core.files import ChangedFileError, file_errors, is_passing
from minitf._src.formats.files.compression import HEAD_BYTES, compression_of, inflated
from minitf._src.formats.files.opening import Readable, open_to_read
from minitf._src.formats.files.paths import file_name

TRUNCATED = "truncated record: the file ends before it does."
_MOST_READ = 2**24  # A read allocates what it asks for, whether or not the file has that much.
_COMPRESSED_READ = 2**16
_MARKED = 2**12  # How many bytes at each end of what has been read stand for all of it.


class _Front:
    """Reads a file in order, and notices if it is rewritten meanwhile. It may grow."""

    def __init__(self, file: Readable) -> None:
        self.file, self.version, self.last = file, file.version(), b""

    def read(self, size: int) -> bytes:
        file, offset = self.file, self.file.tell()
        data = file.read(size)
        if (version := file.version()) != self.version and file.seekable():
            if file.read_at(offset - len(self.last), len(self.last)) != self.last:
                raise ChangedFileError(f"{file.name} was rewritten while it was being read.")
            self.version = version
        self.last = (self.last + data[-_MARKED:])[-_MARKED:]
        return data

    def seek(self, offset: int) -> None:
        self.file.seek(offset)
        self.last = b""


class ByteStream:
    """`peek` looks ahead and `advance` moves on. `offset` counts bytes after decompression.

    Damage only makes `peek` come up short, so that the records before it can be had. Whoever
    runs out of bytes calls `check` to learn whether that was the true end.
    """

    def __init__(self, path: Any, compression: str = "") -> None:
        self.name, self.compression, self.offset = file_name(path), compression, 0
        with file_errors(self.name):
            self._file = open_to_read(self.name)
            self._front = _Front(self._file)
        self.close = self._file.close
        self._buffer = self._first = self._last = b""
        self.error: OpError | None = None
        self._pieces = _plain_pieces(self._front, self.name, compression) if compression else None

    @property
    def mark(self) -> int:
        """A checksum of the first and the last bytes before the offset."""
        return zlib.crc32(self._first + self._last)

    def resume(self, offset: int, mark: int | None) -> None:
        """From the start, go to where an earlier stream was, if this is still the same file."""
        self._pass(min(offset, _MARKED))
        self.skip(max(0, offset - _MARKED - self.offset))
        self._pass(offset - self.offset)
        if self.offset < offset:
            self.check()
        if self.offset < offset or mark not in (None, self.mark):
            raise ChangedFileError(
                f"{self.name} has changed since the iterator was at its offset {offset}. Put the "
                "file back as it was, or start the data again."
            )

    def peek(self, size: int) -> bytes:
        """The next `size` bytes or more. Fewer means that they are the last."""
        if (held := len(self._buffer)) < size:
            parts = [self._buffer] if held else []
            while held < size and (piece := self._read(size - held)):
                parts.append(piece)
                held += len(piece)
            self._buffer = b"".join(parts)
        return self._buffer

    def advance(self, count: int) -> None:
        """Move past bytes that `peek` has shown."""
        self._first += self._buffer[: min(count, _MARKED - len(self._first))]
        self._last = (self._last + self._buffer[max(0, count - _MARKED) : count])[-_MARKED:]
        self._buffer = self._buffer[count:]
        self.offset += count

    def skip(self, count: int) -> None:
        """Move past bytes that the file is known to have had."""
        if count > len(self._buffer) and not self.compression and self._file.seekable():
            self.offset, self._buffer = self.offset + count, b""
            self._front.seek(self.offset)
        else:
            self._pass(count)

    def _pass(self, count: int) -> None:
        while count and (step := min(count, len(self.peek(min(count, _MOST_READ))))):
            self.advance(step)
            count -= step

    def size_on_disk(self) -> int | None:
        """How many plain bytes there are in all, if that is known without reading them."""
        if self.compression or not self._file.seekable():
            return None
        with file_errors(self.name):
            return self._file.size

    def check(self) -> None:
        """Raise whatever ended the stream early."""
        if self.error:
            raise self.error

    def check_is_plain(self) -> None:
        """At the start of a file, refuse bytes that are still compressed."""
        if found := compression_of(self.peek(HEAD_BYTES)):
            advice = "It is compressed twice." if self.compression else _advice(found)
            raise DataLossError(f"{self.name} is {found} data at offset 0. {advice}")

    def damage(self, problem: str) -> DataLossError:
        """The error for a problem with the record that begins here."""
        unpacked = " after decompression" if self.compression else ""
        return DataLossError(f"{self.name}, offset {self.offset}{unpacked}: {problem}")

    def cut_short(self) -> OpError:
        """The error for a record that begins here and that the file does not finish."""
        return self.error or self.damage(TRUNCATED)

    def _read(self, size: int) -> bytes:
        if self.error:
            return b""
        try:
            with file_errors(self.name):
                if self._pieces is None:
                    return self._front.read(min(max(size, _MARKED), _MOST_READ))
                return next(filter(None, self._pieces), b"")
        except OpError as error:
            if is_passing(error):  # No reader may take what it has for all that there is.
                raise
            self.error = error
        return b""


def _plain_pieces(file: _Front, name: str, compression: str) -> Iterator[bytes]:
    head, count = file.read(_COMPRESSED_READ), 0
    rest = iter(lambda: file.read(_COMPRESSED_READ), b"")
    try:
        for piece in inflated(itertools.chain([head], rest), compression):
            count += len(piece)
            yield piece
    except zlib.error as error:
        if not count and (found := compression_of(head)) != compression:
            problem = f"it is not {compression} data. {_advice(found)}"
        else:
            problem = f"its {compression} data is damaged ({error})."
        raise DataLossError(f"{name}, offset {count} after decompression: {problem}") from None


def _advice(found: str) -> str:
    return f'Set compression_type="{found}".' if found else "Leave out `compression_type`."
