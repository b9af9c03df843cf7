"""`RowPartition`: how values are cut into rows, without the values."""

from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.missing import NamesMissingClassMethods, NamesMissingMethods
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.composite.constructors import as_partition
from minitf._src.ops.composite.ragged import RaggedTensor


def _nothing(count: Any) -> Tensor:
    """That many values, which take no memory."""
    return arrays.zeros([count, 0], dtypes.bool)


class RowPartition(NamesMissingMethods, metaclass=NamesMissingClassMethods):
    """One ragged axis of a `DynamicRaggedShape`. Make one with a `from_` method."""

    def __init__(self, rows: RaggedTensor, dtype: Any = None) -> None:
        self._rows = rows if dtype is None else rows.with_row_splits_dtype(dtype)
        self.dtype = self._rows.row_splits.dtype

    @classmethod
    def from_row_splits(cls, row_splits: Any, validate: bool = True, dtype: Any = None) -> Self:
        """Rows that start and end at the given positions."""
        splits = as_partition(row_splits)
        values = _nothing(splits[-1])
        return cls(RaggedTensor.from_row_splits(values, splits, validate=validate), dtype)

    @classmethod
    def from_row_lengths(cls, row_lengths: Any, validate: bool = True, dtype: Any = None) -> Self:
        """Rows of the given lengths."""
        lengths = as_partition(row_lengths)
        values = _nothing(math.reduce_sum(lengths))
        return cls(RaggedTensor.from_row_lengths(values, lengths, validate=validate), dtype)

    @classmethod
    def from_value_rowids(
        cls, value_rowids: Any, nrows: Any = None, validate: bool = True, dtype: Any = None
    ) -> Self:
        """Rows from the sorted row number of each value."""
        ids = as_partition(value_rowids)
        values = _nothing(arrays.size(ids))
        return cls(RaggedTensor.from_value_rowids(values, ids, nrows, validate=validate), dtype)

    def row_splits(self) -> Tensor:
        return self._rows.row_splits

    def row_lengths(self) -> Tensor:
        return self._rows.row_lengths()

    def value_rowids(self) -> Tensor:
        return self._rows.value_rowids()

    def nrows(self) -> Tensor:
        return self._rows.nrows()

    def nvals(self) -> Tensor:
        return self.row_splits()[-1]

    def around(self, values: Any) -> RaggedTensor:
        """Those values in these rows."""
        if (width := self._rows.uniform_row_length) is not None:
            return RaggedTensor.from_uniform_row_length(values, width, self.nrows())
        return RaggedTensor.from_row_splits(values, self.row_splits())

    def __repr__(self) -> str:
        return f"tf.RowPartition(row_splits={self.row_splits()})"
