"""Stages whose elements are small datasets: sliding windows, and groups with one key."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, box_all
from minitf._src.core.errors import InvalidArgumentError
from minitf._src.core.savable import Savable
from minitf._src.core.specs import VARIANT, TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.sources import ChunkDataset


class WindowDataset(DatasetOp):
    """Each element has one dataset for each leaf of the source's elements."""

    source: DatasetOp
    size: int
    shift: int
    stride: int
    drop_remainder: bool
    leaf_widths: tuple[int, ...]  # How many components each leaf has.

    def check(self) -> None:
        for name in ("size", "shift", "stride"):
            if getattr(self, name) < 1:
                raise ValueError(f"`{name}` must be at least 1, not {getattr(self, name)}.")

    @property
    def span(self) -> int:
        return (self.size - 1) * self.stride + 1

    def infer_specs(self) -> Sequence[TensorSpec]:
        return [VARIANT] * len(self.leaf_widths)

    def infer_bounds(self) -> Bounds:
        least = self.span if self.drop_remainder else 1
        return self.source.bounds.through(lambda n: max(0, (n - least) // self.shift + 1))

    def infer_batch_sizes(self) -> BatchSizes | None:
        return None

    def infer_access(self) -> Access:
        return self.source.access

    def start(self) -> int:
        return 0  # The gap still to be skipped before the next window.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        source, span, shift = cursor.source, self.span, self.shift
        cursor.state -= yield source.skip(cursor.state)
        need = 1 if cursor.state else max(1, min(need, source.affordable // shift))
        chunk = yield source.read(span + (need - 1) * shift, span + (room - 1) * shift)
        usable = [*chunk.faults(), len(chunk)][0]
        if usable < min(span, len(chunk)):  # A fault comes out alone, and is in no window.
            source.unread(chunk[usable + 1 :])
            source.unread(chunk[:usable])
            return Chunk.failed(chunk.failures[usable], self.specs)
        if not chunk or (usable < span and self.drop_remainder):
            return END
        count = min(room, max(1, (usable - span) // shift + 1))
        passed = min(count * shift, usable)
        source.unread(chunk[passed:])
        cursor.state = count * shift - passed
        return self.sliding(chunk[:usable], count, min(span, usable))

    def sliding(self, chunk: Chunk, count: int, span: int) -> Chunk:
        starts = np.arange(count)[:, np.newaxis] * self.shift
        return self.windows(chunk, starts + np.arange(0, span, self.stride))

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        length, parts = self.source.bounds.high, []
        starts = (index * self.shift for index in indices.tolist())
        for span, run in itertools.groupby(starts, lambda start: min(self.span, length - start)):
            rows = np.array(list(run))[:, np.newaxis] + np.arange(0, span, self.stride)
            wanted, places = np.unique(rows, return_inverse=True)
            parts.append(self.windows((yield cursor.source.gather(wanted)), places))
        return Chunk.join(parts)

    def windows(self, chunk: Chunk, rows: Array) -> Chunk:
        """An element for each row of indices. One that holds a failure fails as a whole."""
        made = self.elements(chunk, rows)
        if chunk.failures is None or not (failed := chunk.is_failed()[rows]).any():
            return made
        first = rows[np.arange(len(rows)), failed.argmax(1)]
        return Chunk(made.columns, len(made), chunk.failures[first])

    def elements(self, chunk: Chunk, rows: Array) -> Chunk:
        leaves = []
        for start, stop in itertools.pairwise([0, *itertools.accumulate(self.leaf_widths)]):
            leaf, specs = (
                Chunk(chunk.columns[start:stop], len(chunk)),
                self.source.specs[start:stop],
            )
            leaves.append(box_all([ChunkDataset(leaf[window], specs) for window in rows]))
        return Chunk(leaves, len(rows))


class StackedWindowDataset(WindowDataset):
    """Windows as batches, which is what `window(n).flat_map(lambda w: w.batch(n))` comes to."""

    components: tuple[int, ...]  # Which of the source's each output is.
    output_specs: tuple[TensorSpec, ...]

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    def infer_batch_sizes(self) -> BatchSizes:
        return BatchSizes.of([(self.size, self.drop_remainder)])

    def sliding(self, chunk: Chunk, count: int, span: int) -> Chunk:
        if chunk.failures is not None:
            return super().sliding(chunk, count, span)

        def overlapping(column: Array) -> Array:
            """A view, so that windows are copied only by whatever uses them."""
            step, *within = column.strides
            shape = (count, len(range(0, span, self.stride)), *column.shape[1:])
            steps = (step * min(by, len(column)) for by in (self.shift, self.stride))
            return as_strided(column, shape, (*steps, *within), writeable=False)

        return Chunk([overlapping(chunk.columns[i]) for i in self.components], count)

    def elements(self, chunk: Chunk, rows: Array) -> Chunk:
        return Chunk([chunk.columns[i].take(rows, 0) for i in self.components], len(rows))


@dataclass(eq=False)
class Group(Savable):
    size: int
    parts: list[Chunk] = field(default_factory=list)
    count: int = 0


class GroupByWindowDataset(DatasetOp):
    """Takes `(key, window size, *element)`, and yields `(key, dataset)` as each window fills."""

    source: DatasetOp
    can_fail = True

    def infer_specs(self) -> Sequence[TensorSpec]:
        return TensorSpec((), dtypes.int64), VARIANT

    def infer_bounds(self) -> Bounds:
        low, high = self.source.bounds.low, self.source.bounds.high
        return Bounds(low if low == math.inf else 0, high)

    def infer_batch_sizes(self) -> BatchSizes | None:
        return None

    def start(self) -> dict[int, Group]:
        return {}

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        groups, chunk = cursor.state, (yield cursor.source.read(1, max(room, 1) * 16))
        if not chunk:
            return self._window(min(groups), groups) if groups else END
        keys, sizes = chunk.columns[:2]
        is_bad = chunk.is_failed() | (sizes < 1)
        if is_bad[0]:
            cursor.source.unread(chunk[1:])
            error = InvalidArgumentError(f"A window's size must be at least 1, not {sizes[0]}.")
            return Chunk.failed(chunk.failure(0) or error, self.specs)
        good = int(is_bad.argmax()) or len(chunk)
        cursor.source.unread(chunk[good:])
        elements, filled = Chunk(chunk.columns[2:], len(chunk)), {}
        order = np.argsort(keys[:good], kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            key = int(keys[rows[0]])
            while len(rows):
                group = groups.setdefault(key, Group(int(sizes[rows[0]])))
                taken, rows = np.split(rows, [group.size - group.count])
                group.parts.append(elements[taken])
                group.count += len(taken)
                if group.count == group.size:
                    filled[taken[-1]] = self._window(key, groups)
        return Chunk.join([filled[last] for last in sorted(filled)])

    def _window(self, key: int, groups: dict[int, Any]) -> Chunk:
        window = ChunkDataset(Chunk.join(groups.pop(key).parts), self.source.specs[2:])
        return Chunk([np.array([key], np.int64), box_all([window])], 1)
