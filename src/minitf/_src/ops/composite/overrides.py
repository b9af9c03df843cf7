"""What stands in for the functions that join, cut and reshape arrays when an argument is ragged.

Each takes the arguments of the `tf` function of its name. Results may be dense or ragged.
"""

import itertools
from typing import Any

from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import indexing, partitions
from minitf._src.ops.composite.nested import shared_rows
from minitf._src.ops.composite.ragged import RaggedTensor, as_ragged
from minitf._src.ops.composite.rows import axis_of
from minitf._src.ops.conversion import convert_indices, static_int, static_ints
from minitf._src.ops.dispatch import first_composite, stands_in
from minitf._src.ops.math.assertions import check


@stands_in(RaggedTensor, arrays.concat)
def concat(values: Any, axis: Any, name: str | None = None) -> RaggedTensor:
    values = values if isinstance(values, list | tuple) else [values]
    first: Any = first_composite(values)
    parts = [
        as_ragged(x, first.dtype).with_row_splits_dtype(first.row_splits.dtype) for x in values
    ]
    if len({part.shape.rank for part in parts} - {None}) > 1:
        raise ValueError(f"Cannot join tensors of different ranks: {[x.shape for x in parts]}.")
    axis = axis_of(first, axis)
    if axis > 1:
        return shared_rows(parts).with_values(arrays.concat([x.values for x in parts], axis - 1))
    joined = arrays.concat([part.values for part in parts], 0)
    if axis == 0:
        counts = arrays.concat([part.row_lengths() for part in parts], 0)
        return RaggedTensor.from_row_lengths(joined, counts, validate=False)
    positions, splits = partitions.JoinedRowPositions().apply(*(x.row_splits for x in parts))
    return RaggedTensor(arrays.gather(joined, positions), splits)


@stands_in(RaggedTensor, arrays.stack)
def stack(values: Any, axis: Any = 0, name: str | None = None) -> RaggedTensor:
    first: Any = first_composite([values])
    return concat([arrays.expand_dims(as_ragged(x, first.dtype), axis) for x in values], axis)


@stands_in(RaggedTensor, arrays.split)
def split(
    value: RaggedTensor,
    num_or_size_splits: Any,
    axis: Any = 0,
    num: int | None = None,
    name: Any = None,
) -> list[RaggedTensor]:
    axis = axis_of(value, axis)
    if axis > 1:
        parts = arrays.split(value.values, num_or_size_splits, axis - 1, num)
        return [value.with_values(part) for part in parts]
    if axis == 1 and value.uniform_row_length is None:
        raise ValueError("Cannot split a ragged axis. Take slices, such as [:, :2].")
    length: Any = value.uniform_row_length if axis else value.nrows()
    # The dense function checks the sizes, and works out the one that is -1.
    places = arrays.range(length)
    sizes = [arrays.size(part) for part in arrays.split(places, num_or_size_splits, 0, num)]
    ends = itertools.pairwise([0, *itertools.accumulate(sizes)])
    return [value[(*[slice(None)] * axis, slice(start, end))] for start, end in ends]


@stands_in(RaggedTensor, arrays.expand_dims)
def expand_dims(input: RaggedTensor, axis: Any, name: str | None = None) -> RaggedTensor:
    return indexing.with_new_axis(input, axis_of(input, axis, new_axes=1))


@stands_in(RaggedTensor, arrays.squeeze)
def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Any:
    if axis is None:
        raise ValueError("To squeeze a RaggedTensor, say which `axis`.")
    axes = sorted({axis_of(input, each) for each in static_ints(axis, "axis")})
    if not axes:
        return input
    if len(axes) > 1:
        return arrays.squeeze(squeeze(input, axes[-1]), axes[:-1])
    if axes[0] > 1:
        return input.with_values(arrays.squeeze(input.values, [axes[0] - 1]))
    sizes = input.row_lengths(axes[0])
    check(sizes == 1, ["Only an axis of size 1 can be squeezed, not", sizes], itemwise=True)
    return input.values


@stands_in(RaggedTensor, arrays.reverse)
def reverse(tensor: RaggedTensor, axis: Any, name: str | None = None) -> RaggedTensor:
    axes = {axis_of(tensor, each) for each in static_ints(axis, "axis")}
    count = max(axes, default=0) + 1
    return tensor[tuple(slice(None, None, -1 if each in axes else None) for each in range(count))]


@stands_in(RaggedTensor, arrays.tile)
def tile(input: RaggedTensor, multiples: Any, name: str | None = None) -> Any:
    times = cast(convert_indices("Tile", multiples), input.row_splits.dtype)
    times = arrays.ensure_shape(times, [len(input.shape)])
    check(times >= 0, ["Multiples cannot be negative:", times])
    values = arrays.tile(input.values, arrays.concat([[1], times[2:]], 0))
    splits = input.row_splits * times[1]
    ids, places = partitions.RowIds().apply(splits)
    starts, lengths = (arrays.gather(x, ids) for x in (input.row_starts(), input.row_lengths()))
    width = None if input.uniform_row_length is None else input.uniform_row_length * times[1]
    longer = RaggedTensor(arrays.gather(values, starts + places % lengths), splits, width)
    return arrays.gather(longer, arrays.tile(arrays.range(input.nrows()), times[:1]))


@stands_in(RaggedTensor, arrays.one_hot)
def one_hot(
    indices: RaggedTensor,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: Any = None,
    dtype: Any = None,
    name: str | None = None,
) -> RaggedTensor:
    axis = -1 if axis is None else static_int(axis, "axis")
    if axis != -1 and (axis := axis_of(indices, axis, new_axes=1) - indices.ragged_rank) < 1:
        raise ValueError("The new axis of tf.one_hot must come after the ragged ones.")
    flat = arrays.one_hot(indices.flat_values, depth, on_value, off_value, axis, dtype)
    return indices.with_flat_values(flat)


@stands_in(RaggedTensor, arrays.zeros_like)
def zeros_like(input: RaggedTensor, dtype: Any = None, name: str | None = None) -> RaggedTensor:
    return input.with_values(arrays.zeros_like(input.values, dtype))


@stands_in(RaggedTensor, arrays.ones_like)
def ones_like(input: RaggedTensor, dtype: Any = None, name: str | None = None) -> RaggedTensor:
    return input.with_values(arrays.ones_like(input.values, dtype))


@stands_in(RaggedTensor, arrays.size)
def size(input: RaggedTensor, out_type: Any = None, name: str | None = None) -> Tensor:
    return arrays.size(input.values, out_type)


@stands_in(RaggedTensor, arrays.rank)
def rank(input: RaggedTensor, name: str | None = None) -> Tensor:
    return arrays.rank(input.values) + 1
