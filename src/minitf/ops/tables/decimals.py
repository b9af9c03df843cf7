"""Short plain decimals, such as -12.5, read from many spans of a text at once.

With at most 15 digits, the digits as an integer and the power of ten are both exact in float64,
so one division rounds correctly. Every other spelling is left to `parse_numbers`.
"""

import numpy as np

from minitf.core import dtypes
from minitf.core.arrays import Array
from minitf.core.dtypes import DType

MOST_CHARACTERS = 15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(MOST_CHARACTERS + 1)])
_ZERO, _POINT, _MINUS = b"0.-"
_DROPPED_BITS = 29  # Of a float64's fraction, on the way to float32.


def read_decimals(text: bytes, starts: Array, sizes: Array, dtype: DType) -> tuple[Array, Array]:
    """A number for each span, and whether it is right."""
    codes = np.frombuffer(text, np.uint8)
    sizes = np.minimum(sizes, MOST_CHARACTERS + 1).astype(np.uint8)
    width = int((sizes * (sizes <= MOST_CHARACTERS)).max())
    whole: Array = np.zeros(len(starts), np.int32 if width <= 9 else np.int64)
    digits, points, decimals = np.zeros((3, len(starts)), np.uint8)
    for place in range(width):
        characters = codes[place:].take(starts, mode="clip") * (sizes > place).view(np.uint8)
        points += (characters == _POINT).view(np.uint8)
        characters -= _ZERO
        is_digit = (characters < 10).view(np.uint8)
        whole *= is_digit * 9 + 1
        whole += characters * is_digit
        digits += is_digit
        decimals += is_digit & points

    is_negative = codes.take(starts, mode="clip") == _MINUS
    is_read = (digits + points + is_negative == sizes) & (digits > 0) & (sizes <= width)
    is_read &= points <= dtype.is_floating
    numbers = whole / _POWERS_OF_TEN.take(decimals) if dtype.is_floating else whole
    if dtype is dtypes.float32:  # Rounding twice may err where the first lands halfway.
        is_read &= numbers.view(np.int64) & (2**_DROPPED_BITS - 1) != 2 ** (_DROPPED_BITS - 1)
    elif dtype is dtypes.int32:
        is_read &= numbers <= dtype.max
    numbers = numbers.astype(dtype.storage, copy=False)
    if is_negative.any():
        numbers *= 1 - 2 * is_negative.view(np.int8)
    return numbers, is_read
