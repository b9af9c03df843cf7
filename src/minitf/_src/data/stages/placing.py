"""Which row each example is packed into, from lengths alone.

`sizes` has a length for each feature and example, and `free` the room for each feature and row
that is open already. Rows are numbered in the order in which they open.
"""

import bisect
from collections.abc import Sequence

import numpy as np

from minitf._src.core import runs
from minitf._src.core.arrays import Array

_NEVER = np.iinfo(np.int64).max


def next_fit(sizes: Array, free: Array, lengths: Sequence[int]) -> Array:
    """With one row open. A search finds where each row ends, so no step is for one example."""
    totals = [runs.splits_of(each).tolist() for each in sizes]
    spare, start, counts = free.ravel().tolist() or lengths, 0, []
    while start < sizes.shape[1]:
        pairs = zip(totals, spare, strict=True)
        stop = min([bisect.bisect_right(t, t[start] + room, start) for t, room in pairs]) - 1
        counts.append(stop - start)
        spare, start = lengths, stop
    return np.arange(len(counts)).repeat(counts)


def first_fit(sizes: Array, free: Array, lengths: Sequence[int], bins: int) -> Array:
    """The first of the last `bins` rows that has room, or else a new one."""
    # One integer holds all features, each under a guard bit that a subtraction too large borrows.
    shifts = np.arange(len(lengths), dtype=object) * 32
    guards = int((2**31 << shifts).sum())
    blank = guards + int((np.array(lengths, object) << shifts).sum())
    spare = (guards + (free.T.astype(object) << shifts).sum(1)).tolist()
    rows, oldest = [], 0
    last_row: dict[int, int] = {}  # Rooms only shrink, so a search goes on from where it ended.
    for size in (sizes.T.astype(object) << shifts).sum(1).tolist():
        for row in range(max(oldest, last_row.get(size, 0)), len(spare)):
            if (left := spare[row] - size) & guards == guards:
                spare[row] = left
                break
        else:
            row = len(spare)
            spare.append(blank - size)
            oldest = row + 1 - bins
        last_row[size] = row
        rows.append(row)
    return np.array(rows, np.int64)


def starts_in_rows(rows: Array, sizes: Array, used: Array) -> Array:
    """For each feature and example, how much comes before it in its row."""
    order = np.argsort(rows, kind="stable")
    rows, before = rows[order], sizes[:, order].cumsum(1) - sizes[:, order]
    before -= before[:, rows.searchsorted(rows)]
    old = rows.searchsorted(used.shape[1])
    before[:, :old] += used[:, rows[:old]]
    starts = np.empty_like(before)
    starts[:, order] = before
    return starts


def closing_times(rows: Array, times: Array, is_full: Array, bins: int) -> Array:
    """For each row that is complete, the time of the example that made it so.

    A row is complete once it is full and the oldest, or when the `bins`-th row after it opens.
    """
    opened, filled = np.full(len(is_full), _NEVER), np.full(len(is_full), -1)
    np.minimum.at(opened, rows, times)
    np.maximum.at(filled, rows, times)
    pushed_out = np.r_[opened[bins:], np.full(min(bins, len(opened)), _NEVER)]
    closed = np.maximum.accumulate(np.where(is_full, filled, pushed_out))
    return closed[closed < _NEVER]
