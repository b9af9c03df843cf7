"""The random ops that choose among given things: classes by their logits, or an order of rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.batching import all_batched, on_whole_columns
from minitf._src.ops.random import sampling
from minitf._src.ops.random.primitives import WORD, random_words
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import converted
from minitf._src.runtime.native.values import Value


def _sorting_order(b: Builder, words: Value) -> Value:
    """Random words spread evenly, so dealing them into buckets leaves little for insertion."""
    count = words.shape[0]
    buckets = b.stored(((words >> 32) * converted(count, np.uint64) >> 32).astype(np.int64))
    starts, order = b.copy(b.full([count + 1], np.int64(0))), b.allocate([count], np.int64)
    for i in b.range(count):
        starts.store([buckets.at(i) + 1], starts.load(buckets.at(i) + 1) + 1)
    for i in b.range(count):
        starts.store([i + 1], starts.load(i + 1) + starts.load(i))
    for i in b.range(count):
        order.store([place := starts.load(buckets.at(i))], i)
        starts.store([buckets.at(i)], place + 1)
    for i in b.range(count):
        own, gap = order.load(i), b.cell(i)
        with b.repeat() as go_on_if:
            go_on_if(gap.value > 0)
            go_on_if(words.at(other := order.load(gap.value - 1)) > words.at(own))
            order.store([gap.value], other)
            gap.value -= 1
        order.store([gap.value], own)
    return order


@dataclass(frozen=True)
class Multinomial(Op):
    """Takes a key, a matrix of logits, and how many classes to draw for each of its rows."""

    dtype: DType
    allocates = True

    def kernel(self, key: Array, logits: Array, count: Array) -> Array:
        if logits.ndim != key.ndim + 2 or not logits.shape[-1]:
            raise ValueError(
                f"The logits must be a matrix with a column for each class, not {logits.shape}."
            )
        if count.ndim or count < 0:
            raise ValueError(f"num_samples must be one integer, not negative, but is {count}.")
        words = keys.bits(keys.bits(key, logits.shape[-2]), int(count))
        return sampling.categorical(words, logits).astype(self.dtype.storage)

    def infer(self, key: Tensor, logits: Tensor, count: Tensor) -> TensorSpec:
        rows = logits.shape.with_rank((key.shape.rank or 0) + 2)[:-1]
        count.shape.assert_has_rank(0)
        return TensorSpec(rows.concatenate(static_shape(count) or [None]), self.dtype)

    def batch(self, batched: Batched, key: Tensor, logits: Tensor, count: Tensor) -> Any:
        if batched[2]:
            return NotImplemented
        return self(*all_batched(batched[:2], (key, logits)), count)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        count = np.array(draw.integer(0, 5), np.int32)
        return cls(draw.choice(dtypes.INDICES)), WORD, draw.spec(dtypes.FLOATS, 2, 2), count


class RandomShuffle(Op):
    """Takes a key and a tensor, and reorders that along its first axis."""

    can_raise = False

    def kernel(self, key: Array, value: Array) -> Array:
        if value.ndim == key.ndim:
            return value
        order = np.argsort(keys.bits(key, value.shape[key.ndim]))
        return value[np.arange(len(key))[:, np.newaxis], order] if key.ndim else value[order]

    def infer(self, key: Tensor, value: Tensor) -> TensorSpec:
        return value.spec

    batch = on_whole_columns

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), WORD, draw.spec()

    def native(self, b: Builder, key: Value, value: Value) -> Value:
        if not value.ndim:
            return value
        order = _sorting_order(b, b.stored(random_words(b, key, value.shape[:1])))
        return views.along(b.shared(value), 0, value.shape[0], order.at)
