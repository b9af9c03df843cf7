"""The Dataset methods that choose elements and their order."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api import sampling
from minitf._src.data.api.base import DatasetBase, Name
from minitf._src.data.api.methods.arguments import seeding_arguments
from minitf._src.data.api.split_warning import note_cut
from minitf._src.data.stages import combining, selecting, sharding, shuffling
from minitf._src.data.variants import integer
from minitf._src.ops.hints import IntLike

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class SelectionMethods(DatasetBase):
    def take(self, count: IntLike, name: Name = None) -> Dataset:
        """The first `count` elements, or all if it is negative.

        Args:
            count: How many to keep. The dataset may have fewer.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(10).take(3)]
        [0, 1, 2]
        """
        note_cut(self._handle.stage, "take")
        return self._then(selecting.TakeDataset, count=integer(count, "count"))

    def skip(self, count: IntLike, name: Name = None) -> Dataset:
        """All but the first `count` elements, or none if it is negative.

        Args:
            count: How many to pass over. The dataset may have fewer.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(10).skip(7)]
        [7, 8, 9]
        """
        note_cut(self._handle.stage, "skip")
        return self._then(selecting.SkipDataset, count=integer(count, "count"))

    def shard(self, num_shards: IntLike, index: IntLike, name: Name = None) -> Dataset:
        """Every `num_shards`-th element, from `index` on.

        Args:
            num_shards: How many parts the dataset is dealt into.
            index: Which part this is, from 0.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(8).shard(3, 1)]
        [1, 4, 7]
        """
        return self._then(sharding.ShardDataset, **_shard(num_shards, index))

    def shard_evenly(self, num_shards: IntLike, index: IntLike, remainder: str = "pad") -> Dataset:
        """Like `shard`, with one length for every index. Padding yields `(element, is_real)`.

        Args:
            num_shards: How many parts the dataset is dealt into.
            index: Which part this is, from 0.
            remainder: "pad" fills up the parts that are short, and "drop" cuts those that are long.

        >>> [bool(is_real) for _, is_real in tf.data.Dataset.range(5).shard_evenly(2, 1)]
        [True, True, False]
        """
        if remainder not in ("pad", "drop"):
            raise ValueError(f'`remainder` must be "pad" or "drop", not {remainder!r}.')
        pads, marked = remainder == "pad", (self._structure, TensorSpec((), dtypes.bool))
        return self.from_op(
            sharding.EvenShardDataset,
            marked if pads else self._structure,
            source=self,
            pads=pads,
            **_shard(num_shards, index),
        )

    def unique(self, name: Name = None) -> Dataset:
        """The first of each distinct element.

        Args:
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.from_tensor_slices([3, 1, 3, 2, 1]).unique()]
        [3, 1, 2]
        """
        spec = self._structure
        if not (isinstance(spec, TensorSpec) and (spec.dtype.is_integer or spec.dtype == "string")):
            raise TypeError(f"unique needs elements that are one integer or string, not {spec!r}.")
        return self._then(selecting.UniqueDataset)

    def ignore_errors(self, log_warning: bool = False, name: Name = None) -> Dataset:
        """The elements that do not fail.

        Args:
            log_warning: Whether to report each error that is passed over.
            name: Has no effect.

        >>> ds = tf.data.Dataset.from_tensor_slices(["1", "two", "3"]).map(tf.strings.to_number)
        >>> [int(x) for x in ds.ignore_errors()]
        [1, 3]
        """
        return self._then(selecting.IgnoreErrorsDataset, log_warning=bool(log_warning))

    rejection_resample = sampling.rejection_resample

    def shuffle(
        self,
        buffer_size: IntLike,
        seed: IntLike | None = None,
        reshuffle_each_iteration: bool | None = True,
        name: Name = None,
    ) -> Dataset:
        """Each element is drawn at random from a buffer, which the next one then refills.

        Args:
            buffer_size: How many elements the buffer holds. For every order to be equally likely,
                it must hold them all.
            seed: Makes the orders repeatable.
            reshuffle_each_iteration: Whether each pass has an order of its own.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(5).shuffle(5, seed=1)]
        [3, 1, 4, 0, 2]
        """
        seeding = seeding_arguments(
            seed, reshuffle_each_iteration is None or reshuffle_each_iteration
        )
        size = integer(buffer_size, "buffer_size")
        return self._then(shuffling.ShuffleDataset, buffer_size=size, **seeding)

    def global_shuffle(
        self, seed: IntLike | None = None, reshuffle_each_iteration: bool = True, name: Name = None
    ) -> Dataset:
        """A random order of all the elements, with no buffer. It needs random access.

        Args:
            seed: Makes the orders repeatable.
            reshuffle_each_iteration: Whether each pass has an order of its own.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(5).global_shuffle(seed=1)]
        [0, 4, 2, 1, 3]
        """
        self._require_access("global_shuffle")
        if (length := self._handle.stage.bounds.cardinality) < 0:
            raise TypeError("global_shuffle needs a finite dataset: shuffle before repeat().")
        seeding = seeding_arguments(seed, reshuffle_each_iteration)
        order = self.from_op(shuffling.PermutationDataset, None, length=length, **seeding)
        return self._then(shuffling.GatherDataset, indices=order)

    def repeat(self, count: IntLike | None = None, name: Name = None) -> Dataset:
        """`count` passes over the dataset, or endless ones.

        Args:
            count: The number of passes. None or -1 never stops.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(3).repeat(2)]
        [0, 1, 2, 0, 1, 2]
        """
        passes = -1 if count is None else integer(count, "count")
        return self._then(combining.RepeatDataset, count=passes)


def _shard(num_shards: Any, index: Any) -> dict[str, Any]:
    return {"num_shards": integer(num_shards, "num_shards"), "index": integer(index, "index")}
