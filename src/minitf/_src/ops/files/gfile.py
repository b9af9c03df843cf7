"""`tf.io.gfile`, for local files. Whatever fails raises one of `tf.errors`."""

import io
import os
import shutil
import weakref
from collections.abc import Callable, Iterator
from stat import S_ISDIR
from typing import IO, Any, NamedTuple, Self

from minitf._src.core import errors
from minitf._src.core.files import file_error, file_errors
from minitf._src.formats.files.opening import open_to_read, open_to_write
from minitf._src.formats.files.paths import local_path, matches

_READING = ("read", "readline")
_REFUSED = {"r": ("write",), "w": _READING, "a": _READING, "r+": (), "w+": (), "a+": ()}  # By mode.


class GFile:
    """A file that opens when it is first used. Positions and sizes count bytes in any mode."""

    def __init__(self, name: Any, mode: str = "r", encoding: str = "utf-8") -> None:
        self.name, self.mode, self._encoding = local_path(name), mode, encoding
        self._access = mode.replace("b", "")
        if self._access not in _REFUSED:
            raise errors.InvalidArgumentError(
                f"`mode` must be r, w, a, r+, w+ or a+, not {mode!r}."
            )
        self._file: IO[bytes] | None = None
        self.closed = False

    def _call(self, method: str, *arguments: Any) -> Any:
        if method in _REFUSED[self._access]:
            raise errors.PermissionDeniedError(f"{self.name} is open in mode {self.mode!r}.")
        if self.closed:
            raise errors.FailedPreconditionError(f"{self.name} is closed.")
        try:
            if self._file is None:
                self._file = self._open()
                self._close = weakref.finalize(self, self._file.close)
            return getattr(self._file, method)(*arguments)
        except OSError as error:
            raise file_error(self.name, error) from None

    def _open(self) -> IO[bytes]:
        if self._access == "r":
            return io.BufferedReader(open_to_read(self.name))
        return open_to_write(self.name, f"{self._access}b")

    def _decoded(self, data: bytes) -> Any:
        return data if "b" in self.mode else data.decode(self._encoding)

    def read(self, n: int = -1) -> Any:
        """The next `n` bytes, or all that are left."""
        return self._decoded(self._call("read", n))

    def readline(self) -> Any:
        """The next line with its LF, or an empty one at the end. Text mode drops any CR."""
        line = self._call("readline")
        return line if "b" in self.mode else self._decoded(line.replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        """All the lines that are left."""
        return list(self)

    def write(self, file_content: Any) -> int:
        """Write bytes or a str, in either mode."""
        is_text = isinstance(file_content, str)
        return self._call("write", file_content.encode(self._encoding) if is_text else file_content)

    def seek(self, offset: int, whence: int = 0) -> int:
        """Move to a byte, counted from the start (0), from here (1) or from the end (2)."""
        return self._call("seek", offset, whence)

    def tell(self) -> int:
        """The position in bytes."""
        return self._call("tell")

    def seekable(self) -> bool:
        return True

    def size(self) -> int:
        """The file's length in bytes."""
        self.flush()
        return stat(self.name).length

    def flush(self) -> None:
        if self._file is not None and not self.closed:
            self._call("flush")

    def close(self) -> None:
        self.closed = True
        if self._file is not None:
            with file_errors(self.name):
                self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def _on(path: Any, action: Callable[[str], Any]) -> Any:
    name = local_path(path)
    with file_errors(name):
        return action(name)


def exists(path: Any) -> bool:
    """Whether there is a file or a folder of this name."""
    return _on(path, os.path.exists)


def isdir(path: Any) -> bool:
    """Whether there is a folder of this name."""
    return _on(path, os.path.isdir)


def stat(path: Any) -> FileStatistics:
    """The file's `length`, `mtime_nsec` and `is_directory`."""
    found = _on(path, os.stat)
    return FileStatistics(found.st_size, found.st_mtime_ns, S_ISDIR(found.st_mode))


def glob(pattern: Any) -> list[str]:
    """The names that match a pattern, or each of a list of them."""
    patterns = pattern if isinstance(pattern, list | tuple) else [pattern]
    return [name for each in patterns for name in matches(each)]


def listdir(path: Any) -> list[str]:
    """The sorted names of what is in a folder."""
    if not isdir(path):
        raise errors.NotFoundError(f"Could not find the directory {local_path(path)}.")
    return sorted(_on(path, os.listdir))


def walk(
    top: Any, topdown: bool = True, onerror: Callable[[errors.OpError], Any] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """`(folder, its folders, its files)` for a folder and each one below it."""

    def report(error: OSError) -> None:
        if onerror:
            onerror(file_error(error.filename, error))

    for folder, folders, files in os.walk(local_path(top), topdown, report, followlinks=True):
        folders.sort()
        yield folder, folders, sorted(files)


def join(path: Any, *paths: Any) -> str:
    """The parts as one path."""
    return os.path.join(*map(os.fsdecode, (path, *paths)))


def mkdir(path: Any) -> None:
    """Make a folder inside one that exists, unless it is there already."""
    if not isdir(path):
        _on(path, os.mkdir)


def makedirs(path: Any) -> None:
    """Make a folder and those above it, unless they are there already."""
    _on(path, lambda name: os.makedirs(name or ".", exist_ok=True))


def remove(path: Any) -> None:
    """Delete a file."""
    _on(path, os.remove)


def rmtree(path: Any) -> None:
    """Delete a folder with all that is in it, or a file."""
    _on(path, shutil.rmtree if isdir(path) and not _on(path, os.path.islink) else os.remove)


def copy(src: Any, dst: Any, overwrite: bool = False) -> None:
    """Copy a file."""
    _transfer(shutil.copyfile, src, dst, overwrite)


def rename(src: Any, dst: Any, overwrite: bool = False) -> None:
    """Move a file or a folder."""
    _transfer(os.replace, src, dst, overwrite)


def _transfer(action: Callable[[str, str], Any], src: Any, dst: Any, overwrite: bool) -> None:
    source, target = local_path(src), local_path(dst)
    if not overwrite and exists(target):
        raise errors.AlreadyExistsError(f"{target} exists already. Set overwrite=True.")
    with file_errors(f"{source} to {target}"):
        action(source, target)
