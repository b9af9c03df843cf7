"""Arithmetic on sparse tensors: item by item, along axes, and as matrices."""

from collections.abc import Callable
from typing import Any

from minitf._src.core import dtypes, nest
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite.rows import as_int64, axis_of
from minitf._src.ops.composite.sparse import SparseTensor, as_sparse
from minitf._src.ops.conversion import (
    TensorLike,
    convert_indices,
    convert_one,
    convert_to_tensor,
    static_ints,
)
from minitf._src.ops.elementwise import conjugated
from minitf._src.ops.hints import Axes
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.segments import unsorted_segment_max, unsorted_segment_sum
from minitf._src.ops.sparse.arranging import retain
from minitf._src.ops.sparse.entries import columns_at, distinct, sizes_of, with_sizes, within_bounds


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """Call `op` with each sparse argument's values, and put the result at their indices."""
    found = [x for x in nest.flatten((args, kwargs)) if isinstance(x, SparseTensor)]
    if not found:
        raise ValueError("tf.sparse.map_values needs a SparseTensor among its arguments.")
    for other in found[1:]:
        _check_same("shapes", found[0].dense_shape, other.dense_shape)
        _check_same("indices", found[0].indices, other.indices)
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, SparseTensor) else x, (args, kwargs)
    )
    return found[0].with_values(op(*args, **kwargs))


def _check_same(what: str, one: Tensor, other: Tensor) -> None:
    message = [f"The operands must have the same {what}, not", one, "and", other]
    check(arrays.shape(one) == arrays.shape(other), message)
    check(one == other, message)


def _aligned(a: SparseTensor, b: SparseTensor) -> tuple[SparseTensor, Tensor, Tensor]:
    """`a` at the indices of either, `b`'s values there, and whether both have that entry."""
    a, b = as_sparse(a), as_sparse(b)
    _check_same("shapes", a.dense_shape, b.dense_shape)
    indices, places, count = distinct(arrays.concat([a.indices, b.indices], 0))
    first = arrays.size(a.values)
    left = unsorted_segment_sum(a.values, places[:first], count)
    right = unsorted_segment_sum(convert_to_tensor(b.values, a.dtype), places[first:], count)
    is_shared = unsorted_segment_sum(arrays.ones_like(places), places, count) > 1
    return a.spec.from_components([indices, left, a.dense_shape]), right, is_shared


def add(a: TensorLike, b: TensorLike, threshold: TensorLike = 0) -> Any:
    """The sum, dense if either is. Where two entries meet, a sum below `threshold` is dropped."""
    if isinstance(a, SparseTensor) and isinstance(b, SparseTensor):
        left, right, is_shared = _aligned(a, b)
        total = left.values + right
        return retain(left.with_values(total), ~(is_shared & (math.abs(total) < threshold)))
    sparse, other = (as_sparse(b), a) if not isinstance(a, SparseTensor) else (a, b)
    dense = convert_to_tensor(other, sparse.dtype)
    _check_same("shapes", sparse.dense_shape, arrays.shape(dense, dtypes.int64))
    return arrays.tensor_scatter_nd_add(dense, sparse.indices, sparse.values)


def maximum(sp_a: SparseTensor, sp_b: SparseTensor, name: str | None = None) -> SparseTensor:
    """The greater of each pair of items, where a gap counts as 0."""
    left, right, _ = _aligned(sp_a, sp_b)
    return left.with_values(math.maximum(left.values, right))


def minimum(sp_a: SparseTensor, sp_b: SparseTensor, name: str | None = None) -> SparseTensor:
    """The lesser of each pair of items, where a gap counts as 0."""
    left, right, _ = _aligned(sp_a, sp_b)
    return left.with_values(math.minimum(left.values, right))


def _reduce(
    by_segment: Callable[..., Tensor], x: Any, axis: Any, keepdims: Any, is_sparse: bool
) -> Any:
    x = within_bounds(x)
    every = range(len(x.shape))
    axes = every if axis is None else [axis_of(x, each) for each in static_ints(axis, "axis")]
    kept = [each for each in every if keepdims or each not in axes]
    sizes = [1 if each in axes else size for each, size in enumerate(sizes_of(x))]
    collapsed = x.indices * as_int64([int(each not in axes) for each in every])
    indices, places, count = distinct(columns_at(collapsed, kept))
    reduced = with_sizes(indices, by_segment(x.values, places, count), [sizes[n] for n in kept])
    if is_sparse:
        return reduced
    if not kept:
        return math.reduce_sum(reduced.values)
    dense = arrays.scatter_nd(reduced.indices, reduced.values, reduced.dense_shape)
    return arrays.ensure_shape(dense, reduced.shape)


def reduce_sum(
    sp_input: SparseTensor,
    axis: Axes | None = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The sum along the axes, or of everything."""
    return _reduce(unsorted_segment_sum, sp_input, axis, keepdims, output_is_sparse)


def reduce_max(
    sp_input: SparseTensor,
    axis: Axes | None = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The greatest entry along the axes. Gaps take no part, and no entry at all gives 0."""
    return _reduce(unsorted_segment_max, sp_input, axis, keepdims, output_is_sparse)


def softmax(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """The softmax of the entries along the last axis. Gaps take no part."""
    x = as_sparse(sp_input)
    x.shape.with_rank_at_least(2)
    logits = convert_one("tf.sparse.softmax", x.values, dtypes.FLOATS)
    _, rows, count = distinct(x.indices[:, :-1])
    peaks = arrays.stop_gradient(unsorted_segment_max(logits, rows, count))
    weights = math.exp(logits - arrays.gather(peaks, rows))
    return x.with_values(weights / arrays.gather(unsorted_segment_sum(weights, rows, count), rows))


def sparse_dense_matmul(
    sp_a: TensorLike,
    b: TensorLike,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The dense product of two matrices, one of which is sparse."""
    if isinstance(b, SparseTensor) and not isinstance(sp_a, SparseTensor):
        return _adjoint(sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a))
    a = within_bounds(sp_a)
    a.shape.with_rank(2)
    dense = convert_to_tensor(b, a.dtype)
    dense.shape.with_rank(2)
    dense, (outer, inner) = _adjoint(dense) if adjoint_b else dense, (1, 0) if adjoint_a else (0, 1)
    width, height = a.dense_shape[inner], arrays.shape(dense, dtypes.int64)[0]
    check(width == height, ["The inner sizes", width, "and", height, "must be equal."])
    values = conjugated(a.values) if adjoint_a else a.values
    products = values[:, None] * arrays.gather(dense, a.indices[:, inner])
    count = a.dense_shape[outer] if a.shape[outer] is None else a.shape[outer]
    return unsorted_segment_sum(products, a.indices[:, outer], count)


def sampled_addmm(
    indices: TensorLike,
    values: TensorLike,
    dense_shape: Any,
    mat1: TensorLike,
    mat2: TensorLike,
    beta: Any = 1.0,
    alpha: Any = 1.0,
    output_type: DTypeLike = dtypes.float32,
) -> tuple[Tensor, Tensor, Tensor]:
    """The parts of a sparse matrix, whose values are now `alpha * (mat1 @ mat2) + beta * values`.

    The product is computed only at the indices. Any leading axes are a batch.
    """
    places = convert_indices("sampled_addmm", indices)
    amounts, left, right = (cast(x, output_type) for x in (values, mat1, mat2))
    sizes = arrays.stack([arrays.shape(left)[-2], arrays.shape(right)[-1]])
    _check_same("shapes", cast(dense_shape, sizes.dtype), sizes)
    _check_same("inner sizes", arrays.shape(left)[-1], arrays.shape(right)[-2])
    batch = len(left.shape) - 2
    rows = arrays.gather(left, places[..., 0], batch_dims=batch)
    right = arrays.transpose(right, [*range(batch), batch + 1, batch])
    columns = arrays.gather(right, places[..., 1], batch_dims=batch)
    products = math.reduce_sum(rows * columns, -1)
    return places, alpha * products + beta * amounts, convert_to_tensor(dense_shape)


def _adjoint(matrix: Tensor) -> Tensor:
    return conjugated(arrays.transpose(matrix))
