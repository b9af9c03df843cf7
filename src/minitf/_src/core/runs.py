"""Rows as consecutive runs of one array, for kernels. Row i is `values[splits[i]:splits[i+1]]`."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array


def splits_of(lengths: Any, dtype: Any = np.int64) -> Array:
    splits = np.zeros(len(lengths) + 1, dtype)
    splits[1:] = np.cumsum(lengths)
    return splits


def row_ids(splits: Array) -> Array:
    """The row of each value."""
    return np.repeat(np.arange(len(splits) - 1, dtype=splits.dtype), np.diff(splits))


def places_in_rows(splits: Array) -> Array:
    """How far into its row each value is."""
    return np.arange(splits[-1], dtype=splits.dtype) - np.repeat(splits[:-1], np.diff(splits))


def places_in_runs(lengths: Array) -> Array:
    """For runs of these lengths laid end to end, each item's index within its own run."""
    return places_in_rows(splits_of(lengths))


def cut(values: Any, splits: Array) -> list[Any]:
    """The rows of an array or a list."""
    return list(each_row(values, splits))


def each_row(values: Any, splits: Array) -> Iterator[Any]:
    return (values[start:end] for start, end in itertools.pairwise(splits.tolist()))


def column_as_runs(column: Array) -> tuple[Array, Array]:
    """A column's rows end to end, and the length of each."""
    if columns.is_uneven(column):
        ragged = columns.as_uneven(column)
        lengths, inner = ragged.shapes[:, 0], ragged.shapes[:, 1:]
        if (inner != inner[0]).any():
            raise ValueError("Rows can be joined only if they differ in nothing but length.")
        return ragged.values().reshape(lengths.sum(), *inner[0]), lengths
    count, length = column.shape[:2]
    return column.reshape(count * length, *column.shape[2:]), np.full(count, length)
