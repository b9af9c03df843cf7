"""Reading numbers from text as TensorFlow does, for `tf.strings.to_number` and for CSV fields."""

import decimal
import re
import reprlib
from collections.abc import Sequence

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType

PARSED = (dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64, dtypes.uint32, dtypes.uint64)

_HEXADECIMAL = re.compile(rb"\s*[+-]?0x", re.IGNORECASE)
_NAN_WITH_PAYLOAD = re.compile(rb"\s*([+-]?nan)\(\w*\)\s*", re.IGNORECASE)


class NotANumberError(ValueError):
    """Item number `index` of the texts is not a number of the wanted dtype."""

    def __init__(self, index: int, text: bytes, dtype: DType) -> None:
        shown = reprlib.repr(text.decode(errors="replace"))
        super().__init__(f"{shown} is not a valid {dtype.name}.")
        self.index = index


def parse_numbers(texts: Sequence[bytes], dtype: DType) -> Array:
    """A vector of the numbers, which may have spaces around them. Raises NotANumberError."""
    try:
        numbers = _parse_plain(texts, dtype)
    except (ValueError, OverflowError):
        numbers = np.concatenate([_parse_one(*each, dtype) for each in enumerate(texts)])
    return _narrowed(numbers, texts) if dtype is dtypes.float32 else numbers


def _parse_plain(texts: Sequence[bytes], dtype: DType) -> Array:
    """By Python's parsers, less what only they accept. Floats come back as float64."""
    joined = b"".join(texts)
    if b"_" in joined or (dtype.is_unsigned and b"-" in joined):
        raise ValueError
    if dtype.is_floating:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    return np.fromiter(map(int, texts), dtype.storage, len(texts))


def _parse_one(index: int, text: bytes, dtype: DType) -> Array:
    try:
        if dtype.is_floating and _HEXADECIMAL.match(text):
            return np.array([float.fromhex(text.decode("ascii"))])
        nan = _NAN_WITH_PAYLOAD.fullmatch(text)
        return _parse_plain([nan[1] if nan else text], dtype)
    except (ValueError, OverflowError):
        raise NotANumberError(index, text, dtype) from None


@np.errstate(all="ignore")
def _narrowed(wide: Array, texts: Sequence[bytes]) -> Array:
    """Rounding twice errs where float64 lands halfway between two float32s: the text decides."""
    narrow = wide.astype(np.float32)
    other = 2 * wide - narrow
    is_tie = (other != narrow) & (other.astype(np.float32) == other) & np.isfinite(other)
    for index in np.flatnonzero(is_tie).tolist():
        if not _HEXADECIMAL.match(texts[index]):
            exact = decimal.Decimal(texts[index].decode())
            halfway = decimal.Decimal.from_float(wide[index])
            if exact != halfway:
                narrow[index] = (max if exact > halfway else min)(narrow[index], other[index])
    return narrow
