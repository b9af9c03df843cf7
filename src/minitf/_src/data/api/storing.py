"""The Dataset methods that keep elements: `cache`, `snapshot`, `save` and `load`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from minitf._src.core.missing import refuse_arguments
from minitf._src.data.api.base import DatasetBase
from minitf._src.data.api.named_caches import CACHE_SUFFIX, named_cache
from minitf._src.data.stages import snapshots, stored
from minitf._src.data.stages.caching import CacheDataset
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.files.names import as_path

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset

Function = Callable[..., Any]


def cache(dataset: Dataset, filename: Any = "", name: str | None = None) -> Dataset:
    """Keeps the first complete pass for all later ones, in memory or in a file."""
    if isinstance(filename, Tensor) and static_value(filename) is None:
        return dataset.full_class(named_cache(dataset._handle, filename), dataset._structure)
    if not (prefix := as_path(filename)):
        return dataset._then(CacheDataset)
    return dataset._then(stored.FileCacheDataset, path=prefix + CACHE_SUFFIX)


def snapshot(
    dataset: Dataset,
    path: Any,
    compression: str | None = "AUTO",
    reader_func: Function | None = None,
    shard_func: Function | None = None,
    name: str | None = None,
) -> Dataset:
    """A file cache in the folder `path`, named after the pipeline so that no other uses it."""
    stage, folder = dataset._stage, as_path(path)
    if stage.traits.effect < Effect.READS_STATE:
        file = snapshots.snapshot_path(stage, folder)
        cached = dataset._then(stored.FileCacheDataset, path=file, makes_folder=True)
    else:
        written = snapshots.AsWritten(stage)
        cached = dataset._then(
            snapshots.SnapshotDataset, path=folder, makes_folder=True, named_after=written
        )
    return _as_one_shard(cached, reader_func)


def save(
    dataset: Dataset,
    path: Any,
    compression: str | None = None,
    shard_func: Function | None = None,
    checkpoint_args: Any = None,
) -> None:
    """Write the elements to the folder `path`, as one uncompressed shard, for `load`."""
    refuse_arguments("Dataset.save", checkpoint_args=checkpoint_args is not None)
    stored.save_elements(dataset._stage, dataset.element_spec, as_path(path))


def load(
    path: Any,
    element_spec: Any = None,
    compression: str | None = None,
    reader_func: Function | None = None,
    wait: bool = False,
) -> Dataset:
    """The elements that `save` wrote."""
    refuse_arguments("Dataset.load", wait=wait)
    structure, arguments = stored.saved_elements(as_path(path), element_spec)
    loaded = DatasetBase.from_op(stored.LoadDataset, structure, **arguments)
    return _as_one_shard(loaded, reader_func)


def _as_one_shard(dataset: Dataset, reader_func: Function | None) -> Dataset:
    return dataset if reader_func is None else reader_func(dataset.from_tensors(dataset))
