"""Feeding Keras and PyTorch. Each is imported only when it is asked for."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf._src.core import nest
from minitf._src.data.api.base import DatasetBase
from minitf.data import Dataset


def writable_batches(dataset: DatasetBase) -> Iterator[Any]:
    """Copies, since both libraries may take an array's memory as their own."""
    for element in dataset.as_numpy_iterator():
        yield nest.map_leaves(lambda x: x.copy() if isinstance(x, np.ndarray) else x, element)


def to_keras(dataset: Dataset) -> Any:
    """A `keras.utils.PyDataset` of the batches, for `fit`. An unknown length is counted first.

    Args:
        dataset: A finite dataset of batches.

    >>> model.fit(tf.training.to_keras(ds.batch(32)), epochs=3)  # doctest: +SKIP
    """
    length = int(dataset.cardinality(exact=True))
    if length < 1:
        problem = "never ends: set an epoch's length with take(n)" if length else "is empty"
        raise ValueError(f"Keras needs a number of steps, and this dataset {problem}.")
    from minitf._src.training.keras_feed import Batches  # It imports Keras.

    return Batches(dataset, length)


def to_torch(dataset: Dataset) -> Any:
    """An `IterableDataset` of the elements, for `DataLoader(..., batch_size=None)`.

    Args:
        dataset: Batch it first, if batches are wanted.

    >>> loader = DataLoader(tf.training.to_torch(ds.batch(32)), batch_size=None)  # doctest: +SKIP
    """
    from minitf._src.training.torch_feed import Feed, SizedFeed  # It imports torch.

    return (SizedFeed if dataset.cardinality() >= 0 else Feed)(dataset)
