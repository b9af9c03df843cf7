"""The Dataset methods that make one dataset of several."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes, nest
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api import recipes
from minitf._src.data.api.base import DatasetBase, Name
from minitf._src.data.stages import (
    combining,
)
from minitf._src.functions.structure import joined

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class CombiningMethods(DatasetBase):
    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: Name = None) -> Dataset:
        """Elements side by side, in the structure that the datasets are given in."""
        if (datasets is None) == (not args):
            raise TypeError("Pass the datasets to zip either by position or as `datasets`.")
        given = datasets if not args else args[0] if len(args) == 1 else args
        if isinstance(given, list):
            raise TypeError("zip takes a tuple or a dict of datasets, not a list.")
        leaves = _datasets(nest.flatten(given), "zip")
        structure = nest.map_leaves(lambda each: each._structure, given)
        return DatasetBase.from_op(combining.ZipDataset, structure, sources=leaves)

    def enumerate(self, start: Any = 0, name: Name = None) -> Dataset:
        """`(index, element)` pairs."""
        return self.zip(self.full_class.counter(start), self)

    def concatenate(self, dataset: Dataset, name: Name = None) -> Dataset:
        """This dataset's elements, and then the other's."""
        structure = _common_structure(_datasets([self, dataset], "concatenate"))
        return self.from_op(combining.ConcatenateDataset, structure, source=self, another=dataset)

    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each index in `choice_dataset`, the next element of that dataset."""
        if _datasets([choice_dataset], "choose_from_datasets")[0]._structure != _INDEX:
            raise TypeError("`choice_dataset` must yield scalar int64 indices.")
        return _directed(datasets, choice_dataset, stop_on_empty_dataset, reaches_all=False)

    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[Dataset],
        weights: Any = None,
        seed: Any = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> Dataset:
        """Each element comes from a dataset drawn by the weights, which may be a dataset too."""
        draws = DatasetBase.full_class.random(seed, rerandomize_each_iteration)
        given = _datasets(datasets, "sample_from_datasets")
        kept, choices, reaches_all = recipes.weighted_choices(given, weights, draws)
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
