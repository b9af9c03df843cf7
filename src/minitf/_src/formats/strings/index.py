"""A hash table in which many packed strings are looked up at once."""

import itertools

import numpy as np

from minitf._src.core import spans
from minitf._src.core.arrays import Array
from minitf._src.core.packed import LOW_BYTES, SHORT, Packed

_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_ABSENT, _SHARED = -1, -2


class StringIndex:
    """The place of each of some distinct keys, of which there is at least one.

    A short string is a few numbers: its words, with its size in the last byte. Those lead to a
    slot, which has one key to compare with. A dict has the long keys, and those that share a slot.
    """

    def __init__(self, keys: Array) -> None:
        packed, places = Packed.of(keys), np.arange(len(keys))
        usual = int(np.sort(packed.sizes)[len(keys) * 19 // 20])
        self._width = min(usual // 8 * 8 + 8, SHORT)
        left = np.arange(self._width + 1) - np.arange(0, self._width, 8)[:, np.newaxis]
        self._masks = LOW_BYTES[left.clip(0, 8)]
        self._masks[-1] &= LOW_BYTES[7]
        self._bits = (8 * len(keys) + 1024).bit_length()
        self._words, slots = self._numbers(packed)
        self._places = np.full(2**self._bits, _ABSENT, np.int32)
        short = places[packed.sizes < self._width]
        self._places[slots[short]] = short
        self._places[slots[short[self._places[slots[short]] != short]]] = _SHARED
        rest = places[self._places[slots] != places]
        self._rest = dict(zip(keys[rest].tolist(), rest.tolist(), strict=True))

    def _numbers(self, strings: Packed) -> tuple[list[Array], Array]:
        sizes = np.minimum(strings.sizes, self._width)
        heads = spans.windows(strings.text, f"V{self._width}")[strings.starts].view("<u8")
        count = len(self._masks)
        words = [heads[i::count] & masks.take(sizes) for i, masks in enumerate(self._masks)]
        words[-1] |= (sizes << 56).view(np.uint64)
        mixed = words[0] * _FACTOR
        for word in words[1:]:
            mixed = (mixed ^ mixed >> 32 ^ word) * _FACTOR
        return words, (mixed >> 64 - self._bits).view(np.int64)

    def find(self, strings: Packed) -> Array:
        """A vector with each string's place among the keys, or -1."""
        words, slots = self._numbers(strings)
        places = self._places.take(slots).astype(np.int64)
        rest = np.flatnonzero((places == _SHARED) | (strings.sizes >= self._width))
        is_same = np.ones(len(places), bool)
        for ours, theirs in zip(self._words, words, strict=True):
            is_same &= ours.take(places, mode="clip") == theirs
        places = (places + 1) * is_same - 1
        places[rest] = _ABSENT
        if len(rest) and self._rest:
            found = map(self._rest.get, strings[rest].unpacked.tolist(), itertools.repeat(_ABSENT))
            places[rest] = np.fromiter(found, np.int64, len(rest))
        return places
