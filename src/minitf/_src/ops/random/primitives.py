"""The ops that draw numbers. Each is a pure function of a key, its first input.

The key is a scalar, or, once vectorised, a column. The output and the parameters then have the
same first axis, so one kernel serves both.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.batching import all_batched
from minitf._src.ops.elementwise import Elementwise
from minitf._src.ops.random import sampling
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder, by_kernel
from minitf._src.runtime.native.scalars import Index
from minitf._src.runtime.native.values import Value, flat_index

WORD = TensorSpec((), dtypes.uint64)


@dataclass(frozen=True)
class SeedToKey(Op):
    """The key that a stateless function's seed, a pair of integers, stands for."""

    batch_dims: int = 0

    def kernel(self, seed: Array) -> Array:
        self._check(TensorShape(seed.shape))
        return keys.fold(seed[..., 0], seed[..., 1])

    def infer(self, seed: Tensor) -> TensorSpec:
        self._check(seed.shape)
        return TensorSpec(seed.shape[:1] if self.batch_dims else (), dtypes.uint64)

    def _check(self, shape: TensorShape) -> None:
        if not shape[self.batch_dims :].is_compatible_with([2]):
            raise ValueError(f"A stateless seed must have shape [2], not {shape}.")

    def batch(self, batched: Batched, seed: Tensor) -> Tensor:
        return SeedToKey(1)(seed)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), TensorSpec([2], draw.choice(dtypes.INDICES))

    def native(self, b: Builder, seed: Value) -> Any:
        return keys.fold(seed.with_shape([2])[0], seed[1])


@dataclass(frozen=True)
class Sampler(Op):
    """Takes a key, a shape, and any parameters, which must broadcast to that shape."""

    dtype: DType
    gives: ClassVar[Sequence[DType]] = dtypes.FLOATS
    example_ranges: ClassVar[Sequence[tuple[float, float]]] = ()  # One for each parameter.
    allocates = True

    def sample(self, *words_and_parameters: Any, **_: Any) -> Array:
        """`sample(words, *parameters)`: a draw for each item of these equally long vectors."""
        raise NotImplementedError

    def kernel(self, key: Array, shape: Array, *parameters: Array) -> Array:
        sizes = shape.tolist()
        if shape.ndim != 1 or min(sizes, default=0) < 0:
            raise ValueError(f"The shape must be a vector of sizes, none negative, not {sizes}.")
        words = keys.bits(key, math.prod(sizes)).reshape(-1)
        values = self.sample(words, *(_spread(each, key, sizes) for each in parameters))
        return values.astype(self.dtype.storage, copy=False).reshape((*key.shape, *sizes))

    def infer(self, key: Tensor, shape: Tensor, *parameters: Tensor) -> TensorSpec:
        shape.shape.assert_has_rank(1)
        return TensorSpec(key.shape + TensorShape(static_shape(shape)), self.dtype)

    def batch(self, batched: Batched, key: Tensor, shape: Tensor, *parameters: Tensor) -> Any:
        if batched[1]:
            return NotImplemented
        key, *columns = all_batched((batched[0], *batched[2:]), (key, *parameters))
        return self(key, shape, *columns)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        shape = draw.shape()
        parameters = [
            Within(TensorSpec(draw.broadcastable(shape), dtypes.float32), *limits)
            for limits in cls.example_ranges
        ]
        return cls(draw.choice(cls.gives)), WORD, np.array(shape, np.int32), *parameters


def _spread(parameter: Array, key: Array, sizes: list[int]) -> Array:
    """The parameter's value for each item of the output, as a vector. Floats become float64."""
    own = parameter.shape[key.ndim :]
    padded = (1,) * (len(sizes) - len(own)) + own
    if len(own) > len(sizes) or any(a not in (1, b) for a, b in zip(padded, sizes, strict=True)):
        raise ValueError(f"A parameter of shape {list(own)} does not broadcast to {sizes}.")
    spread = np.empty(
        (*key.shape, *sizes), float if parameter.dtype.kind == "f" else parameter.dtype
    )
    spread[...] = parameter.reshape(key.shape + padded)
    return spread.reshape(-1)


def random_words(b: Builder, key: Value, shape: Sequence[Index]) -> Any:
    """`keys.bits` in native code."""
    word = key.with_shape([]).at()
    b.check_shape(shape)
    return b.lazy(
        shape, np.uint64, lambda *i: keys.word(word, flat_index(shape, i)), 10, len(shape)
    )


def _by_sample(op: Sampler, b: Builder, key: Value, shape: Value) -> Any:
    """The `native` rule of a sampler that rejects nothing."""
    words = random_words(b, key, shape.with_shape([shape.size]).indices())
    return op.sample(words).astype(op.dtype.storage)


class RandomUniform(Sampler):
    def sample(self, words: Array) -> Array:
        return sampling.uniform(words, self.dtype.storage)

    native = _by_sample


class RandomUniformFullInt(Sampler):
    gives = dtypes.INTEGERS

    def sample(self, words: Array) -> Array:
        return words

    native = _by_sample


class RandomUniformInt(Sampler):
    def sample(self, words: Array, low: Array, high: Array) -> Array:
        if (is_empty := low >= high).any():
            raise ValueError(
                f"Need minval < maxval, but got {low[is_empty][0]} and {high[is_empty][0]}."
            )
        # Unsigned arithmetic wraps, so it is right even for a span too wide for the dtype.
        start = low.astype(np.uint64)
        return start + sampling.below(words, high.astype(np.uint64) - start)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        bound = TensorSpec((), draw.choice(dtypes.INDICES))
        shape = np.array(draw.shape(), np.int32)
        return cls(bound.dtype), WORD, shape, Within(bound, -9, 1), Within(bound, 1, 2**31 - 1)

    def native(self, b: Builder, key: Value, shape: Value, low: Any, high: Any) -> Any:
        words = random_words(b, key, shape.with_shape([shape.size]).indices())
        b.require_all(low < high)
        start, stop = (views.broadcast(x, words.shape).astype(np.uint64) for x in (low, high))
        return (start + sampling.below(words, stop - start)).astype(self.dtype.storage)


class RandomStandardNormal(Sampler):
    def sample(self, words: Array) -> Array:
        return sampling.normal(words, self.dtype.storage)

    native = _by_sample


class TruncatedNormal(Sampler):
    def sample(self, words: Array) -> Array:
        return sampling.truncated_normal(words, self.dtype.storage)


class ParameterizedTruncatedNormal(Sampler):
    example_ranges = ((-3, 3), (0.5, 2), (-2, 0), (0.5, 9))

    def sample(self, words: Array, mean: Array, stddev: Array, low: Array, high: Array) -> Array:
        ends = (low - mean) / stddev, (high - mean) / stddev
        if (is_bad := ~((stddev > 0) & (ends[0] < ends[1]))).any():
            given = [float(x[is_bad][0]) for x in (mean, stddev, low, high)]
            raise ValueError(
                "Need a finite mean, a finite stddev above 0 and minval < maxval, but the four "
                f"are {given}."
            )
        return np.clip(mean + stddev * sampling.normal_between(words, *ends), low, high)


class RandomGamma(Sampler):
    """Takes alpha and beta. Never gives 0, so a ratio or a logarithm of draws is a number."""

    example_ranges = ((0, 3), (0.5, 2))

    def sample(self, words: Array, alpha: Array, beta: Array) -> Array:
        return np.maximum(sampling.gamma(words, alpha) / beta, np.finfo(self.dtype.storage).tiny)


class RandomPoisson(Sampler):
    gives = dtypes.FLOATS + dtypes.INDICES
    example_ranges = ((0, 40),)

    def sample(self, words: Array, rate: Array) -> Array:
        return sampling.poisson(words, rate)


class RandomBinomial(Sampler):
    gives = dtypes.FLOATS + dtypes.INDICES
    example_ranges = ((0, 40), (0, 1))

    def sample(self, words: Array, trials: Array, chance: Array) -> Array:
        return sampling.binomial(words, trials, chance)


class StretchUnit(Elementwise):
    """Map [0, 1) onto [low, high). Plain arithmetic would now and then round up to `high`."""

    arity = 3
    accepts = dtypes.FLOATS

    def kernel(self, unit: Array, low: Array, high: Array) -> Array:
        # Halves, because the whole distance may be more than the dtype can hold.
        half_way = unit * (high / 2 - low / 2)
        stretched, last = low + half_way + half_way, np.nextafter(high, low)
        return np.where(np.where(low < high, stretched > last, stretched < last), last, stretched)

    def partials(self, dy: Tensor, y: Tensor, unit: Tensor, low: Tensor, high: Tensor) -> Gradients:
        return None, dy * (1 - unit), dy * unit

    @classmethod
    def example(cls, draw: Draw) -> Example:
        unit = draw.spec(cls.accepts)
        bound = TensorSpec(draw.broadcastable(unit.shape.as_list()), unit.dtype)
        return cls(), Within(unit, 0.1, 0.9), bound, bound

    native = by_kernel
