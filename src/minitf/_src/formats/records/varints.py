"""Protobuf's integers: seven bits to a byte, least significant first."""

import numpy as np

from minitf._src.core import runs, spans
from minitf._src.core.arrays import Array

_MORE = 0x80  # Set in each byte of a varint but its last.
_BLOCK = 2**15  # Varints, so that the temporaries stay in cache.


def read_varints(packed: Array, sizes: Array) -> tuple[Array, Array] | None:
    """The numbers in lists of these sizes in bytes, and how many each has. None if one is bad."""
    is_first = np.ones(len(packed) + 1, bool)
    np.less(packed, _MORE, out=is_first[1:])
    if is_first.all():
        return packed.astype(np.int64), sizes
    splits = runs.splits_of(sizes)
    if not is_first[splits].all():
        return None
    edges = is_first.nonzero()[0]
    padded = np.concatenate([packed, np.zeros(4, np.uint8)])
    values = np.empty(len(edges) - 1, np.int64)
    for start in range(0, len(values), _BLOCK):
        block, own = values[start : start + _BLOCK], edges[start : start + _BLOCK + 1]
        block[:], longer = _short(padded[own[0] : own[-1] + 4], own[:-1] - own[0])
        if len(longer):
            if (rest := _long(padded, own[longer], own[longer + 1])) is None:
                return None
            block[longer] = rest
    return values, np.diff(edges.searchsorted(splits))


def _short(codes: Array, starts: Array) -> tuple[Array, Array]:
    """Each varint of up to four bytes, worked out within one word, and which ones are longer."""
    words = spans.windows(codes, "<u4").copy().take(starts)
    ends = ~words & 0x80808080
    words &= ends ^ (ends - 1)
    words = words & 0x007F007F | (words & 0x7F007F00) >> 1
    return words & 0x3FFF | (words & 0x3FFF0000) >> 2, (ends == 0).nonzero()[0]


def _long(codes: Array, starts: Array, stops: Array) -> Array | None:
    widths = stops - starts
    if ((widths > 10) | ((widths == 10) & (codes[stops - 1] > 1))).any():
        return None
    values = np.zeros(len(starts), np.int64)
    for place in range(int(widths.max())):
        bits = codes.take(starts + place, mode="clip") & (_MORE - 1)
        values |= (bits * (widths > place)).astype(np.int64) << 7 * place
    return values
