"""`Dataset.distribute`: which stages go to the workers, and which stay to put things in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from minitf._src.data.api.base import DatasetBase, DatasetSpec
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.distribute.cluster import Cluster
from minitf._src.data.distribute.feeding import FeedDataset, ReadWholeDataset
from minitf._src.data.distribute.splitting import (
    chained,
    check_runs_elsewhere,
    count_apart,
    head_and_tail,
    needs_positions,
    split,
)
from minitf._src.data.distribute.stage import DistributedDataset
from minitf._src.data.stages.mapping import MapDataset
from minitf._src.data.stages.nesting import FlatMapDataset, InterleaveDataset
from minitf._src.data.variants import Handle

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


def distribute(dataset: Dataset, client: object = None) -> Dataset:
    """Runs the pipeline so far on a Dask client's workers, or on a local cluster's.

    Args:
        client: A `distributed.Client`. Without one, a cluster is started on this machine.

    >>> ds = tf.data.Dataset.range(4).map(lambda x: x * x)
    >>> on_workers = ds.distribute()  # doctest: +SKIP
    """
    head, tail = head_and_tail(dataset._stage)
    if isinstance(head, InterleaveDataset):
        made, tail = _interleaved(head, tail, client)
    else:
        count = count_apart(head, tail)
        made, tail = _remote([head, *tail][count], client), tail[count:]
    # What is left needs the elements in order. If it has work to do, they go out again.
    while any(stage.functions for stage in tail):
        count = count_apart(feed := FeedDataset(made), tail)
        made, tail = _remote(chained(feed, tail[:count])[-1], client), tail[count:]
    return _as_dataset(chained(made, tail)[-1], dataset._structure)


def _remote(stage: DatasetOp, client: Any) -> DatasetOp:
    split(stage)
    return DistributedDataset(stage, Cluster.of(client))


def _as_dataset(stage: DatasetOp, structure: Any) -> Dataset:
    return DatasetBase.full_class(Handle.of(stage), structure)


def _interleaved(
    stage: InterleaveDataset, tail: Sequence[DatasetOp], client: Any
) -> tuple[DatasetOp, list[DatasetOp]]:
    """Workers read each inner dataset whole, and the consumer takes from those by turns.

    The maps that follow go with them, as far as positions mean nothing to them. Also returns the
    stages that are left.
    """
    check_runs_elsewhere(stage)
    (specs, bounds, sizes), left = stage.inner, list(tail)
    shared = {key: x for key, x in stage.arguments.items() if not key.endswith("_length")}
    fed = FlatMapDataset(**shared).with_inputs([FeedDataset(stage.source)])
    datasets = _as_dataset(fed.as_map(stage.f), DatasetSpec(specs))
    while left and type(left[0]) is MapDataset and not needs_positions(left[0]) and not sizes:
        specs = left[0].specs
        datasets = _each_mapped(datasets, left.pop(0))
    whole = _as_dataset(_remote(ReadWholeDataset(datasets._stage), client), DatasetSpec(specs))
    turns = whole.interleave(lambda inner: inner, stage.cycle_length, stage.block_length)
    return turns._stage.replace(inner=(specs, bounds, sizes)), left


def _each_mapped(datasets: Dataset, stage: DatasetOp) -> Dataset:
    def mapped(inner: Dataset) -> Dataset:
        return inner.from_op(MapDataset, stage.specs, **stage.arguments | {"source": inner})

    return datasets.map(mapped)
