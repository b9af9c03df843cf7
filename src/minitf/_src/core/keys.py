"""The hash that all randomness comes from. A draw is a function of its key, with no state.

A key is a uint64. `fold` derives a new one for each epoch, element, call and op, and
`bits` spreads one into as many random words as needed. Both work on whole arrays of keys.
"""

from typing import Any

import numpy as np

from minitf._src.core.arrays import Array

# The increment and multipliers of the SplitMix64 generator.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS, _LAST_SHIFT = [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)], 31
_ALL, _TINY, _NUMPY = 2**64 - 1, ((), (1,), (2,), (1, 1), (1, 2)), (np.ndarray, np.uint64, np.int64)
_POWERS_OF_FOUR = 4 ** np.arange(32, dtype=np.uint64)


def _as_array(value: Any) -> Any:
    """Whatever else takes NumPy's functions, as native code's values do, stays as it is."""
    return value if hasattr(value, "__array_ufunc__") else np.asarray(value)


def _scrambled(words: Any) -> Array:
    for shift, multiplier in _ROUNDS:
        words = np.multiply(words ^ (words >> shift), multiplier)
    return _as_array(words ^ (words >> _LAST_SHIFT))


def _words(value: Any) -> Array:
    return _as_array(value % 2**64 if isinstance(value, int) else value).astype(np.uint64)


def fold(key: Any, *data: Any) -> Array:
    """A key that depends on `key` and on each of the integers. Arrays broadcast."""
    if all(type(x) is int or (type(x) in _NUMPY and x.shape in _TINY) for x in (key, *data)):
        return _fold_in_python(key, *data)
    folded = _words(key)
    for item in data:
        step = np.multiply(np.add(_words(item), np.uint64(1)), _STEP)
        folded = _scrambled(np.add(_scrambled(folded), step))
    return folded


def _fold_in_python(*values: Any) -> Array:
    """For one key or a pair, Python's integers are five times as quick as NumPy's."""
    lists = [[x] if type(x) is int else x.ravel().tolist() for x in values]
    words = []
    for place in (0, -1)[: max(map(len, lists))]:
        folded = lists[0][place] & _ALL
        for items in lists[1:]:
            folded = _scrambled_int(_scrambled_int(folded) + (items[place] + 1) * int(_STEP) & _ALL)
        words.append(folded)
    rank = max(getattr(x, "ndim", 0) for x in values)
    return np.array(words, np.uint64, ndmin=rank) if rank else np.array(words[0], np.uint64)


def _scrambled_int(word: int) -> int:
    for shift, multiplier in _ROUNDS:
        word = (word ^ word >> shift) * multiplier & _ALL
    return word ^ word >> _LAST_SHIFT


def word(key: Any, place: Any) -> Any:
    """One of the words that `bits` gives."""
    return _scrambled(np.add(key, np.multiply(_words(place + 1), _STEP)))


def bits(key: Array, count: int, start: int = 0) -> Array:
    """`count` random words for each key, along a new last axis."""
    steps = np.arange(start + 1, start + count + 1, dtype=np.uint64) * _STEP
    return _scrambled(key[..., np.newaxis] + steps)


def unit_floats(words: Array) -> Array:
    """A float64 in [0, 1) from each random word."""
    return (words >> np.uint64(11)).astype(np.int64) * 2.0**-53


def permuted(key: Array, indices: Array, last: Array) -> Array:
    """Each index's place in the key's permutation of 0 to `last`.

    `key` and `last` are vectors, with one item for each index or one for all.

    A Feistel network permutes the numbers below a power of four. Applying it again to those that
    land too high leaves a permutation of the range.
    """
    values, last = indices.astype(np.uint64), last.astype(np.uint64)
    # Halves have at least 3 bits, because tiny ones mix poorly.
    halves = (3 + np.searchsorted(_POWERS_OF_FOUR[3:], last, "right")).astype(np.uint64)
    round_keys, outside = bits(key, 6), np.arange(len(values))

    def of_outside(items: Array) -> Array:
        return items if len(items) == 1 else items[outside]

    while len(outside):
        shift = of_outside(halves)
        mask = (np.uint64(1) << shift) - np.uint64(1)
        left, right = values[outside] >> shift, values[outside] & mask
        for round_key in of_outside(round_keys).T:
            left, right = right, left ^ (fold(round_key, right) & mask)
        values[outside] = left << shift | right
        outside = outside[values[outside] > of_outside(last)]
    return values
