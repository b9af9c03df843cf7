"""An array of strings as spans of one text, with no Python object for each.

A span is one int64, which holds a start and a size. So whatever slices, reshapes or gathers an
array of numbers does the same for strings, and a zero is the empty string.
"""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf._src.core import columns, spans
from minitf._src.core.arrays import Array
from minitf._src.core.loops import LANES

SHORT = LANES  # So many bytes can be read from the start of any string, however short it is.
PADDING = bytes(SHORT)
LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)  # Masks, by count.
MOST_BYTES = 2**31 - 1
_SIZE_BITS = 32


def span(start: Any, size: Any) -> Any:
    return start << _SIZE_BITS | size


def start_of(spans: Any) -> Any:
    return spans >> _SIZE_BITS


def size_of(spans: Any) -> Any:
    return spans & (2**_SIZE_BITS - 1)


@dataclass(eq=False, slots=True)
class Packed:
    text: bytes  # It may hold anything between the strings, and has SHORT bytes after the last.
    spans: Any  # An array of the strings' shape, or an uneven column.
    _flat: Array | None = field(default=None, init=False)
    _unpacked: Any = field(default=None, init=False)

    @staticmethod
    def at(text: bytes, starts: Array, sizes: Array) -> Packed:
        if len(text) > MOST_BYTES:
            raise TooLongToPackError
        return Packed(text, span(starts, sizes))

    @staticmethod
    def of(strings: Any, gap: bytes = b"") -> Packed:
        """An array or a column of strings end to end, with the gap after each. Or as it is."""
        if isinstance(strings, Packed):
            return strings
        items = _items(strings).tolist()
        if len(items) == 1 and len(items[0]) < MOST_BYTES // 2:
            return Packed(items[0] + gap + PADDING, _like(strings, np.array([len(items[0])])))
        sizes = np.fromiter(map(len, items), np.int64, len(items))
        steps = sizes + len(gap)
        items.append(PADDING)
        vector = Packed.at(gap.join(items), steps.cumsum() - steps, sizes)
        return Packed(vector.text, _like(strings, vector.spans))

    @property
    def flat(self) -> Array:
        if self._flat is None:
            self._flat = np.ascontiguousarray(_items(self.spans))
        return self._flat

    @property
    def count(self) -> int:
        return self.spans.nbytes // 8

    @property
    def starts(self) -> Array:
        return start_of(self.flat)

    @property
    def sizes(self) -> Array:
        return size_of(self.flat)

    @property
    def words(self) -> Array:
        """The eight bytes from each place in the text, as a number."""
        return spans.windows(self.text, "<u8")

    def like(self, vector: Array) -> Any:
        """A value for each string, in the strings' shape."""
        return _like(self.spans, vector)

    def shaped(self, vector: Packed) -> Packed:
        return Packed(vector.text, self.like(vector.spans))

    def __getitem__(self, which: Any) -> Packed:
        return Packed(self.text, self.flat[which])

    @property
    def unpacked(self) -> Any:
        if self._unpacked is None:
            starts = self.starts
            self._unpacked = self.like(spans.cut(self.text, starts, starts + self.sizes))
        return self._unpacked

    def compacted(self, sharers: int) -> Packed:
        """The same strings, without their text if copying that would cost more than they do."""
        if len(self.text) <= sharers * (256 * self.count + 2 * int(self.sizes.sum())) + SHORT:
            return self
        return Packed.of(self.unpacked)


class TooLongToPackError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"The strings come to more than the limit of {MOST_BYTES:,} bytes.")


def plain(value: Any) -> Array:
    """The value, with a Python object for each string if they were packed."""
    return value.unpacked if type(value) is Packed else value


def _items(column: Any) -> Array:
    return column.values() if columns.is_uneven(column) else column.ravel()


def _like(column: Any, vector: Array) -> Any:
    if columns.is_uneven(column):
        return column.with_values(vector)
    return vector.reshape(column.shape)


class Heap:
    """Texts laid end to end, so that their spans can mingle."""

    def __init__(self) -> None:
        self._texts: list[bytes] = []
        self._starts: dict[int, int] = {}
        self._size = 0

    def add(self, strings: Any) -> Any:
        """The spans that packed or plain strings have in the whole."""
        packed = Packed.of(strings)
        if not packed.count:
            return packed.spans
        if id(packed.text) not in self._starts:
            self._texts.append(packed.text)
            self._starts[id(packed.text)] = self._size
            self._size += len(packed.text)
        if self._size > MOST_BYTES:
            raise TooLongToPackError
        start = self._starts[id(packed.text)]
        return packed.like(packed.flat + span(start, 0)) if start else packed.spans

    def text(self) -> bytes:
        return b"".join([*self._texts, PADDING])


def in_one_text(all_strings: Sequence[Any]) -> list[Packed]:
    """Packed or plain strings, made to share a text."""
    parts = list(map(Packed.of, all_strings))
    if len({id(part.text) for part in parts}) == 1:
        return parts
    heap, uses = Heap(), collections.Counter(id(part.text) for part in parts)
    all_spans = [heap.add(part.compacted(uses[id(part.text)])) for part in parts]
    text = heap.text()
    return [Packed(text, each) for each in all_spans]
