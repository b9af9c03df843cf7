"""Indexed sources: elements that are kept elsewhere, and fetched by their positions.

A format says how long its parts are, and how to get rows of one. It then has a length, `ds[i]`,
`skip`, `global_shuffle`, shards, resumption and `distribute`, with no more code.
"""

from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.core.files import is_passing
from minitf._src.core.tasks import Halt, Task
from minitf._src.data.bounds import Bounds
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.parts import gather_by_part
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
        """Rows of one part. If it raises, that is the failure of each."""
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
        def rows_or_failures(part: int, rows: Array) -> Chunk:
            try:
                return self.rows(cursor, part, rows)
            except OpError as error:
                if is_passing(error):
                    raise
                return self.all_failed(error, len(rows))

        return gather_by_part(self.edges, indices, rows_or_failures)
