"""`tf.data.Dataset`: the methods of every topic, and those that leave elements as they are."""

from __future__ import annotations

from typing import Any

from minitf._src.core import dtypes
from minitf._src.data.api import distributing, recipes, storing
from minitf._src.data.api.base import DatasetBase, Name
from minitf._src.data.api.methods.batching import BatchMethods
from minitf._src.data.api.methods.combining import CombiningMethods
from minitf._src.data.api.methods.creating import SourceMethods
from minitf._src.data.api.methods.mapping import MappingMethods
from minitf._src.data.api.methods.selecting import SelectionMethods
from minitf._src.data.bounds import INFINITE, UNKNOWN, Bounds
from minitf._src.data.options import Options, OptionsDataset, debug_mode
from minitf._src.data.reading.counting import counted
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.data.stages.prefetching import PrefetchDataset
from minitf._src.data.variants import integer
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import constant


class Dataset(SourceMethods, BatchMethods, MappingMethods, SelectionMethods, CombiningMethods):
    """A sequence of elements that can be read many times. Methods return new datasets.

    `name` and `deterministic` are accepted everywhere, and change nothing: the order is always
    the deterministic one.
    """

    def prefetch(self, buffer_size: Any, name: Name = None) -> Dataset:
        """Reads ahead on a thread, while the consumer works."""
        size = integer(AUTOTUNE if buffer_size is None else buffer_size, "buffer_size")
        return self if debug_mode.is_on else self._then(PrefetchDataset, buffer_size=size)

    cache = storing.cache
    snapshot, save, load = storing.snapshot, storing.save, staticmethod(storing.load)
    distribute = distributing.distribute

    def with_options(self, options: Options, name: Name = None) -> Dataset:
        """Sets options for the whole pipeline."""
        return self._then(OptionsDataset, settings=dict(options.settings))

    def num_examples(self, exact: bool = False) -> Tensor:
        """The rows in all batches, short ones included, or the cardinality if not batched."""
        stage = counted(self._stage) if exact else self._stage
        length = stage.bounds.cardinality
        if stage.batch_sizes is None or length in (0, INFINITE):
            return constant(length, dtypes.int64)
        if (total := stage.batch_sizes.total(stage.bounds.length)) is not None:
            return constant(Bounds.exactly(total).cardinality, dtypes.int64)
        if not exact:
            return constant(UNKNOWN, dtypes.int64)
        return self.map(recipes.first_batched_leaf).unbatch().cardinality(exact=True)


DatasetBase.full_class = Dataset
