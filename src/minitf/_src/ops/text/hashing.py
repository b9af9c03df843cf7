"""Hash buckets, with the same ids as TensorFlow's, so that saved embeddings still fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.formats.farmhash import fingerprint64
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.scope import bad_value
from minitf._src.ops.conversion import static_int
from minitf._src.ops.text.families import PerItem, on_strings


@dataclass(frozen=True)
class StringToHashBucketFast(PerItem):
    num_buckets: int
    result = dtypes.int64

    def kernel(self, texts: Array) -> Array:
        buckets = fingerprint64(texts.ravel().tolist()) % self.num_buckets
        return buckets.astype(np.int64).reshape(texts.shape)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.integer(1, 1000)), draw.spec(cls.accepts)


def to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Any:
    """Each string's FarmHash fingerprint, modulo `num_buckets`."""
    count = static_int(num_buckets, "num_buckets")
    if count < 1:
        raise bad_value(f"`num_buckets` must be at least 1, not {count}.")
    return on_strings(StringToHashBucketFast(count), input)
