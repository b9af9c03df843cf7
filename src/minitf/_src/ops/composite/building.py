"""The functions of `tf.ragged`."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes, nest, runs
from minitf._src.core.hints import DTypeLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import resolve_axis
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, conversion, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import indexing, partitions, rows
from minitf._src.ops.composite.constructors import MOST_LEVELS, as_partition
from minitf._src.ops.composite.nested import shared_rows, shared_splits
from minitf._src.ops.composite.ragged import (
    RaggedTensor,
    as_operand,
    as_ragged,
)
from minitf._src.ops.conversion import (
    TensorLike,
    convert_alike,
    convert_one,
    convert_to_tensor,
    static_int,
)
from minitf._src.ops.dispatch import first_composite
from minitf._src.ops.math.assertions import check


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _depth(value: Any) -> int:
    """How many axes nested lists have, at their deepest."""
    depth, level = 0, [value]
    while lists := [x for x in level if isinstance(x, list | tuple) or _holds_rows(x)]:
        depth += 1
        if depth > MOST_LEVELS:
            raise ValueError(f"A ragged constant can have at most {MOST_LEVELS} axes.")
        # A list that holds itself twice would otherwise double each level.
        level = list(itertools.chain.from_iterable({id(x): x for x in lists}.values()))
    return depth + max((getattr(x, "ndim", 0) for x in level), default=0)


def _holds_rows(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.hasobject and value.ndim > 0


def constant(
    pylist: Any,
    dtype: DTypeLike | None = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: DTypeLike = dtypes.int64,
) -> Any:
    """A RaggedTensor from nested lists. Unless told, every axis but the first is ragged."""
    if isinstance(pylist, np.ndarray) and pylist.dtype.hasobject:
        pylist = pylist.tolist()
    if ragged_rank is None:
        ragged_rank = _depth(pylist) - 1 - len(inner_shape or ())
    if ragged_rank < 1:
        return conversion.constant(pylist, dtype)
    if ragged_rank > MOST_LEVELS:
        raise ValueError(f"A ragged constant can have at most {MOST_LEVELS} axes.")
    items, nested_lengths = pylist, []
    for _ in range(ragged_rank):
        if not _is_row(items) or not all(map(_is_row, items)):
            raise ValueError("Every row of a ragged constant must be a list, at every ragged axis.")
        nested_lengths.append(list(map(len, items)))
        items = list(itertools.chain.from_iterable(items))
    values: Any = conversion.constant(items, dtype)
    if inner_shape is not None:
        values = arrays.ensure_shape(values, [None, *inner_shape]) if items else values
        values = arrays.reshape(values, [len(items), *inner_shape])
    for lengths in reversed(nested_lengths):
        splits = runs.splits_of(lengths, dtypes.as_dtype(row_splits_dtype).storage)
        values = RaggedTensor(values, conversion.from_array(splits))
    return values


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call `op` with each ragged argument's flat values, and give the result their rows."""
    ragged = [x for x in nest.flatten((args, kwargs)) if isinstance(x, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    if len({x.ragged_rank for x in ragged}) > 1:
        raise ValueError("The ragged arguments must all have one ragged rank.")
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, RaggedTensor) else x, (args, kwargs)
    )
    return shared_rows(ragged).with_values(map_flat_values(op, *args, **kwargs))


def range_(
    starts: TensorLike,
    limits: TensorLike | None = None,
    deltas: TensorLike = 1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    row_splits_dtype: DTypeLike = dtypes.int64,
) -> RaggedTensor:
    """One row of `tf.range` for each start, limit and delta."""
    given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
    bounds = [convert_to_tensor(bound, dtype) for bound in given]
    widest = max((x.dtype for x in bounds), key=lambda each: (each.is_floating, each.size))
    bounds = convert_alike("RaggedRange", [cast(x, widest) for x in bounds], dtypes.SIGNED)
    values, splits = partitions.RaggedRange().apply(*bounds)
    return RaggedTensor(values, cast(splits, row_splits_dtype))


def boolean_mask(data: TensorLike, mask: TensorLike, name: str | None = None) -> Any:
    """The rows, or the items of each row, where the mask is true."""
    if not isinstance(mask, RaggedTensor):
        mask = convert_one("The mask", mask, [dtypes.bool])
    if not len(mask.shape):
        raise ValueError("The mask cannot be a scalar.")
    if len(mask.shape) == 1:
        if not isinstance(data, RaggedTensor):
            return arrays.boolean_mask(data, mask)
        kept = arrays.boolean_mask(arrays.range(data.nrows()), mask)
        return indexing.take(data, kept)
    data, mask = as_ragged(data), as_ragged(mask)
    if len(mask.shape) > 2:
        return shared_rows([data, mask]).with_values(boolean_mask(data.values, mask.values))
    mask = RaggedTensor(mask.values, shared_splits([data, mask]))
    counts = math.reduce_sum(cast(mask, mask.row_splits.dtype), 1)
    values = arrays.boolean_mask(data.values, mask.values)
    return RaggedTensor.from_row_lengths(values, counts, validate=False)


def stack(values: TensorLike, axis: int = 0, name: str | None = None) -> RaggedTensor | Tensor:
    """Dense or ragged tensors of one rank, whose sizes may differ, along a new axis."""
    values = values if isinstance(values, list | tuple) else [values]
    if not values:
        raise ValueError("tf.ragged.stack needs at least one tensor.")
    if first_composite([values]) is not None:
        return arrays.stack(values, axis)
    tensors = convert_alike("tf.ragged.stack", values)
    rank, axis = tensors[0].shape.rank, static_int(axis, "axis")
    if rank == 0:
        return arrays.stack(tensors, axis)
    axis = axis if rank is None else resolve_axis(axis, rank + 1)
    is_alike = all(x.shape.is_compatible_with(tensors[0].shape) for x in tensors)
    if rank is not None and axis >= max(rank - 1, 1) and (is_alike or axis == rank):
        return arrays.stack(tensors, axis)
    inner = {x.shape[1:] for x in tensors}
    if rank is not None and (axis or len(inner) > 1 or not inner.pop().is_fully_defined()):
        parts = [RaggedTensor.from_tensor(x, ragged_rank=max(rank - 1, 1)) for x in tensors]
        return arrays.stack(parts, axis)
    refuse_arguments("tf.ragged.stack of tensors of unknown rank", axis=axis != 0)
    counts = arrays.stack([arrays.shape(x, dtypes.int64)[0] for x in tensors])
    return RaggedTensor.from_row_lengths(arrays.concat(tensors, 0), counts, validate=False)


def stack_dynamic_partitions(
    data: TensorLike, partitions: TensorLike, num_partitions: TensorLike, name: str | None = None
) -> RaggedTensor:
    """A row for each partition, with the slices of `data` that `partitions` sends there."""
    slices, ids = as_operand(data), as_operand(partitions)
    if len(ids.shape) == 0:
        slices, ids = arrays.expand_dims(slices, 0), ids[None]
    while len(ids.shape) > 1:
        ids = as_ragged(ids)
        slices, ids = shared_rows([as_ragged(slices), ids]).values, ids.values
    indexing.check_same_height("`data` and `partitions`", slices, ids)
    ids, count = rows.as_int64(ids), rows.as_int64(num_partitions)
    check((ids >= 0) & (ids < count), ["There is no partition", ids], itemwise=True)
    order = arrays.argsort(ids, stable=True)
    return RaggedTensor.from_value_rowids(
        arrays.gather(slices, order), arrays.gather(ids, order), count
    )


def row_splits_to_segment_ids(
    splits: TensorLike, name: str | None = None, out_type: DTypeLike | None = None
) -> Tensor:
    """The row of each value, from row splits."""
    bounds = as_partition(splits)
    bounds.shape.assert_has_rank(1)
    is_rising = math.reduce_all(bounds[1:] >= bounds[:-1]) & (bounds[0] == 0)
    check(is_rising, ["Row splits must rise from 0, but are", bounds])
    return cast(partitions.RowIds()(bounds), out_type or bounds.dtype)


def segment_ids_to_row_splits(
    segment_ids: TensorLike,
    num_segments: TensorLike | None = None,
    out_type: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Row splits, from the sorted row of each value."""
    ids = as_partition(segment_ids)
    ids.shape.assert_has_rank(1)
    count = as_partition(-1 if num_segments is None else num_segments)
    return cast(partitions.RowSplitsFromIds()(ids, count), out_type or ids.dtype)
