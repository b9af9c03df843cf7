"""How random words become draws from each distribution.

Every item is a function of its own word alone. One that needs more randomness uses that word as
a key, so its value cannot depend on which other items are drawn beside it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import keys
from minitf._src.core.arrays import Array
from minitf._src.runtime.native.values import Value

_ANGLE_BITS = 24


def uniform(words: Array, dtype: np.dtype[Any]) -> Array:
    """Floats in [0, 1), of no more bits than the dtype holds, so that none rounds up to 1."""
    precision = np.finfo(dtype).nmant + 1
    steps = (words >> (64 - precision)).view(np.int64).astype(dtype)
    return steps * dtype.type(2.0**-precision)


def below(words: Array, span: Array) -> Array:
    """Unbiased uint64s in [0, span)."""
    # Without the lowest `2**64 % span` words, every remainder has equally many.
    surplus = np.negative(span) % span
    if isinstance(words, Value):  # A biased word is so rare that it is left to the interpreter.
        words.b.require_all(words >= surplus)
        return words % span
    while (biased := words < surplus).any():
        words = np.where(biased, keys.fold(words, 0), words)
    return words % span


def normal(words: Array, dtype: Any = np.float64) -> Array:
    """Box and Muller's transform: the high bits give a radius, and the low ones an angle."""
    working = np.promote_types(dtype, np.float32)
    tail = ((words >> _ANGLE_BITS) + 1).view(np.int64).astype(working) * 2.0 ** (_ANGLE_BITS - 64)
    turn = (words & (2**_ANGLE_BITS - 1)).view(np.int64).astype(working) * 2.0**-_ANGLE_BITS
    return (np.sqrt(-2 * np.log(tail)) * np.cos(2 * np.pi * turn)).astype(dtype, copy=False)


def _until_accepted(propose: Callable[..., tuple[Array, Array]], *vectors: Array) -> Array:
    """Call `propose(words, *parameters)` again, with new words, for the items that it rejects."""
    values, accepted = propose(*vectors)
    words, *parameters = vectors
    if (again := np.flatnonzero(~accepted)).size:
        retry = keys.fold(words[again], 0), *(each[again] for each in parameters)
        values[again] = _until_accepted(propose, *retry)
    return values


def truncated_normal(words: Array, dtype: np.dtype[Any]) -> Array:
    def propose(words: Array) -> tuple[Array, Array]:
        values = normal(words, dtype)
        return values, np.abs(values) < 2

    return _until_accepted(propose, words)


def _unit(words: Array, purpose: int) -> Array:
    return keys.unit_floats(keys.fold(words, purpose))


def normal_between(words: Array, low: Array, high: Array) -> Array:
    """Standard normal draws from `low` to `high`, by Robert's method, however far out they lie."""

    def propose(words: Array, low: Array, high: Array) -> tuple[Array, Array]:
        unit, test = _unit(words, 1), np.log(_unit(words, 2))
        peak = np.maximum(low, 0)
        rate = peak / 2 + np.hypot(peak / 2, 1)
        is_narrow, is_tail = (high - low) * rate < 2, low >= 0
        wide = np.where(is_tail, low - np.log1p(-unit) / rate, normal(words))
        x = np.where(is_narrow, low + unit * (high - low), wide)
        surprise = np.where(is_narrow, (x - peak) * (x + peak), is_tail * np.square(x - rate))
        return x, (test <= -surprise / 2) & (low <= x) & (x <= high)

    signs = np.where(high > -low, 1, -1)  # So that a tail is always the upper one.
    ends = np.sort([signs * low, signs * high], 0)
    return signs * _until_accepted(propose, words, *ends)


def gamma(words: Array, alpha: Array) -> Array:
    """Marsaglia and Tsang's method. NaN where alpha is negative or NaN."""

    def propose(words: Array, d: Array) -> tuple[Array, Array]:
        x = normal(words)
        root = 1 + x / np.sqrt(9 * d)
        v = root * root * root
        is_likely = np.log(_unit(words, 1)) < x * x / 2 + d * (1 - v + np.log(v))
        return d * v, is_likely | ~np.isfinite(d)

    # The method needs alpha >= 1. A smaller one is raised by 1, and its draw shrunk to match.
    alpha = np.where(alpha >= 0, alpha, np.nan)
    is_small = alpha < 1
    values = _until_accepted(propose, words, alpha + is_small - 1 / 3)
    values[is_small] *= np.exp(np.log(_unit(words[is_small], 2)) / alpha[is_small])
    return values


def binomial(words: Array, trials: Array, chance: Array) -> Array:
    """Count the uniform draws below `chance` by drawing only their median, and halving."""
    is_valid = np.isfinite(trials) & ~np.isnan(chance)
    successes = np.where(is_valid, 0.0, np.nan)
    places, trials = np.arange(len(words)), np.where(is_valid, np.floor(trials), 0)
    while (left := trials > 0).any():
        places, words, trials, chance = places[left], words[left], trials[left], chance[left]
        rank = np.ceil(trials / 2)
        under = gamma(keys.fold(words, 3), rank)
        median = under / (under + gamma(keys.fold(words, 4), trials + 1 - rank))
        is_success = median < chance
        successes[places] += rank * is_success
        trials = np.where(is_success, trials - rank, rank - 1)
        chance = np.where(is_success, (chance - median) / (1 - median), chance / median)
        words = keys.fold(words, 5)
    return successes


def poisson(words: Array, rate: Array) -> Array:
    """Count the arrivals before time `rate`, leaping over most of them with one gamma draw."""
    arrivals = np.where(np.isfinite(rate), 0.0, rate)
    places, rate = np.arange(len(words)), np.where(np.isfinite(rate), rate, 0)
    while (left := rate > 0).any():
        places, words, rate = places[left], words[left], rate[left]
        leap = np.maximum(1, np.floor(rate * 0.75))
        time = gamma(keys.fold(words, 6), leap)
        # If the last came too late, the others are spread evenly over the time before it.
        earlier = binomial(words, np.where(time < rate, 0, leap - 1), rate / time)
        arrivals[places] += np.where(time < rate, leap, earlier)
        words, rate = keys.fold(words, 7), rate - time
    return arrivals


def categorical(words: Array, logits: Array) -> Array:
    """A class for each word along the last axis. Logits that are not finite are never chosen."""
    logits = np.where(np.isfinite(logits), logits.astype(np.float64), -np.inf)
    bounds = np.cumsum(np.exp(logits - logits.max(-1, keepdims=True)), -1)
    targets = keys.unit_floats(words) * bounds[..., -1:]
    # A binary search in all rows at once.
    classes, count = np.zeros(words.shape, np.int64), logits.shape[-1]
    for power in reversed(range(count.bit_length())):
        further = np.minimum(classes + 2**power, count)
        classes = np.where(targets < np.take_along_axis(bounds, further - 1, -1), classes, further)
    return classes
