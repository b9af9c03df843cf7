"""Where random ops get their keys. No op has state: each hashes the key that it is given.

A function that draws has a hidden last input, a pair of words that say where in the run this
call is: which epoch, element, loop trip and call site. The first word holds only that, and
serves ops with a seed of their own. The second is also mixed with entropy, which comes from
the global seed if there is one, and serves all other ops.
"""

import collections
import itertools
import os
import random
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.func_graph import KEY
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import static_int
from minitf._src.ops.elementwise import Elementwise
from minitf._src.ops.hints import IntLike
from minitf._src.runtime.native.builder import Builder, by_kernel
from minitf._src.runtime.native.values import Value


class _Seeding:
    """All the random state there is. `set_seed` replaces it, which rewinds every count."""

    def __init__(self, seed: int | None) -> None:
        self.seed = seed
        self.generator = random.Random(None if seed is None else seed % 2**64)
        self.op_counts: dict[int | None, Any] = collections.defaultdict(itertools.count)
        self.call_counts: weakref.WeakKeyDictionary[FunctionDef, Any] = weakref.WeakKeyDictionary()

    def entropy(self) -> int:
        # The system's differs in forked workers too.
        is_seeded = self.seed is not None
        return self.generator.getrandbits(64) if is_seeded else int.from_bytes(os.urandom(8))


_seeding = _Seeding(None)


def set_seed(seed: IntLike | None) -> None:
    """Make all that follows repeatable, or, with None, stop doing so.

    Args:
        seed: Any integer.

    >>> tf.random.set_seed(1)
    >>> first = tf.random.uniform([])
    >>> tf.random.set_seed(1)
    >>> bool(tf.random.uniform([]) == first)
    True
    >>> tf.random.set_seed(None)
    """
    global _seeding
    _seeding = _Seeding(None if seed is None else static_int(seed, "seed"))


@dataclass(frozen=True)
class FoldKey(Op):
    """Another pair of words, for a place within the one that this pair stands for."""

    salts: tuple[int, int]
    can_raise = False

    def kernel(self, key: Array) -> Array:
        return keys.fold(key, np.array(self.salts, np.uint64))

    def infer(self, key: Tensor) -> TensorSpec:
        return key.spec

    def batch(self, batched: Batched, key: Tensor) -> Tensor:
        return self(key)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls((draw.integer(0, 9), draw.integer(0, 9))), KEY

    def native(self, b: Builder, key: Value) -> Any:
        return keys.fold(key, b.constant(np.array(self.salts, np.uint64)))


@dataclass(frozen=True)
class DrawKey(Op):
    """The one word that a random op draws from."""

    salt: int
    has_own_seed: bool
    can_raise = False

    def kernel(self, key: Array) -> Array:
        return keys.fold(key[..., 0 if self.has_own_seed else 1], self.salt)

    def infer(self, key: Tensor) -> TensorSpec:
        return TensorSpec(key.shape[:-1], dtypes.uint64)

    def batch(self, batched: Batched, key: Tensor) -> Tensor:
        return self(key)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.integer(0, 9), draw.flag()), KEY

    native = by_kernel


class FoldInto(Elementwise):
    """A key that depends on a key and a word."""

    arity = 2
    accepts = (dtypes.uint64,)

    def kernel(self, key: Array, word: Array) -> Array:
        return keys.fold(key, word)

    native = by_kernel


def global_salt() -> int:
    """What the global seed adds to an op's own."""
    return 0 if _seeding.seed is None else int(keys.fold(1, _seeding.seed))


def eager_key(count: int = 0) -> Tensor:
    return EagerTensor(np.array([count, _seeding.entropy()], np.uint64))


def _next_site() -> int:
    assert scope.graph is not None
    scope.graph.random_sites += 1
    return scope.graph.random_sites


def op_key(seed: Any = None) -> Tensor:
    """The uint64 scalar that one stateful random op draws from."""
    own = None if seed is None else static_int(seed, "seed")
    pair = scope.graph.key() if scope.graph else eager_key(next(_seeding.op_counts[own]))
    if own is not None:
        return DrawKey(int(keys.fold(global_salt(), own)), True)(pair)
    return DrawKey(_next_site() if scope.graph else 0, False)(pair)


def call_key(function: FunctionDef) -> Tensor:
    """The last input for one call of a keyed function."""
    if scope.graph is None:
        return eager_key(next(_seeding.call_counts.setdefault(function, itertools.count())))
    site = _next_site()
    return FoldKey((site, site))(scope.graph.key())


def stage_key() -> Tensor:
    """The pair for a random stage of a dataset. Stages with equal seeds of their own agree."""
    return FoldKey((0, _next_site()))(scope.graph.key()) if scope.graph else eager_key()
