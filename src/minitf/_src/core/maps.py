"""Arrays that are read-only memory maps: too large to copy, to hash, or to send."""

import mmap
import os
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


def check_whole(mapped: Any) -> None:
    """Touching a page that the file no longer has would kill the process."""
    if mapped.base.size() < mapped.offset + mapped.nbytes:
        raise StaleIndexError.of(mapped.filename)


def sample(array: Array) -> Array:
    """Runs of items from all over the array, which stand for it where it is not to be read."""
    check_whole(map_behind(array))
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
