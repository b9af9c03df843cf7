"""What is known of a dataset's length, and of the sizes of its batches, without reading it."""

from __future__ import annotations

import collections
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from minitf._src.core.savable import Savable

INFINITE, UNKNOWN = -1, -2
INT64_MAX = 2**63 - 1
Count = Any  # An int of any size, or math.inf.


@dataclass(frozen=True)
class Bounds(Savable):
    """The least and the most elements that there can be.

    Args:
        low: The least.
        high: The most. Either may be `math.inf`.

    >>> tf.extend.Bounds.exactly(3).length, tf.extend.Bounds(0, 3).length
    (3, None)
    """

    low: Count
    high: Count

    @staticmethod
    def exactly(count: Count) -> Bounds:
        return Bounds(count, count)

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    @property
    def length(self) -> int | None:
        """The count, if it is known and finite."""
        return self.low if self.low == self.high != math.inf else None

    @property
    def cardinality(self) -> int:
        """As the API has it: a count that fits int64, INFINITE or UNKNOWN."""
        if self.low == math.inf:
            return INFINITE
        return self.low if self.is_exact and self.low <= INT64_MAX else UNKNOWN

    def through(self, rule: Callable[[int], int]) -> Bounds:
        """The bounds after a rule that never shrinks as the count grows, and keeps infinity."""
        return Bounds(*(n if n == math.inf else rule(n) for n in (self.low, self.high)))

    def at_most(self, other: Bounds) -> Bounds:
        return Bounds(min(self.low, other.low), min(self.high, other.high))

    def or_fewer(self) -> Bounds:
        return Bounds(0, self.high)

    def __add__(self, other: Bounds) -> Bounds:
        return Bounds(_combine(sum, self.low, other.low), _combine(sum, self.high, other.high))

    def __mul__(self, other: Bounds) -> Bounds:
        pairs = (self.low, other.low), (self.high, other.high)
        return Bounds(*(0 if 0 in pair else _combine(math.prod, *pair) for pair in pairs))

    def __str__(self) -> str:
        if self.is_exact:
            return "infinite" if self.low == math.inf else str(self.low)
        return "unknown" if self.high == math.inf else f"unknown, at most {self.high}"


def _combine(how: Callable[[Iterable[int]], int], *counts: Count) -> Count:
    return math.inf if math.inf in counts else how(counts)  # A huge int is no float.


ANY_LENGTH = Bounds(0, math.inf)
ENDLESS = Bounds.exactly(math.inf)
_MOST_RUNS = 64


@dataclass(frozen=True)
class BatchSizes(Savable):
    """The sizes of a dataset's batches: `(size, how many)` runs, which repeat for as long as the
    dataset lasts. No runs means that they are unknown. Unless `is_ordered`, the sizes within each
    repetition come in any order.
    """

    runs: tuple[tuple[int, int], ...] = ()
    is_ordered: bool = True

    @staticmethod
    def of(runs: Iterable[tuple[int, int]], is_ordered: bool = True) -> BatchSizes:
        kept = tuple(run for run in runs if run[1])
        return BatchSizes(kept, is_ordered) if len(kept) <= _MOST_RUNS else BatchSizes()

    @property
    def period(self) -> int:
        return sum(count for _, count in self.runs)

    @property
    def is_uniform(self) -> bool:
        return len({size for size, _ in self.runs}) == 1

    def _head(self, count: int) -> list[tuple[int, int]]:
        head = []
        for size, available in self.runs:
            head.append((size, min(available, count)))
            count -= head[-1][1]
        return head

    def _tally(self, length: int | None) -> collections.Counter[int] | None:
        if length is None or not self.runs:
            return None
        whole, rest = divmod(length, self.period)
        if rest and not self.is_ordered and not self.is_uniform:
            return None
        tally: collections.Counter[int] = collections.Counter()
        for size, count in [*((s, n * whole) for s, n in self.runs), *self._head(rest)]:
            tally[size] += count
        return tally

    def total(self, length: int | None) -> int | None:
        """The rows in the first `length` batches."""
        tally = self._tally(length)
        return None if tally is None else sum(size * count for size, count in tally.items())

    def shuffled(self, length: int | None) -> BatchSizes:
        tally = self._tally(length)
        return self.thinned() if tally is None else BatchSizes.of(tally.items(), False)

    def thinned(self) -> BatchSizes:
        """What is still known once some batches are dropped, and nobody knows which."""
        return self if self.is_uniform else BatchSizes()

    def first(self, length: int | None) -> BatchSizes:
        """The same sizes, with runs that cover exactly `length` batches."""
        if length is None or not self.runs:
            return BatchSizes()
        if self.is_uniform:
            return BatchSizes.of([(self.runs[0][0], length)])
        whole, rest = divmod(length, self.period)
        if not self.is_ordered or whole > _MOST_RUNS:
            return self.shuffled(length)
        return BatchSizes.of([*self.runs * whole, *self._head(rest)])

    def every(self, step: int, start: int, length: int | None) -> BatchSizes:
        """The sizes of batches `start`, `start + step` and so on, of the first `length`."""
        whole = self.first(length)
        if not whole.runs or not whole.is_ordered:
            return self.thinned()
        runs, passed = [], 0
        for size, count in whole.runs:
            before, after = (-((start - edge) // step) for edge in (passed, passed + count))
            runs.append((size, after - before))
            passed += count
        return BatchSizes.of(runs)

    def skipping(self, count: int) -> BatchSizes:
        if not self.runs or count % self.period == 0:
            return self
        if not self.is_ordered:
            return self.thinned()
        head = self._head(count % self.period)
        tail = [(size, n - gone) for (size, n), (_, gone) in zip(self.runs, head, strict=True)]
        return BatchSizes.of([*tail, *head])
