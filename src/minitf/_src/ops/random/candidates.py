"""Candidate samplers, which draw the wrong answers that a model is trained against.

Each gives the classes that it drew, and how often it would expect to draw each true class and
each drawn one.
"""

import collections
import functools
import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.errors import InvalidArgumentError
from minitf._src.formats.numbers import NotANumberError, parse_numbers
from minitf._src.graph.scope import bad_value, executing_eagerly, init_scope
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import (
    TensorLike,
    convert_indices,
    convert_to_tensor,
    from_array,
    positive_int,
)
from minitf._src.ops.hints import FileName, IntLike
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.powers import expm1, log1p
from minitf._src.ops.math.reductions import reduce_max
from minitf._src.ops.math.scans import cumsum
from minitf._src.ops.random.class_draws import DrawClasses
from minitf._src.ops.seeds import op_key
from minitf._src.ops.text.families import static_text
from minitf._src.ops.text.initializers import read_lines
from minitf._src.ops.variables import Variable

Candidates = collections.namedtuple(
    "Candidates", "sampled_candidates true_expected_count sampled_expected_count"
)
Hits = collections.namedtuple("Hits", "indices ids weights")


def _as_true_classes(true_classes: Any, num_true: Any) -> Tensor:
    classes = cast(convert_indices("`true_classes`", true_classes), dtypes.int64)
    wanted = [None, positive_int(num_true, "num_true")]
    if not classes.shape.is_compatible_with(wanted):
        raise bad_value(
            f"`true_classes` must be a matrix of {wanted[1]} columns, not of shape {classes.shape}."
        )
    return arrays.ensure_shape(classes, wanted)


class _Request:
    """The arguments that all samplers share, checked."""

    def __init__(
        self, true_classes: Any, num_true: Any, num_sampled: Any, unique: bool, range_max: Any
    ) -> None:
        self.true = true = _as_true_classes(true_classes, num_true)
        self.count, self.unique = positive_int(num_sampled, "num_sampled"), bool(unique)
        self.size = positive_int(range_max, "range_max")
        self.need(self.size)
        message = [f"`true_classes` must be from 0 to {self.size - 1}, but holds", true]
        check((true >= 0) & (true < self.size), message, itemwise=True)

    def need(self, available: int) -> None:
        if available < (self.count if self.unique else 1):
            raise bad_value(
                f"Cannot draw {self.count} {'different ' * self.unique}classes: the range has "
                f"only {available} that can be drawn."
            )

    def draw(
        self, distribution: str, extent: Tensor, chance: Callable[[Tensor], Tensor], seed: Any
    ) -> Candidates:
        op = DrawClasses(distribution, self.count, self.unique)
        sampled, tries = op.apply(op_key(seed), extent)

        def expected(classes: Tensor) -> Tensor:
            each = chance(classes)
            count = each * self.count
            if self.unique:  # After any repeat, it is the chance of being drawn at all.
                missed = cast(tries, dtypes.float64) * log1p(-each)
                count = where(tries == self.count, count, -expm1(missed))
            return cast(count, dtypes.float32)

        return Candidates(sampled, expected(self.true), expected(sampled))

    def draw_in_range(
        self, distribution: str, chance: Callable[[Tensor], Tensor], seed: Any
    ) -> Candidates:
        size = convert_to_tensor(self.size, dtypes.int64)
        return self.draw(distribution, size, lambda x: chance(cast(x, dtypes.float64)), seed)

    def draw_weighted(self, weights: Tensor, running: Tensor, seed: Any) -> Candidates:
        return self.draw(
            "weighted", running, lambda x: arrays.gather(weights, x) / running[-1], seed
        )


def uniform_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Candidates:
    """Equally likely classes below `range_max`. They may include true ones."""
    request = _Request(true_classes, num_true, num_sampled, unique, range_max)
    return request.draw_in_range("uniform", lambda x: arrays.ones_like(x) / request.size, seed)


def log_uniform_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Candidates:
    """Classes drawn by Zipf's law, as suits a vocabulary with its commonest words first."""
    request = _Request(true_classes, num_true, num_sampled, unique, range_max)
    whole = math.log1p(request.size)
    return request.draw_in_range("log_uniform", lambda x: log1p(1 / (x + 1)) / whole, seed)


def all_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Candidates:
    """Every class below `num_sampled`, in order."""
    request = _Request(true_classes, num_true, num_sampled, unique, num_sampled)
    sampled = range_(request.count, dtype=dtypes.int64)
    return Candidates(
        sampled, *(arrays.ones_like(x, dtypes.float32) for x in (request.true, sampled))
    )


def fixed_unigram_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: FileName = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Any = (),
    seed: IntLike | None = None,
    name: str | None = None,
) -> Candidates:
    """Classes drawn in proportion to their counts, raised to the power `distortion`.

    The counts are `unigrams`, or what follows the last comma on each line of `vocab_file`. The
    reserved ids come before them and are never drawn. A shard has every `num_shards`-th class.
    """
    request = _Request(true_classes, num_true, num_sampled, unique, range_max)
    path, counts = os.fsdecode(static_text(vocab_file, "vocab_file")), np.array(unigrams, float)
    if bool(path) == bool(counts.size):
        raise bad_value("Give either `vocab_file` or `unigrams`.")
    if not 0 <= shard < num_shards:
        raise bad_value(f"Need 0 <= shard < num_shards, but got {shard} and {num_shards}.")
    if num_reserved_ids < 0:
        raise bad_value(f"`num_reserved_ids` cannot be negative, but is {num_reserved_ids}.")
    counts = _read_counts(path) if path else counts
    with np.errstate(all="ignore"):
        distorted = np.power(counts, float(distortion))
    if len(bad := np.flatnonzero(~np.isfinite(distorted) | (counts < 0))):
        raise bad_value(f"The count {counts.flat[bad[0]]}, at index {bad[0]}, gives no weight.")
    weights = np.concatenate([np.zeros(num_reserved_ids), distorted])[shard::num_shards]
    if len(weights) != request.size:
        raise bad_value(
            f"`range_max` is {request.size}, but {path or '`unigrams`'} and the reserved ids "
            f"give this shard {len(weights)} classes."
        )
    request.need(int(np.count_nonzero(weights)))
    return request.draw_weighted(from_array(weights), from_array(np.cumsum(weights)), seed)


def _read_counts(path: str) -> Array:
    lines = {number: line for number, line in enumerate(read_lines(path), 1) if line.strip()}
    try:
        return parse_numbers([x.rpartition(b",")[2] for x in lines.values()], dtypes.float64)
    except NotANumberError as error:
        raise InvalidArgumentError(
            f"{path}, line {list(lines)[error.index]}: {error} Each line must end with a comma "
            "and a count, and there can be no header."
        ) from None


def _new_counts(size: int, *settings: Any) -> Variable:
    with init_scope():
        return Variable(np.ones(size), trainable=False, name="unigrams")


_shared_counts = functools.cache(_new_counts)


def learned_unigram_candidate_sampler(
    true_classes: TensorLike,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: Any = None,
    name: str | None = None,
) -> Candidates:
    """Classes drawn in proportion to 1 plus how often they were true in earlier calls.

    Each call in a traced function counts for itself. Eager calls with equal settings share counts.
    """
    request = _Request(true_classes, num_true, num_sampled, unique, range_max)
    settings = request.true.shape[1], request.count, request.unique, seed and int(seed)
    counts = (_shared_counts if executing_eagerly() else _new_counts)(request.size, *settings)
    weights, seen = counts.read_value(), arrays.reshape(request.true, [-1, 1])
    counts.scatter_nd_add(seen, arrays.ones_like(seen[:, 0], dtypes.float64))
    return request.draw_weighted(weights, cumsum(weights), seed)


def compute_accidental_hits(
    true_classes: TensorLike,
    sampled_candidates: TensorLike,
    num_true: int,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Hits:
    """For each true class that was drawn: its row, its place in the draw, and the lowest float."""
    true = _as_true_classes(true_classes, num_true)
    sampled = cast(convert_indices("`sampled_candidates`", sampled_candidates), dtypes.int64)
    sampled = arrays.ensure_shape(sampled, [None])
    places = range_(arrays.size(sampled, dtypes.int64))
    last = reduce_max(where(true[..., None] == sampled, places, -1), -1)
    hits = where(last >= 0)
    rows = cast(hits[:, 0], dtypes.int32)
    lowest = arrays.fill(arrays.shape(rows), dtypes.float32.min)
    return Hits(rows, arrays.gather_nd(last, hits), lowest)
