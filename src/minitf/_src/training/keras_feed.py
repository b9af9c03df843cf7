"""A dataset as Keras reads it. This imports Keras, so it loads on first use."""

import warnings
from collections.abc import Iterator
from typing import Any

import keras

from minitf._src.data.api.base import DatasetBase
from minitf._src.training.peers import writable_batches


class Batches(keras.utils.PyDataset):  # type: ignore[misc]
    """A stream behind the interface of a list. `length` is None if it is unknown or endless."""

    def __init__(self, dataset: DatasetBase, length: int | None) -> None:
        super().__init__(workers=1)
        self.dataset, self._length, self._is_in_epoch = dataset, length, False
        self._start_pass()

    @property
    def num_batches(self) -> int | None:
        return self._length

    def __len__(self) -> int:
        if self._length is None:
            raise TypeError("The number of batches is not known.")
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return writable_batches(self.dataset)

    def _start_pass(self) -> None:
        self._batches, self._drawn = iter(self), 0

    def on_epoch_begin(self) -> None:
        self._is_in_epoch = True
        self._start_pass()

    def on_epoch_end(self) -> None:
        self._is_in_epoch = False

    def __getitem__(self, index: int) -> Any:
        """In an epoch, where Keras may shuffle its indices, any index gets the next batch."""
        if index < 0 or (self._length is not None and index >= self._length):
            raise IndexError(index)
        if self._drawn == self._length or (index < self._drawn and not self._is_in_epoch):
            self._start_pass()
        batch = self._next_batch()
        while self._drawn <= index and not self._is_in_epoch:
            batch = self._next_batch()
        return batch

    def _next_batch(self) -> Any:
        if (batch := next(self._batches, None)) is None:
            self._batches = iter(self)
            if (batch := next(self._batches, None)) is None:
                raise ValueError("The dataset is empty.")
            if self._length is not None:
                warnings.warn(
                    f"This pass ended after {self._drawn} of the {self._length} batches that were "
                    "counted. The rest come from the next pass.",
                    stacklevel=3,
                )
        self._drawn += 1
        return batch
