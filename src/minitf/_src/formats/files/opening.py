"""Open files that a fork cannot disturb: parent and child share the system's file offsets."""

import contextlib
import io
import os
import threading
import weakref
from typing import IO, Any, cast

from minitf._src.core.files import file_errors, is_url
from minitf._src.formats.files.paths import file_name, resolved
from minitf._src.formats.files.remote import Download, Upload

_writers: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()


class Readable(io.RawIOBase):
    """A file that keeps its own position. Define `read_at`, `size` and `version`."""

    is_remote = False

    def __init__(self, name: str) -> None:
        self.name, self._position = name, 0

    def read_at(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes. Fewer means that the file ends."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        raise NotImplementedError

    def version(self) -> Any:
        """Something cheap to get that changes if the open file is written to."""
        raise NotImplementedError

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:  # A pipe has more than its size says.
            first = self.read(max(0, self.size - self._position))
            return b"".join([first, *iter(lambda: self.read(2**16), b"")])
        data = self.read_at(self._position, size)
        self._position += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = self.size if whence == os.SEEK_END else self._position if whence else 0
        if origin + offset < 0:
            raise OSError(f"there is no offset {origin + offset}")
        self._position = origin + offset
        return self._position

    def tell(self) -> int:
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


class LocalFile(Readable):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._file, self._lock = open(resolved(name), "rb", buffering=0), threading.Lock()  # noqa: SIM115

    def read_at(self, offset: int, count: int) -> bytes:
        data = self._read_some(offset, count)
        while 0 < len(data) < count:
            if not (more := self._read_some(offset + len(data), count - len(data))):
                break
            data += more
        return data

    def _read_some(self, offset: int, count: int) -> bytes:
        if not self._file.seekable():
            return self._file.read(count)
        if hasattr(os, "pread"):
            return os.pread(self._file.fileno(), count, offset)
        with self._lock:  # Windows, which has no fork.
            self._file.seek(offset)
            return self._file.read(count)

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def version(self) -> Any:
        found = os.fstat(self._file.fileno())
        return found.st_size, found.st_mtime_ns

    def seekable(self) -> bool:
        return self._file.seekable()

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


class RemoteFile(Readable):
    is_remote = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._download = Download(name)

    def read_at(self, offset: int, count: int) -> bytes:
        return self._download.read_at(offset, count)

    @property
    def size(self) -> int:
        return self._download.size

    def version(self) -> Any:
        return self._download.version()


def open_to_read(path: Any) -> Readable:
    """Raises OSError, as its methods do, or for a URL one of `tf.errors`."""
    name = file_name(path)
    return RemoteFile(name) if is_url(name) else LocalFile(name)


def read_whole(name: str) -> bytes:
    with file_errors(name):
        if is_url(name):
            with RemoteFile(name) as remote:
                return remote.read()
        with open(resolved(name), "rb", buffering=0) as file:
            return file.read()


def open_to_write(name: str, mode: str) -> IO[bytes]:
    """A buffered file whose bytes a forked child does not write a second time."""
    if is_url(name):
        return cast(IO[bytes], Upload(name, mode))
    _writers.add(file := open(resolved(name), mode))  # noqa: SIM115
    return file


def _flush_writers() -> None:
    for file in list(_writers):
        with contextlib.suppress(OSError, ValueError):  # Its owner hears when it next writes.
            file.flush()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_flush_writers)
