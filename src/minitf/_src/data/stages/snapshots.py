"""Snapshots: file caches that are named after their pipelines."""

import collections
import glob
import os
from dataclasses import dataclass, field
from typing import Any

from minitf._src.archive.fingerprint import Fingerprint, spellings
from minitf._src.core.savable import Savable
from minitf._src.core.tasks import Task
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.caching import FileCacheDataset
from minitf._src.graph.op import Effect
from minitf._src.ops.variable_cells import VariableCell

# A pass may change what the pipeline holds, as a callback that counts its calls does. This gives
# the name that it was filed under, by the name that it had afterwards.
_filed_under: collections.OrderedDict[str, str] = collections.OrderedDict()
_MOST_REMEMBERED = 2**12


def snapshot_path(dataset: DatasetOp, folder: str) -> str:
    """The file that is named after the pipeline as it is now, by any of its fingerprints."""
    names = (_path(folder, each) for each in spellings(dataset, True))
    today = next(names)
    if os.path.exists(today) or not glob.glob("*.mtf", root_dir=folder):
        return today
    if os.path.exists(earlier := _filed_under.get(today, today)):
        return earlier
    return next(filter(os.path.exists, names), today)


def _path(folder: str, fingerprint: Fingerprint) -> str:
    return os.path.join(folder, f"{fingerprint.text}.mtf")


@dataclass(frozen=True, eq=False)
class AsWritten(Savable):
    """A pipeline that the optimizer leaves alone, since it is not an input."""

    dataset: DatasetOp


class SnapshotDataset(FileCacheDataset):
    """For a pipeline that reads Variables or calls Python: each pass looks for its own file.

    `path` is the folder. The state is the file's name, and whether this pass writes it.
    """

    named_after: AsWritten | None = field(default=None, repr=False)

    @property
    def _written(self) -> DatasetOp:
        return self.named_after.dataset if self.named_after else self.source

    def plan(self, cursor: Cursor) -> tuple[str, bool]:
        if cursor.state is None:
            file = snapshot_path(self._written, self.path)
            cursor.state = file, not os.path.exists(file)
        return cursor.state

    def read_source(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        """Elements that were made from two values of a Variable belong under neither name."""
        if cursor.position == 0:
            parts = Fingerprint(self._written, True).by_digest.values()
            cursor.scratch.watched = [[x, x.value] for x in parts if isinstance(x, VariableCell)]
        watched = cursor.scratch.watched if cursor.scratch else []
        is_changed = _catch_up(watched)
        chunk = yield from super().read_source(cursor, need, room)
        is_changed |= _catch_up(watched) and self.traits.effect < Effect.CALLS_PYTHON
        if is_changed:
            cursor.scratch = None
        if cursor.is_ended and cursor.scratch:
            _filed_under[_path(self.path, Fingerprint(self._written, True))] = cursor.state[0]
            if len(_filed_under) > _MOST_REMEMBERED:
                _filed_under.popitem(last=False)
        return chunk


def as_first_released(dataset: DatasetOp) -> DatasetOp:
    """The pipeline with each snapshot's name fixed, as that release's iterator states have it."""
    done: dict[DatasetOp, DatasetOp] = {}
    for stage in stages(dataset):
        done[stage] = made = stage.with_inputs([done[each] for each in stage.inputs])
        if isinstance(made, SnapshotDataset):
            done[stage] = FileCacheDataset(made.source, snapshot_path(made.source, made.path), True)
    return done[dataset]


def _catch_up(watched: list[list[Any]]) -> bool:
    """Note each Variable's value, and say whether any has been assigned since last time."""
    changed = [pair for pair in watched if pair[0].value is not pair[1]]
    for pair in changed:
        pair[1] = pair[0].value
    return bool(changed)
