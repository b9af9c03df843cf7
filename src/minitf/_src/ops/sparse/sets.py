"""`tf.sets`. A tensor holds a set along its last axis, for each index on the others."""

from collections.abc import Callable
from typing import Any

from minitf._src.core import dtypes
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.segments import unsorted_segment_sum
from minitf._src.ops.sparse.entries import (
    all_entries,
    distinct,
    packed_left,
    sizes_of,
    within_bounds,
)


def _as_sets(value: Any, validate_indices: bool) -> SparseTensor:
    x = within_bounds(all_entries(value))
    convert_one("tf.sets", x.values, [*dtypes.INTEGERS, dtypes.string])
    if len(x.shape) < 2:
        raise bad_value(f"A tensor of sets needs at least two axes, not the shape {x.shape}.")
    if validate_indices and isinstance(value, SparseTensor):
        _, places, _ = distinct(x.indices)
        message = "Sparse indices are repeated or out of order; tf.sparse.reorder sorts them:"
        check(places[1:] > places[:-1], [message, x.indices])
    return x


def _members(indices: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The distinct pairs of a set and a value, sorted; each entry's pair; and how many."""
    known, numbers, _ = distinct(values)
    pairs, places, count = distinct(arrays.concat([indices[:, :-1], numbers[:, None]], 1))
    return pairs[:, :-1], arrays.gather(known, pairs[:, -1]), places, count


def _combine(a: Any, b: Any, validate: bool, keeps: Callable[[Any, Any], Tensor]) -> SparseTensor:
    a, b = _as_sets(a, validate), _as_sets(b, validate)
    if a.dtype is not b.dtype:
        raise TypeError(f"The sets must have one dtype, not {a.dtype.name} and {b.dtype.name}.")
    message = ["The shapes", a.dense_shape, "and", b.dense_shape, "may differ only at the end."]
    check(arrays.rank(a) == arrays.rank(b), message)
    check(a.dense_shape[:-1] == b.dense_shape[:-1], message)
    sets, values, places, count = _members(
        arrays.concat([a.indices, b.indices], 0), arrays.concat([a.values, b.values], 0)
    )
    sides = places[: arrays.size(a.values)], places[arrays.size(a.values) :]
    is_kept = keeps(*(unsorted_segment_sum(arrays.ones_like(x), x, count) > 0 for x in sides))
    sets, values = arrays.boolean_mask(sets, is_kept), arrays.boolean_mask(values, is_kept)
    return packed_left(sets, values, sizes_of(a)[:-1])


def size(a: TensorLike, validate_indices: bool = True) -> Tensor:
    """How many distinct values each set has."""
    x = _as_sets(a, validate_indices)
    sets, values, _, _ = _members(x.indices, x.values)
    return arrays.scatter_nd(sets, arrays.ones_like(values, dtypes.int32), x.dense_shape[:-1])


def intersection(a: TensorLike, b: TensorLike, validate_indices: bool = True) -> SparseTensor:
    """The values in both of each pair of sets, in rising order."""
    return _combine(a, b, validate_indices, math.logical_and)


def union(a: TensorLike, b: TensorLike, validate_indices: bool = True) -> SparseTensor:
    """The values in either of each pair of sets, in rising order."""
    return _combine(a, b, validate_indices, math.logical_or)


def difference(
    a: TensorLike, b: TensorLike, aminusb: bool = True, validate_indices: bool = True
) -> SparseTensor:
    """The values of each set of `a` that `b`'s lacks, or the reverse, in rising order."""
    first, second = (a, b) if aminusb else (b, a)
    return _combine(first, second, validate_indices, lambda _, is_in_second: ~is_in_second)
