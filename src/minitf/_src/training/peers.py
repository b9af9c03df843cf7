"""Feeding Keras and PyTorch. Each is imported only when it is asked for."""

import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf._src.core import nest
from minitf.data import Dataset


def writable_batches(dataset: Dataset) -> Iterator[Any]:
    """Copies, since both libraries may take an array's memory as their own."""
    for element in dataset.as_numpy_iterator():
        yield nest.map_leaves(lambda x: x.copy() if isinstance(x, np.ndarray) else x, element)


def to_keras(dataset: Dataset) -> Any:
    """A `keras.utils.PyDataset` of the batches, for `fit`. An unknown length is counted first."""
    length = int(dataset.cardinality(exact=True))
    if length < 1:
        problem = "never ends: set an epoch's length with take(n)" if length else "is empty"
        raise ValueError(f"Keras needs a number of steps, and this dataset {problem}.")

    class Batches(importlib.import_module("keras").utils.PyDataset):  # type: ignore[misc]
        def __len__(self) -> int:
            return length

        def on_epoch_begin(self) -> None:
            self.batches, self.drawn = writable_batches(dataset), 0

        def __getitem__(self, index: int) -> Any:
            """Keras may shuffle its indices, so each call simply gets the next batch."""
            if not 0 <= index < length:
                raise IndexError(index)
            if self.drawn == length:
                self.on_epoch_begin()
            self.drawn += 1
            if (batch := next(self.batches, None)) is None:
                raise ValueError(f"This pass ended before the {length} batches that were counted.")
            return batch

    batches = Batches(workers=1)
    batches.on_epoch_begin()
    return batches


def to_torch(dataset: Dataset) -> Any:
    """An `IterableDataset` of the elements, for `DataLoader(..., batch_size=None)`."""
    from minitf._src.training.torch_feed import Feed, SizedFeed  # It imports torch.

    return (SizedFeed if dataset.cardinality() >= 0 else Feed)(dataset)
