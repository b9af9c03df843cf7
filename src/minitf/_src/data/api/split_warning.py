"""The warning for splitting a dataset that reshuffles, which mixes the parts without a sign."""

import warnings
import weakref

from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.stages.shuffling import PermutationDataset, ShuffleDataset

_KEEP_ORDER = ("MapDataset", "BatchDataset", "PrefetchDataset", "OptionsDataset")
_cuts: weakref.WeakKeyDictionary[DatasetOp, set[str]] = weakref.WeakKeyDictionary()


def note_cut(dataset: DatasetOp, how: str) -> None:
    """Record a `take` or a `skip`, and warn the first time that one order has had both."""
    if not dataset.traits.is_random:
        return
    while dataset.type in _KEEP_ORDER:
        dataset = dataset.inputs[0]
    earlier = _cuts.setdefault(dataset, set())
    if earlier and how not in earlier and any(map(_reshuffles, stages(dataset))):
        warnings.warn(
            "This dataset is split with take and skip, but it is reshuffled for each epoch, so "
            "the two parts will overlap. Split before shuffling, or shuffle with "
            "reshuffle_each_iteration=False.",
            stacklevel=3,
        )
    earlier.add(how)


def _reshuffles(stage: DatasetOp) -> bool:
    return isinstance(stage, ShuffleDataset | PermutationDataset) and stage.each_iteration
