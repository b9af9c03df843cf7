"""The feature crosses of `tf.ragged`, as sparse matrices."""

from collections.abc import Sequence
from typing import Any

from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.sparse import crossing


def cross(inputs: Sequence[Any], name: str | None = None, separator: Any = None) -> SparseTensor:
    """`tf.ragged.cross` as a sparse matrix, with any separator."""
    return crossing.joined_crosses(inputs, "_X_" if separator is None else separator).to_sparse()


def cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: Any = None, name: str | None = None
) -> SparseTensor:
    """`tf.ragged.cross_hashed` as a sparse matrix."""
    return crossing.cross_hashed(inputs, num_buckets, hash_key or None).to_sparse()
