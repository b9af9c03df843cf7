"""Making sparse tensors, and moving, cutting and joining their entries."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.hints import DTypeLike
from minitf._src.core.shapes import TensorShape
from minitf._src.graph.tensor import Tensor, static_shape, static_value
from minitf._src.ops import arrays, math
from minitf._src.ops.composite.rows import as_int64, axis_of
from minitf._src.ops.composite.sparse import SparseTensor, as_sparse, reorder, to_dense
from minitf._src.ops.conversion import (
    TensorLike,
    convert_one,
    convert_to_tensor,
    static_int,
    static_ints,
)
from minitf._src.ops.hints import IntLike, Sizes
from minitf._src.ops.math import scans, segments
from minitf._src.ops.math.assertions import check
from minitf._src.ops.sparse.entries import columns_at, sizes_of, with_sizes, within_bounds


def eye(
    num_rows: TensorLike,
    num_columns: TensorLike | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> SparseTensor:
    """A matrix with ones on its diagonal."""
    sizes = [as_int64(num_rows), as_int64(num_rows if num_columns is None else num_columns)]
    places = arrays.range(math.minimum(sizes[0], sizes[1]))
    return with_sizes(arrays.stack([places, places], 1), arrays.ones_like(places, dtype), sizes)


def expand_dims(
    sp_input: SparseTensor, axis: IntLike | None = None, name: str | None = None
) -> SparseTensor:
    """The same entries with a new axis of size 1, by default the last."""
    x = as_sparse(sp_input)
    axis, sizes = axis_of(x, -1 if axis is None else axis, new_axes=1), sizes_of(x)
    zeros = arrays.zeros_like(x.values, dtypes.int64)[:, None]
    indices = arrays.concat([x.indices[:, :axis], zeros, x.indices[:, axis:]], 1)
    return with_sizes(indices, x.values, [*sizes[:axis], 1, *sizes[axis:]])


def transpose(
    sp_input: SparseTensor, perm: TensorLike | None = None, name: str | None = None
) -> SparseTensor:
    """The axes in the order of `perm`, or reversed."""
    x = as_sparse(sp_input)
    axes, sizes = list(range(len(x.shape))), sizes_of(x)
    if isinstance(perm, Tensor) and static_value(perm) is None:
        chosen = arrays.ensure_shape(as_int64(perm), [len(axes)])
        check(arrays.sort(chosen) == axes, ["`perm` must name each axis once, not", chosen])
        indices = arrays.gather(x.indices, chosen, axis=1)
        return reorder(SparseTensor(indices, x.values, arrays.gather(x.dense_shape, chosen)))
    order = axes[::-1] if perm is None else static_ints(perm, "perm")
    if sorted(order) != axes:
        raise ValueError(f"`perm` must name each of the {len(axes)} axes once, not {order}.")
    return reorder(with_sizes(columns_at(x.indices, order), x.values, [sizes[n] for n in order]))


def reshape(sp_input: SparseTensor, shape: Sizes, name: str | None = None) -> SparseTensor:
    """The entries as `tf.reshape` would move them. One size may be -1."""
    x = within_bounds(sp_input)
    if isinstance(shape, list | tuple | TensorShape):
        shape = [as_int64(size) for size in shape] or np.zeros(0, np.int64)
    wanted, total = as_int64(shape), math.reduce_prod(x.dense_shape)
    static = _resolved(static_shape(wanted), x.shape)
    is_free = wanted == -1
    given = math.reduce_prod(math.where(is_free, 1, wanted))
    sizes = math.where(is_free, total // math.maximum(given, 1), wanted)
    fits = math.reduce_all(sizes >= 0) & (math.reduce_prod(sizes) == total)
    fits &= arrays.size(math.where(is_free)) <= 1
    check(fits, ["Cannot reshape a sparse tensor of shape", x.dense_shape, "to", wanted])
    offsets = math.reduce_sum(x.indices * _strides(x.dense_shape), 1, keepdims=True)
    divisors = math.maximum(sizes, 1)
    reshaped = SparseTensor(offsets // _strides(divisors) % divisors, x.values, sizes)
    reshaped.set_shape(static)
    return reshaped


def _strides(sizes: Tensor) -> Tensor:
    return scans.cumprod(sizes, exclusive=True, reverse=True)


def _resolved(wanted: Any, old: TensorShape) -> TensorShape:
    """What is known of the new shape while tracing."""
    if wanted is None:
        return TensorShape(None)
    given, total = TensorShape([n for n in wanted if n != -1]).num_elements(), old.num_elements()
    if given is None or total is None:
        return TensorShape([None if n == -1 else n for n in wanted])
    shape = TensorShape([total // max(given, 1) if n == -1 else n for n in wanted])
    if shape.num_elements() != total:
        raise ValueError(f"Cannot reshape a sparse tensor of shape {old} to {list(wanted)}.")
    return shape


def reset_shape(sp_input: SparseTensor, new_shape: Sizes | None = None) -> SparseTensor:
    """The same entries in a shape at least as large or, with none given, the tightest."""
    x = as_sparse(sp_input)
    if new_shape is None:
        return SparseTensor(
            x.indices, x.values, math.maximum(math.reduce_max(x.indices, 0), -1) + 1
        )
    sizes = as_int64(new_shape)
    sizes.shape.assert_is_compatible_with(x.dense_shape.shape)
    known = zip(x.shape.dims or (), static_shape(sizes) or (), strict=False)
    if any(None not in pair and pair[0] > pair[1] for pair in known):
        raise ValueError(f"The new shape {static_shape(sizes)} is smaller than {x.shape}.")
    check(sizes >= x.dense_shape, ["The new shape", sizes, "is smaller than", x.dense_shape])
    return SparseTensor(x.indices, x.values, sizes)


def retain(sp_input: SparseTensor, to_retain: TensorLike) -> SparseTensor:
    """The entries for which `to_retain` is true."""
    x, mask = as_sparse(sp_input), convert_one("tf.sparse.retain", to_retain, [dtypes.bool])
    mask.shape.assert_is_compatible_with(x.values.shape)
    kept = (arrays.boolean_mask(part, mask) for part in (x.indices, x.values))
    return x.spec.from_components([*kept, x.dense_shape])


def slice_(
    sp_input: SparseTensor, start: TensorLike, size: TensorLike, name: str | None = None
) -> SparseTensor:
    """The entries of a box, which is cut where it passes the tensor's end."""
    x, start, size = as_sparse(sp_input), as_int64(start), as_int64(size)
    start, size = (arrays.ensure_shape(each, x.dense_shape.shape) for each in (start, size))
    check((start >= 0) & (size >= 0), ["A slice cannot start at", start, "with the size", size])
    sizes = math.minimum(math.maximum(x.dense_shape - start, 0), size)
    moved = SparseTensor(x.indices - start, x.values, sizes)
    return retain(moved, math.reduce_all((moved.indices >= 0) & (moved.indices < sizes), 1))


def split(
    sp_input: SparseTensor | None = None,
    num_split: IntLike | None = None,
    axis: IntLike | None = None,
    name: str | None = None,
) -> list[SparseTensor]:
    """`num_split` slices along the axis. The first are one longer if the size does not divide."""
    x = as_sparse(sp_input)
    if num_split is None or axis is None:
        raise ValueError("tf.sparse.split needs `num_split` and `axis`.")
    count, axis = static_int(num_split, "num_split"), axis_of(x, axis)
    total, is_axis = x.dense_shape[axis], np.arange(len(x.shape)) == axis
    check((total >= count) & (count > 0), ["Cannot split an axis of size", total, f"in {count}."])
    starts = [n * (total // count) + math.minimum(total % count, n) for n in range(count)]
    return [
        slice_(x, math.where(is_axis, start, 0), math.where(is_axis, end - start, x.dense_shape))
        for start, end in zip(starts, [*starts[1:], total], strict=True)
    ]


def concat(
    axis: IntLike,
    sp_inputs: Sequence[SparseTensor],
    expand_nonconcat_dims: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """The tensors joined along the axis. Their other axes are equal, or grow to the longest."""
    parts = [within_bounds(x) for x in sp_inputs]
    if len({len(x.shape) for x in parts}) != 1:
        raise ValueError(f"Need sparse tensors of one rank, not {[x.shape for x in parts]}.")
    axis = axis_of(parts[0], axis)
    is_axis, first = np.arange(len(parts[0].shape)) == axis, parts[0].dense_shape
    indices, start = [], as_int64(0)
    for x in parts:
        if not expand_nonconcat_dims:
            message = ["Cannot join the shapes", first, "and", x.dense_shape, f"on axis {axis}."]
            check((x.dense_shape == first) | is_axis, message)
        indices.append(x.indices + math.where(is_axis, start, 0))
        start += x.dense_shape[axis]
    sizes = [
        functools.reduce(operator.add if place == axis else math.maximum, map(as_int64, each))
        for place, each in enumerate(zip(*map(sizes_of, parts), strict=True))
    ]
    values = arrays.concat([x.values for x in parts], 0)
    return reorder(with_sizes(arrays.concat(indices, 0), values, sizes))


def fill_empty_rows(
    sp_input: SparseTensor, default_value: TensorLike, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """A matrix with `default_value` at the start of each empty row, and which rows those were."""
    x = as_sparse(sp_input)
    rows, count = x.indices[:, 0], as_int64(sizes_of(x)[0])
    check((rows >= 0) & (rows < count), ["A sparse tensor has no row", rows], itemwise=True)
    is_empty = segments.unsorted_segment_sum(arrays.ones_like(rows), rows, count) == 0
    empty = math.where(is_empty)
    default = arrays.fill(arrays.shape(empty)[:1], convert_to_tensor(default_value, x.dtype))
    indices = arrays.concat([x.indices, arrays.pad(empty, [[0, 0], [0, len(x.shape) - 1]])], 0)
    order = arrays.argsort(indices[:, 0], stable=True)
    parts = (
        arrays.gather(each, order) for each in (indices, arrays.concat([x.values, default], 0))
    )
    return x.spec.from_components([*parts, x.dense_shape]), is_empty


def to_indicator(sp_input: SparseTensor, vocab_size: TensorLike, name: str | None = None) -> Tensor:
    """Dense bools, true where the last axis's place is among the ids listed along it."""
    x = as_sparse(sp_input)
    indices = arrays.concat([x.indices[:, :-1], as_int64(x.values)[:, None]], 1)
    marks = with_sizes(
        indices, arrays.ones_like(x.values, dtypes.bool), [*sizes_of(x)[:-1], vocab_size]
    )
    return to_dense(marks, validate_indices=False)
