"""The op behind the candidate samplers: drawing classes, with or without repeats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.random import sampling
from minitf._src.ops.random.primitives import WORD

MOST_TRIES = 2**25
_AT_ONCE = 2**20  # Draws, over all rows.


@dataclass(frozen=True)
class DrawClasses(Op):
    """Takes a key and the number of classes, or, if they are "weighted", their running weights.

    Gives `count` classes, and how many draws it took to find them.
    """

    distribution: str
    count: int
    unique: bool

    def kernel(self, key: Array, extent: Array) -> tuple[Array, Array]:
        if not self.unique:
            return self._drawn(key, extent, self.count), np.full(key.shape, self.count, np.int64)
        classes, tries = self._distinct(key.reshape(-1), extent, 2 * self.count)
        return classes.reshape(*key.shape, self.count), tries.reshape(key.shape)

    def _drawn(self, key: Array, extent: Array, tries: int) -> Array:
        words = keys.bits(key, tries)
        if self.distribution == "uniform":
            return sampling.below(words, extent.astype(np.uint64)).astype(np.int64)
        units = keys.unit_floats(words)
        if self.distribution == "log_uniform":
            return np.minimum(np.expm1(units * np.log1p(extent)).astype(np.int64), extent - 1)
        return np.searchsorted(extent, units * extent[-1], "right").astype(np.int64)

    def _distinct(self, key: Array, extent: Array, tries: int) -> tuple[Array, Array]:
        """The first distinct classes that each key draws. Keys that find too few try more."""
        drawn = self._drawn(key, extent, tries)
        is_new = _is_first_of_its_value(drawn)
        found = np.cumsum(is_new, -1)
        is_done = found[:, -1] >= self.count
        classes = np.empty((len(key), self.count), np.int64)
        kept = is_new & (found <= self.count) & is_done[:, np.newaxis]
        classes[is_done] = drawn[kept].reshape(-1, self.count)
        taken = (found < self.count).sum(-1, dtype=np.int64) + 1
        left = np.flatnonzero(~is_done)
        if len(left) and tries >= MOST_TRIES:
            raise ValueError(
                f"{tries} draws gave only {found[left[0], -1]} different classes, and "
                f"`num_sampled` is {self.count}. Ask for fewer, or pass unique=False."
            )
        more = min(4 * tries, MOST_TRIES)
        step = max(_AT_ONCE // more, 1)
        for start in range(0, len(left), step):
            rows = left[start : start + step]
            classes[rows], taken[rows] = self._distinct(key[rows], extent, more)
        return classes, taken

    def infer(self, key: Tensor, extent: Tensor) -> tuple[TensorSpec, TensorSpec]:
        classes = key.shape.concatenate([self.count])
        return TensorSpec(classes, dtypes.int64), TensorSpec(key.shape, dtypes.int64)

    def batch(self, batched: Batched, key: Tensor, extent: Tensor) -> Any:
        return NotImplemented if batched[1] else self.apply(key, extent)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        distribution = draw.choice(["uniform", "log_uniform", "weighted"])
        extent = np.cumsum([0, 5.0, 0, 1, 1, 2]) if distribution == "weighted" else np.array(5)
        return cls(distribution, draw.integer(1, 4), draw.flag()), WORD, extent


def _is_first_of_its_value(rows: Array) -> Array:
    order = np.argsort(rows, kind="stable")
    ordered = np.take_along_axis(rows, order, -1)
    is_first = np.ones(rows.shape, bool)
    np.put_along_axis(is_first, order[:, 1:], ordered[:, 1:] != ordered[:, :-1], -1)
    return is_first
