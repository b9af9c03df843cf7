"""Stages whose function makes a dataset of each element, and that read those datasets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minitf._src.core.arrays import Array, unbox
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.function_stage import FunctionStage
from minitf._src.data.stages.mapping import MapDataset
from minitf._src.data.stages.prefetching import PrefetchDataset
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Effect

_NOT_A_MAP_S = ("inner", "cycle_length", "block_length")  # Arguments.
_WORTH_OPTIMIZING = 8  # Elements.


@dataclass(eq=False)
class Cycle(Savable):
    open: dict[int, Cursor]  # By slot.
    turn: int = 0
    taken: int = 0  # From the slot whose turn it is.


class FlatMapDataset(FunctionStage):
    """`inner` says what tracing could tell of every dataset that f makes."""

    inner: tuple[tuple[TensorSpec, ...], Bounds, BatchSizes | None]
    can_fail = True
    width = 1

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.inner[0]

    def infer_bounds(self) -> Bounds:
        return self.source.bounds * self.inner[1]

    def infer_batch_sizes(self) -> BatchSizes | None:
        _, length, sizes = self.inner
        return sizes and (sizes if sizes.is_uniform else sizes.first(length.length))

    def infer_access(self) -> Access:
        return min(self.source.access, Access.INDEXED if self.inner[1].length else Access.IN_ORDER)

    def as_map(self, f: FunctionDef) -> MapDataset:
        """The map that calls `f` in this stage's place, with its captures and its random keys."""
        arguments = {key: value for key, value in self.arguments.items() if key not in _NOT_A_MAP_S}
        arguments["f"] = f
        return MapDataset(**arguments, keeps_rows=False)

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if cursor.state is None:
            opened = yield from self.open_next(cursor, room)
            if not isinstance(opened, Cursor):
                return opened
            cursor.state = opened
        chunk = yield cursor.state.read(need, room)
        if len(chunk) < need or cursor.state.is_spent:
            cursor.state = None
        return chunk

    def open_next(self, cursor: Cursor, room: int) -> Task[Cursor | Chunk]:
        position = cursor.source.offset + cursor.source.taken
        element = yield cursor.source.read_first(room)
        return (yield from self._opened(cursor, element, position)) if element else END

    def _opened(self, cursor: Cursor, element: Chunk, position: int) -> Task[Cursor | Chunk]:
        """A cursor on the element's dataset, or the failure that stands in its place."""
        made = yield from self.apply(cursor, element, np.array([position]))
        if failure := made.failure(0):
            return Chunk.failed(failure, self.specs)
        return cursor.open(self.prepared(cursor, unbox(made.columns[0])), position)

    def prepared(self, cursor: Cursor, inner: DatasetOp) -> DatasetOp:
        is_long = any(
            max(x.bounds.high, inner.bounds.high) > _WORTH_OPTIMIZING for x in inner.inputs
        )
        return cursor.run.prepare(inner) if is_long else inner

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        positions, within = np.divmod(indices, self.inner[1].low)
        elements, chunks = (yield cursor.source.gather(positions)), []
        for index, position in enumerate(positions.tolist()):
            inner = yield from self._opened(cursor, elements[index : index + 1], position)
            if isinstance(inner, Cursor):
                yield inner.skip(int(within[index]))
                inner = yield inner.read(1, 1)
            chunks.append(inner)
        return Chunk.join(chunks)


class InterleaveDataset(FlatMapDataset):
    cycle_length: int
    block_length: int

    def check(self) -> None:
        super().check()
        for name in ("cycle_length", "block_length"):
            if getattr(self, name) < 1:
                raise ValueError(f"`{name}` must be at least 1, not {getattr(self, name)}.")

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = super().infer_batch_sizes()
        return sizes and sizes.shuffled((self.source.bounds * self.inner[1]).length)

    def infer_access(self) -> Access:
        return Access.IN_ORDER

    def prepared(self, cursor: Cursor, inner: DatasetOp) -> DatasetOp:
        inner = super().prepared(cursor, inner)
        # Threads help where Python waits. Pure datasets are read a chunk at a time anyway.
        is_parallel = self.num_parallel_calls != 1 and inner.traits.effect is Effect.CALLS_PYTHON
        return PrefetchDataset(inner, 2 * self.block_length) if is_parallel else inner

    def start(self) -> Cycle:
        return Cycle({})

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        cycle, block = cursor.state, self.block_length
        if cycle.turn not in cycle.open:
            opened = yield from self.open_next(cursor, room)
            if opened is END and cycle.open:
                cycle.turn = min(
                    cycle.open, key=lambda slot: (slot - cycle.turn) % self.cycle_length
                )
            elif isinstance(opened, Cursor):
                cycle.open[cycle.turn] = opened
            else:
                return opened
        if not cycle.taken and (rounds := (yield from self._whole_rounds(cursor, room))):
            return rounds
        inner, left = cycle.open[cycle.turn], block - cycle.taken
        chunk = yield inner.read(min(need, left), max(room, left))
        inner.unread(chunk[left:])
        cycle.taken += min(len(chunk), left)
        has_ended = len(chunk) < min(need, left)
        if has_ended:
            del cycle.open[cycle.turn]
        if has_ended or cycle.taken == block:
            cycle.turn, cycle.taken = (cycle.turn + 1) % self.cycle_length, 0
        return chunk[:left]

    def _whole_rounds(self, cursor: Cursor, room: int) -> Task[Chunk]:
        """As many turns of every slot as the elements that they have made already allow."""
        cycle, block, outer = cursor.state, self.block_length, cursor.source
        if len(cycle.open) < self.cycle_length and (outer.pending or not outer.is_ended):
            return EMPTY
        rounds = math.ceil(room / (block * len(cycle.open)))
        for inner in cycle.open.values():
            if not (rounds := min(rounds, inner.buffered // block)):
                return EMPTY
        chunks = []
        for slot in sorted(cycle.open, key=lambda slot: (slot - cycle.turn) % self.cycle_length):
            chunks.append((yield cycle.open[slot].read(rounds * block, 0)))
        by_slot = np.arange(len(chunks) * rounds * block).reshape(len(chunks), rounds, block)
        return Chunk.join(chunks)[by_slot.transpose(1, 0, 2).ravel()]
