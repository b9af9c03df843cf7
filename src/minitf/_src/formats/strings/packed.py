"""An array of strings as spans of one text, with no Python object for each."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.formats.files import spans

SPAN = np.dtype([("start", np.int64), ("size", np.int64)])
PADDING = bytes(32)  # Ends the text, so that a whole word can be read from anywhere in a string.


@dataclass(eq=False)
class Packed:
    """`spans` has the shape of the strings. Slicing or reshaping them does just that to it."""

    text: bytes
    spans: Array

    @staticmethod
    def at(text: bytes, starts: Array, sizes: Array) -> Packed:
        found = np.empty(starts.shape, SPAN)
        found["start"], found["size"] = starts, sizes
        return Packed(text, found)

    @staticmethod
    def of(strings: Array | Packed) -> Packed:
        if isinstance(strings, Packed):
            return strings
        items = strings.ravel().tolist()
        sizes = np.fromiter(map(len, items), np.int64, len(items))
        items.append(PADDING)
        starts = sizes.cumsum() - sizes
        return Packed.at(b"".join(items), *(x.reshape(strings.shape) for x in (starts, sizes)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.spans.shape

    @property
    def starts(self) -> Array:
        """As a vector, like `sizes`."""
        return self.spans["start"].ravel()

    @property
    def sizes(self) -> Array:
        return self.spans["size"].ravel()

    @property
    def words(self) -> Array:
        """The eight bytes from each place in the text, as a number."""
        return spans.windows(self.text, "<u8")

    @functools.cached_property
    def objects(self) -> Array:
        starts = self.starts
        return spans.cut(self.text, starts, starts + self.sizes).reshape(self.shape)
