"""Padding, slicing and broadcasting of ragged rows, each given as `(values, splits)`."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.shapes import TensorShape
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.conversion import convert_indices, convert_to_tensor, static_int

Rows = tuple[Tensor, Tensor]


def _int64(value: Any) -> Tensor:
    return cast(convert_indices("RaggedTensor", value), dtypes.int64)


def lengths(splits: Tensor) -> Tensor:
    return splits[1:] - splits[:-1]


def _first_axes_merged(dense: Tensor) -> Tensor:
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
        return _first_axes_merged(dense), arrays.range(height + 1) * width
    places = arrays.range(width)
    if counts is None:
        is_real = math.not_equal(dense, padding)
        is_real = math.reduce_any(is_real, list(range(2, len(dense.shape))))
        counts = math.reduce_max(cast(is_real, dtypes.int64) * (places + 1), 1)
    counts = math.minimum(math.maximum(_int64(counts), 0), width)
    values = arrays.boolean_mask(dense, places < counts[:, None])
    return values, partitions.RowSplitsFromLengths()(counts)


def to_dense(values: Tensor, splits: Tensor, default: Tensor, shape: Any) -> Tensor:
    """The rows, padded with `default`. A size of None or -1 in `shape` is as large as needed."""
    if shape is None or (isinstance(shape, TensorShape) and shape.rank is None):
        shape = [None, None]
    elif isinstance(shape, TensorShape | list | tuple):
        if values.shape.rank not in (None, len(shape) - 1):
            raise ValueError(f"The shape {shape} must have rank {len(values.shape) + 1}.")
        inner = [None if n is None else static_int(n, "shape[2:]") for n in shape[2:]]
        values = arrays.ensure_shape(values, [None, *(None if n == -1 else n for n in inner)])
    if isinstance(shape, TensorShape | list | tuple):
        shape = [_int64(-1 if size is None else size) for size in shape[:2]]
    positions = partitions.PaddedPositions()(splits, _int64(shape)[:2])
    filler = arrays.broadcast_to(default, arrays.shape(values)[1:])
    return arrays.gather(arrays.concat([values, filler[None]], 0), positions)


def broadcast(operand: Any, values: Tensor, splits: Tensor) -> Any:
    """A dense operand of an elementwise op on ragged rows, lined up with their values."""
    if isinstance(operand, bool | int | float | str | bytes):
        return operand
    dense = convert_to_tensor(operand, dtype_hint=values.dtype)
    if dense.shape.rank == 0 or len(dense.shape) < len(values.shape):
        return dense
    if len(dense.shape) == len(values.shape):
        dense = dense[None]
    dense.shape.with_rank(len(values.shape) + 1)
    return arrays.gather(_first_axes_merged(dense), partitions.BroadcastPositions()(splits, dense))


def _ranges(values: Tensor, starts: Tensor, limits: Tensor, step: int = 1) -> Rows:
    deltas = convert_to_tensor(step, starts.dtype)
    positions, splits = partitions.RaggedRange().apply(starts, limits, deltas)
    return arrays.gather(values, positions), cast(splits, starts.dtype)


def take(values: Tensor, splits: Tensor, indices: Any) -> Rows:
    """The rows with the given numbers."""
    return _ranges(values, arrays.gather(splits[:-1], indices), arrays.gather(splits[1:], indices))


def _slice_each(values: Tensor, splits: Tensor, key: slice) -> Rows:
    if key.start is None and key.stop is None and key.step is None:
        return values, splits
    step = 1 if key.step is None else static_int(key.step, "step")
    starts, limits = splits[:-1], splits[1:]
    low, high = (starts, limits) if step > 0 else (starts - 1, limits - 1)

    def position(bound: Any, if_omitted: Tensor) -> Tensor:
        if bound is None:
            return if_omitted
        offset = cast(_int64(bound), splits.dtype)
        found = math.where(offset < 0, limits, starts) + offset
        return math.minimum(math.maximum(found, low), high)

    first, last = (low, high) if step > 0 else (high, low)
    return _ranges(values, position(key.start, first), position(key.stop, last), step)


def _one_row(values: Tensor, splits: Tensor, key: Any) -> Tensor:
    number = _int64(key)
    if number.shape.rank not in (None, 0):
        raise TypeError("A row's index must be a scalar. Use tf.gather for several rows.")
    count, known = partitions.row_count(splits), static_value(number)
    if count is not None and known is not None and not -count <= known < count:
        raise IndexError(f"There is no row {known} in a RaggedTensor of {count} rows.")
    return values[splits[:-1][number] : splits[1:][number]]


def index(values: Tensor, splits: Tensor, key: Any) -> Tensor | Rows:
    """`ragged[key]`: dense if the key picks one row, and ragged otherwise."""
    keys = list(key) if isinstance(key, tuple | list) else [key]
    for place, each in enumerate(keys):
        if each is Ellipsis:
            used = sum(other is not None for other in keys) - 1
            keys[place : place + 1] = [slice(None)] * (len(values.shape) + 1 - used)
            break
    across, along, *inner = keys + [slice(None)] * (2 - len(keys))
    if across is not None and not isinstance(across, slice):
        row = _one_row(values, splits, across)
        return row[tuple(keys[1:])] if keys[1:] else row
    if across is None or along is None:
        raise NotImplementedError("minitf cannot add an axis before a RaggedTensor's ragged one.")
    if not isinstance(along, slice):
        raise ValueError(
            "Rows differ in length, so one place cannot be picked from them all. Take a slice, "
            "such as [:, :1], or call .to_tensor() first."
        )
    if any(bound is not None for bound in (across.start, across.stop, across.step)):
        values, splits = _ranges(values, splits[:-1][across], splits[1:][across])
    values, splits = _slice_each(values, splits, along)
    return values[(slice(None), *inner)] if inner else values, splits
