"""The memory that compiled code works in. It never allocates: it asks, and the row starts again."""

from __future__ import annotations

import enum
from collections.abc import Sequence

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.runtime.native.code import Code
from minitf._src.runtime.native.scalars import INDEX, Index, Scalar
from minitf._src.runtime.tuning import BLOCK_BYTES, MOST_BYTES

MOST_ITEMS = 2**31  # In one array. A larger one is left to the interpreter.
GUARD = 0  # Bytes around each buffer, which the general checks set in order to catch overruns.
_FIRST_SIZE, _PATTERN, _ALIGNMENT = 4096, 0xA5, 64
WHY, SLOT, WANTED, _HEADER = 0, 1, 2, 3  # The first words of a workspace's table.
STOP = "leave"  # The label at which the code returns.


class Why(enum.IntEnum):
    """Why the code returned before its last row."""

    DOUBT = 1
    MEMORY = 2
    TOO_LONG = 3
    SIGNAL = 4


class Slots:
    """While compiling: the buffers that the code will need, by number."""

    def __init__(self, code: Code) -> None:
        self.code, self.sizes = code, list[int]()
        self.table = Scalar(code, "%workspace", INDEX)  # type: ignore[arg-type]

    def new(self, size: Index = 0) -> int:
        self.sizes.append(_FIRST_SIZE if type(size) is Scalar or not size else int(size))
        return len(self.sizes) - 1

    def stop(self, why: Why) -> None:
        self.code.store(self.table, WHY, int(why))
        self.code.emit(f"br label %{STOP}")
        self.code.label(self.code.fresh("unreached"))

    def address(self, slot: Index, size: Index) -> Scalar:
        """Of a buffer that has at least this many bytes."""
        code, entry = self.code, _HEADER + 2 * slot
        if type(slot) is Scalar or type(size) is Scalar or size > self.sizes[slot]:
            with code.when(code.load(self.table, entry + 1) < size):
                code.store(self.table, SLOT, slot)
                code.store(self.table, WANTED, size)
                self.stop(Why.MEMORY)
        return code.load(self.table, entry)


class Workspace:
    """While running: one thread's buffers, and a table of their addresses and sizes."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.table = np.zeros(_HEADER + 2 * len(sizes), np.int64)
        self.address = self.table.ctypes.data
        self.is_huge = max(sizes, default=0) > MOST_BYTES  # Too large to keep for the next call.
        self.buffers: dict[int, Array] = {}
        for slot, size in enumerate(sizes):
            self._provide(slot, size)

    def _provide(self, slot: int, size: int) -> None:
        self.buffers[slot] = buffer = guarded(size)
        self.table[_HEADER + 2 * slot :][:2] = buffer.ctypes.data, size

    @property
    def wanted(self) -> list[int]:
        """The slot that the code found too small, and the bytes that it needs."""
        return self.table[[SLOT, WANTED]].tolist()

    def take(self, slot: int, size: int) -> Array:
        """A slot's first bytes, to keep. If they are most of a large buffer, it is replaced."""
        buffer = self.buffers[slot]
        if size < max(len(buffer) * 2 // 3, BLOCK_BYTES // 4):
            return buffer[:size].copy()
        self._provide(slot, len(buffer))
        return buffer[:size]

    def grow(self, is_kept: bool) -> None:
        slot, size = self.wanted
        old = self.buffers[slot]
        self._provide(slot, size if GUARD else max(size + size // 4, 2 * len(old)))
        self.is_huge |= size > MOST_BYTES
        if is_kept:
            self.buffers[slot][: len(old)] = old


def guarded(size: int) -> Array:
    whole = np.empty(size + 2 * GUARD + _ALIGNMENT, np.uint8)
    if GUARD:
        whole[:] = _PATTERN
    start = GUARD + -(whole.ctypes.data + GUARD) % _ALIGNMENT
    return whole[start : start + size]


def check_guards(buffer: Array) -> None:
    whole: Array = buffer.base  # type: ignore[assignment]
    start = buffer.ctypes.data - whole.ctypes.data
    if (np.delete(whole, slice(start, start + buffer.nbytes)) != _PATTERN).any():
        raise AssertionError("Native code wrote outside a buffer.")
