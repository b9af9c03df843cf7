"""`GFile`: one file, local or at a URL, read and written as Python's own are."""

import io
import weakref
from typing import IO, Any, Self

from minitf._src.core import errors
from minitf._src.core.files import PathLike, file_error, file_errors
from minitf._src.formats.files import remote
from minitf._src.formats.files.opening import open_to_read, open_to_write
from minitf._src.formats.files.paths import file_name
from minitf._src.ops.files.gfile import stat

_READING = ("read", "readline")


_REFUSED = {"r": ("write",), "w": _READING, "a": _READING, "r+": (), "w+": (), "a+": ()}  # By mode.


class GFile:
    """A file that opens when it is first used. Positions and sizes count bytes in any mode.

    Args:
        name: A path or a URL.
        mode: "r", "w", "a", "r+", "w+" or "a+", with "b" for bytes.
        encoding: How text is stored.

    >>> with tf.io.gfile.GFile("note.txt", "w") as file:
    ...     _ = file.write("hello")
    >>> with tf.io.gfile.GFile("note.txt") as file:
    ...     print(file.read())
    hello
    """

    def __init__(self, name: PathLike, mode: str = "r", encoding: str = "utf-8") -> None:
        self.name, self.mode, self._encoding = file_name(name), mode, encoding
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

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> int:
        """Move to a byte, counted from the start (0), from here (1) or from the end (2).

        `position` is the older name of `offset`.
        """
        if (offset is None) == (position is None):
            raise TypeError("seek takes one of `offset` and `position`.")
        return self._call("seek", position if offset is None else offset, whence)

    def tell(self) -> int:
        """The position in bytes."""
        return self._call("tell")

    def seekable(self) -> bool:
        return True

    def size(self) -> int:
        """The file's length in bytes."""
        self.flush()
        if isinstance(self._file, remote.Upload) and not self.closed:
            return self.tell()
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
