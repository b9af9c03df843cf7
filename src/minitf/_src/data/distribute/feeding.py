"""The stages that let workers take on what has no indices to share out."""

import math

from minitf._src.core.arrays import box_all, unbox
from minitf._src.core.tasks import Task
from minitf._src.data.dataset_op import Access, Passthrough
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.sources import ChunkDataset
from minitf._src.runtime.tuning import MOST_ELEMENTS


class FeedDataset(Passthrough):
    """The consumer reads what comes before this, and sends the elements to the workers."""

    can_fail = True  # So that no rewrite takes the stages after it for more than they were.

    def infer_access(self) -> Access:
        return Access.IN_ORDER


class ReadWholeDataset(Passthrough):
    """Each element is a dataset, and becomes one that holds all of its elements."""

    can_fail = True

    def infer_access(self) -> Access:
        return Access.IN_ORDER

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        position = cursor.source.offset + cursor.source.taken
        element = yield cursor.source.read(1, 1)
        if not element or element.failure(0):
            return element or END
        dataset, chunks = unbox(element.columns[0]), []
        if dataset.bounds.low == math.inf:
            raise ValueError(
                "distribute reads each interleaved dataset whole, and one is infinite."
            )
        inner = cursor.open(cursor.run.prepare(dataset), position)
        while chunk := (yield inner.read(1, MOST_ELEMENTS)):
            chunks.append(chunk)
        whole = ChunkDataset(Chunk.join(chunks), dataset.specs)
        return Chunk([box_all([whole], element.columns[0].dtype)], 1)
