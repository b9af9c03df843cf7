"""The n-grams of rows of packed words."""

from collections.abc import Sequence

import numpy as np

from minitf._src.core import runs
from minitf._src.core.arrays import Array, objects
from minitf._src.core.packed import Heap, Packed, in_one_text
from minitf._src.formats.strings.cutting import joined


def packed_ngrams(
    words: Packed,
    splits: Array,
    widths_and_pads: Sequence[tuple[int, int]],
    separator: bytes,
    pads: tuple[bytes, bytes],
    pads_empty_rows: bool,
) -> tuple[Packed, Array]:
    """Each row's n-grams of each width in turn, and their row splits."""
    words, ends = in_one_text([words[:], objects(pads)])
    lengths = np.diff(splits)
    is_used = (lengths > 0) | pads_empty_rows
    counts = [np.maximum(lengths + 2 * pad - n + 1, 0) * is_used for n, pad in widths_and_pads]
    made_splits = runs.splits_of(np.sum(counts, 0))
    heap, made, next_places = Heap(), np.empty(made_splits[-1], np.int64), made_splits[:-1]
    for (width, pad), count in zip(widths_and_pads, counts, strict=True):
        if not count.any():
            continue
        padded, starts = _padded(words.spans, splits, pad, ends.spans)
        places = runs.places_in_runs(count)
        firsts = starts.repeat(count) + places
        parts: list[Packed | bytes] = [separator] * (2 * width - 1)
        parts[::2] = [Packed(words.text, padded[shift:].take(firsts)) for shift in range(width)]
        grams = joined(parts, len(firsts)) if width > 1 else parts[0]
        made[next_places.repeat(count) + places] = heap.add(grams)
        next_places = next_places + count
    return Packed(heap.text(), made), made_splits


def _padded(spans: Array, splits: Array, pad: int, ends: Array) -> tuple[Array, Array]:
    """The rows with `pad` of each end around them, and where they start."""
    if not pad:
        return spans, splits[:-1]
    rows = len(splits) - 1
    places = np.stack([splits[:-1], splits[1:]], 1).repeat(pad)
    padded = np.insert(spans, places, np.tile(ends.repeat(pad), rows))
    return padded, splits[:-1] + 2 * pad * np.arange(rows)
