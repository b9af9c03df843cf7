"""Indexed sources whose parts can only be decoded from their starts, a block at a time."""

import collections
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.errors import DataLossError
from minitf._src.core.tasks import Task
from minitf._src.data.reading.chunks import EMPTY, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.reading.shelf import Shelf
from minitf._src.data.stages.indexed import IndexedSource
from minitf._src.data.stages.parts import part_at

_MOST_WASTE = 1  # How many times over a part is decoded out of turn before it is shelved.


@dataclass
class _Scan:
    """A pass over one part. It holds one block, which ends before row `stop`."""

    part: int
    blocks: Iterator[Chunk]
    is_in_turn: bool
    block: Chunk = EMPTY
    stop: int = 0
    damage: DataLossError | None = None  # Why the rows from `stop` on cannot be had.


@dataclass
class _Reader:
    scan: _Scan | None = None
    opened: dict[int, Any] = field(default_factory=dict)  # One file at most.
    checked: set[int] = field(default_factory=set)
    step: int = 1  # Between the indices of this fetch, if they are evenly spaced.


class BlockSource(IndexedSource):
    """Define `edges`, `file_of`, `open` and `blocks`.

    Reading in order holds one block. Reading out of order would decode each part again and again,
    so a part that is used so goes to a temporary file, from which single rows can be read.
    """

    def file_of(self, parts: Any) -> Any:
        """For one part, or for an array of them."""
        return parts * 0

    def open(self, file: int) -> Any:
        """Raises if the file has changed."""
        raise NotImplementedError

    def blocks(self, opened: Any, part: int) -> Iterator[Chunk]:
        """All the rows of the part, or else it raises DataLossError."""
        raise NotImplementedError

    @cached_property
    def _shelf(self) -> Shelf:
        return Shelf(self.specs, len(self.edges) - 1)

    @cached_property
    def _wasted(self) -> collections.Counter[int]:
        """By part: the rows that have been decoded out of turn, by any iterator."""
        return collections.Counter()

    def span(self, cursor: Cursor, start: int, stop: int) -> Task[Chunk]:
        """It ends with its block, so that nothing is copied."""
        if not self._decoded(cursor, start, stop):
            yield from self.gather(cursor, np.array([start]))
        return self._decoded(cursor, start, stop) or (
            yield from self.gather(cursor, np.arange(start, stop))
        )

    def _decoded(self, cursor: Cursor, start: int, stop: int) -> Chunk:
        if not (scan := cursor.scratch and cursor.scratch.scan):
            return EMPTY
        first = int(self.edges[scan.part]) + scan.stop - len(scan.block)
        rows = np.arange(start - first, min(stop - first, len(scan.block)))
        return _picked(scan.block, rows) if first <= start and len(rows) else EMPTY

    def fetch(self, cursor: Cursor, indices: Array) -> Chunk:
        reader = cursor.scratch = cursor.scratch or _Reader()
        steps = np.diff(indices[:16])
        reader.step = int(steps[0]) if len(steps) > 1 and (steps == steps[0]).all() else 1
        if (indices[:-1] <= indices[1:]).all():
            return super().fetch(cursor, indices)
        # Part by part, a shuffle would cost more for each row the more parts there are.
        parts = part_at(self.edges, indices)
        is_ready = self._shelf.has(parts) & np.isin(self.file_of(parts), list(reader.checked))
        ready, others = np.flatnonzero(is_ready), np.flatnonzero(~is_ready)
        rows = (indices - self.edges[parts])[ready]
        shelved = self._shelf.take(parts[ready], rows) if len(ready) else EMPTY
        decoded = super().fetch(cursor, indices[others]) if len(others) else EMPTY
        return Chunk.merge([shelved, decoded], [ready, others])

    def rows(self, cursor: Cursor, part: int, rows: Array) -> Chunk:
        if not (rows[:-1] <= rows[1:]).all():
            order = np.argsort(rows)
            return self.rows(cursor, part, rows[order])[np.argsort(order)]
        reader = cursor.scratch or _Reader()
        scan, first = reader.scan, int(rows[0])
        if scan is None or scan.part != part or first < scan.stop - len(scan.block):
            is_in_turn = first < reader.step
            if not is_in_turn and self._wasted[part] >= _MOST_WASTE * self._length(part):
                return self._from_shelf(reader, part, rows)
            reader.scan = None  # Its block can go before the next is made.
            scan = _Scan(part, self.blocks(self._opened(reader, part), part), is_in_turn)
        chunks, reader.scan = [], None  # It stays None if the scan breaks off.
        while len(rows) and (rows[0] < scan.stop or self._advance(scan)):
            if count := int(rows.searchsorted(scan.stop)):
                chunks.append(_picked(scan.block, rows[:count] - (scan.stop - len(scan.block))))
                rows = rows[count:]
        reader.scan = scan
        if scan.damage and len(rows):
            chunks.append(self.all_failed(scan.damage, len(rows)))
        return Chunk.join(chunks)

    def _length(self, part: int) -> int:
        return int(self.edges[part + 1] - self.edges[part])

    def _opened(self, reader: _Reader, part: int) -> Any:
        if (file := self.file_of(part)) not in reader.opened:
            reader.opened = {file: self.open(file)}
            reader.checked.add(file)
        return reader.opened[file]

    def _advance(self, scan: _Scan) -> bool:
        """Go on to the next block, unless the part is damaged there."""
        if scan.damage is None:
            try:
                scan.block = next(scan.blocks)
            except DataLossError as error:
                scan.damage = error
        if scan.damage is not None:
            self._wasted[scan.part] += self._length(scan.part) * (not scan.is_in_turn)
            return False
        scan.stop += len(scan.block)
        self._wasted[scan.part] += len(scan.block) * (not scan.is_in_turn)
        return True

    def _from_shelf(self, reader: _Reader, part: int, rows: Array) -> Chunk:
        with self._shelf.lock():
            if not self._shelf.has(part):
                self._shelf.add(part, self._whole(reader, part))
        if (file := self.file_of(part)) not in reader.checked:
            self.open(file)
            reader.checked.add(file)
        return self._shelf.take(part, rows)

    def _whole(self, reader: _Reader, part: int) -> Iterator[Chunk]:
        """The part's blocks, and one failed row if it is damaged."""
        scan = _Scan(part, self.blocks(self._opened(reader, part), part), is_in_turn=True)
        while scan.stop < self._length(part) and self._advance(scan):
            yield scan.block
        if scan.damage:
            yield self.all_failed(scan.damage, 1)


def _picked(block: Chunk, rows: Array) -> Chunk:
    first, last = int(rows[0]), int(rows[-1])
    is_run = last - first == len(rows) - 1 and (rows[:-1] < rows[1:]).all()
    if is_run and 16 * len(rows) > len(block):
        return block[first : last + 1]
    # A view would keep all the block alive, which is too much for a few rows of it.
    few = block[rows]
    return Chunk(list(map(_detached, few.columns)), len(few), few.failures)


def _detached(column: Any) -> Any:
    """Rows that are taken from an uneven column still point into its values."""
    if not columns.is_uneven(column):
        return column
    if column.is_flat:
        return column.with_values(column.values().copy())
    return columns.uneven([row.copy() for row in column.rows])
