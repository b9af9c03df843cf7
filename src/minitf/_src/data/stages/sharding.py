"""Stages that deal a dataset's elements out to several workers."""

from collections.abc import Sequence

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor


class ShardDataset(DatasetOp):
    source: DatasetOp
    num_shards: int
    index: int

    def check(self) -> None:
        if not 0 <= self.index < self.num_shards:
            raise ValueError(f"There is no `index` {self.index} among {self.num_shards} shards.")

    def infer_bounds(self) -> Bounds:
        spare = self.num_shards - 1 - self.index
        return self.source.bounds.through(lambda length: (length + spare) // self.num_shards)

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = self.source.batch_sizes
        return sizes and sizes.every(self.num_shards, self.index, self.source.bounds.length)

    def infer_access(self) -> Access:
        return self.source.access

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if self.access is Access.DIRECT:
            cursor.has_jumped = True  # The other shards' elements need never be computed.
            return EMPTY
        source, step = cursor.source, self.num_shards
        yield source.skip((self.index - source.taken) % step)
        first = (self.index - source.taken) % step
        need = max(1, min(need, source.affordable // step))
        chunk = yield source.read((need - 1) * step + 1, (room - 1) * step + 1)
        if faults := chunk.faults():
            return chunk[np.union1d(np.arange(first, len(chunk), step), faults).astype(np.int64)]
        return chunk[first::step] if chunk else END

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        return (yield cursor.source.gather(indices * self.num_shards + self.index))


class EvenShardDataset(ShardDataset):
    """A shard that has one element of each round, so that all shards are equally long.

    The last round may be short. It is dropped, or else its first element pads it.
    """

    pads: bool

    def infer_specs(self) -> Sequence[TensorSpec]:
        return [*self.source.specs, *[TensorSpec((), dtypes.bool)] * self.pads]

    def infer_bounds(self) -> Bounds:
        spare = self.num_shards - 1 if self.pads else 0
        return self.source.bounds.through(lambda length: (length + spare) // self.num_shards)

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.source.batch_sizes and self.source.batch_sizes.thinned()

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if self.access is Access.DIRECT:
            cursor.has_jumped = True
            return EMPTY
        source, step = cursor.source, self.num_shards
        need = max(1, min(need, source.affordable // step))
        chunk = yield source.read(need * step, room * step)
        if whole := len(chunk) // step * step:
            source.unread(chunk[whole:])
            chunk = chunk[:whole]
        elif not chunk or not (self.pads or chunk.faults()):
            return END
        rows, is_real = self._rows(np.arange(-(-len(chunk) // step)), len(chunk))
        for fault in chunk.faults():  # Every worker must hear of it.
            rows[fault // step] = fault
        return self._marked(chunk[rows], is_real)

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        rows, is_real = self._rows(indices, self.source.bounds.high)
        return self._marked((yield cursor.source.gather(rows)), is_real)

    def _rows(self, rounds: Array, length: float) -> tuple[Array, Array]:
        starts = rounds * self.num_shards
        is_real = starts + self.index < length
        return starts + self.index * is_real, is_real

    def _marked(self, chunk: Chunk, is_real: Array) -> Chunk:
        return Chunk([*chunk.columns, is_real], len(chunk), chunk.failures) if self.pads else chunk
