"""Between numbers and their text."""

import itertools
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, as_array
from minitf._src.core.dtypes import BY_STORAGE, DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.packed import Packed
from minitf._src.core.specs import TensorSpec
from minitf._src.formats import numbers
from minitf._src.formats.csv.decimals import read_decimals
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.packing import TakesPacked
from minitf._src.graph.scope import bad_type, bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, is_tensor
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.elementwise import per_item
from minitf._src.ops.math.complex_numbers import imag, real
from minitf._src.ops.text.families import PerItem, on_strings, one_of, static_text
from minitf._src.ops.text.joining import join
from minitf._src.ops.text.ragged_formatting import as_nested_lists
from minitf._src.ops.text.regex import regex_replace

_NEEDS_ESCAPE = re.compile(rb"""[\0-\x1f\x7f'"\\]""")
_ESCAPES = {b"\n": rb"\n", b"\r": rb"\r", b"\t": rb"\t", b"'": rb"\'", b'"': rb"\"", b"\\": rb"\\"}


@dataclass(frozen=True)
class StringToNumber(PerItem, TakesPacked):
    out_type: DType
    can_raise = True

    def kernel(self, texts: Array) -> Array:
        return numbers.parse_numbers(texts.ravel().tolist(), self.out_type).reshape(texts.shape)

    def packed_kernel(self, texts: Packed) -> Any:
        if self.out_type.is_unsigned:
            return NotImplemented
        values, is_read = read_decimals(texts.text, texts.starts, texts.sizes, self.out_type)
        if len(rest := np.flatnonzero(~is_read)):
            values[rest] = self.kernel(texts[rest].unpacked)
        return texts.like(values)

    def infer(self, texts: Tensor) -> TensorSpec:
        return TensorSpec(texts.shape, self.out_type)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        texts = [b"1", b" 20 ", b"+3", b"-4", b"0x1", b"2.5"][: draw.integer(1, 6)]
        return cls(draw.choice(numbers.PARSED)), OneOf(draw.spec(cls.accepts), texts)


@dataclass(frozen=True)
class AsString(PerItem):
    """Formats as C's printf does, with the parts of `%<fill><width>.<precision><notation>`."""

    fill: str = ""
    width: int = -1
    precision: int = -1
    notation: str = "f"
    accepts = dtypes.VALUES
    result = dtypes.string

    def kernel(self, x: Array) -> Array:
        dtype = BY_STORAGE[x.dtype]
        if dtype.is_bool:
            return per_item((b"false", b"true").__getitem__, dtypes.string, x)
        fill = self.fill.strip("+ ") if dtype.is_unsigned else self.fill
        size = str(self.width) if self.width > 0 else ""
        if not dtype.is_floating:
            template = f"%{fill}{size}{'d' if dtype.is_integer else 's'}"
            return per_item(template.encode().__mod__, dtypes.string, x)
        digits = f".{self.precision}" if self.precision >= 0 else ""
        template = f"%{fill}{size}{digits}{self.notation}"
        texts = per_item(template.encode().__mod__, dtypes.string, x)
        if (is_special := ~np.isfinite(x)).any():
            texts[is_special] = per_item(self._special, dtypes.string, x[is_special])
        return texts

    def _special(self, value: float) -> bytes:
        """Unlike Python, C shows the sign of a NaN, and pads neither it nor infinity with zeros."""
        sign = "-" if math.copysign(1, value) < 0 else self.fill.strip("-0#")
        pad = str.ljust if self.fill == "-" else str.rjust
        return pad(f"{sign}{abs(value)}", self.width).encode()

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice("0-+"), draw.integer(-1, 9), 2, draw.choice("feg")), draw.spec()


@dataclass(frozen=True)
class Summarize(Varying):
    """A whole tensor as one string, with only `edge` items at each end of an axis, or all if -1."""

    edge: int = 3
    can_raise = False

    def kernel(self, x: Array) -> Array:
        return as_array(self._shown(x, 0) if x.size else b"[]")

    def stacked_kernel(self, column: Array) -> Any:
        if column.ndim > 1:
            return NotImplemented
        return per_item(lambda item: _item_text(item, column.dtype), dtypes.string, column)

    def _shown(self, x: Array, depth: int) -> bytes:
        if not x.ndim:
            return _item_text(x.item(), x.dtype)
        places: Any = range(len(x))
        if 0 <= self.edge < len(x) / 2:
            places = [*places[: self.edge], None, *places[len(x) - self.edge :]]
        parts = [b"..." if i is None else self._shown(x[i, ...], depth + 1) for i in places]
        gap = b"\n" * (x.ndim - 1) + b" " * (depth + 1) if x.ndim > 1 else b" "
        return b"[" + gap.join(parts) + b"]"

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec((), dtypes.string)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.integer(-1, 3)), draw.spec(max_rank=2)


def _item_text(item: Any, storage: np.dtype[Any]) -> bytes:
    if isinstance(item, bytes):
        escaped = _NEEDS_ESCAPE.sub(lambda m: _ESCAPES.get(m[0], b"\\%03o" % m[0][0]), item)
        return b'"' + escaped + b'"'
    if isinstance(item, complex):
        parts = (_item_text(part, np.finfo(storage).dtype) for part in (item.real, item.imag))
        return b"(%b)" % b",".join(parts)
    if not isinstance(item, float):
        return b"%d" % item
    # The digits that the type always holds, or, if those read back otherwise, enough for any.
    few, all_ = (b"%.15g", b"%.17g") if storage == np.float64 else (b"%.6g", b"%.9g")
    read_back = float(few % item) if storage == np.float64 else float(np.float32(few % item))
    return (few if read_back == item else all_) % item


def to_number(
    input: TensorLike, out_type: DTypeLike = dtypes.float32, name: str | None = None
) -> Any:
    """The number that each string spells."""
    dtype = as_dtype(out_type)
    if dtype not in numbers.PARSED:
        raise bad_type(f"`out_type` must be one of {list(numbers.PARSED)}, not {dtype!r}.")
    return on_strings(StringToNumber(dtype), input)


@on_values("input")
def as_string(
    input: TensorLike,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Any:
    """Each item as text. Floats get six decimals unless `precision` says otherwise."""
    x = convert_to_tensor(input)
    if x.dtype.is_complex:
        options = precision, scientific, shortest, width, fill
        return join(["(", as_string(real(x), *options), ",", as_string(imag(x), *options), ")"])
    if scientific and shortest:
        raise bad_value("Choose `scientific` or `shortest`, not both.")
    if not x.dtype.is_floating and (scientific or shortest or precision >= 0):
        raise bad_value(f"`precision`, `scientific` and `shortest` need floats, not {x.dtype!r}.")
    fill = one_of(fill, "fill", "", " ", "0", "+", "-", "#")
    notation = "e" if scientific else "g" if shortest else "f"
    return AsString(fill, int(width), int(precision), notation)(x)


def _summary(x: Any, summarize: int) -> Tensor:
    if not isinstance(x, RaggedTensor):
        return Summarize(summarize)(convert_to_tensor(x))
    if x.dtype is not dtypes.string:
        return as_nested_lists(x.with_flat_values(as_string(x.flat_values)), summarize)
    escaped = regex_replace(x, r"(['\\])", r"\\\1")
    return as_nested_lists(join(["'", escaped, "'"]), summarize)


def format(
    template: str,
    inputs: Any,
    placeholder: str = "{}",
    summarize: int = 3,
    name: str | None = None,
) -> Tensor:
    """One string, with a summary of a whole tensor in each placeholder of the template."""
    pieces = static_text(template, "template").split(static_text(placeholder, "placeholder"))
    inputs = [inputs] if is_tensor(inputs) else list(inputs)
    if len(inputs) != len(pieces) - 1:
        raise ValueError(
            f"The template has {len(pieces) - 1} placeholders, but there are {len(inputs)} inputs."
        )
    shown = [_summary(x, int(summarize)) for x in inputs]
    parts: list[Any] = [*itertools.chain(*zip(pieces, shown, strict=False)), pieces[-1]]
    return join(parts)
