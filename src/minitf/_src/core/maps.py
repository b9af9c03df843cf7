"""Arrays that are read-only memory maps: too large to copy, to hash, or to send."""

import mmap
import os
import zlib
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.files import StaleIndexError

_RUNS, _RUN_ITEMS = 64, 1024
SAMPLED = _RUNS * _RUN_ITEMS


def map_behind(array: Any) -> Any:
    """The read-only `np.memmap` of which the array is all or part, or None."""
    while isinstance(array, np.ndarray) and not isinstance(array.base, mmap.mmap):
        array = array.base
    return array if isinstance(array, np.memmap) and array.mode == "r" else None


def _check_whole(mapped: Any) -> None:
    """Touching a page that the file no longer has would kill the process."""
    if mapped.base.size() < mapped.offset + mapped.nbytes:
        raise StaleIndexError.of(mapped.filename)


class Watch:
    """Tells whether a map's file has been written to, which would change the array under us."""

    def __init__(self, array: Array) -> None:
        self.array, self.mapped = array, map_behind(array)
        self._version, self._checksum = self._file_version(), self._small_checksum()

    def _file_version(self) -> tuple[int, int] | None:
        try:
            found = os.stat(self.mapped.filename or "")
        except OSError:
            return None
        return found.st_ino, found.st_mtime_ns

    def _small_checksum(self) -> int | None:
        _check_whole(self.mapped)
        return zlib.crc32(self.array.tobytes()) if self.array.size <= SAMPLED else None

    def check(self) -> None:
        _check_whole(self.mapped)
        then, now = self._version, self._file_version()
        # A map outlives its file's name, so deleting or replacing the file changes nothing.
        if then and now and now != then and now[0] == then[0]:
            if self._checksum is None or self._checksum != self._small_checksum():
                raise StaleIndexError.of_touched(self.mapped.filename)
            self._version = now


def sample(array: Array) -> Array:
    """Runs of items from all over the array, which stand for it where it is not to be read."""
    _check_whole(map_behind(array))
    length = min(_RUN_ITEMS, array.size)
    starts = np.linspace(0, array.size - length, _RUNS).astype(np.int64)
    return np.concatenate([array.flat[start : start + length] for start in starts.tolist()])


def by_reference(array: Array) -> tuple[Any, ...] | None:
    """For pickle: how another process can map the same part of the same file."""
    mapped = map_behind(array)
    if mapped is None or not array.size or not os.path.isfile(mapped.filename or ""):
        return None
    offset = mapped.offset + array.ctypes.data - mapped.ctypes.data
    layout = array.shape, array.dtype, offset, array.strides
    return _mapped_again, (os.fspath(mapped.filename), layout, sample(array).tobytes())


def _mapped_again(name: str, layout: Any, expected: bytes) -> Array:
    shape, dtype, offset, strides = layout
    whole = np.memmap(name, np.uint8, "r")
    try:
        array = np.ndarray(shape, dtype, whole, offset, strides)
    except (TypeError, ValueError):  # The file is too short.
        array = None
    if array is None or sample(array).tobytes() != expected:
        raise StaleIndexError.of(name)
    return array
