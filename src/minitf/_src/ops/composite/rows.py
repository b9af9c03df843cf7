"""Between ragged and dense: cutting a dense tensor into rows, and padding rows to make one."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.shapes import TensorShape, resolve_axis
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.composite.nested import NestedRows
from minitf._src.ops.conversion import convert_indices, static_int
from minitf._src.ops.math.assertions import check

Rows = tuple[Tensor, Tensor]  # Values and row splits.


def as_int64(value: Any) -> Tensor:
    return cast(convert_indices("RaggedTensor", value), dtypes.int64)


def axis_of(x: Any, axis: Any, new_axes: int = 0) -> int:
    """The axis of a ragged or sparse tensor, counted from the front."""
    return resolve_axis(static_int(axis, "axis"), len(x.shape) + new_axes)


def first_axes_merged(dense: Tensor) -> Tensor:
    sizes = arrays.shape(dense, dtypes.int64)
    return arrays.reshape(dense, arrays.concat([sizes[:1] * sizes[1:2], sizes[2:]], 0))


def from_dense(dense: Tensor, counts: Any = None, padding: Any = None) -> Rows:
    """The first `counts` items of each row, or all before the `padding` at its end."""
    if counts is not None and padding is not None:
        raise ValueError("Give `lengths` or `padding`, not both.")
    dense.shape.with_rank_at_least(2)
    sizes = arrays.shape(dense, dtypes.int64)
    height, width = sizes[0], sizes[1]
    if counts is None and padding is None:
        return first_axes_merged(dense), arrays.range(height + 1) * width
    places = arrays.range(width)
    if counts is None:
        is_real = math.not_equal(dense, padding)
        is_real = math.reduce_any(is_real, list(range(2, len(dense.shape))))
        counts = math.reduce_max(cast(is_real, dtypes.int64) * (places + 1), 1)
    counts = math.minimum(math.maximum(as_int64(counts), 0), width)
    values = arrays.boolean_mask(dense, places < counts[:, None])
    return values, partitions.RowSplitsFromLengths()(counts)


def to_dense(x: NestedRows, default: Tensor, shape: Any) -> Tensor:
    """The rows, padded with `default`. A size of None or -1 in `shape` is as large as needed."""
    values = x.values
    if shape is None or (isinstance(shape, TensorShape) and shape.rank is None):
        shape = [None, None]
    elif isinstance(shape, TensorShape | list | tuple):
        if x.shape.rank not in (None, len(shape)):
            raise ValueError(f"The shape {shape} must have rank {len(x.shape)}.")
        values = _fitted(values, default, list(shape[2:]))
    else:
        shape = as_int64(shape)
        wanted = TensorShape([None if n == -1 else n for n in static_shape(shape) or ()])
        is_nested = isinstance(values, NestedRows)
        if is_nested or (wanted.rank and not wanted[2:].is_compatible_with(values.shape[1:])):
            return to_dense(x, default, arrays.unstack(shape, len(x.shape)))
        _check_inner_sizes(values, shape)
    if isinstance(values, NestedRows):
        values = to_dense(values, default, None)
    if isinstance(shape, TensorShape | list | tuple):
        sizes = [as_int64(-1 if size is None else size) for size in shape[:2]]
        if x._is_declared_uniform:  # Even where there is no row to measure.
            sizes[1] = math.where(sizes[1] < 0, as_int64(x.uniform_row_length), sizes[1])
        shape = sizes
    positions = partitions.PaddedPositions()(x.row_splits, as_int64(shape)[:2])
    filler = arrays.broadcast_to(default, arrays.shape(values)[1:])
    return arrays.gather(arrays.concat([values, filler[None]], 0), positions)


def _check_inner_sizes(values: Tensor, shape: Tensor) -> None:
    """A dense axis is padded or cut only if tracing sees the need. Otherwise it must fit."""
    own = values.shape[1:].dims or ()
    known = (static_shape(shape) or [None] * (len(own) + 2))[2:]
    if any(n is None or n not in (-1, size) for n, size in zip(known, own, strict=False)):
        wanted, found = shape[2:], arrays.shape(values, dtypes.int64)[1:]
        message = ["`shape` ends in", wanted, "but the axes that are not ragged are", found]
        check((wanted == -1) | (wanted == found), message)


def _fitted(values: Any, default: Tensor, sizes: list[Any]) -> Tensor:
    """The values, each padded and cut to the sizes."""
    if isinstance(values, NestedRows):
        return to_dense(values, default, [None, *sizes])
    inner = [None if n is None else static_int(n, "shape[2:]") for n in sizes]
    wanted = [None, *(None if n == -1 else n for n in inner)]
    if values.shape.is_compatible_with(wanted):
        return arrays.ensure_shape(values, wanted)
    if default.shape.rank:
        raise ValueError(
            "To pad or cut an axis that is not ragged, `default_value` must be scalar."
        )
    return to_dense(NestedRows(*from_dense(values)), default, wanted)


def coordinates(x: Any) -> Tensor:
    """The index of each scalar in a dense or ragged tensor, one row for each, in order."""
    if not isinstance(x, NestedRows):
        return math.where(arrays.ones_like(x, dtypes.bool))
    outer = cast(arrays.stack(partitions.RowIds().apply(x.row_splits), 1), dtypes.int64)
    if x.values.shape.rank in (None, 1):
        return outer
    inner = coordinates(x.values)
    return arrays.concat([arrays.gather(outer, inner[:, 0]), inner[:, 1:]], 1)
