"""`tf.data.Dataset`: the methods of every topic, and those that leave elements as they are."""

from __future__ import annotations

from minitf._src.data.api import distributing, storing
from minitf._src.data.api.base import DatasetBase, Name
from minitf._src.data.api.methods.batching import BatchMethods
from minitf._src.data.api.methods.combining import CombiningMethods
from minitf._src.data.api.methods.creating import SourceMethods
from minitf._src.data.api.methods.inspecting import InspectionMethods
from minitf._src.data.api.methods.mapping import MappingMethods
from minitf._src.data.api.methods.selecting import SelectionMethods
from minitf._src.data.options import Options, OptionsDataset, debug_mode
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.data.stages.prefetching import PrefetchDataset
from minitf._src.data.variants import integer
from minitf._src.ops.hints import IntLike


class Dataset(
    SourceMethods,
    BatchMethods,
    MappingMethods,
    SelectionMethods,
    CombiningMethods,
    InspectionMethods,
):
    """A sequence of elements that can be read many times. Methods return new datasets.

    Start from a source such as `from_tensor_slices`, chain methods, and iterate. Nothing is
    computed until then. `len` works wherever the cardinality is known and finite.

    >>> ds = tf.data.Dataset.range(10).filter(lambda x: x % 2 == 0).map(lambda x: x * x).batch(2)
    >>> [x.numpy().tolist() for x in ds]
    [[0, 4], [16, 36], [64]]
    """

    def prefetch(self, buffer_size: IntLike | None, name: Name = None) -> Dataset:
        """Reads ahead on a thread, while the consumer works.

        Args:
            buffer_size: How many elements may be waiting, or `tf.data.AUTOTUNE`.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(3).prefetch(tf.data.AUTOTUNE)]
        [0, 1, 2]
        """
        size = integer(AUTOTUNE if buffer_size is None else buffer_size, "buffer_size")
        return self if debug_mode.is_on else self._then(PrefetchDataset, buffer_size=size)

    cache = storing.cache
    snapshot, save, load = storing.snapshot, storing.save, staticmethod(storing.load)
    distribute = distributing.distribute

    def with_options(self, options: Options, name: Name = None) -> Dataset:
        """Sets options for the whole pipeline.

        Args:
            options: Those that are set in it replace any earlier settings.
            name: Has no effect.

        >>> options = tf.data.Options()
        >>> options.experimental_optimization.apply_default_optimizations = False
        >>> [int(x) for x in tf.data.Dataset.range(3).with_options(options)]
        [0, 1, 2]
        """
        return self._then(OptionsDataset, settings=dict(options.settings))


DatasetBase.full_class = Dataset
