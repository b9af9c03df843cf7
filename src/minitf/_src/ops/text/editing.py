"""Measuring, trimming and changing the case of each string."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.packed import Packed
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.packing import TakesPacked
from minitf._src.graph.scope import bad_value
from minitf._src.ops.conversion import TensorLike, convert_alike
from minitf._src.ops.dispatch import first_composite
from minitf._src.ops.elementwise import broadcasting_specs, per_item
from minitf._src.ops.text.families import PerItem, on_strings, one_of

_UNITS = ("BYTE", "UTF8_CHAR")
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_CHARACTER = re.compile(rb"(?s).[\x80-\xbf]*")


@dataclass(frozen=True)
class StringLength(PerItem, TakesPacked):
    unit: str = "BYTE"
    result = dtypes.int32

    def kernel(self, texts: Array) -> Array:
        return per_item(len if self.unit == "BYTE" else _count_characters, dtypes.int32, texts)

    def packed_kernel(self, texts: Packed) -> Any:
        return texts.like(texts.sizes.astype(np.int32)) if self.unit == "BYTE" else NotImplemented

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(_UNITS)), draw.spec(cls.accepts)


def _count_characters(text: bytes) -> int:
    return len(text.translate(None, _CONTINUATION_BYTES))


@dataclass(frozen=True)
class _ChangeCase(PerItem, TakesPacked):
    encoding: str = ""  # Without one, only ASCII letters change.
    method: ClassVar[str]

    def kernel(self, texts: Array) -> Array:
        if not self.encoding:
            return per_item(getattr(bytes, self.method), dtypes.string, texts)
        change = getattr(str, self.method)
        return per_item(lambda x: change(x.decode(errors="replace")).encode(), dtypes.string, texts)

    def packed_kernel(self, texts: Packed) -> Any:
        if self.encoding or len(texts.text) > 64 * texts.count:
            return NotImplemented
        return Packed(getattr(texts.text, self.method)(), texts.spans)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(["", "utf-8"])), draw.spec(cls.accepts)


class StringLower(_ChangeCase):
    method = "lower"


class StringUpper(_ChangeCase):
    method = "upper"


class StringStrip(PerItem):
    def kernel(self, texts: Array) -> Array:
        return per_item(bytes.strip, dtypes.string, texts)


@dataclass(frozen=True)
class Substr(PerItem, TakesPacked):
    unit: str = "BYTE"
    accepts = dtypes.INDICES  # For the starts and sizes.
    result = dtypes.string
    can_raise = True

    def kernel(self, texts: Array, starts: Array, sizes: Array) -> Array:
        cut = _cut if self.unit == "BYTE" else _cut_characters
        return per_item(cut, dtypes.string, texts, starts, sizes)

    def packed_kernel(self, texts: Packed, start: Array, size: Array) -> Any:
        lengths = texts.sizes
        if self.unit != "BYTE" or start.ndim or size.ndim or abs(int(start)) > lengths.min():
            return NotImplemented
        skipped = start + lengths * (start < 0)
        sizes = lengths - skipped if size < 0 else np.minimum(lengths - skipped, size)
        return texts.shaped(Packed.at(texts.text, texts.starts + skipped, sizes))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        texts, *bounds = broadcasting_specs(draw, [dtypes.string, dtypes.int32, dtypes.int32])
        reach = draw.integer(0, 1)
        starts, sizes = Within(bounds[0], -reach, reach), Within(bounds[1], -1, 3)
        return cls(draw.choice(_UNITS)), texts, starts, sizes


def _cut(units: Any, start: int, size: int) -> Any:
    if abs(start) > len(units):
        raise ValueError(f"pos {start} is out of range for a string of length {len(units)}.")
    if start < 0:
        start += len(units)
    return units[start:] if size < 0 else units[start : start + size]


def _cut_characters(text: bytes, start: int, size: int) -> bytes:
    if text.isascii():
        return _cut(text, start, size)
    return b"".join(_cut(_CHARACTER.findall(text), start, size))


def length(input: TensorLike, unit: str = "BYTE", name: str | None = None) -> Any:
    """The length of each string, in bytes or, with `unit="UTF8_CHAR"`, in characters."""
    return on_strings(StringLength(one_of(unit, "unit", *_UNITS)), input)


def lower(input: TensorLike, encoding: str = "", name: str | None = None) -> Any:
    """Each string in lower case: ASCII letters only, unless `encoding="utf-8"`."""
    return on_strings(StringLower(one_of(encoding, "encoding", "", "utf-8")), input)


def upper(input: TensorLike, encoding: str = "", name: str | None = None) -> Any:
    """Each string in upper case: ASCII letters only, unless `encoding="utf-8"`."""
    return on_strings(StringUpper(one_of(encoding, "encoding", "", "utf-8")), input)


def strip(input: TensorLike, name: str | None = None) -> Any:
    """Each string without the ASCII whitespace at its ends."""
    return on_strings(StringStrip(), input)


def substr(
    input: TensorLike, pos: TensorLike, len: TensorLike, unit: str = "BYTE", name: str | None = None
) -> Any:
    """Up to `len` units of each string from `pos`. A negative `len` takes all the rest."""
    starts, sizes = convert_alike("Substr", [pos, len], dtypes.INDICES)
    if not starts.shape.is_compatible_with(sizes.shape):
        raise bad_value(f"`pos` and `len` need one shape, not {starts.shape} and {sizes.shape}.")
    if starts.shape.rank and first_composite([input]) is not None:
        raise bad_value("`pos` and `len` must be scalars for a RaggedTensor.")
    return on_strings(Substr(one_of(unit, "unit", *_UNITS)), input, starts, sizes)
