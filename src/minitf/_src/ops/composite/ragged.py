"""`RaggedTensor`, to and from other forms. It builds on `nested.py` and `constructors.py`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array, objects, zeros
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import OperatorNotAllowedInGraphError
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops import arrays
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import broadcasting, indexing, partitions, rows
from minitf._src.ops.composite.constructors import PartitionedRows, as_partition
from minitf._src.ops.composite.nested import IncidentalWidth, merged
from minitf._src.ops.composite.ragged_spec import RaggedTensorSpec as RaggedTensorSpec
from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.composite.sparse_ops import SparseRowSplits
from minitf._src.ops.conversion import TensorLike, convert_to_tensor


class RaggedTensor(PartitionedRows):
    """Rows of different lengths. Row i is `values[row_splits[i]:row_splits[i + 1]]`.

    The values may be ragged too, which gives any number of ragged axes.
    """

    @classmethod
    def from_tensor(
        cls,
        tensor: TensorLike,
        lengths: Any = None,
        padding: TensorLike | None = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: DTypeLike = dtypes.int64,
    ) -> RaggedTensor:
        """A dense tensor's rows, cut to `lengths`, or without the `padding` at their ends.

        Those cut the last ragged axis. `lengths` may also be a list with a vector for each.
        """
        dense, dtype = convert_to_tensor(tensor), row_splits_dtype
        if ragged_rank < 1:
            raise ValueError(f"`ragged_rank` must be at least 1, not {ragged_rank}.")
        dense.shape.with_rank_at_least(ragged_rank + 1)
        if _is_list_of_vectors(lengths):
            if ragged_rank not in (1, len(lengths)):
                raise ValueError(f"`lengths` needs a vector for each of {ragged_rank} ragged axes.")
            outer = cls.from_tensor(
                dense, as_partition(lengths[0]), padding, row_splits_dtype=dtype
            )
            return (
                outer.with_values(cls.from_tensor(outer.values, lengths[1:]))
                if lengths[1:]
                else outer
            )
        if ragged_rank > 1:
            outer = _declared(cls.from_tensor(dense, row_splits_dtype=dtype), dense)
            inner = cls.from_tensor(outer.values, lengths, padding, ragged_rank - 1, name, dtype)
            is_whole = lengths is None and padding is None
            return outer.with_values(_declared(inner, outer.values) if is_whole else inner)
        values, splits = rows.from_dense(dense, lengths, padding)
        width = dense.shape[1] if lengths is None and padding is None else None
        return cls(values, cast(splits, dtype), None if width is None else IncidentalWidth(width))

    @classmethod
    def from_sparse(
        cls,
        st_input: SparseTensor,
        name: str | None = None,
        row_splits_dtype: DTypeLike = dtypes.int64,
    ) -> RaggedTensor:
        """The rows of a sparse matrix that has no gap before a value."""
        st_input.shape.with_rank(2)
        splits = SparseRowSplits()(st_input.indices, st_input.dense_shape)
        return cls(st_input.values, cast(splits, row_splits_dtype))

    @property
    def spec(self) -> RaggedTensorSpec:
        levels = self._levels
        widths = [x.shape[1] if x._is_declared_uniform else None for x in levels]
        shape = self.shape[:1] + widths + self.flat_values.shape[1:]
        return RaggedTensorSpec(shape, self.dtype, len(levels), self.row_splits.dtype)

    def to_tensor(
        self, default_value: TensorLike | None = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """The rows padded to one length, or padded and cut to the sizes given in `shape`."""
        if default_value is None:
            default_value = zeros([], self.dtype)
        default = convert_to_tensor(default_value, self.dtype)
        return rows.to_dense(self, default, shape)

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """The same items, each at its index."""
        if self.shape.rank in (None, 2):
            places = arrays.stack(partitions.RowIds().apply(self.row_splits), 1)
            values = self.values
        else:
            places, values = rows.coordinates(self), merged(self, 0, len(self.shape) - 1)
        shape = self.bounding_shape(out_type=dtypes.int64)
        return SparseTensor(cast(places, dtypes.int64), values, shape)

    def to_list(self) -> list[Any]:
        """The rows as nested Python lists."""
        items = self.flat_values.numpy().tolist()
        for splits in reversed(self.nested_row_splits):
            items = runs.cut(items, splits.numpy())
        return items

    def numpy(self) -> Array:
        """A vector of arrays, or one dense array if the rows are equally long."""
        values, splits = self.values.numpy(), self.row_splits.numpy()
        lengths = np.diff(splits)
        if (lengths == lengths[:1]).all():
            return values.reshape(
                len(lengths), lengths.max(initial=self.spec.shape[1] or 0), *values.shape[1:]
            )
        return objects(runs.cut(values, splits))

    as_numpy_element = numpy

    def map_values(self, function: Callable[..., Any], operands: Sequence[Any]) -> RaggedTensor:
        """How an elementwise op reaches the values. Dense operands broadcast along the rows."""
        return broadcasting.map_values(function, operands)

    def __getitem__(self, key: Any) -> Any:  # type: ignore[override]
        return indexing.index(self, key)

    def __iter__(self) -> Iterator[Any]:
        if self.shape[0] is None:
            raise OperatorNotAllowedInGraphError(
                "The number of rows is not known while tracing. Loop over tf.range(rt.nrows())."
            )
        return (self[index] for index in range(self.shape[0]))

    def __bool__(self) -> NoReturn:
        raise TypeError("A RaggedTensor cannot be used as a Python bool.")

    def __repr__(self) -> str:
        is_eager = all(isinstance(part, EagerTensor) for part in self.components)
        if is_eager and self.flat_values.array.size <= np.get_printoptions()["threshold"]:
            return f"<tf.RaggedTensor {self.to_list()}>"
        return f"tf.RaggedTensor(values={self.values!r}, row_splits={self.row_splits!r})"


def _is_list_of_vectors(lengths: Any) -> bool:
    if not isinstance(lengths, list | tuple) or not lengths:
        return False
    return isinstance(lengths[0], list | tuple) or bool(len(getattr(lengths[0], "shape", ())))


def _declared(x: RaggedTensor, dense: Tensor) -> RaggedTensor:
    """The whole rows of a dense tensor, marked as uniform."""
    width = arrays.shape(dense, x.row_splits.dtype)[1] if dense.shape[1] is None else dense.shape[1]
    return RaggedTensor(x.values, x.row_splits, width)


def as_operand(value: Any) -> Any:
    """A ragged tensor as it is, and anything else as a dense one."""
    return value if isinstance(value, RaggedTensor) else convert_to_tensor(value)


def as_ragged(value: Any, dtype: DType | None = None) -> RaggedTensor:
    """A ragged tensor as it is, or the rows of a dense one."""
    if isinstance(value, RaggedTensor):
        return value
    return RaggedTensor.from_tensor(convert_to_tensor(value, dtype))


def as_rows(value: Any) -> RaggedTensor:
    """The rows of a dense, ragged or sparse matrix. Those of a sparse one lose their gaps."""
    if not isinstance(value, SparseTensor):
        return as_ragged(value)
    rows = value.indices[:, 0]
    order = arrays.argsort(rows, stable=True)
    values, rows = arrays.gather(value.values, order), arrays.gather(rows, order)
    return RaggedTensor.from_value_rowids(values, rows, value.dense_shape[0])
