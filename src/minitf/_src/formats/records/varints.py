"""Protobuf's integers: seven bits to a byte, least significant first."""

from typing import Any

import numpy as np

from minitf._src.core import runs, spans
from minitf._src.core.arrays import Array
from minitf._src.core.loops import byte_at, loop, places_where, word_at

_MORE = 0x80  # Set in each byte of a varint but its last.
_BLOCK = 2**15  # Varints, so that the temporaries stay in cache.


def read_varints(text: bytes, starts: Array, stops: Array) -> tuple[Array, Array] | None:
    """The numbers in these runs of a padded text, and how many each has. None if one is bad."""
    sizes = stops - starts
    if _read_each.pays(total := int(sizes.sum())):
        values, counts = np.empty(total, np.int64), np.empty(len(sizes), np.int64)
        if _read_each(text, np.ascontiguousarray(starts), sizes, len(sizes), values, counts):
            return None
        values.resize(counts.sum(), refcheck=False)
        return values, counts
    packed = spans.joined(text, starts, stops)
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


@loop(6)
def _read_each(
    b: Any, text: Any, starts: Any, sizes: Any, total: Any, values: Any, counts: Any
) -> Any:
    count, is_bad = b.cell(0), b.cell(False)
    for i in b.range(total):
        run, size = text + b.load(starts, i), b.load(sizes, i)
        before, start = count.value, b.cell(0)
        for last in places_where(b, run, size, "ult", _MORE):
            first, width = run + start.value, last + 1 - start.value
            word = word_at(b, first)
            ends = ~word & 0x8080808080808080
            word &= ends ^ (ends - 1)
            word = word & 0x007F007F007F007F | (word & 0x7F007F007F007F00) >> 1
            word = word & 0x00003FFF00003FFF | (word & 0x3FFF00003FFF0000) >> 2
            word = word & 0x000000000FFFFFFF | (word & 0x0FFFFFFF00000000) >> 4
            b.store(values, count.value, word)
            with b.when(width > 8):
                ninth, tenth = (byte_at(b, first + place).astype(np.uint64) for place in (8, 9))
                top = ninth & (_MORE - 1) | (tenth * (width > 9)) << 7
                is_bad.value |= (width > 10) | (top > 0xFF)
                b.store(values, count.value, word | top << 56)
            start.value, count.value = last + 1, count.value + 1
        is_bad.value |= start.value != size
        b.store(counts, i, count.value - before)
    return is_bad.value.astype(np.int64)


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
