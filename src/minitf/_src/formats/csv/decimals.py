"""Decimals as programs print them, such as -12.5 or 1.25e-03, read from many spans at once.

With at most 15 digits, the digits as an integer and a small power of ten are both exact in
float64, so one division rounds correctly. More digits err a little, which float32 does not show
unless the number is near halfway between two of its values. Whatever is not sure to be right is
left to `parse_numbers`.
"""

from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.loops import byte_at, loop

_EXACT_DIGITS, _EXACT_POWER = 15, 22
_FLOAT32_DIGITS, _FLOAT32_POWER = 30, 37  # No such number is subnormal.
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_FLOAT32_POWER + 1)])
_ZERO, _POINT, _MINUS, _PLUS, _E = b"0.-+e"
_LOWER_CASE = 0x20
_HALFWAY = 2**28  # In the bits that a float64 loses on the way to float32.
_MOST_ERROR = 128  # In units of float64's last bit: up to two for each of 60 roundings.


class Decimals(NamedTuple):
    digits: Array  # As an integer, without the point.
    places: Array  # After the point.
    signs: Array
    is_read: Array


def read_decimals(text: bytes, starts: Array, sizes: Array, dtype: DType) -> tuple[Array, Array]:
    """A number for each span, and whether it is right."""
    codes = np.frombuffer(text, np.uint8)
    if dtype.is_integer:
        digits, _, signs, is_read = _scan(codes, starts, sizes, _EXACT_DIGITS, most_points=0)
        is_read &= digits <= np.int64(dtype.max)
        return digits.astype(np.int64).astype(dtype.storage) * signs, is_read

    is_narrow = dtype is dtypes.float32
    most_digits = _FLOAT32_DIGITS if is_narrow else _EXACT_DIGITS
    exponents = None
    if b"e" in text or b"E" in text:
        exponents, sizes = _exponents(codes, starts, sizes)
    digits, places, signs, is_read = _scan(codes, starts, sizes, most_digits, most_points=1)
    if exponents is None:
        numbers = digits / _POWERS_OF_TEN.take(places)
    else:
        powers = exponents - places
        is_read &= abs(powers) <= (_FLOAT32_POWER if is_narrow else _EXACT_POWER)
        up, down = (_POWERS_OF_TEN.take(each, mode="clip") for each in (powers, -powers))
        numbers = digits * up / down
    if is_narrow:
        lost = numbers.view(np.int64).astype(np.int32) & (2 * _HALFWAY - 1)
        is_read &= abs(lost - _HALFWAY) > _MOST_ERROR
    with np.errstate(over="ignore"):
        return numbers.astype(dtype.storage, copy=False) * signs, is_read


def _exponents(codes: Array, starts: Array, sizes: Array) -> tuple[Array | None, Array]:
    """The exponent of each span that ends as in e-03, and the sizes of what comes before."""
    marks = starts + sizes - len("e-03")
    marked = np.flatnonzero((codes.take(marks, mode="clip") | _LOWER_CASE == _E) & (marks > starts))
    if not len(marked):
        return None, sizes
    digits, _, signs, is_read = _scan(codes, marks[marked] + 1, np.full(len(marked), 3), 3, 0)
    exponents, sizes = np.zeros(len(starts), np.int64), sizes.copy()
    exponents[marked] = digits * signs
    sizes[marked] -= len("e-03") * is_read
    return exponents, sizes


def _scan(codes: Array, starts: Array, sizes: Array, most_size: int, most_points: int) -> Decimals:
    """All the spans advance together, a character at a time."""
    if _scan_each.pays(len(starts)):
        whole, small = np.empty(len(starts)), np.empty((3, len(starts)), np.int8)
        edges = (np.ascontiguousarray(each, np.int64) for each in (starts, sizes))
        _scan_each(codes, *edges, len(starts), most_size, most_points, whole, small)
        return Decimals(whole, small[0], small[1], small[2].view(bool))
    sizes = np.minimum(sizes, most_size + 1).astype(np.uint8)
    width = int((sizes * (sizes <= most_size)).max())
    digits: Array = np.zeros(len(starts), np.int32 if width <= 9 else np.float64)
    count, points, places = np.zeros((3, len(starts)), np.uint8)
    for offset in range(width):
        characters = codes[offset:].take(starts, mode="clip") * (sizes > offset).view(np.uint8)
        points += (characters == _POINT).view(np.uint8)
        characters -= _ZERO
        is_digit = (characters < 10).view(np.uint8)
        digits *= is_digit * 9 + 1
        digits += characters * is_digit
        count += is_digit
        places += is_digit & points

    first = codes.take(starts, mode="clip")
    is_negative = first == _MINUS
    is_read = count + points + (is_negative | (first == _PLUS)) == sizes
    is_read &= (count > 0) & (points <= most_points) & (sizes <= width)
    return Decimals(digits, places, 1 - 2 * is_negative.view(np.int8), is_read)


@loop(30)
def _scan_each(
    b: Any,
    text: Any,
    starts: Any,
    sizes: Any,
    total: Any,
    most_size: Any,
    most_points: Any,
    all_digits: Any,
    small: Any,
) -> None:
    """`_scan`, with rows for the places, the signs and `is_read` in `small`."""
    for i in b.range(total):
        start, size = text + b.load(starts, i), b.load(sizes, i)
        digits, count, points, places, sign = map(b.cell, (0.0, 0, 0, 0, 0))
        for offset in b.range(np.where(size <= most_size, size, 0)):
            character = byte_at(b, start + offset)
            is_digit = character - _ZERO < 10
            longer = digits.value * 10 + (character - _ZERO)
            digits.value = np.where(is_digit, longer, digits.value)
            points.value += character == _POINT
            count.value += is_digit
            places.value += is_digit & (points.value > 0)
            sign.value = np.where(offset == 0, character, sign.value)
        is_negative = sign.value == _MINUS
        is_read = count.value + points.value + (is_negative | (sign.value == _PLUS)) == size
        is_read &= (count.value > 0) & (points.value <= most_points)
        b.store(all_digits, i, digits.value, np.dtype(np.float64))
        for row, value in enumerate([places.value, np.where(is_negative, -1, 1), is_read]):
            b.store(small, row * total + i, value, np.dtype(np.int8))
