"""Cutting a pipeline into pieces that can be read apart, and whose elements join up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.stages.batching import BatchDataset
from minitf._src.data.stages.files import FileStage
from minitf._src.data.stages.shuffling import GatherDataset, ShuffleDataset
from minitf._src.data.stages.sources import ChunkDataset, indices_below
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import EagerTensor

_ONE_FOR_ONE = {"MapDataset", "PrefetchDataset", "OptionsDataset"}
_ONE_FOR_ANY = {
    "FilterDataset",
    "FlatMapDataset",
    "ExpandDataset",
    "UnbatchDataset",
    "IgnoreErrorsDataset",
}
# What these make of one element does not depend on any other.
_INDEPENDENT = _ONE_FOR_ONE | _ONE_FOR_ANY


@dataclass(frozen=True)
class Split:
    """The consumer reads `indices`. A worker reads `base` at some of them, then runs `tail`."""

    indices: DatasetOp
    base: DatasetOp
    tail: Sequence[DatasetOp]

    @property
    def multiple(self) -> int:
        """A piece's length must be one of this, so that no batch is cut."""
        return math.prod(s.batch_size for s in self.tail if isinstance(s, BatchDataset))

    def piece(self, indices: Array) -> list[DatasetOp]:
        """The stages for one piece, from first to last."""
        if isinstance(self.base, FileStage):
            names = EagerTensor(self.base.filenames.array.reshape(-1)[indices])
            stages: list[DatasetOp] = [self.base.replace(filenames=names)]
        else:
            listed = ChunkDataset(Chunk([indices], len(indices)), (TensorSpec((), dtypes.int64),))
            stages = [GatherDataset(self.base, listed)]
        for stage in self.tail:
            stages.append(stage.with_inputs(stages[-1:]))
        return stages


def split(dataset: DatasetOp) -> Split:
    """Raises ValueError, naming the stage, if the pipeline cannot be cut."""
    tail, stage = list[DatasetOp](), dataset
    while (found := _indexed(stage)) is None:
        if stage.type not in _INDEPENDENT and not isinstance(stage, BatchDataset):
            raise _refusal(_culprit(stage), "needs to see the elements of all pieces")
        if any(function.effect >= Effect.READS_STATE for function in stage.functions):
            raise _refusal(stage, "calls Python, prints or uses a Variable")
        if not getattr(stage, "preserve_cardinality", True):
            raise _refusal(stage, "may end the data early")
        tail.insert(0, stage)
        stage = stage.inputs[0]
    is_even = not isinstance(found[1], FileStage)
    for stage in tail:
        if isinstance(stage, BatchDataset) and not is_even:
            raise _refusal(stage, "would need elements from the next piece")
        is_even &= stage.type in _ONE_FOR_ONE or isinstance(stage, BatchDataset)
    return Split(*found, tail)


def _indexed(stage: DatasetOp) -> tuple[DatasetOp, DatasetOp] | None:
    if isinstance(stage, FileStage):
        return indices_below(stage.filenames.array.size), stage
    if stage.access is Access.DIRECT:
        return indices_below(stage.bounds.length), stage
    if isinstance(stage, ShuffleDataset | GatherDataset) and stage.source.access is Access.DIRECT:
        return stage.order() if isinstance(stage, ShuffleDataset) else stage.indices, stage.source
    return None


def _culprit(stage: DatasetOp) -> DatasetOp:
    """A stage that Python runs in is the cause, even if one after it is in the way as well."""
    while impure := [each for each in stage.inputs if each.traits.effect >= Effect.READS_STATE]:
        stage = impure[0]
    return stage


def _refusal(stage: DatasetOp, reason: str) -> ValueError:
    if stage.traits.effect >= Effect.READS_STATE:
        reason = "calls Python, prints or uses a Variable"
    advice = "Put it after distribute." if stage.inputs else "Start from tensors or files."
    return ValueError(f"distribute cannot split this pipeline: its {stage.type} {reason}. {advice}")
