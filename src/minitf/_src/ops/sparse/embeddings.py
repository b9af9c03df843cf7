"""Gathering rows of a table and combining them by segment, as bags of embeddings do."""

from collections.abc import Callable
from typing import Any

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.composite.rows import as_int64
from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.math import segments
from minitf._src.ops.math.arithmetic import divide_no_nan
from minitf._src.ops.math.layers import embedding_lookup
from minitf._src.ops.sparse.arithmetic import map_values
from minitf._src.ops.sparse.arranging import reshape, retain
from minitf._src.ops.sparse.entries import all_entries


def _by_segment(reduce: Callable[..., Tensor], doc: str) -> Callable[..., Tensor]:
    def function(
        data: TensorLike,
        indices: TensorLike,
        segment_ids: TensorLike,
        num_segments: TensorLike | None = None,
        name: str | None = None,
        sparse_gradient: bool = False,
    ) -> Tensor:
        ids = as_int64(segment_ids)
        ids.shape.assert_has_rank(1)
        segments.check_sorted(ids)
        count = segments.count_used(ids) if num_segments is None else num_segments
        return reduce(arrays.gather(data, indices), ids, count)

    function.__doc__ = f"{doc} of the rows of `data` at `indices`, for each of the sorted segments."
    return function


segment_sum = _by_segment(segments.unsorted_segment_sum, "The sum")
segment_mean = _by_segment(segments.unsorted_segment_mean, "The mean")
segment_sqrt_n = _by_segment(segments.unsorted_segment_sqrt_n, "The sum over the count's root")


def _ids_and_weights(ids: Any, weights: Any) -> tuple[SparseTensor, SparseTensor]:
    kinds = SparseTensor | RaggedTensor
    if not isinstance(ids, kinds) or not isinstance(weights, kinds | None):
        raise TypeError("The ids, and any weights, must be sparse or ragged tensors.")
    ids = all_entries(ids)
    if weights is None:
        return ids, ids.with_values(arrays.ones_like(ids.values, dtypes.float32))
    return ids, map_values(lambda _, each: each, ids, all_entries(weights))


def _combined(rows: Tensor, weights: SparseTensor, count: Tensor, combiner: str | None) -> Tensor:
    """The weighted rows of each bag, which is a row of `weights`."""
    if combiner not in (None, "mean", "sqrtn", "sum"):
        raise ValueError(f"`combiner` must be 'mean', 'sqrtn' or 'sum', not {combiner!r}.")
    bags = weights.indices[:, 0]
    factors = cast(weights.values, rows.dtype)[(..., *[None] * (len(rows.shape) - 1))]
    total = segments.unsorted_segment_sum(rows * factors, bags, count)
    if combiner == "sum":
        return total
    if combiner != "sqrtn":
        return divide_no_nan(total, segments.unsorted_segment_sum(factors, bags, count))
    squares = segments.unsorted_segment_sum(factors * factors, bags, count)
    return total / math.sqrt(math.where(squares == 0, 1, squares))


def embedding_lookup_sparse(
    params: TensorLike,
    sp_ids: TensorLike,
    sp_weights: TensorLike | None,
    combiner: str | None = None,
    max_norm: TensorLike | None = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """The weighted "mean", "sum" or "sqrtn" of each row's embeddings, up to the last with any."""
    ids, weights = _ids_and_weights(sp_ids, sp_weights)
    rows = embedding_lookup(params, ids.values, max_norm)
    return _combined(rows, weights, segments.count_used(ids.indices[:, 0]), combiner)


def safe_embedding_lookup_sparse(
    embedding_weights: TensorLike,
    sparse_ids: TensorLike,
    sparse_weights: TensorLike | None = None,
    combiner: str = "mean",
    default_id: TensorLike | None = None,
    max_norm: TensorLike | None = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """`embedding_lookup_sparse` along the last axis, which leaves out negative ids.

    Unless it sums, it also leaves out those whose weight is not positive. A bag with nothing left
    gives the embedding of `default_id`, or zeros.
    """
    ids, weights = _ids_and_weights(sparse_ids, sparse_weights)
    outer, width = ids.dense_shape[:-1], ids.dense_shape[-1]
    count, static = math.reduce_prod(outer), ids.shape[:-1]
    is_kept = ids.values >= 0 if combiner == "sum" else (ids.values >= 0) & (weights.values > 0)
    ids, weights = retain(ids, is_kept), reshape(retain(weights, is_kept), [count, width])
    rows = embedding_lookup(embedding_weights, ids.values, max_norm)
    bags = _combined(rows, weights, count, combiner)
    if default_id is not None:
        numbers = weights.indices[:, 0]
        is_empty = segments.unsorted_segment_sum(arrays.ones_like(numbers), numbers, count) == 0
        default = embedding_lookup(embedding_weights, [default_id], max_norm)
        bags = math.where(is_empty[(..., *[None] * (len(rows.shape) - 1))], default, bags)
    shape = arrays.concat([outer, arrays.shape(bags, dtypes.int64)[1:]], 0)
    return arrays.ensure_shape(arrays.reshape(bags, shape), static + rows.shape[1:])
