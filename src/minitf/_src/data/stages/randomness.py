"""What stages that draw random numbers share."""

from dataclasses import KW_ONLY, field
from typing import Any

import numpy as np

from minitf._src.core import keys
from minitf._src.core.arrays import Array
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.reading.epochs import Epochs
from minitf._src.graph.tensor import EagerTensor, Tensor


class RandomStage(DatasetOp):
    """It is random if it has a `key`, from `seeds.stage_key`."""

    _: KW_ONLY
    key: Tensor | None = None
    each_iteration: bool = True
    epochs: Epochs | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.key is not None and self.epochs is None:
            words = self.key.array if isinstance(self.key, EagerTensor) else np.zeros(2, np.uint64)
            if not self.each_iteration:
                words = words * np.array([0, 1], np.uint64)  # Nor does the outer element count.
            self.__dict__["epochs"] = Epochs(words, self.each_iteration)
        super().__post_init__()

    @property
    def epochs_drawn(self) -> Any:
        return self.epochs

    def pair(self, cursor: Cursor) -> Array:
        assert self.epochs is not None
        return cursor.key(self.epochs)


class SeededStage(RandomStage):
    """A stage with a `seed` argument, which draws for itself."""

    _: KW_ONLY
    seed: int = 0
    has_seed: bool = field(default=False, repr=False)
    global_salt: int = field(default=0, repr=False)

    def word(self, cursor: Cursor) -> Array:
        """The one word that this pass draws from."""
        if cursor.scratch is None:
            own, shared = self.pair(cursor)
            parts = (own, self.global_salt, self.seed) if self.has_seed else (shared,)
            cursor.scratch = keys.fold(*parts)
        return cursor.scratch
