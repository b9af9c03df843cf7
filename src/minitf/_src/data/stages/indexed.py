"""Indexed sources: elements that are kept elsewhere, and fetched by their positions.

A format says how long its parts are, and how to get rows of one. It then has a length, `ds[i]`,
`skip`, `global_shuffle`, shards, resumption and `distribute`, with no more code.
"""

from collections.abc import Sequence

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.core.files import is_passing
from minitf._src.core.tasks import Halt, Task
from minitf._src.data.bounds import Bounds
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.sources import Source
from minitf._src.graph.op import Effect


class IndexedSource(Source):
    """Define `edges`, and `rows` or `fetch`."""

    own_effect = Effect.READS_FILES
    can_fail = True
    holds_files = True  # In the cursor's scratch, which is dropped when the pass ends.

    @property
    def edges(self) -> Array:
        """The position at which each part begins, and the length."""
        raise NotImplementedError

    def rows(self, cursor: Cursor, part: int, rows: Array) -> Chunk:
        """Rows of one part, in ascending order. If it raises, that is the failure of each."""
        raise NotImplementedError

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(int(self.edges[-1]))

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        while True:
            try:
                return self.fetch(cursor, indices)
            except OpError as error:
                if not is_passing(error):
                    return self.all_failed(error, len(indices))
                cursor.scratch, halt = None, Halt(error)
            yield halt

    def fetch(self, cursor: Cursor, indices: Array) -> Chunk:
        order = None if (indices[:-1] <= indices[1:]).all() else np.argsort(indices, kind="stable")
        ascending, edges = indices if order is None else indices[order], self.edges
        groups, start = [], 0
        while start < len(ascending):
            part = int(edges.searchsorted(ascending[start], "right")) - 1
            stop = int(ascending.searchsorted(edges[part + 1]))
            groups.append((part, ascending[start:stop] - edges[part]))
            start = stop

        def of_part(group: tuple[int, Array]) -> Chunk:
            try:
                return self.rows(cursor, *group)
            except OpError as error:
                if is_passing(error):
                    raise
                return self.all_failed(error, len(group[1]))

        chunk = Chunk.join(list(map(of_part, groups)))
        return chunk if order is None else chunk[np.argsort(order)]

    def all_failed(self, error: OpError, count: int) -> Chunk:
        return self.failed(error, is_fault=True)[np.zeros(count, np.int64)]


def edges_of(lengths: Sequence[int] | Array) -> Array:
    return np.append(0, np.cumsum(lengths, dtype=np.int64))
