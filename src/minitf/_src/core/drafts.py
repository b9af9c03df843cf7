"""Drafts: the hidden files that are written beside their targets, and then take their place."""

import contextlib
import functools
import io
import os
import re
import sys
import time
import zlib
from pathlib import Path
from typing import Any

if sys.platform != "win32":
    import fcntl

_NAME = re.compile(r"\..*\.(?P<host>[0-9a-f]{8})?[0-9a-f]{8}\.partial", re.DOTALL)
_FOREIGN_SECONDS = 3600  # Another machine's lock may not show here, so only age tells.


class Draft(io.FileIO):
    """A new file, locked while its writer lives. What a forked child writes to it goes nowhere."""

    def __init__(self, path: Path) -> None:
        self.path, self._owner, self._position = path, os.getpid(), 0
        while True:
            super().__init__(os.fspath(path), "xb")
            _lock(self, waits=True)
            if path.exists():  # Or else it was swept away before the lock was on.
                break

    @staticmethod
    def path_for(target: Path) -> Path:
        return target.with_name(f".{target.name[:50]}.{_host()}{os.urandom(4).hex()}.partial")

    @property
    def is_mine(self) -> bool:
        return os.getpid() == self._owner

    def write(self, data: Any) -> int:
        count = super().write(data) if self.is_mine else memoryview(data).nbytes
        self._position += count
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if self.is_mine:
            self._position = super().seek(offset, whence)
        else:
            self._position = offset + (self._position if whence else 0)
        return self._position

    def tell(self) -> int:
        return self._position


def sweep(folder: Path) -> None:
    """Delete the drafts whose writers were killed."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if name.endswith(".partial") and (match := _NAME.fullmatch(name)):
                with contextlib.suppress(OSError):
                    _delete_if_abandoned(folder / name, match["host"] == _host())


sweep_once = functools.lru_cache(maxsize=2**12)(sweep)


def _delete_if_abandoned(path: Path, is_local: bool) -> None:
    if not path.is_file() or not (
        is_local or time.time() - path.stat().st_mtime > _FOREIGN_SECONDS
    ):
        return
    if sys.platform == "win32":  # It refuses to delete a file that is open.
        path.unlink()
        return
    with path.open("r+b") as file:
        if _lock(file, waits=False):
            path.unlink()


def _lock(file: Any, waits: bool) -> bool:
    """The lock goes when the file is closed, or its process ends in any way."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # It is taken, or this file system has no locks.
            fcntl.flock(file, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            return True
    return False


@functools.cache
def _host() -> str:
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return f"{zlib.crc32(os.fsencode(name)):08x}"
