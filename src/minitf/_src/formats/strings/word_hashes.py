"""MurmurHash64A and SipHash-2-4, for many strings at once. Both take in eight bytes at a time."""

from collections.abc import Iterator

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.packed import Packed

MURMUR_FACTOR = np.uint64(0xC6A4A7935BD1E995)
_MURMUR_SEED = np.uint64(0xDECAFCAFFE)  # TensorFlow's.
_SIP_START = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8").astype(np.uint64)
LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)  # Masks, by count.


def murmur64(strings: Packed) -> Array:
    sizes = strings.sizes.astype(np.uint64)
    hashes = _MURMUR_SEED ^ sizes * MURMUR_FACTOR
    for rows, word in _whole_words(strings):
        mixed = shift_mix(word * MURMUR_FACTOR) * MURMUR_FACTOR
        hashes[rows] = (hashes[rows] ^ mixed) * MURMUR_FACTOR
    hashes = np.where(sizes & 7, (hashes ^ _last_words(strings)) * MURMUR_FACTOR, hashes)
    return shift_mix(shift_mix(hashes) * MURMUR_FACTOR)


def siphash64(strings: Packed, key: tuple[int, int]) -> Array:
    sizes = strings.sizes.astype(np.uint64)
    start = _SIP_START ^ np.array([half % 2**64 for half in key * 2], np.uint64)
    state = np.repeat(start[:, np.newaxis], len(sizes), 1)
    for rows, word in _whole_words(strings):
        state[:, rows] = _sip_in(word, *state[:, rows])
    a, b, c, d = _sip_in(_last_words(strings) | sizes << 56, *state)
    return np.bitwise_xor.reduce(_sip_rounds(4, a, b, c ^ 0xFF, d))


def _whole_words(strings: Packed) -> Iterator[tuple[Array, Array]]:
    """Each string's first word, then its second, and so on, with the rows that have one."""
    starts, sizes, words = strings.starts, strings.sizes, strings.words
    rows, offset = np.arange(len(sizes)), 0
    while len(rows := rows[sizes[rows] >= offset + 8]):
        yield rows, words[starts[rows] + offset]
        offset += 8


def _last_words(strings: Packed) -> Array:
    """The bytes after the whole words."""
    sizes = strings.sizes
    return strings.words[strings.starts + (sizes & ~7)] & LOW_BYTES[sizes & 7]


def shift_mix(x: Array) -> Array:
    return x ^ (x >> 47)


def _rotate_left(x: Array, bits: int) -> Array:
    return (x << bits) | (x >> (64 - bits))


def _sip_in(word: Array, a: Array, b: Array, c: Array, d: Array) -> list[Array]:
    a, b, c, d = _sip_rounds(2, a, b, c, d ^ word)
    return [a ^ word, b, c, d]


def _sip_rounds(count: int, a: Array, b: Array, c: Array, d: Array) -> list[Array]:
    for b_bits, d_bits in [(13, 16), (17, 21)] * count:
        a, c = a + b, c + d
        b, d = _rotate_left(b, b_bits) ^ a, _rotate_left(d, d_bits) ^ c
        a, c = c, _rotate_left(a, 32)
    return [a, b, c, d]
