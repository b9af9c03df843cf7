"""Splitting strings into words or bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array, objects
from minitf._src.core.packed import Packed
from minitf._src.formats.strings.cutting import split_at, split_words
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.packing import FEW, TakesPacked
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, static_int
from minitf._src.ops.text.families import Splitting, ragged_strings, split_strings, static_text

_SINGLE_BYTES = objects([bytes([value]) for value in range(256)])


@dataclass(frozen=True)
class StringSplitV2(Splitting, TakesPacked):
    sep: bytes = b""  # Empty for runs of whitespace.
    maxsplit: int = -1
    can_raise = False
    packs = True

    def split(self, texts: list[bytes]) -> Sequence[Array]:
        if self.sep:
            return ragged_strings(text.split(self.sep, self.maxsplit) for text in texts)
        split = bytes.split if self.maxsplit < 0 else self._first_words
        return ragged_strings(map(split, texts))

    def packed_kernel(self, texts: Array | Packed) -> Any:
        if len(self.sep) > 1 or self.maxsplit >= 0:
            return NotImplemented
        lines = texts.unpacked if isinstance(texts, Packed) else texts
        if lines.ndim != 1 or (len(lines) < FEW and sum(map(len, lines.tolist())) < 16 * FEW):
            return NotImplemented
        return split_at(lines, self.sep) if self.sep else split_words(lines)

    def _first_words(self, text: bytes) -> list[bytes]:
        """Unlike Python, TensorFlow gives a rest after `maxsplit` words even if it is empty."""
        if not self.maxsplit:
            return [text]
        words = text.split(None, self.maxsplit)
        return [*words, b""] if len(words) == self.maxsplit else words

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice([b"", b","]), draw.integer(-1, 2)), draw.spec([dtypes.string], 1, 1)


class BytesSplit(Splitting):
    can_raise = False

    def split(self, texts: list[bytes]) -> Sequence[Array]:
        values = _SINGLE_BYTES[np.frombuffer(b"".join(texts), np.uint8)]
        return values, runs.splits_of(list(map(len, texts)))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec([dtypes.string], 1, 1)


def split(
    input: TensorLike,
    sep: str | bytes | Tensor | None = None,
    maxsplit: int = -1,
    name: str | None = None,
) -> Any:
    """The parts between `sep`, or whitespace: a vector from one string, ragged from a vector.

    Args:
        input: Strings.
        sep: What to split at. By default, any run of whitespace.
        maxsplit: The most splits to make in a string, or -1 for no limit.
        name: Has no effect.

    >>> tf.strings.split(["a b", "c"]).to_list()
    [[b'a', b'b'], [b'c']]
    """
    separator = b"" if sep is None else static_text(sep, "sep")
    return split_strings(StringSplitV2(separator, static_int(maxsplit, "maxsplit")), input)


def bytes_split(input: TensorLike, name: str | None = None) -> Any:
    """Each byte as a string: a vector from one string, a RaggedTensor from a vector."""
    return split_strings(BytesSplit(), input)
