"""The feature crosses of `tf.ragged`, as sparse matrices."""

from collections.abc import Sequence
from typing import Any

from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.sparse import crossing


def _sparse_first(inputs: Any) -> Any:
    if not isinstance(inputs, list | tuple):
        return inputs
    return sorted(inputs, key=lambda x: not isinstance(x, SparseTensor))


def cross(
    inputs: Sequence[Any], name: str | None = None, separator: TensorLike | None = None
) -> SparseTensor:
    """`tf.ragged.cross` as a sparse matrix, with any separator. Sparse inputs go before dense."""
    return crossing.joined_crosses(
        _sparse_first(inputs), "_X_" if separator is None else separator
    ).to_sparse()


def cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: Any = None, name: str | None = None
) -> SparseTensor:
    """`tf.ragged.cross_hashed` as a sparse matrix. Sparse inputs go before dense."""
    return crossing.cross_hashed(_sparse_first(inputs), num_buckets, hash_key or None).to_sparse()
