"""The stage that reads one dataset after another."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp, stages
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.combining import common_specs


class ConcatenateDataset(DatasetOp):
    source: DatasetOp
    another: DatasetOp

    def infer_specs(self) -> Sequence[TensorSpec]:
        return common_specs(self.inputs)

    def infer_bounds(self) -> Bounds:
        return self.source.bounds + self.another.bounds

    def infer_batch_sizes(self) -> BatchSizes | None:
        if not any(each.batch_sizes for each in self.inputs):
            return None
        filled = [each for each in self.inputs if each.bounds.high]
        parts = [(each.batch_sizes or BatchSizes()).first(each.bounds.length) for each in filled]
        if not all(part.runs for part in parts):
            return BatchSizes()
        runs = [run for part in parts for run in part.runs]
        return BatchSizes.of(runs, all(part.is_ordered for part in parts))

    def infer_access(self) -> Access:
        return min(self.source.access, self.another.access)

    # A chain of these is read by its last stage alone, so no chunk passes through all the others.
    # The state is a stack of cursors: the part being read, over the joins whose second is unread.

    def _part(self, cursor: Cursor, is_skipping: bool = False) -> Cursor | None:
        if cursor.state is None:
            whole = cursor.open(self)
            whole.inputs, cursor.inputs = cursor.inputs, {}
            cursor.state = [whole, whole.source]
            del whole.inputs[0]
        stack = cursor.state
        while stack and _is_plain_join(part := stack[-1]):
            if is_skipping and part.dataset.access is Access.DIRECT:
                break
            stack.append(part.source)
            del part.inputs[0]
        return stack[-1] if stack else None

    def _finish_part(self, cursor: Cursor) -> None:
        joins = cursor.state[-2:-1]
        # `input` searches all that came before for a random stage that the next part has too.
        if joins and not self._reuses_randomness:
            joins[0].inputs.setdefault(1, joins[0].open(joins[0].dataset.another))
        cursor.state[-2:] = [join.input(1) for join in joins]

    @functools.cached_property
    def _reuses_randomness(self) -> bool:
        uses: list[Any] = []
        for stage in stages(self, with_held=True) if self.traits.is_random else ():
            uses += [each for each in (*stage.inputs, *stage.held) if each.traits.is_random]
            uses += filter(None, [stage.epochs_drawn])
        return len(set(uses)) < len(uses)

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if (part := self._part(cursor)) is None:
            return END
        if not (chunk := (yield part.read(need, room))):
            self._finish_part(cursor)
        return chunk or EMPTY

    def skip(self, cursor: Cursor, count: int) -> Task[int]:
        skipped = 0
        while skipped < count and (part := self._part(cursor, is_skipping=True)):
            skipped += yield part.skip(count - skipped)
            if skipped < count:
                if fault := (yield part.read(1, 1)):
                    part.unread(fault)
                    break
                self._finish_part(cursor)
        return skipped

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        order = np.argsort(indices, kind="stable")
        wanted, chunks, places = indices[order], [], []
        # Each part, the index of its first element, and the span of `wanted` that falls in it.
        waiting = [(cursor, 0, 0, len(wanted))]
        while waiting:
            part, start, low, high = waiting.pop()
            if isinstance(part.dataset, ConcatenateDataset):
                split = start + part.dataset.source.bounds.high
                middle = high if split > wanted[high - 1] else max(low, wanted.searchsorted(split))
                waiting += [(part.input(1), split, middle, high)] if middle < high else []
                waiting += [(part.source, start, low, middle)] if low < middle else []
            else:
                places.append(np.sort(order[low:high]))  # Effects keep the order asked for.
                chunks.append((yield part.gather(indices[places[-1]] - start)))
        return Chunk.merge(chunks, places)


def _is_plain_join(cursor: Cursor) -> bool:
    """Whether reading it comes to reading its two inputs in turn."""
    is_join = isinstance(cursor.dataset, ConcatenateDataset) and cursor.state is None
    return is_join and not (cursor.pending or cursor.has_jumped or cursor.is_ended)
