"""Loops over bytes that machine code can run, beside NumPy code that gives the same results."""

import array
import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import arrays
from minitf._src.core.arrays import Array

LANES = 32  # Bytes that a loop may read at once, and so beyond the end of what it was given.
_BYTE = np.dtype(np.uint8)
_CALL_ITEMS = 1000  # NumPy's fixed costs in one call come to about as much as this many items.


@dataclass(eq=False)
class Loop:
    """`write(b, *arguments)` writes its code with the native builder, and may return an integer.

    Each argument is an integer there: an array or a text is its address.
    """

    write: Callable[..., Any]
    seconds_per_item: float  # Roughly what NumPy takes instead.
    seconds: float = 0.0
    code: Any = None
    # Whether a loop is to be used by now. It compiles the loop if so. `ops/` sets this.
    prepare: ClassVar[Callable[["Loop"], bool]]

    def pays(self, items: int) -> bool:
        """Whether to call the loop for so many items. If not, NumPy is to do the work."""
        self.seconds += (items + _CALL_ITEMS) * self.seconds_per_item
        return Loop.prepare(self)

    def __call__(self, *arguments: Array | bytes | int) -> int:
        words = array.array("q", [x if isinstance(x, int) else address(x) for x in arguments])
        return self.code(words.buffer_info()[0], 0, 0, 0, 0)


def loop(nanoseconds_per_item: float) -> Callable[[Callable[..., Any]], Loop]:
    return lambda write: Loop(write, nanoseconds_per_item * 1e-9)


def address(data: Array | bytes) -> int:
    """Of the first byte. The caller keeps the data alive."""
    if isinstance(data, bytes):
        return ctypes.cast(data, ctypes.c_void_p).value or 0  # type: ignore[arg-type]
    if not data.flags.c_contiguous:
        raise ValueError("A loop takes only contiguous arrays.")
    return arrays.address(data)


def byte_at(b: Any, place: Any) -> Any:
    return b.load(place, 0, _BYTE)


def word_at(b: Any, place: Any) -> Any:
    return b.load(place, 0, np.dtype(np.uint64))


def places_where(b: Any, text: Any, size: Any, comparison: str, byte: Any) -> Iterator[Any]:
    """A loop over the offsets of the bytes that compare so with one: "eq", or "ult" for less.

    Many are compared at once, into a bit for each, so that only those found cost a trip.
    """
    b.declare("i64 @llvm.cttz.i64(i64, i1)")
    lanes = f"<{LANES} x i8>"
    one = f"insertelement {lanes} poison, {b.cell(byte).value.astype(_BYTE)}, i32 0"
    spread = f"{b.result(one, _BYTE, LANES)}, {lanes} poison, <{LANES} x i32> zeroinitializer"
    wanted = b.result(f"shufflevector {spread}", _BYTE, LANES)
    for block in b.range((size + LANES - 1) // LANES):
        offset = block * LANES
        test = f"icmp {comparison} {b.load(text, offset, _BYTE, LANES)}, {wanted.name}"
        are_found = b.result(test, np.dtype(bool), LANES)
        bits = b.result(f"bitcast {are_found} to i{LANES}", np.dtype(np.uint32))
        marks = b.cell(bits & (np.left_shift(1, np.minimum(size - offset, LANES)) - 1))
        with b.repeat() as go_on_if:
            go_on_if((left := marks.value) != 0)
            marks.value = left & (left - 1)
            yield offset + b.result(f"call i64 @llvm.cttz.i64({left}, i1 true)", left.dtype)
