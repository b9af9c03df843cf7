"""`Generator`: a stream of random values whose place is kept in a Variable.

The state is laid out as in TensorFlow: the words of a counter, and then a key. Each call hashes
the state that it finds, and moves the counter on.
"""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, keys, nest
from minitf._src.core.arrays import Array, unbox
from minitf._src.core.hints import DTypeLike
from minitf._src.core.missing import NamesMissingClassMethods, NamesMissingMethods
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Effect, Op
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, reshape, stack, unstack, zeros, zeros_like
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor, static_int
from minitf._src.ops.hints import Sizes
from minitf._src.ops.math import reduce_prod
from minitf._src.ops.random import keyed
from minitf._src.ops.random.algorithms import Algorithm, as_algorithm
from minitf._src.ops.variable_cells import RANDOM_STATES
from minitf._src.ops.variables import Variable

_STEPS_PER_ITEM = 256  # TensorFlow's, so that states read the same.


@dataclass(frozen=True)
class RngReadAndSkip(Op):
    """Takes a state's handle and a number of items. It is one op so that threads can share it."""

    size: int
    effect = Effect.WRITES

    def kernel(self, handle: Array, count: Array) -> Array:
        cell, step = unbox(handle), np.zeros(self.size, np.int64)
        step[0] = count.item() * _STEPS_PER_ITEM
        with cell.lock:
            before, cell.value = cell.value, cell.value + step
        return before

    def infer(self, handle: Tensor, count: Tensor) -> TensorSpec:
        return TensorSpec([self.size], dtypes.int64)


class StateToKey(Op):
    can_raise = False

    def kernel(self, state: Array) -> Array:
        return keys.fold(0, *state.T)

    def infer(self, state: Tensor) -> TensorSpec:
        return TensorSpec(state.shape[:-1], dtypes.uint64)

    def batch(self, batched: Batched, state: Tensor) -> Tensor:
        return self(state)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), TensorSpec([draw.integer(2, 3)], dtypes.int64)


def _state_size(alg: Any) -> int:
    return 2 if as_algorithm(alg) is Algorithm.THREEFRY else 3


def _as_words(value: Any) -> Tensor:
    """int64s, from integers that may be written as unsigned."""
    signed = nest.map_structure(
        lambda x: (x + 2**63) % 2**64 - 2**63 if type(x) is int else x, value
    )
    words = convert_to_tensor(signed, dtype_hint=dtypes.int64)
    return cast(convert_indices("A generator's state", words), dtypes.int64)


def create_rng_state(seed: TensorLike, alg: Any) -> Tensor:
    """A generator's state, from an integer of any size or a vector of integers."""
    size = _state_size(alg)
    if isinstance(seed, int):
        return _as_words([seed >> 64 * place for place in range(size)])
    words = reshape(_as_words(seed), [-1])[:size]
    return concat([zeros([size], dtypes.int64), words], 0)[-size:]


def _from_key_counter(key: Any, counter: Any) -> Tensor:
    return concat([_as_words(counter), reshape(_as_words(key), [1])], 0)


class Generator(NamesMissingMethods, metaclass=NamesMissingClassMethods):
    """Random values from a state of its own, which can be read, saved, reset and split."""

    def __init__(
        self, copy_from: "Generator | None" = None, state: TensorLike | None = None, alg: Any = None
    ) -> None:
        if copy_from is not None and state is None and alg is None:
            state, alg = copy_from.state.read_value(), copy_from.algorithm
        elif copy_from is not None or state is None or alg is None:
            raise ValueError("Give `copy_from`, or `state` and `alg`, or use Generator.from_seed.")
        if not isinstance(state, Variable):
            state = Variable(_as_words(state), trainable=False, name="StateVar")
        if state.dtype is not dtypes.int64 or state.shape != [_state_size(alg)]:
            raise ValueError(
                f"The state must be {_state_size(alg)} int64s, but is {state.dtype.name} of shape "
                f"{state.shape}."
            )
        self.state: Variable = state
        self.algorithm: int = as_algorithm(alg).value
        state.cell.mark_as_random_state()

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)
        self.state.cell.mark_as_random_state()

    @classmethod
    def from_state(cls, state: TensorLike, alg: Any) -> "Generator":
        """A generator that goes on from another's `state`."""
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: TensorLike, alg: Any = None) -> "Generator":
        """A generator whose values depend on the seed alone, and not on `set_seed`."""
        alg = alg or Algorithm.PHILOX
        return cls(state=create_rng_state(seed, alg), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> "Generator":
        """A generator seeded by the operating system."""
        return cls.from_seed(int.from_bytes(os.urandom(24)), alg)

    @classmethod
    def from_key_counter(cls, key: TensorLike, counter: TensorLike, alg: Any) -> "Generator":
        """A generator whose state is the words of the counter and then the key."""
        return cls(state=_from_key_counter(key, counter), alg=alg)

    @property
    def key(self) -> Tensor:
        """The part of the state that drawing does not change."""
        return self.state.read_value()[-1]

    def reset(self, state: TensorLike) -> None:
        """Go on from this state."""
        self.state.assign(_as_words(state))

    def reset_from_seed(self, seed: TensorLike) -> None:
        """Start again as `from_seed` would."""
        self.reset(create_rng_state(seed, self.algorithm))

    def reset_from_key_counter(self, key: TensorLike, counter: TensorLike) -> None:
        """Start again as `from_key_counter` would."""
        self.reset(_from_key_counter(key, counter))

    def skip(self, delta: TensorLike) -> Tensor:
        """Move on as if `delta` values had been drawn. Returns the state from before."""
        count = cast(convert_indices("skip", delta), dtypes.int64)
        return RngReadAndSkip(_state_size(self.algorithm))(self.state.handle, count)

    def _next_key(self, shape: Any) -> Tensor:
        return StateToKey()(self.skip(reduce_prod(keyed.as_sizes(shape))))

    def uniform(
        self,
        shape: Sizes,
        minval: TensorLike | None = 0,
        maxval: TensorLike | None = None,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Values in [minval, maxval). With both None, integers from the dtype's whole range."""
        return keyed.uniform(self._next_key(shape), shape, minval, maxval, dtype)

    def uniform_full_int(
        self, shape: Sizes, dtype: DTypeLike = dtypes.uint64, name: str | None = None
    ) -> Tensor:
        """Integers from the dtype's whole range."""
        return self.uniform(shape, None, None, keyed.allowed_dtype(dtype, dtypes.INTEGERS))

    def normal(
        self,
        shape: Sizes,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normally distributed values."""
        return keyed.normal(self._next_key(shape), shape, mean, stddev, dtype)

    def truncated_normal(
        self,
        shape: Sizes,
        mean: TensorLike = 0.0,
        stddev: TensorLike = 1.0,
        dtype: DTypeLike = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normally distributed values, all within two standard deviations of the mean."""
        return keyed.normal(self._next_key(shape), shape, mean, stddev, dtype, truncated=True)

    def binomial(
        self,
        shape: Sizes,
        counts: TensorLike,
        probs: TensorLike,
        dtype: DTypeLike = dtypes.int32,
        name: str | None = None,
    ) -> Tensor:
        """How many of `counts` trials succeed, each with the chance `probs`."""
        return keyed.binomial(self._next_key(shape), shape, counts, probs, dtype)

    def make_seeds(self, count: TensorLike = 1) -> Tensor:
        """Seeds for the stateless functions, as the columns of a [2, count] matrix."""
        words = self.uniform_full_int([count], dtypes.int64)
        return stack([words, zeros_like(words)])

    def split(self, count: TensorLike = 1) -> list["Generator"]:
        """New generators, independent of this one and of each other."""
        count = static_int(count, "count")
        words = unstack(self.uniform_full_int([count], dtypes.int64), count)
        return [Generator.from_seed(word, self.algorithm) for word in words]


def move_generators_on(seed: int) -> None:
    """Take each generator to a far place in its stream, so that a copy of it draws afresh."""
    for cell in list(RANDOM_STATES):
        step = np.zeros_like(cell.value)
        step[0] = keys.fold(0, seed).view(np.int64)
        with cell.lock:
            cell.value = cell.value + step


_global_generator: Generator | None = None


def get_global_generator() -> Generator:
    """The shared generator. It is seeded by the operating system when first asked for."""
    global _global_generator
    if _global_generator is None:
        with init_scope():
            _global_generator = Generator.from_non_deterministic_state()
    return _global_generator


def set_global_generator(generator: Generator) -> None:
    """Replace the shared generator. Functions that are already traced keep the old one."""
    global _global_generator
    _global_generator = generator
