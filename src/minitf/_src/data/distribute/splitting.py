"""Cutting a pipeline into pieces that can be read apart, and whose elements join up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.data.dataset_op import Access, DatasetOp, OpaqueDataset, stages
from minitf._src.data.distribute.feeding import FeedDataset, ReadWholeDataset
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.stages.batching import BatchDataset
from minitf._src.data.stages.files import FileStage
from minitf._src.data.stages.nesting import FlatMapDataset
from minitf._src.data.stages.shuffling import GatherDataset, ShuffleDataset
from minitf._src.data.stages.sources import ChunkDataset, indices_below
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import EagerTensor

_ONE_FOR_ONE = {"MapDataset", "PrefetchDataset", "OptionsDataset", "ReadWholeDataset"}
_ONE_FOR_ANY = {
    "FilterDataset",
    "FlatMapDataset",
    "ExpandDataset",
    "UnbatchDataset",
    "IgnoreErrorsDataset",
}
# What these make of one element does not depend on any other.
_INDEPENDENT = _ONE_FOR_ONE | _ONE_FOR_ANY

Order = Array | Chunk  # What a worker is given: indices, or the elements that the consumer read.


@dataclass(frozen=True)
class Split:
    """The consumer reads `indices`. A worker reads `base` at some of them, then runs `tail`.

    If the base is a feed, the "indices" are its elements themselves.
    """

    indices: DatasetOp
    base: DatasetOp
    tail: Sequence[DatasetOp]

    @property
    def is_fed(self) -> bool:
        return isinstance(self.base, FeedDataset)

    @property
    def multiple(self) -> int:
        """A piece's length must be one of this, so that no batch is cut."""
        return math.prod(s.batch_size for s in self.tail if isinstance(s, BatchDataset))

    def for_workers(self, whole: DatasetOp) -> DatasetOp:
        """The pipeline without what the consumer feeds in."""
        if not self.is_fed:
            return whole
        return chained(FeedDataset(OpaqueDataset(self.base.specs)), self.tail)[-1]

    def piece(self, order: Order) -> list[DatasetOp]:
        """The stages for one piece, from first to last."""
        first: DatasetOp
        if isinstance(order, Chunk):
            first = FeedDataset(ChunkDataset(order, self.base.specs))
        elif isinstance(self.base, FileStage):
            names = EagerTensor(self.base.filenames.array.reshape(-1)[order])
            first = self.base.replace(filenames=names)
        else:
            listed = ChunkDataset(Chunk([order], len(order)), (TensorSpec((), dtypes.int64),))
            first = GatherDataset(self.base, listed)
        return chained(first, self.tail)


def chained(first: DatasetOp, tail: Sequence[DatasetOp]) -> list[DatasetOp]:
    """`first`, and each stage of the tail on the one before it."""
    chain = [first]
    for stage in tail:
        chain.append(stage.with_inputs(chain[-1:]))
    return chain


def needs_positions(stage: DatasetOp) -> bool:
    """Whether its draws depend on where in the whole its source's elements are."""
    if isinstance(stage, ReadWholeDataset):
        return stage.traits.is_random
    return bool(stage.epochs_drawn) or any(held.traits.is_random for held in stage.held)


def head_and_tail(dataset: DatasetOp) -> tuple[DatasetOp, list[DatasetOp]]:
    """The last stage that has indices or needs all of its input, and the stages after it."""
    tail, stage = list[DatasetOp](), dataset
    while _indexed(stage) is None and (
        stage.type in _INDEPENDENT or isinstance(stage, BatchDataset)
    ):
        check_runs_elsewhere(stage)
        tail.insert(0, stage)
        stage = stage.inputs[0]
    return stage, tail


def count_apart(head: DatasetOp, tail: Sequence[DatasetOp]) -> int:
    """How many of the tail come before a batch that would need elements from the next piece."""
    is_even = not isinstance(head, FileStage)
    for count, stage in enumerate(tail):
        if isinstance(stage, BatchDataset) and not is_even:
            return count
        is_even &= stage.type in _ONE_FOR_ONE or isinstance(stage, BatchDataset)
    return len(tail)


def split(dataset: DatasetOp) -> Split:
    """Raises ValueError, naming the stage, if the pipeline cannot be cut."""
    head, tail = head_and_tail(dataset)
    if (found := _indexed(head)) is None:
        for stage in stages(head):  # One of these is the cause, even if the head is as well.
            check_runs_elsewhere(stage)
        raise _refusal(head, "needs to see the elements of all pieces")
    if (count := count_apart(head, tail)) < len(tail):
        raise _refusal(tail[count], "would need elements from the next piece")
    return Split(*found, tail)


def _indexed(stage: DatasetOp) -> tuple[DatasetOp, DatasetOp] | None:
    if isinstance(stage, FeedDataset):
        return stage.source, stage
    if isinstance(stage, FileStage):
        return indices_below(stage.filenames.array.size), stage
    if stage.access is Access.DIRECT:
        return indices_below(stage.bounds.length), stage
    if isinstance(stage, ShuffleDataset | GatherDataset) and stage.source.access is Access.DIRECT:
        return stage.order() if isinstance(stage, ShuffleDataset) else stage.indices, stage.source
    if isinstance(stage, GatherDataset) and _is_mapped(stage.source):
        return stage.indices, stage.source
    return None


def _is_mapped(stage: DatasetOp) -> bool:
    """Whether only maps that call Python keep its access from being direct."""
    while stage.type == "MapDataset" and stage.access is Access.INDEXED:
        check_runs_elsewhere(stage)
        stage = stage.inputs[0]
    return stage.access is Access.DIRECT


def check_runs_elsewhere(stage: DatasetOp) -> None:
    """Python can run anywhere, but the consumer's Variables and its screen stay with it."""
    functions = [
        function
        for each in (stage, *(s for held in stage.held for s in stages(held, with_held=True)))
        for function in each.functions
    ]
    ops = (node.op for f in functions for reached in f.reached() for node in reached.nodes)
    if any(op.effect in (Effect.READS_STATE, Effect.WRITES) and not op.functions for op in ops):
        raise _refusal(stage, "prints, writes or uses a Variable")
    if not getattr(stage, "preserve_cardinality", True):
        raise _refusal(stage, "may end the data early")
    if isinstance(stage, FlatMapDataset) and stage.inner[1].low == math.inf:
        raise _refusal(stage, "makes infinite datasets, and a piece is read whole")


def _refusal(stage: DatasetOp, reason: str) -> ValueError:
    advice = "Put it after distribute." if stage.inputs else "Start from tensors or files."
    return ValueError(f"distribute cannot split this pipeline: its {stage.type} {reason}. {advice}")
