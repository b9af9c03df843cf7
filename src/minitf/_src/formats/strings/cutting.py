"""Splitting, joining and comparing packed strings. Vectors go in and come out."""

from collections.abc import Sequence

import numpy as np

from minitf._src.core import spans
from minitf._src.core.arrays import Array, objects
from minitf._src.core.packed import PADDING, SHORT, Packed, in_one_text

_SPACE, _TAB, _RETURN = b" \t\r"


def split_at(texts: Array, separator: bytes) -> tuple[Packed, Array]:
    """The parts between one byte's occurrences, and their row splits."""
    lines = Packed.of(texts, separator)
    codes = np.frombuffer(lines.text, np.uint8)[: -len(PADDING)]
    edges = np.concatenate([[0], np.flatnonzero(codes == separator[0]) + 1])
    parts = Packed.at(lines.text, edges[:-1], edges[1:] - edges[:-1] - 1)
    return parts, np.append(edges.searchsorted(lines.starts), len(edges) - 1)


def split_words(texts: Array) -> tuple[Packed, Array]:
    """The parts between runs of whitespace, and their row splits."""
    lines = Packed.of(texts, b" ")
    codes = np.frombuffer(lines.text, np.uint8)[: -len(PADDING)]
    is_word = np.zeros(len(codes) + 1, bool)
    np.logical_and(codes != _SPACE, codes - _TAB > _RETURN - _TAB, out=is_word[1:])
    starts, stops = np.flatnonzero(is_word[1:] != is_word[:-1]).reshape(-1, 2).T
    words = Packed.at(lines.text, starts, stops - starts)
    return words, np.append(starts.searchsorted(lines.starts), len(starts))


def joined(parts: Sequence[Packed | bytes], count: int) -> Packed:
    """For each of `count` places, the parts end to end. Bytes go in every place.

    Each result has a slot of its own. A part is copied there with whatever follows it in its text,
    so that all copies have one width, and the next part overwrites the excess.
    """
    all_sizes = [len(part) if isinstance(part, bytes) else part.sizes for part in parts]
    longest = [each if isinstance(each, int) else int(each.max()) for each in all_sizes]
    widths = [
        size if isinstance(part, bytes) else min(size, SHORT)
        for part, size in zip(parts, longest, strict=True)
    ]
    slot = max(sum(widths), 1)
    text = np.zeros(count * slot + len(PADDING), np.uint8)
    starts = np.arange(0, count * slot, slot)
    filled: Array | int = 0
    is_long: Array | bool = False
    for part, sizes, size, width in zip(parts, all_sizes, longest, widths, strict=True):
        if not width:
            continue
        places = slice(filled, count * slot, slot) if isinstance(filled, int) else starts + filled
        copies = part if isinstance(part, bytes) else _heads(part, width)
        spans.windows(text, f"V{width}")[places] = copies
        if size > width:
            is_long, sizes = is_long | (sizes > width), np.minimum(sizes, width)
        filled = filled + sizes
    short = Packed.at(text.tobytes(), starts, filled)
    return short if is_long is False else _with_long(short, parts, np.flatnonzero(is_long))


def _with_long(short: Packed, parts: Sequence[Packed | bytes], rows: Array) -> Packed:
    lists = [[x] * len(rows) if isinstance(x, bytes) else x[rows].unpacked.tolist() for x in parts]
    whole, long = in_one_text([short, objects(list(map(b"".join, zip(*lists, strict=True))))])
    whole.spans[rows] = long.spans
    return whole


def _heads(strings: Packed, width: int) -> Array:
    return spans.windows(strings.text, f"V{width}")[strings.starts]


def equal_to(strings: Packed, wanted: bytes) -> Array:
    is_equal = strings.sizes == len(wanted)
    if wanted and len(rows := np.flatnonzero(is_equal)):
        is_equal[rows] = _heads(strings[rows], len(wanted)).view(f"S{len(wanted)}") == wanted
    return is_equal
