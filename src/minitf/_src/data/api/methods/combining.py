"""The Dataset methods that make one dataset of several."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes, nest
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api import sampling
from minitf._src.data.api.base import DatasetBase, Name
from minitf._src.data.stages import combining
from minitf._src.data.stages.concatenating import ConcatenateDataset
from minitf._src.functions.structure import joined
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.hints import IntLike, Nest

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class CombiningMethods(DatasetBase):
    @staticmethod
    def zip(
        *args: Nest[Dataset], datasets: Nest[Dataset] | None = None, name: Name = None
    ) -> Dataset:
        """Elements side by side, in the structure that the datasets are given in.

        Args:
            *args: Datasets, or one tuple or dict of them. The shortest sets the length.
            datasets: The same, by keyword.
            name: Has no effect.

        >>> ds = tf.data.Dataset.zip(tf.data.Dataset.range(2), tf.data.Dataset.counter(10))
        >>> [(int(a), int(b)) for a, b in ds]
        [(0, 10), (1, 11)]
        """
        if (datasets is None) == (not args):
            raise TypeError("Pass the datasets to zip either by position or as `datasets`.")
        given = datasets if not args else args[0] if len(args) == 1 else args
        if isinstance(given, list):
            raise TypeError("zip takes a tuple or a dict of datasets, not a list.")
        leaves = _datasets(nest.flatten(given), "zip")
        structure = nest.map_leaves(lambda each: each._structure, given)
        return DatasetBase.from_op(combining.ZipDataset, structure, sources=leaves)

    def enumerate(self, start: IntLike = 0, name: Name = None) -> Dataset:
        """`(index, element)` pairs.

        Args:
            start: The first element's index.
            name: Has no effect.

        >>> [(int(i), int(x)) for i, x in tf.data.Dataset.range(7, 9).enumerate()]
        [(0, 7), (1, 8)]
        """
        return self.zip(self.full_class.counter(start), self._dataset)

    def concatenate(self, dataset: Dataset, name: Name = None) -> Dataset:
        """This dataset's elements, and then the other's.

        Args:
            dataset: Its elements have the same structure and dtypes. Their shapes may differ.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(2).concatenate(tf.data.Dataset.range(7, 9))]
        [0, 1, 7, 8]
        """
        structure = _common_structure(_datasets([self, dataset], "concatenate"))
        return self.from_op(ConcatenateDataset, structure, source=self, another=dataset)

    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each index in `choice_dataset`, the next element of that dataset.

        Args:
            datasets: Their elements have the same structure and dtypes.
            choice_dataset: Scalar int64 positions in `datasets`.
            stop_on_empty_dataset: Whether choosing one that has run out ends it, or is passed over.

        >>> both = [tf.data.Dataset.counter(0), tf.data.Dataset.counter(100)]
        >>> choices = tf.data.Dataset.range(2).repeat(2)
        >>> [int(x) for x in tf.data.Dataset.choose_from_datasets(both, choices)]
        [0, 100, 1, 101]
        """
        if _datasets([choice_dataset], "choose_from_datasets")[0]._structure != _INDEX:
            raise TypeError("`choice_dataset` must yield scalar int64 indices.")
        return _directed(datasets, choice_dataset, stop_on_empty_dataset, reaches_all=False)

    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[Dataset],
        weights: TensorLike | Dataset | None = None,
        seed: IntLike | None = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> Dataset:
        """Each element comes from a dataset drawn by the weights, which may be a dataset too.

        Args:
            datasets: Their elements have the same structure and dtypes.
            weights: How likely each is to be drawn. By default, all are equally likely.
            seed: Makes the draws repeatable.
            stop_on_empty_dataset: Whether drawing one that has run out ends it, or is passed over.
            rerandomize_each_iteration: Whether each pass draws afresh.

        >>> both = [tf.data.Dataset.range(3), tf.data.Dataset.range(100, 103)]
        >>> [int(x) for x in tf.data.Dataset.sample_from_datasets(both, [0.5, 0.5], seed=1)]
        [100, 0, 1, 2, 101, 102]
        """
        draws = DatasetBase.full_class.random(seed, rerandomize_each_iteration)
        given = _datasets(datasets, "sample_from_datasets")
        kept, choices, reaches_all = sampling.weighted_choices(given, weights, draws)
        return _directed(kept, choices, stop_on_empty_dataset, reaches_all)


_INDEX = TensorSpec((), dtypes.int64)


def _datasets(given: Iterable[Any], method: str) -> tuple[Dataset, ...]:
    values = tuple(given)
    for value in values:
        if not isinstance(value, DatasetBase.full_class):
            raise TypeError(f"{method} takes datasets, but got {value!r}.")
    if not values:
        raise ValueError(f"{method} needs at least one dataset.")
    return values


def _common_structure(datasets: Sequence[Dataset]) -> Any:
    try:
        return functools.reduce(joined, (each._structure for each in datasets))
    except TypeError as error:
        raise TypeError(f"The datasets' elements do not match. {error}") from None


def _directed(
    datasets: Sequence[Dataset], choices: Dataset, stops: bool, reaches_all: bool
) -> Dataset:
    given = _datasets(datasets, "choose_from_datasets")
    return DatasetBase.from_op(
        combining.DirectedInterleaveDataset,
        _common_structure(given),
        selector=choices,
        sources=given,
        stop_on_empty_dataset=bool(stops),
        reaches_all=reaches_all,
    )
