"""Hash buckets, with the same ids as TensorFlow's, so that saved embeddings still fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.packed import Packed
from minitf._src.formats.strings.farmhash import fingerprint64
from minitf._src.formats.strings.word_hashes import murmur64, siphash64
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.packing import TakesPacked
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, positive_int, static_ints
from minitf._src.ops.text.families import PerItem, on_strings


@dataclass(frozen=True)
class _HashBucket(PerItem, TakesPacked):
    num_buckets: int
    result = dtypes.int64

    def hashes(self, texts: Packed) -> Array:
        raise NotImplementedError

    def kernel(self, texts: Array | Packed) -> Array:
        strings = Packed.of(texts)
        hashes = self.hashes(strings)
        hashes -= hashes // self.num_buckets * self.num_buckets  # NumPy's % takes twice as long.
        return strings.like(hashes.view(np.int64))

    packed_kernel = kernel

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.integer(1, 1000)), draw.spec(cls.accepts)


class StringToHashBucketFast(_HashBucket):
    def hashes(self, texts: Packed) -> Array:
        return fingerprint64(texts)


class StringToHashBucket(_HashBucket):
    def hashes(self, texts: Packed) -> Array:
        return murmur64(texts)


@dataclass(frozen=True)
class StringToHashBucketStrong(_HashBucket):
    key: tuple[int, int] = (0, 0)

    def hashes(self, texts: Packed) -> Array:
        return siphash64(texts, self.key)


def to_hash_bucket_fast(input: TensorLike, num_buckets: int, name: str | None = None) -> Any:
    """Each string's FarmHash fingerprint, modulo `num_buckets`."""
    return on_strings(StringToHashBucketFast(positive_int(num_buckets, "num_buckets")), input)


def to_hash_bucket(input: TensorLike, num_buckets: int, name: str | None = None) -> Tensor:
    """Each string's MurmurHash, modulo `num_buckets`."""
    return on_strings(StringToHashBucket(positive_int(num_buckets, "num_buckets")), input)


def to_hash_bucket_strong(
    input: TensorLike, num_buckets: int, key: Sequence[int], name: str | None = None
) -> Tensor:
    """Each string's SipHash under a key of two integers, modulo `num_buckets`."""
    halves = static_ints(key, "key")
    if len(halves) != 2:
        raise bad_value(f"`key` must be two integers, not {len(halves)}.")
    return on_strings(
        StringToHashBucketStrong(positive_int(num_buckets, "num_buckets"), (halves[0], halves[1])),
        input,
    )
