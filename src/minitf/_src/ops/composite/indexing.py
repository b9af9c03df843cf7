"""`ragged[key]`, taking rows by number, and adding an axis."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.composite.nested import NestedRows, height
from minitf._src.ops.composite.rows import as_int64
from minitf._src.ops.conversion import convert_to_tensor, static_int
from minitf._src.ops.math.assertions import check


def _ranges(x: NestedRows, starts: Tensor, limits: Tensor, width: Any, step: int = 1) -> Any:
    """A row for each range of x's values."""
    deltas = convert_to_tensor(step, starts.dtype)
    positions, splits = partitions.RaggedRange().apply(starts, limits, deltas)
    return type(x)(arrays.gather(x.values, positions), cast(splits, starts.dtype), width)


def take(x: NestedRows, indices: Tensor) -> Any:
    """The rows with the given numbers."""
    starts = arrays.gather(x.row_starts(), indices)
    return _ranges(x, starts, arrays.gather(x.row_limits(), indices), x._width)


def with_new_axis(x: NestedRows, axis: int) -> Any:
    if axis > 1:
        return x.with_values(arrays.expand_dims(x.values, axis - 1))
    count = x.nrows()
    if axis == 0:
        return type(x)(x, arrays.stack([0, count]), count)
    return type(x)(x, arrays.range(count + 1), 1)


def _is_everything(key: slice) -> bool:
    return key.start is None and key.stop is None and key.step is None


def _slice_each(x: NestedRows, key: slice) -> Any:
    if _is_everything(key):
        return x
    step = 1 if key.step is None else static_int(key.step, "step")
    starts, limits = x.row_starts(), x.row_limits()
    low, high = (starts, limits) if step > 0 else (starts - 1, limits - 1)

    def position(bound: Any, if_omitted: Tensor) -> Tensor:
        if bound is None:
            return if_omitted
        offset = cast(as_int64(bound), starts.dtype)
        found = math.where(offset < 0, limits, starts) + offset
        return math.minimum(math.maximum(found, low), high)

    first, last = (low, high) if step > 0 else (high, low)
    width = None
    is_static = all(isinstance(bound, int | None) for bound in (key.start, key.stop))
    if isinstance(x._width, int) and is_static and step:
        width = type(x._width)(len(range(x._width)[key.start : key.stop : step]))
    return _ranges(x, position(key.start, first), position(key.stop, last), width, step)


def _scalar_index(key: Any) -> Tensor:
    number = as_int64(key)
    if number.shape.rank not in (None, 0):
        raise TypeError("An index must be a scalar. Use tf.gather for several rows.")
    return number


def _one_row(x: NestedRows, key: Any) -> Any:
    number = _scalar_index(key)
    count, known = x.shape[0], static_value(number)
    if count is not None and known is not None and not -count <= known < count:
        raise IndexError(f"There is no row {known} in a RaggedTensor of {count} rows.")
    return x.values[x.row_starts()[number] : x.row_limits()[number]]


def _one_column(x: NestedRows, key: Any) -> Any:
    if x._width is None:
        raise ValueError(
            "Rows differ in length, so one place cannot be picked from them all. Take a slice, "
            "such as [:, :1], or call .to_tensor() first."
        )
    number, width = _scalar_index(key), as_int64(x.uniform_row_length)
    check((-width <= number) & (number < width), ["There is no item", number, "in rows of", width])
    return arrays.gather(x.values, as_int64(x.row_starts()) + number % width)


def _within_rows(x: Any, keys: list[Any]) -> Any:
    """`x[:, *keys]`, for a dense or ragged x."""
    if not keys:
        return x
    if not isinstance(x, NestedRows):
        return x[(slice(None), *keys)]
    along, *inner = keys
    if along is None:
        return arrays.expand_dims(_within_rows(x, inner), 1)
    if not isinstance(along, slice):
        return _within_rows(_one_column(x, along), inner)
    x = _slice_each(x, along)
    return type(x)(_within_rows(x.values, inner), x.row_splits, x._width)


def index(x: NestedRows, key: Any) -> Any:
    """`x[key]`, which is dense if no ragged axis is left."""
    keys = list(key) if isinstance(key, tuple | list) else [key]
    for place, each in enumerate(keys):
        if each is Ellipsis:
            used = sum(other is not None for other in keys) - 1
            keys[place : place + 1] = [slice(None)] * (len(x.shape) - used)
            break
    if not keys:
        return x
    across, *inner = keys
    if across is None:
        return arrays.expand_dims(index(x, inner), 0)
    if not isinstance(across, slice):
        row = _one_row(x, across)
        return row[tuple(inner)] if inner else row
    if not _is_everything(across):
        x = _ranges(x, x.row_starts()[across], x.row_limits()[across], x._width)
    return _within_rows(x, inner)


def check_same_height(what: str, one: Any, other: Any) -> None:
    """Fail unless two dense or ragged tensors have the same number of rows."""
    counts = height(one, dtypes.int64), height(other, dtypes.int64)
    check(
        counts[0] == counts[1], [f"{what} must have as many rows, not", counts[0], "and", counts[1]]
    )
