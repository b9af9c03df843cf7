"""`RaggedTensor` and its spec: rows of different lengths, as values and row splits."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array, objects, zeros
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.errors import OperatorNotAllowedInGraphError
from minitf._src.core.savable import Savable
from minitf._src.core.shapes import TensorShape, as_shape
from minitf._src.core.specs import BatchableSpec, TensorSpec, TypeSpec
from minitf._src.graph.tensor import EagerTensor, Operand, Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions, rows
from minitf._src.ops.composite.boxes import BoxesToRagged, RaggedToBoxes, UnboxTensors, box_tensors
from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.composite.sparse_ops import SparseRowSplits
from minitf._src.ops.conversion import convert_one, convert_to_tensor
from minitf._src.ops.dispatch import HasValues


def refuse_nesting(what: str) -> NoReturn:
    raise NotImplementedError(
        f"{what} would need two ragged dimensions, and minitf's RaggedTensor has only one, its "
        "second. Pad with .to_tensor(), or work on .flat_values."
    )


def _values(values: Any) -> Tensor:
    if isinstance(values, RaggedTensor):
        refuse_nesting("Rows of ragged values")
    tensor = convert_to_tensor(values)
    tensor.shape.with_rank_at_least(1)
    return tensor


def _partition(value: Any) -> Tensor:
    is_narrow = getattr(value, "dtype", None) == dtypes.int32
    tensor = convert_to_tensor(value, dtype_hint=None if is_narrow else dtypes.int64)
    return convert_one("RaggedTensor", tensor, dtypes.INDICES)


class RaggedTensor(Operand, HasValues):
    """Rows of different lengths. Row i is `values[row_splits[i]:row_splits[i + 1]]`."""

    ragged_rank = 1
    advice = "Call .to_tensor() first, or use tf.ragged.map_flat_values."

    def __init__(self, values: Tensor, row_splits: Tensor) -> None:
        """Takes its arguments on trust. The `from_` methods convert and check theirs."""
        self.values, self.row_splits = values, row_splits

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows that start and end at the given positions."""
        values, splits = _values(values), _partition(row_splits)
        return cls(values, partitions.CheckRowSplits()(splits, values) if validate else splits)

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows of the given lengths."""
        splits = partitions.RowSplitsFromLengths()(_partition(row_lengths))
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows that start at the given positions."""
        values, starts = _values(values), _partition(row_starts)
        splits = arrays.concat([starts, arrays.shape(values, starts.dtype)[:1]], 0)
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Rows that end at the given positions."""
        splits = arrays.concat([[0], _partition(row_limits)], 0)
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> RaggedTensor:
        """Rows from the sorted row number of each value."""
        count = _partition(-1 if nrows is None else nrows)
        splits = partitions.RowSplitsFromIds()(_partition(value_rowids), count)
        return cls.from_row_splits(values, splits, validate=validate)

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> RaggedTensor:
        """A dense tensor's rows, cut to `lengths`, or without the `padding` at their ends."""
        if ragged_rank != 1:
            refuse_nesting(f"ragged_rank={ragged_rank}")
        values, splits = rows.from_dense(convert_to_tensor(tensor), lengths, padding)
        return cls(values, cast(splits, row_splits_dtype))

    @classmethod
    def from_sparse(
        cls, st_input: SparseTensor, name: str | None = None, row_splits_dtype: Any = dtypes.int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix that has no gap before a value."""
        st_input.shape.with_rank(2)
        splits = SparseRowSplits()(st_input.indices, st_input.dense_shape)
        return cls(st_input.values, cast(splits, row_splits_dtype))

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape([partitions.row_count(self.row_splits), None]) + self.values.shape[1:]

    @property
    def flat_values(self) -> Tensor:
        return self.values

    @property
    def nested_row_splits(self) -> tuple[Tensor]:
        return (self.row_splits,)

    @property
    def spec(self) -> RaggedTensorSpec:
        return RaggedTensorSpec(self.shape, self.dtype, 1, self.row_splits.dtype)

    @property
    def components(self) -> tuple[Tensor, Tensor]:
        return self.values, self.row_splits

    def get_shape(self) -> TensorShape:
        return self.shape

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        return arrays.shape(self.row_splits, out_type or self.row_splits.dtype)[0] - 1

    def row_starts(self, name: str | None = None) -> Tensor:
        return self.row_splits[:-1]

    def row_limits(self, name: str | None = None) -> Tensor:
        return self.row_splits[1:]

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        if axis == 0:
            return self.nrows()
        if axis != 1 and axis + len(self.shape) != 1:
            raise NotImplementedError("minitf gives row lengths only for axis 0 or 1.")
        return rows.lengths(self.row_splits)

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row of each value."""
        return partitions.RowIds().apply(self.row_splits)[0]

    def bounding_shape(
        self, axis: Any = None, name: str | None = None, out_type: Any = None
    ) -> Tensor:
        """The shape of `to_tensor()`, or its size along `axis`."""
        outer = arrays.stack([self.nrows(), math.maximum(math.reduce_max(self.row_lengths()), 0)])
        sizes = arrays.concat([outer, arrays.shape(self.values, outer.dtype)[1:]], 0)
        return cast(sizes if axis is None else arrays.gather(sizes, axis), out_type or outer.dtype)

    def with_values(self, new_values: Any) -> RaggedTensor:
        """Other values in the same rows."""
        values = _values(new_values)
        if values.shape[0] is not None:
            values.shape[:1].assert_is_compatible_with(self.values.shape[:1])
        return RaggedTensor(values, self.row_splits)

    with_flat_values = with_values

    def with_row_splits_dtype(self, dtype: Any) -> RaggedTensor:
        return RaggedTensor(self.values, cast(self.row_splits, dtype))

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Tensor:
        """The first two axes as one."""
        rank = len(self.shape)
        if (outer_axis % rank, inner_axis % rank) == (0, 1):
            return self.values
        if (outer_axis % rank, inner_axis % rank) == (0, rank - 1):
            return arrays.reshape(self.values, [-1])
        raise NotImplementedError("minitf merges a RaggedTensor's first two axes, or all of them.")

    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """The rows padded to one length, or padded and cut to the sizes given in `shape`."""
        if default_value is None:
            default_value = zeros([], self.dtype)
        default = convert_to_tensor(default_value, self.dtype)
        return rows.to_dense(self.values, self.row_splits, default, shape)

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        self.values.shape.with_rank(1)
        indices = arrays.stack(partitions.RowIds().apply(self.row_splits), 1)
        shape = self.bounding_shape(out_type=dtypes.int64)
        return SparseTensor(cast(indices, dtypes.int64), self.values, shape)

    def to_list(self) -> list[Any]:
        return runs.cut(self.values.numpy().tolist(), self.row_splits.numpy())

    def numpy(self) -> Array:
        """A vector of arrays, or one dense array if the rows are equally long."""
        values, splits = self.values.numpy(), self.row_splits.numpy()
        lengths = np.diff(splits)
        if (lengths == lengths[:1]).all():
            return values.reshape(len(lengths), lengths.max(initial=0), *values.shape[1:])
        return objects(runs.cut(values, splits))

    as_numpy_element = numpy

    def map_values(self, function: Callable[..., Tensor], operands: Sequence[Any]) -> RaggedTensor:
        """How an elementwise op reaches the values. Dense operands broadcast along the rows."""
        ragged = [x for x in operands if isinstance(x, RaggedTensor)]
        splits = shared_splits(ragged)
        flat = [
            x.values
            if isinstance(x, RaggedTensor)
            else rows.broadcast(x, ragged[-1].values, splits)
            for x in operands
        ]
        return RaggedTensor(function(*flat), splits)

    def __getitem__(self, key: Any) -> Any:  # type: ignore[override]
        found = rows.index(self.values, self.row_splits, key)
        return RaggedTensor(*found) if isinstance(found, tuple) else found

    def __iter__(self) -> Iterator[Tensor]:
        if self.shape[0] is None:
            raise OperatorNotAllowedInGraphError(
                "The number of rows is not known while tracing. Loop over tf.range(rt.nrows())."
            )
        return (self[index] for index in range(self.shape[0]))

    def __bool__(self) -> NoReturn:
        raise TypeError("A RaggedTensor cannot be used as a Python bool.")

    def __repr__(self) -> str:
        is_eager = all(isinstance(part, EagerTensor) for part in self.components)
        if is_eager and self.values.array.size <= np.get_printoptions()["threshold"]:
            return f"<tf.RaggedTensor {self.to_list()}>"
        return f"tf.RaggedTensor(values={self.values!r}, row_splits={self.row_splits!r})"


def shared_splits(tensors: Sequence[RaggedTensor]) -> Tensor:
    """The row splits that all the tensors must have."""
    splits = tensors[0].row_splits
    for other in tensors[1:]:
        if other.row_splits is not tensors[0].row_splits:
            splits = partitions.CheckSameRows()(splits, other.row_splits)
    return splits


def as_ragged(value: Any, dtype: DType | None = None) -> RaggedTensor:
    """A ragged tensor as it is, or the rows of a dense one."""
    if isinstance(value, RaggedTensor):
        return value
    return RaggedTensor.from_tensor(convert_to_tensor(value, dtype))


@dataclass(frozen=True, init=False, repr=False)
class RaggedTensorSpec(BatchableSpec, Savable):
    """Describes a RaggedTensor or, with a `ragged_rank` of 0, one row, which is a plain tensor."""

    shape: TensorShape
    dtype: DType
    ragged_rank: int
    row_splits_dtype: DType

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> None:
        shape = as_shape(shape)
        if ragged_rank is None:
            if shape.rank is None:
                raise ValueError("A RaggedTensorSpec needs a `ragged_rank` or a known rank.")
            ragged_rank = shape.rank - 1
        if ragged_rank > 1:
            refuse_nesting(f"A spec with ragged_rank={ragged_rank}")
        vars(self).update(
            shape=shape.with_rank_at_least(max(ragged_rank, 0) + 1),
            dtype=as_dtype(dtype),
            ragged_rank=ragged_rank,
            row_splits_dtype=as_dtype(row_splits_dtype),
        )

    @classmethod
    def from_value(cls, value: RaggedTensor) -> RaggedTensorSpec:
        return value.spec

    @property
    def value_type(self) -> type:
        return RaggedTensor if self.ragged_rank else Tensor

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        if not self.ragged_rank:
            return (TensorSpec(self.shape, self.dtype),)
        values = TensorSpec(self.shape[2:], self.dtype).stacked()
        return values, partitions.splits_spec(self.shape[0], self.row_splits_dtype)

    def from_components(self, components: Sequence[Tensor]) -> Any:
        return RaggedTensor(*components) if self.ragged_rank else components[0]

    def _with(self, shape: TensorShape, ragged_rank: int) -> Self:
        return type(self)(shape, self.dtype, ragged_rank, self.row_splits_dtype)

    def _kind(self) -> tuple[DType, int, DType]:
        return self.dtype, self.ragged_rank, self.row_splits_dtype

    def join(self, other: TypeSpec) -> Self | None:
        if not self.ragged_rank and isinstance(other, TensorSpec):
            is_alike = other.dtype is self.dtype
        else:
            is_alike = isinstance(other, RaggedTensorSpec) and self._kind() == other._kind()
        shape = self.shape.most_specific_compatible_shape(getattr(other, "shape", None))
        return self._with(shape, self.ragged_rank) if is_alike else None

    def stacked(self, count: int | None = None) -> RaggedTensorSpec:
        if self.ragged_rank:
            refuse_nesting("A batch of RaggedTensors")
        return self._with(TensorShape([count, None]) + self.shape[1:], 1)

    def unstacked(self) -> RaggedTensorSpec:
        if not self.ragged_rank:
            raise ValueError("A row of a RaggedTensor is dense: slice it as a plain tensor.")
        return self._with(self.shape[1:], 0)

    def box(self, value: Any) -> Tensor:
        return box_tensors(*(value.components if self.ragged_rank else [value]))

    def unbox(self, box: Tensor) -> Any:
        return self.from_components(UnboxTensors(tuple(self.component_specs)).apply(box))

    def stack_boxes(self, boxes: Tensor) -> RaggedTensor:
        values, splits = BoxesToRagged(self.stacked().component_specs[0]).apply(boxes)
        return RaggedTensor(values, cast(splits, self.row_splits_dtype))

    def split_boxes(self, value: RaggedTensor) -> Tensor:
        return RaggedToBoxes()(*value.components)

    def __repr__(self) -> str:
        return (
            f"RaggedTensorSpec({self.shape!r}, {self.dtype!r}, {self.ragged_rank}, "
            f"{self.row_splits_dtype!r})"
        )
