"""Drawing among datasets and among classes, each composed from `Dataset.random`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.data.api.base import DatasetBase, Function
from minitf._src.data.api.elements import (
    as_arguments,
)
from minitf._src.functions.autograph import converted
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, constant, convert_to_tensor
from minitf._src.ops.hints import IntLike
from minitf._src.ops.math.arithmetic import divide_no_nan

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


def _uniform(draw: Tensor) -> Tensor:
    return cast(draw, dtypes.float64) / 2.0**32


def weighted_choices(
    datasets: Sequence[Dataset], weights: Any, draws: Dataset
) -> tuple[Sequence[Dataset], Dataset, bool]:
    """The datasets that can be drawn, the indices drawn, and whether each is sure to be."""

    def choose(shares: Any, draw: Tensor) -> Tensor:
        ends = math.cumsum(cast(shares, dtypes.float64))
        return math.reduce_sum(cast(ends[:-1] <= _uniform(draw) * ends[-1], dtypes.int64))

    if isinstance(weights, DatasetBase):
        return datasets, draws.zip(weights._dataset, draws).map(choose), False
    shares = convert_to_tensor([1.0] * len(datasets) if weights is None else weights)
    if not shares.shape.is_compatible_with([len(datasets)]):
        raise ValueError(f"{len(datasets)} datasets cannot have weights of shape {shares.shape}.")
    if (known := static_value(shares)) is not None:
        if not (np.isfinite(known).all() and known.min() >= 0 < known.max()):
            raise ValueError(f"`weights` must not be negative or all zero: {known.tolist()}.")
        datasets = [each for each, share in zip(datasets, known, strict=True) if share]
        shares = constant(known[known > 0])
    return datasets, draws.map(lambda draw: choose(shares, draw)), known is not None


def rejection_resample(
    self: Dataset,
    class_func: Function,
    target_dist: TensorLike,
    initial_dist: TensorLike | None = None,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Dataset:
    """`(class, element)` pairs, with elements dropped until classes have the target's shares.

    Args:
        class_func: Takes an element, and returns its class, an integer from 0.
        target_dist: The share that each class should have.
        initial_dist: The share that each has now. Without it, that is estimated along the way.
        seed: Makes the choice repeatable.
        name: Has no effect.

    >>> ds = tf.data.Dataset.range(6).rejection_resample(lambda x: x % 2, [0.0, 1.0], [0.5, 0.5])
    >>> [int(x) for _, x in ds]
    [1, 3, 5]
    """
    target = cast(target_dist, dtypes.float64)

    def classify(element: Any) -> Any:
        return convert_to_tensor(converted(class_func)(*as_arguments(element))), element

    def estimate(counts: Tensor, pair: Any) -> Any:
        counts += arrays.one_hot(pair[0], arrays.size(target), dtype=dtypes.float64)
        return counts, (counts, pair)

    def is_accepted(draw: Tensor, shares_and_pair: Any) -> Tensor:
        shares, (label, _) = shares_and_pair
        ratios = divide_no_nan(target, shares)
        return _uniform(draw) * math.reduce_max(ratios) < arrays.gather(ratios, label)

    pairs = self._map_whole(classify)
    if initial_dist is None:
        # Ten of each class smooths the start.
        known = pairs.scan(arrays.ones_like(target) * 10, estimate)
    else:
        known = self.zip(self.from_tensors(cast(initial_dist, dtypes.float64)).repeat(), pairs)
    accepted = self.zip(self.random(seed, True), known).filter(is_accepted)
    return accepted.map(lambda _, shares_and_pair: shares_and_pair[1])
