"""Elements that `Dataset.save` writes to a file, and `load` reads."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import field
from functools import cached_property

from minitf._src.core.arrays import Array
from minitf._src.core.files import make_folder
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import drive
from minitf._src.data.bounds import ENDLESS, BatchSizes, Bounds
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.stages.blocks import BlockSource
from minitf._src.data.stages.element_files import ElementFile, ElementWriter
from minitf._src.runtime.tuning import MOST_ELEMENTS


class LoadDataset(BlockSource):
    path: str
    output_specs: tuple[TensorSpec, ...]
    length: int
    sizes: BatchSizes | None
    shard: int | None = None
    stamp: int | None = field(default=None, repr=False)

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(self.length)

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.sizes

    @cached_property
    def edges(self) -> Array:
        return self.open(0).edges

    @property
    def stamps(self) -> list[tuple[str, int]]:
        return [] if self.stamp is None else [(self.path, self.stamp)]

    def open(self, file: int) -> ElementFile:
        opened = ElementFile(self.path, self.stamp, self.shard)
        opened.check(self.specs, self.bounds)
        return opened

    def blocks(self, opened: ElementFile, part: int) -> Iterator[Chunk]:
        yield opened.decoded(part)


def save_elements(dataset: DatasetOp, writer: ElementWriter, folder: str) -> None:
    if dataset.bounds == ENDLESS:
        raise ValueError("Cannot save the elements of an infinite dataset. Cut it with take(n).")
    make_folder(folder)
    cursor = open_cursor(dataset)
    with contextlib.closing(writer):
        next(writer)
        try:
            while chunk := drive(cursor.read(1, MOST_ELEMENTS)):
                if chunk.failures is not None:
                    raise chunk.failures[chunk.first_failure()].exception()
                writer.send(chunk)
        finally:
            cursor.run.stop()
        writer.send(None)
