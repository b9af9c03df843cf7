"""FarmHash's Fingerprint64, which decides TensorFlow's hash buckets, for many strings at once.

The algorithm has a formula for each range of lengths. Each is computed here on arrays of uint64,
which wrap as its arithmetic does, or on the native builder's scalars.
The letters follow its published description.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.loops import loop, word_at
from minitf._src.core.packed import Packed, size_of, start_of
from minitf._src.formats.strings.word_hashes import shift_mix

_K0 = np.uint64(0xC3A5C85C97CB3127)
_K1 = np.uint64(0xB492B66FBE98F273)
_K2 = np.uint64(0x9AE16A3B2F90404F)
_BLOCK = 64

# The eight bytes at an offset in each string, as a number. A negative offset is from the end.
Word = Callable[[int | Array], Array]


def fingerprint64(strings: Packed) -> Array:
    hashes = np.empty(strings.count, np.uint64)
    if _hash_each.pays(len(hashes)):
        _hash_each(strings.text, strings.flat, len(hashes), hashes)
        return hashes
    starts, lengths, words = strings.starts, strings.sizes, strings.words
    # Strings of one kind share a formula and, if long, a number of blocks.
    kinds = _KINDS.take(lengths, mode="clip")
    if lengths.max(initial=0) > 2 * _BLOCK:
        kinds += np.maximum(lengths - _BLOCK - 1, 0) // _BLOCK
    for kind in np.bincount(kinds).nonzero()[0].tolist():
        rows = (kinds == kind).nonzero()[0]
        begins, sizes = starts.take(rows), lengths.take(rows)
        formula = _FORMULAS[min(kind, len(_LONGEST))]
        hashes[rows] = formula(_reader(words, begins, begins + sizes), sizes.view(np.uint64))
    return hashes


@loop(80)
def _hash_each(b: Any, text: Any, spans: Any, count: Any, hashes: Any) -> None:
    for i in b.range(count):
        own = b.load(spans, i)
        start, size = text + start_of(own), size_of(own)

        def word(offset: Any, start: Any = start, size: Any = size) -> Any:
            if isinstance(offset, int):
                return word_at(b, start + size + offset if offset < 0 else start + offset)
            return word_at(b, start + offset.astype(np.int64))

        length = size.astype(np.uint64)
        for least, most, formula in zip((-1, *_LONGEST), _LONGEST, _FORMULAS, strict=False):
            with b.when((size > least) & (size <= most)):
                b.store(hashes, i, formula(word, length))
        with b.when(size > _BLOCK):
            cells = [b.cell(each) for each in _first_state(word, length)]
            for block in b.range((size - 1) // _BLOCK):
                state = _round(word, block * _BLOCK, [cell.value for cell in cells], _K1, 1)
                for cell, value in zip(cells, state, strict=True):
                    cell.value = value
            b.store(hashes, i, _finish(word, length, [cell.value for cell in cells]))


def _reader(words: Array, starts: Array, ends: Array) -> Word:
    def word(offset: int | Array) -> Array:
        if isinstance(offset, int):
            return words[(ends if offset < 0 else starts) + offset]
        return words[starts + offset.astype(np.int64)]

    return word


def _rotate(x: Array, bits: int) -> Array:
    return (x >> bits) | (x << (64 - bits))


def _combine(u: Array, v: Array, factor: Array) -> Array:
    return shift_mix((v ^ shift_mix((u ^ v) * factor)) * factor) * factor


def _empty(word: Word, length: Array) -> Array:
    return length + _K2


def _up_to_3(word: Word, length: Array) -> Array:
    first, middle, last = (word(offset) & 0xFF for offset in (0, length >> 1, -1))
    return shift_mix((first + (middle << 8)) * _K2 ^ (length + (last << 2)) * _K0) * _K2


def _up_to_7(word: Word, length: Array) -> Array:
    first, last = word(0) & 0xFFFFFFFF, word(-4) & 0xFFFFFFFF
    return _combine(length + (first << 3), last, _K2 + length * 2)


def _up_to_16(word: Word, length: Array) -> Array:
    factor, a, b = _K2 + length * 2, word(0) + _K2, word(-8)
    return _combine(_rotate(b, 37) * factor + a, (_rotate(a, 25) + b) * factor, factor)


def _fold(a: Array, b: Array, c: Array, d: Array, salt: Array | np.uint64) -> tuple[Array, Array]:
    return _rotate(a + b, 43) + _rotate(c, 30) + d, a + _rotate(b + salt, 18) + c


def _up_to_32(word: Word, length: Array) -> Array:
    factor = _K2 + length * 2
    return _combine(*_fold(word(0) * _K1, word(8), word(-8) * factor, word(-16) * _K2, _K2), factor)


def _up_to_64(word: Word, length: Array) -> Array:
    factor, a = _K2 + length * 2, word(0) * _K2
    y, rest = _fold(a, word(8), word(-8) * factor, word(-16) * _K2, _K2)
    g, h = (y + word(-32)) * factor, (_combine(y, rest, factor) + word(-24)) * factor
    return _combine(*_fold(word(16) * factor, word(24), g, h, a), factor)


def _weak_hash(word: Word, start: int, a: Array, b: Array) -> tuple[Array, Array]:
    """Two numbers from the 32 bytes at `start` and two seeds."""
    w, x, y, z = (word(start + offset) for offset in (0, 8, 16, 24))
    total = a + w + x + y
    return total + z, _rotate(b + a + w + z, 21) + _rotate(total, 44) + a + w


def _longer(word: Word, length: Array) -> Array:
    state = _first_state(word, length)
    for start in range(0, int(length[0]) - _BLOCK, _BLOCK):
        state = _round(word, start, state, _K1, 1)
    return _finish(word, length, state)


def _first_state(word: Word, length: Array) -> Sequence[Array]:
    zero = length ^ length
    y = (zero + 81) * _K1 + 113
    z = shift_mix(y * _K2 + 113) * _K2
    return (zero + 81) * _K2 + word(0), y, z, zero, zero, zero, zero


def _round(
    word: Word, start: int, state: Sequence[Array], factor: Any, weight: int
) -> Sequence[Array]:
    x, y, z, v0, v1, w0, w1 = state
    x = (_rotate(x + y + v0 + word(start + 8), 37) * factor) ^ (w1 * weight)
    y = _rotate(y + v1 + word(start + 48), 42) * factor + v0 * weight + word(start + 40)
    z = _rotate(z + w0, 33) * factor
    v = _weak_hash(word, start, v1 * factor, x + w0)
    return z, y, x, *v, *_weak_hash(word, start + 32, z + w1, y + word(start + 16))


def _finish(word: Word, length: Array, state: Sequence[Array]) -> Array:
    """The last round reads the last 64 bytes, which may overlap the block before."""
    x, y, z, v0, v1, w0, w1 = state
    factor, carried = _K1 + ((z & 0xFF) << 1), w0 + ((length - 1) & 63)
    state = x, y, z, v0 + carried, v1, carried + v0 + carried, w1
    x, y, z, v0, v1, w0, w1 = _round(word, -_BLOCK, state, factor, 9)
    low = _combine(v0, w0, factor) + shift_mix(y) * _K0 + z
    return _combine(low, _combine(v1, w1, factor) + x, factor)


_LONGEST = (0, 3, 7, 16, 32, 64)
_KINDS = np.searchsorted(_LONGEST, np.arange(_BLOCK + 2))
_FORMULAS = (_empty, _up_to_3, _up_to_7, _up_to_16, _up_to_32, _up_to_64, _longer)
