"""Columns: one component of many elements, in one array whose first axis runs over them.

Rows of one shape are stacked. Otherwise the column is *uneven*: a vector of boxes, each holding
a row. Both kinds are sliced, indexed and measured alike, so most code never asks which it has.
"""

import operator
from collections.abc import Sequence

import numpy as np

from minitf._src.core.arrays import Array, box_all, contents
from minitf._src.core.specs import TensorSpec

UNEVEN = np.dtype([("row", object)])
_BYTES_PER_OBJECT = 64
_SHAPE = operator.attrgetter("shape")


def is_uneven(column: Array) -> bool:
    return column.dtype.kind == "V" and column.dtype == UNEVEN


def uneven(rows: Sequence[Array]) -> Array:
    """The rows as a column, whatever their shapes, without copying them."""
    return box_all(rows, UNEVEN)


def empty(count: int, row_spec: TensorSpec) -> Array:
    """A column for `set_row` to fill."""
    if row_spec.shape.is_fully_defined():
        return np.empty([count, *row_spec.shape.as_list()], row_spec.dtype.storage)
    return np.empty(count, UNEVEN)


def from_rows(rows: Sequence[Array]) -> Array:
    """A column of at least one row, stacked if the rows have one shape."""
    if len(rows) == 1:
        return rows[0][np.newaxis]
    if len(set(map(_SHAPE, rows))) > 1:
        return uneven(rows)
    if rows[0].dtype.hasobject:  # np.array would take a scalar row itself for the object.
        return np.concatenate(rows, axis=None).reshape(len(rows), *rows[0].shape)
    return np.array(rows)


def from_lengths(values: Array, lengths: Sequence[int] | Array) -> Array:
    """The column whose rows are consecutive runs of `values`, of the given lengths."""
    counts = np.asarray(lengths)
    if (counts == counts[0]).all():
        return values.reshape(len(counts), counts[0], *values.shape[1:])
    ends = np.cumsum(counts).tolist()
    return uneven([values[start:end] for start, end in zip([0, *ends], ends, strict=False)])


def to_rows(column: Array) -> list[Array]:
    if is_uneven(column):
        return contents(column).tolist()
    if column.ndim > 1:
        return list(column)
    return [column[index, ...] for index in range(len(column))]


def row(column: Array, index: int) -> Array:
    return contents(column)[index] if is_uneven(column) else column[index, ...]


def set_row(column: Array, index: int, value: Array) -> None:
    if is_uneven(column):
        contents(column)[index] = value
    else:
        column[index, ...] = value


def evened(column: Array) -> Array:
    """The column stacked, if its rows turn out to have one shape."""
    return from_rows(to_rows(column)) if is_uneven(column) else column


def repeated(value: Array, count: int) -> Array:
    """A column of `count` rows that are all `value`, without copying it."""
    if value.flags.c_contiguous and not value.dtype.hasobject:  # A fifth of broadcast_to's cost.
        return np.ndarray((count, *value.shape), value.dtype, value, 0, (0, *value.strides))
    return np.broadcast_to(value, (count, *value.shape))


def alike(columns: Sequence[Array]) -> Sequence[Array]:
    """The columns in one form, so that rows can move between them."""
    dtype, shape = columns[0].dtype, columns[0].shape[1:]
    if all(column.dtype == dtype and column.shape[1:] == shape for column in columns):
        return columns
    return [column if is_uneven(column) else uneven(to_rows(column)) for column in columns]


def join(columns: Sequence[Array]) -> Array:
    """The rows of all the columns, in order."""
    return columns[0] if len(columns) == 1 else np.concatenate(alike(columns))


def merge(columns: Sequence[Array], places: Sequence[Array]) -> Array:
    """One column with the rows of each at its places, which between them cover every row."""
    if len(columns) == 1:
        return columns[0]
    parts = alike(columns)
    merged = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
    for part, rows in zip(parts, places, strict=True):
        merged[rows] = part
    return merged


def size_in_bytes(array: Array) -> int:
    """About how much memory an array or a column holds, with its strings and uneven rows."""
    if not array.dtype.hasobject:
        return array.nbytes
    overhead = array.size * _BYTES_PER_OBJECT
    if is_uneven(array):
        rows = contents(array).tolist()
        if rows and rows[0].dtype.hasobject:
            return overhead + size_in_bytes(np.concatenate(rows, axis=None))
        return overhead + sum(row.nbytes for row in rows)
    if array.dtype.kind == "V":
        return overhead + sum(getattr(held, "nbytes", 0) for held in contents(array).flat)
    return overhead + sum(map(len, array.ravel().tolist()))


def taken(values: Sequence[Array], batched: Sequence[bool], rows: Array) -> list[Array]:
    """Some rows of each value that is marked as a column. The others are shared."""
    return [
        x.take(rows, 0) if is_batched else x for x, is_batched in zip(values, batched, strict=False)
    ]


def widened(
    values: Sequence[Array], batched: Sequence[bool], wanted: Sequence[bool], count: int
) -> list[Array]:
    """The values, with the shared ones repeated where a column is wanted."""
    marks = zip(values, batched, wanted, strict=False)
    return [
        repeated(x, count) if needed and not is_batched else x for x, is_batched, needed in marks
    ]
