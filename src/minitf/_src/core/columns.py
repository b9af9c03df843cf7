"""Columns: one component of many elements, in one array whose first axis runs over them.

Rows of one shape are stacked. Otherwise the column is *uneven*: a `RaggedColumn`. Both kinds are
sliced, indexed and measured alike, so most code never asks which it has.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array, contents
from minitf._src.core.ragged_column import RaggedColumn

_BYTES_PER_OBJECT = 64
_MANY_STRINGS = 64
_SHAPE = operator.attrgetter("shape")


def is_uneven(column: Any) -> bool:
    return type(column) is RaggedColumn


def uneven(rows: Sequence[Array]) -> Any:
    """The rows as a column, whatever their shapes, without copying them."""
    return RaggedColumn.of_rows(rows)


def as_uneven(column: Any) -> RaggedColumn:
    if is_uneven(column):
        return column
    if not column.flags.c_contiguous:
        return uneven(to_rows(column))
    shapes = np.empty((len(column), column.ndim - 1), np.int64)
    shapes[:] = column.shape[1:]
    return RaggedColumn.of_values(column.reshape(-1), shapes)


def as_flat(column: Any) -> Any:
    """The column in the form whose rows can be repeated without copying them."""
    return RaggedColumn(as_uneven(column).flat)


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
    shapes = np.empty((len(lengths), values.ndim), np.int64)
    shapes[:, 0], shapes[:, 1:] = lengths, values.shape[1:]
    return from_values(values.reshape(-1), shapes)


def from_values(values: Array, shapes: Array) -> Any:
    """The column whose rows have these shapes, and these items end to end."""
    if (shapes == shapes[0]).all():
        return values.reshape(len(shapes), *shapes[0])
    return RaggedColumn.of_values(values, shapes)


def to_rows(column: Any) -> list[Array]:
    if is_uneven(column):
        return column.rows.tolist()
    if column.ndim > 1:
        return list(column)
    return [column[index, ...] for index in range(len(column))]


def row(column: Any, index: int) -> Array:
    return column.rows[index] if is_uneven(column) else column[index, ...]


def evened(column: Any) -> Any:
    """The column stacked, if its rows turn out to have one shape."""
    if not is_uneven(column):
        return column
    if not column.is_flat:
        return from_rows(to_rows(column))
    shapes = column.shapes
    return from_values(column.values(), shapes) if (shapes == shapes[0]).all() else column


def repeated(value: Array, count: int) -> Array:
    """A column of `count` rows that are all `value`, without copying it."""
    if value.flags.c_contiguous and not value.dtype.hasobject:  # A fifth of broadcast_to's cost.
        return np.ndarray((count, *value.shape), value.dtype, value, 0, (0, *value.strides))
    return np.broadcast_to(value, (count, *value.shape))


def alike(columns: Sequence[Any]) -> Sequence[Any]:
    """The columns in one form, so that rows can move between them."""
    shape = columns[0].shape[1:]
    if all(type(column) is not RaggedColumn and column.shape[1:] == shape for column in columns):
        return columns
    return list(map(as_uneven, columns))


def join(columns: Sequence[Array]) -> Array:
    """The rows of all the columns, in order."""
    return columns[0] if len(columns) == 1 else np.concatenate(alike(columns))


def merge(columns: Sequence[Array], places: Sequence[Array]) -> Array:
    """One column with the rows of each at its places, which between them cover every row."""
    if len(columns) == 1:
        return columns[0]
    parts = alike(columns)
    if is_uneven(parts[0]):
        return join(parts)[np.argsort(np.concatenate(places))]
    merged = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
    for part, rows in zip(parts, places, strict=True):
        merged[rows] = part
    return merged


def size_in_bytes(array: Any) -> int:
    """About how much memory an array or a column holds, with its strings and uneven rows."""
    if is_uneven(array):
        held = min(array.nbytes, array.flat.values.nbytes) if array.is_flat else array.nbytes
        if array.dtype.hasobject:
            rows = array.values() if array.is_flat else np.concatenate(to_rows(array), axis=None)
            held = size_in_bytes(rows)
        return held + len(array) * _BYTES_PER_OBJECT
    if not array.dtype.hasobject:
        return array.nbytes
    overhead = array.size * _BYTES_PER_OBJECT
    if array.dtype.kind == "V":
        return overhead + sum(getattr(held, "nbytes", 0) for held in contents(array).flat)
    strings = array.ravel().tolist()
    if len(strings) > _MANY_STRINGS and sum(map(len, strings[::_MANY_STRINGS])) < len(strings):
        return overhead + len(b"".join(strings))  # For short ones, twice as quick as asking each.
    return overhead + sum(map(len, strings))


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
