"""Large arrays, on memory that has been used before: the system takes long to clear fresh pages."""

import collections
import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.runtime import tuning

_spare: collections.deque[Array] = collections.deque()  # Any thread may add to it, at any time.


def empty(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    size = math.prod(shape) * dtype.itemsize
    if not tuning.BLOCK_BYTES <= size <= tuning.SPARE_BYTES or dtype.hasobject:
        return np.empty(shape, dtype)
    block = _spare_block(size)
    # Every view keeps this array alive, so when it goes, nothing can see the block.
    lent = np.frombuffer(block.data, np.uint8, size)
    weakref.finalize(lent, _give_back, block).atexit = False
    return lent.view(dtype).reshape(shape)


def _spare_block(size: int) -> Array:
    try:
        for _ in range(len(_spare)):
            if size <= len(block := _spare.pop()) <= 2 * size:
                return block
            _spare.appendleft(block)
    except IndexError:
        pass  # Another thread took the last.
    return np.empty(size, np.uint8)


def _give_back(block: Array) -> None:
    _spare.append(block)
    try:
        while sum(map(len, _spare.copy())) > tuning.SPARE_BYTES:
            _spare.popleft()
    except IndexError:
        pass
