"""The Dataset methods that keep elements: `cache`, `snapshot`, `save` and `load`."""

from __future__ import annotations

import collections
import os
from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.missing import refuse_arguments
from minitf._src.data.api.base import DatasetBase, Function
from minitf._src.data.api.elements import as_arguments
from minitf._src.data.api.named_caches import CACHE_SUFFIX, named_cache
from minitf._src.data.bounds import ANY_LENGTH
from minitf._src.data.stages import snapshots, stored
from minitf._src.data.stages.caching import CacheDataset, FileCacheDataset
from minitf._src.data.stages.element_files import ElementFile, element_writer
from minitf._src.formats.files.paths import file_name, joined, local_path
from minitf._src.functions.autograph import converted
from minitf._src.functions.structure import flat_specs
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays import reshape, sort
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.files.names import as_path
from minitf._src.ops.hints import FileName, SpecNest

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset

_FILE = "elements.mtf"
# Deflate stands in for them all, at its quickest for Snappy. No other program reads these files.
_LEVELS = {None: 0, "": 0, "NONE": 0, "AUTO": 0, "SNAPPY": 1, "GZIP": 6, "ZLIB": 6}


def cache(self: Dataset, filename: FileName = "", name: str | None = None) -> Dataset:
    """Keeps the first complete pass for all later ones, in memory or in a file.

    Args:
        filename: What the file's name starts with. Without it, the elements stay in memory.
        name: Has no effect.

    >>> ds = tf.data.Dataset.range(3).map(lambda _: tf.random.uniform([])).cache()
    >>> list(ds.as_numpy_iterator()) == list(ds.as_numpy_iterator())
    True
    """
    if isinstance(filename, Tensor) and static_value(filename) is None:
        return self.full_class(named_cache(self._handle, filename), self._structure)
    if not (prefix := local_path(as_path(filename))):
        return self._then(CacheDataset)
    return self._then(FileCacheDataset, path=prefix + CACHE_SUFFIX)


def snapshot(
    self: Dataset,
    path: FileName,
    compression: str | None = "AUTO",
    reader_func: Function | None = None,
    shard_func: Function | None = None,
    name: str | None = None,
) -> Dataset:
    """A file cache in the folder `path`, named after the pipeline so that no other uses it.

    Args:
        path: The folder, which is made if it is missing.
        compression: "GZIP" or "SNAPPY". "AUTO" and None do not compress.
        reader_func: Takes a dataset of shards, each a dataset, and returns the elements to yield.
        shard_func: Takes an element, and returns the number of its shard.
        name: Has no effect.

    >>> [int(x) for x in tf.data.Dataset.range(3).map(lambda x: x * 2).snapshot("snapshots")]
    [0, 2, 4]
    """
    stage, folder = self._stage, local_path(as_path(path))
    settings: dict[str, Any] = {"makes_folder": True, "level": _level(compression)}
    if stage.traits.effect < Effect.READS_STATE:
        file = snapshots.snapshot_path(stage, folder)
        cached = self._then(FileCacheDataset, path=file, **settings)
    else:
        settings["named_after"] = snapshots.AsWritten(stage)
        cached = self._then(snapshots.SnapshotDataset, path=folder, **settings)
    if reader_func is None:
        return cached
    return reader_func(_sifted(cached, shard_func) if shard_func else cached.from_tensors(cached))


def _sifted(dataset: Dataset, shard_func: Function) -> Dataset:
    """A dataset for each shard, each of which passes over all the elements."""
    marked = _with_shards(dataset, shard_func)
    if marked._stage.functions[0].effect > Effect.READS_STATE or marked._stage.epochs_drawn:
        raise ValueError("With a `reader_func`, a snapshot's `shard_func` must be pure.")
    shards = marked.map(lambda _, shard: shard).unique().batch(2**20).map(sort).unbatch()
    return shards.map(lambda k: marked.filter(lambda _, shard: shard == k).map(lambda x, _: x))


def _with_shards(dataset: Dataset, shard_func: Function) -> Dataset:
    def marked(element: Any) -> tuple[Any, Tensor]:
        shard = convert_to_tensor(converted(shard_func)(*as_arguments(element)))
        if not shard.dtype.is_integer or shard.shape.rank not in (0, None):
            raise TypeError(f"`shard_func` must return a scalar integer, not {shard.spec.brief}.")
        return element, reshape(cast(shard, dtypes.int64), [])

    return dataset._map_whole(marked, keeps_rows=True)


def _level(compression: Any) -> int:
    name = compression.decode() if isinstance(compression, bytes) else compression
    if name not in _LEVELS:
        raise BadArgumentError(f'`compression` must be "GZIP", "SNAPPY" or None, not {name!r}.')
    return _LEVELS[name]


def save(
    self: Dataset,
    path: FileName,
    compression: str | None = None,
    shard_func: Function | None = None,
    checkpoint_args: None = None,
) -> None:
    """Write the elements to the folder `path`, for `load`, each in the shard that it is given.

    Args:
        path: The folder, which is made if it is missing.
        compression: "GZIP", "SNAPPY" or None.
        shard_func: Takes an element, and returns the number of its shard.
        checkpoint_args: Must be None.

    >>> tf.data.Dataset.range(3).save("numbers")
    >>> [int(x) for x in tf.data.Dataset.load("numbers")]
    [0, 1, 2]
    """
    refuse_arguments("Dataset.save", checkpoint_args=checkpoint_args is not None)
    folder, sizes = local_path(as_path(path)), self._stage.batch_sizes
    file, has_shards = os.path.join(folder, _FILE), shard_func is not None
    writer = element_writer(file, self.element_spec, sizes, _level(compression), has_shards)
    marked = self if shard_func is None else _with_shards(self, shard_func)
    stored.save_elements(marked._stage, writer, folder)


def load(
    path: FileName,
    element_spec: SpecNest | None = None,
    compression: str | None = None,
    reader_func: Function | None = None,
    wait: bool = False,
) -> Dataset:
    """The elements that `save` wrote, in that order, or what `reader_func` makes of their shards.

    Args:
        path: The folder that `save` was given.
        element_spec: The elements' specs. By default, those that were saved.
        compression: Not needed: the file says how it is compressed.
        reader_func: Takes a dataset of shards, each a dataset, and returns the elements to yield.
        wait: Must be False.

    >>> tf.data.Dataset.range(3).save("numbers")
    >>> len(tf.data.Dataset.load("numbers"))
    3
    """
    refuse_arguments("Dataset.load", wait=wait)
    file = joined(file_name(as_path(path)), _FILE)
    opened = ElementFile(file)
    structure = opened.structure if element_spec is None else element_spec
    opened.check(specs := flat_specs(structure), ANY_LENGTH)

    def loaded(length: int, sizes: Any, shard: int | None = None) -> Dataset:
        arguments = {"length": length, "sizes": sizes, "shard": shard, "stamp": opened.stamp}
        return DatasetBase.from_op(
            stored.LoadDataset, structure, path=file, output_specs=specs, **arguments
        )

    whole = loaded(int(opened.edges[-1]), opened.sizes)
    if reader_func is None:
        return whole
    lengths = collections.Counter[int]()
    for _, shard, length in opened.shares.tolist():
        lengths[shard] += length
    sizes = opened.sizes and opened.sizes.thinned()
    shards = [loaded(length, sizes, shard) for shard, length in sorted(lengths.items())]
    return reader_func(whole.from_tensor_slices(shards) if shards else whole.from_tensors(whole))
