"""Making a ragged tensor from values and a description of its rows, which is checked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.composite.nested import NestedRows, as_values, height
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.math.assertions import check

MOST_LEVELS = 64  # As many axes as an array may have.


def as_partition(value: Any, values: Any = None) -> Tensor:
    """Plain numbers take the dtype that the values' own rows have, or else int64."""
    is_narrow = getattr(value, "dtype", None) == dtypes.int32
    hint = values.row_splits.dtype if isinstance(values, NestedRows) else dtypes.int64
    tensor = convert_to_tensor(value, dtype_hint=None if is_narrow else hint)
    return convert_one("RaggedTensor", tensor, dtypes.INDICES)


class PartitionedRows(NestedRows):
    """The `from_` methods of `RaggedTensor` that take row splits, lengths or ids."""

    @classmethod
    def from_row_splits(
        cls,
        values: TensorLike,
        row_splits: TensorLike,
        name: str | None = None,
        validate: bool = True,
    ) -> Self:
        """Rows that start and end at the given positions."""
        values, splits = as_values(values), as_partition(row_splits, values)
        if validate:
            items = values.row_starts() if isinstance(values, NestedRows) else values
            splits = partitions.CheckRowSplits()(splits, items)
        return cls(values, splits)

    @classmethod
    def from_row_lengths(
        cls,
        values: TensorLike,
        row_lengths: TensorLike,
        name: str | None = None,
        validate: bool = True,
    ) -> Self:
        """Rows of the given lengths."""
        splits = partitions.RowSplitsFromLengths()(as_partition(row_lengths, values))
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_row_starts(
        cls,
        values: TensorLike,
        row_starts: TensorLike,
        name: str | None = None,
        validate: bool = True,
    ) -> Self:
        """Rows that start at the given positions."""
        values, starts = as_values(values), as_partition(row_starts, values)
        items = values.row_starts() if isinstance(values, NestedRows) else values
        splits = arrays.concat([starts, arrays.shape(items, starts.dtype)[:1]], 0)
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_row_limits(
        cls,
        values: TensorLike,
        row_limits: TensorLike,
        name: str | None = None,
        validate: bool = True,
    ) -> Self:
        """Rows that end at the given positions."""
        splits = arrays.concat([[0], as_partition(row_limits, values)], 0)
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: TensorLike,
        value_rowids: TensorLike,
        nrows: TensorLike | None = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Self:
        """Rows from the sorted row number of each value."""
        if isinstance(nrows, int) and nrows < 0:
            raise ValueError(f"`nrows` cannot be negative, but is {nrows}.")
        count = as_partition(-1 if nrows is None else nrows)
        splits = partitions.RowSplitsFromIds()(as_partition(value_rowids, values), count)
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_uniform_row_length(
        cls,
        values: TensorLike,
        uniform_row_length: TensorLike,
        nrows: TensorLike | None = None,
        validate: bool = True,
        name: str | None = None,
    ) -> Self:
        """Rows of one length, which shows in the shape. Only a length of 0 needs `nrows`."""
        values, width = as_values(values), as_partition(uniform_row_length, values)
        width.shape.assert_has_rank(0)
        check(width >= 0, ["A row length cannot be negative:", width])
        if nrows is None:
            nrows = height(values, width.dtype) // math.maximum(width, 1)
        splits = arrays.range(cast(as_partition(nrows), width.dtype) + 1) * width
        return cls(values, cls.from_row_splits(values, splits, validate=validate).row_splits, width)

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: TensorLike,
        nested_row_splits: Sequence[Any],
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """One ragged axis for each vector of row splits, outermost first."""
        return _nest(cls.from_row_splits, flat_values, validate, nested_row_splits)

    @classmethod
    def from_nested_row_lengths(
        cls,
        flat_values: TensorLike,
        nested_row_lengths: Sequence[Any],
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """One ragged axis for each vector of row lengths, outermost first."""
        return _nest(cls.from_row_lengths, flat_values, validate, nested_row_lengths)

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: TensorLike,
        nested_value_rowids: Sequence[Any],
        nested_nrows: Sequence[Any] | None = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """One ragged axis for each vector of row numbers, outermost first."""
        counts = [] if nested_nrows is None else [nested_nrows]
        return _nest(cls.from_value_rowids, flat_values, validate, nested_value_rowids, *counts)


def _nest(make: Callable[..., Any], values: Any, validate: bool, *levels: Any) -> Any:
    if any(isinstance(each, Tensor) for each in levels):
        raise TypeError("Nested partitions must be a list of vectors, not one tensor.")
    if len(set(map(len, levels))) > 1 or len(levels[0]) > MOST_LEVELS:
        raise ValueError(f"Give one partition for each ragged axis, and at most {MOST_LEVELS}.")
    values = as_values(values)
    for arguments in reversed(list(zip(*levels, strict=True))):
        values = make(values, *arguments, validate=validate)
    return values
