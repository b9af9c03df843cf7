"""Where a pipeline's time goes, stage by stage."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.tasks import Task, drive
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.dataset_op import stages
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.optimizer.explain import vectorising_notes
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.prefetching import paused

Observer = Callable[[Cursor, Chunk, float], None]
_ENOUGH = 100_000  # Elements of a dataset that is infinite.


def observe(
    cursor: Cursor, limit: float, observer: Observer, cut: Callable[[int], int] = int
) -> None:
    """Read up to `limit` elements, reporting each stage's chunks and its own seconds.

    `cut` may lower how many elements a stage is asked for at once. It is then asked again.
    """
    known, local = set(stages(cursor.dataset)), threading.local()

    def timed(reader: Cursor, task: Task[Chunk]) -> Task[Chunk]:
        if reader.dataset not in known:  # An inner dataset's time is its outer stage's.
            return (yield task)
        upstream = vars(local).setdefault("upstream", [0.0])
        upstream.append(0.0)
        began = time.perf_counter()
        chunk = yield task
        seconds = time.perf_counter() - began
        observer(reader, chunk, seconds - upstream.pop())
        upstream[-1] += seconds
        return chunk

    class Observed(Cursor):
        def _make(self, need: int, room: int) -> Task[Chunk]:
            making = super()._make(cut(need), room)
            return making if self.has_jumped else timed(self, making)

        def gather(self, indices: Array) -> Task[Chunk]:
            return timed(self, super().gather(indices))

    root = Observed(cursor.dataset, cursor.run, state=cursor.state)
    with np.errstate(all="ignore"):
        while root.taken < limit and drive(
            root.read(1, int(min(limit - root.taken, root.run.chunk_size)))
        ):
            pass
    root.run.stop()
    with paused(root.run):
        pass  # Whatever was reading ahead has now reported.


@dataclass
class StageProfile:
    type: str
    notes: list[str]
    seconds: float = 0.0  # Without the stages before it, except while a prefetch waits for them.
    elements: int = 0
    failures: int = 0
    chunks: int = 0
    largest_chunk: int = 0


@dataclass(repr=False)
class Profile:
    """`stages` has the figures for each stage of the optimized pipeline. It prints as a table.

    Args:
        stages: The figures, from the source to the last stage.

    >>> tf.explore.profile(tf.data.Dataset.range(6)).stages[0].elements
    6
    """

    stages: list[StageProfile]

    def __repr__(self) -> str:
        total = sum(stage.seconds for stage in self.stages) or 1
        width = max(len(stage.type) for stage in self.stages)
        lines = [
            f"{'stage':{width}}        ms  share  elements  failed  chunks  mean size  largest"
        ]
        for each in self.stages:
            lines.append(
                f"{each.type:{width}}{each.seconds * 1e3:10.2f}{each.seconds / total:7.0%}"
                f"{each.elements:10}{each.failures:8}{each.chunks:8}"
                f"{each.elements / max(each.chunks, 1):11.1f}{each.largest_chunk:9}"
            )
            lines += [f"    {note}" for note in each.notes]
        return "\n".join(lines)


def profile(dataset: Dataset, limit: int | None = None) -> Profile:
    """Measure each stage over one pass, or `limit` elements, or 100,000 if it is infinite.

    Args:
        dataset: The pipeline to run.
        limit: The most elements to read.

    >>> [(x.type, x.elements) for x in tf.explore.profile(tf.data.Dataset.range(6).batch(2)).stages]
    [('RangeDataset', 6), ('BatchDataset', 3)]
    """
    cursor = open_cursor(dataset._stage, peek=True)
    found = {
        stage: StageProfile(stage.type, vectorising_notes(stage))
        for stage in stages(cursor.dataset)
    }

    def count(reader: Cursor, chunk: Chunk, seconds: float) -> None:
        figures = found[reader.dataset]
        figures.seconds += seconds
        figures.elements += len(chunk)
        figures.failures += int(chunk.is_failed().sum())
        figures.chunks += bool(chunk)
        figures.largest_chunk = max(figures.largest_chunk, len(chunk))

    is_endless = (
        any(stage.bounds.low == math.inf for stage in found)
        and cursor.dataset.bounds.high == math.inf
    )
    observe(cursor, (_ENOUGH if is_endless else math.inf) if limit is None else limit, count)
    return Profile(list(found.values()))
