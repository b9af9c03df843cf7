"""Elements that are kept in parts, whether in memory or in files, and found by their positions."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.savable import Savable
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.runtime.tuning import MOST_BYTES


def edges_of(lengths: Sequence[int] | Array) -> Array:
    """The position at which each part begins, and the length of all."""
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def part_at(edges: Any, positions: Any) -> Any:
    """Never an empty part."""
    return np.searchsorted(edges, positions, "right") - 1


def places_of(numbers: Array) -> dict[int, Array]:
    """Where each distinct number occurs, the least first."""
    order = np.argsort(numbers, kind="stable")
    ascending = numbers[order]
    starts = np.flatnonzero(np.append(True, ascending[1:] != ascending[:-1]))
    return dict(zip(ascending[starts].tolist(), np.split(order, starts[1:]), strict=True))


def gather_by_part(edges: Any, indices: Array, rows_of: Callable[[int, Array], Chunk]) -> Chunk:
    """The elements at the indices. `rows_of(part, rows)` is asked once for each part with any."""
    first, last = part_at(edges, [indices.min(), indices.max()]).tolist()
    if first == last:
        return rows_of(first, indices - edges[first])
    owners = part_at(edges, indices).astype(np.min_scalar_type(last))  # Narrow ones sort faster.
    places = places_of(owners)
    found = [rows_of(part, indices[each] - edges[part]) for part, each in places.items()]
    is_in_order = (owners[:-1] <= owners[1:]).all()
    return Chunk.join(found) if is_in_order else Chunk.merge(found, list(places.values()))


class Parts:
    """Define `edges` and `part`."""

    edges: Any

    def part(self, number: int) -> Chunk:
        raise NotImplementedError

    def span(self, start: int, count: int) -> Chunk:
        """Up to `count` elements, all from one part, or END."""
        if start >= self.edges[-1]:
            return END
        number = bisect.bisect_right(self.edges, start) - 1
        offset = start - int(self.edges[number])
        return self.part(number)[offset : offset + count]

    def gather(self, indices: Array) -> Chunk:
        return gather_by_part(self.edges, indices, lambda number, rows: self.part(number)[rows])


@dataclass(eq=False)
class Store(Parts, Savable):
    """Parts in memory, which it joins from the chunks that it is given."""

    chunks: list[Chunk] = field(default_factory=list)
    edges: list[int] = field(default_factory=lambda: [0])
    loose: list[Chunk] = field(default_factory=list)  # The latest, not yet joined.
    loose_bytes: int = 0
    is_sound: bool = True  # It has no failure that a later pass might not meet.

    def add(self, chunk: Chunk, is_last: bool, part_bytes: int = MOST_BYTES) -> None:
        self.loose.append(chunk)
        self.loose_bytes += chunk.nbytes + 1024  # With what a chunk itself takes.
        if self.loose_bytes >= part_bytes or is_last:
            if joined := Chunk.join(self.loose):
                self.chunks.append(joined)
                self.edges.append(self.edges[-1] + len(joined))
            self.loose, self.loose_bytes = [], 0

    def part(self, number: int) -> Chunk:
        return self.chunks[number]
