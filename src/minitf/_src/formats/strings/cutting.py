"""Splitting, joining and comparing packed strings. Vectors go in and come out."""

import array
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core import spans
from minitf._src.core.arrays import Array, objects
from minitf._src.core.loops import address, loop, places_where
from minitf._src.core.packed import (
    MOST_BYTES,
    PADDING,
    SHORT,
    Packed,
    TooLongToPackError,
    in_one_text,
    size_of,
    span,
    start_of,
)

_SPACE, _TAB, _RETURN = b" \t\r"


def split_at(texts: Array, separator: bytes) -> tuple[Packed, Array]:
    """The parts between one byte's occurrences, and their row splits."""
    lines = Packed.of(texts, separator)
    codes = np.frombuffer(lines.text, np.uint8)[: -len(PADDING)]
    if _find_parts.pays(len(codes)):
        found = np.empty(np.count_nonzero(codes == separator[0]), np.int64)
        _find_parts(lines.text, len(codes), separator[0], found)
        splits = found.searchsorted(span(lines.starts, 0))
        return Packed(lines.text, found), np.append(splits, len(found))
    edges = np.concatenate([[0], np.flatnonzero(codes == separator[0]) + 1])
    parts = Packed.at(lines.text, edges[:-1], edges[1:] - edges[:-1] - 1)
    return parts, np.append(edges.searchsorted(lines.starts), len(edges) - 1)


@loop(3)
def _find_parts(b: Any, text: Any, size: Any, separator: Any, found: Any) -> None:
    count, start = b.cell(0), b.cell(0)
    for stop in places_where(b, text, size, "eq", separator):
        b.store(found, count.value, span(start.value, stop - start.value))
        start.value, count.value = stop + 1, count.value + 1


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
    """For each of `count` places, the parts end to end. Bytes go in every place."""
    if not _join_each.pays(count * len(parts)):
        return _joined_in_slots(parts, count)
    table, held, size = array.array("q"), [], 0
    for part in parts:
        if isinstance(part, Packed):
            table.extend((address(part.text), address(part.flat), 1))
            size += int(part.sizes.sum())
        elif part:  # Its one span comes first, and then its text.
            held.append(span(8, len(part)).to_bytes(8, sys.byteorder) + part + PADDING)
            table.extend((start := address(held[-1]), start, 0))
            size += count * len(part)
    if size + len(PADDING) > MOST_BYTES:
        raise TooLongToPackError
    text, made = np.zeros(size + len(PADDING), np.uint8), np.empty(count, np.int64)
    _join_each(table.buffer_info()[0], len(table) // 3, count, text, made)
    return Packed(text.tobytes(), made)


@loop(30)
def _join_each(b: Any, table: Any, width: Any, count: Any, text: Any, made: Any) -> None:
    """Parts are copied in whole blocks. What follows overwrites the excess."""
    end = b.cell(0)
    for i in b.range(count):
        start = end.value
        for part in b.range(width):
            source, spans, step = (b.load(table, 3 * part + field) for field in range(3))
            own, target = b.load(spans, i * step), end.value
            copied = b.cell(0)
            with b.repeat() as go_on_if:
                block = b.load(source, start_of(own) + copied.value, np.dtype(np.uint8), SHORT)
                b.store(text, target + copied.value, block, block.dtype)
                copied.value += SHORT
                go_on_if(copied.value < size_of(own))
            end.value = target + size_of(own)
        b.store(made, i, span(start, end.value - start))


def _joined_in_slots(parts: Sequence[Packed | bytes], count: int) -> Packed:
    """Each result has a slot of its own. A part is copied there with whatever follows it in its
    text, so that all copies have one width, and the next part overwrites the excess.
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
    filled: Any = 0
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
