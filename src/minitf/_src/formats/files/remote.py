"""Files at URLs, through fsspec."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any

from minitf._src.core import errors
from minitf._src.core.files import StaleIndexError
from minitf._src.core.missing import import_extra

_LEAST_AHEAD, _MOST_AHEAD = 2**18, 2**23  # Bytes. Reading on in order asks for more each time.
_ABOUT_THE_NAME = (FileExistsError, IsADirectoryError, NotADirectoryError, NotImplementedError)


class RefusedError(errors.PermissionDeniedError, errors.UnauthenticatedError):
    """A server refused. Credentials expire, so that is no element's fault."""


class NoDriverError(errors.UnimplementedError, errors.UnavailableError, ImportError):
    """TensorFlow raises the first. A missing library is no element's fault either."""


@contextlib.contextmanager
def reaching(url: str) -> Iterator[None]:
    """Each driver has errors of its own. Unless one plainly means more, the server is lost."""
    try:
        yield
    except (errors.OpError, ImportError):
        raise
    except Exception as error:
        raise _counterpart(url, error) from error


def _counterpart(url: str, error: BaseException) -> errors.OpError:
    cause = error.__cause__  # For HTTP, fsspec reports any failure as a missing file.
    status = getattr(cause, "status", None) or getattr(error, "status", None)
    if isinstance(error, PermissionError) or status in (401, 403):
        return RefusedError(f"{url}; access is refused: {error}")
    is_lost = status or (isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError))
    is_lost = is_lost or type(cause).__module__.startswith("aiohttp")
    if status in (404, 410) or (isinstance(error, FileNotFoundError) and not is_lost):
        return errors.NotFoundError(f"{url}; No such file or directory")
    if isinstance(error, _ABOUT_THE_NAME):
        return type(errors.as_op_error(error))(f"{url}; {error!r}")
    return errors.UnavailableError(f"{url} cannot be reached: {cause or error!r}")


@contextlib.contextmanager
def filesystem(url: str) -> Iterator[tuple[Any, str]]:
    """The URL's file system, with no listings remembered, and its path there."""
    try:
        fsspec = import_extra("fsspec", "remote")
        fsspec.get_filesystem_class(url.partition("://")[0].partition("::")[0])
    except (ImportError, ValueError) as error:
        raise NoDriverError(f"There is no driver for {url}. {error}") from None
    with reaching(url):
        system, path = fsspec.core.url_to_fs(url)
        system.invalidate_cache()
        yield system, path


def details(url: str) -> dict[str, Any] | None:
    """What fsspec knows of a file or a folder, or None if there is none."""
    with contextlib.suppress(errors.NotFoundError), filesystem(url) as (system, path):
        return system.info(path)
    return None


def entries(url: str) -> dict[str, bool]:
    """The names in a folder, and whether each is a folder. A missing one has none."""
    with contextlib.suppress(errors.NotFoundError), filesystem(url) as (system, path):
        found = {x["name"].rstrip("/"): x["type"] for x in system.ls(path, detail=True)}
        found.pop(path.rstrip("/"), None)  # A file lists itself.
        return {name.rpartition("/")[2]: kind == "directory" for name, kind in found.items()}
    return {}


class Download:
    """Ranges of one file. It holds no connection, so there is nothing to close."""

    size: Any

    def __init__(self, url: str) -> None:
        self.url, self._held, self._end, self._ahead = url, (0, b""), 0, 0
        self._look()
        if self.size is None:  # The server will not say, so the file can only be had whole.
            with filesystem(url) as (system, path):
                self._held = 0, system.cat_file(path)
            self.size = len(self._held[1])

    def _look(self) -> None:
        with filesystem(self.url) as (system, path):
            found = system.info(path)
            if found["type"] == "directory":
                raise IsADirectoryError("it is a folder")
        tags = ("size", "ETag", "etag", "generation", "mtime", "created")
        self.size, self._version = found["size"], [found.get(tag) for tag in tags]
        self._has_fetched = False

    def version(self) -> Any:
        if self._has_fetched:
            self._look()
        return self._version

    def read_at(self, offset: int, count: int) -> bytes:
        (start, data), stop = self._held, min(offset + count, self.size)
        if offset >= stop:
            return b""
        if not start <= offset < stop <= start + len(data):
            goes_on = offset <= self._end <= stop
            self._ahead = min(max(2 * self._ahead, _LEAST_AHEAD), _MOST_AHEAD) if goes_on else 0
            start, data = self._fetch(offset, min(max(stop, offset + self._ahead), self.size))
        is_spent = stop >= start + len(data) and len(data) < self.size
        self._held, self._end = (0, b"") if is_spent else (start, data), stop
        return data[offset - start : stop - start]

    def _fetch(self, start: int, stop: int) -> tuple[int, bytes]:
        size, self._has_fetched = self.size, True
        try:
            with filesystem(self.url) as (system, path):
                data = system.cat_file(path, start=start, end=stop)
            if len(data) == size:  # Not every server heeds a range.
                return 0, data
            if len(data) != stop - start:
                raise errors.UnavailableError(
                    f"{self.url}: the connection gave {len(data)} of {stop - start} bytes."
                )
        except errors.UnavailableError:
            self._look()
            if self.size is None or self.size == size:
                raise
            raise StaleIndexError.of(self.url) from None
        return start, data


class Upload(io.RawIOBase):
    """A file being written. On most servers it appears when it is closed."""

    def __init__(self, url: str, mode: str) -> None:
        if "+" in mode:
            raise errors.UnimplementedError(f"{url} cannot be both read and written.")
        self._url = url
        with filesystem(url) as (system, path):
            self._file = system.open(path, mode).__enter__()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with reaching(self._url):
            return self._file.write(bytes(data))

    def tell(self) -> int:
        return self._file.tell()

    def __exit__(self, kind: Any, *_: object) -> None:
        """Half a file must not take the place of a whole one."""
        if kind is not None and hasattr(self._file, "discard"):
            with contextlib.suppress(Exception):
                self._file.discard()
                self._file.closed = True
            super().close()
        self.close()

    def close(self) -> None:
        if not self.closed and hasattr(self, "_file"):
            super().close()
            with reaching(self._url):
                self._file.__exit__(None, None, None)
