"""`SparseTensor` and its spec: what parsing gives for a feature of varying length."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, zeros
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.savable import Savable
from minitf._src.core.shapes import TensorShape, as_shape
from minitf._src.core.specs import VARIANT, BatchableSpec, TensorSpec, TypeSpec
from minitf._src.graph.call import with_known_shape
from minitf._src.graph.tensor import Operand, Tensor, static_shape
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import sparse_ops
from minitf._src.ops.composite.boxes import UnboxTensors, box_tensors
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor, from_array
from minitf._src.ops.dispatch import HasValues, stands_in
from minitf._src.ops.hints import Sizes
from minitf._src.ops.math.assertions import check


class SparseTensor(Operand, HasValues):
    """A tensor of shape `dense_shape` with `values[i]` at `indices[i]`, and nothing elsewhere."""

    advice = "Call tf.sparse.to_dense first."

    def __init__(self, indices: TensorLike, values: TensorLike, dense_shape: Sizes) -> None:
        self.indices = convert_to_tensor(indices, dtypes.int64)
        self.values = convert_to_tensor(values)
        self.dense_shape = convert_to_tensor(dense_shape, dtypes.int64)
        listed = self.values.shape.with_rank(1) + self.dense_shape.shape.with_rank(1)
        if not self.indices.shape.is_compatible_with(listed):
            raise ValueError(
                f"A SparseTensor's indices need a row for each value and a column for each axis: "
                f"the shape {listed}, not {self.indices.shape}."
            )
        self.shape = TensorShape(static_shape(self.dense_shape))

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        """From anything with `indices`, `values` and `dense_shape`."""
        value = sparse_tensor_value
        return cls(value.indices, value.values, value.dense_shape)

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def spec(self) -> SparseTensorSpec:
        return SparseTensorSpec(self.shape, self.dtype)

    @property
    def components(self) -> Sequence[Tensor]:
        return self.indices, self.values, self.dense_shape

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        self.shape = self.shape.merge_with(shape)

    def with_values(self, new_values: TensorLike) -> SparseTensor:
        """Other values at the same indices."""
        changed = copy.copy(self)
        changed.values = convert_to_tensor(new_values)
        changed.values.shape.assert_is_compatible_with(self.values.shape)
        return changed

    def map_values(self, function: Callable[..., Tensor], operands: Sequence[Any]) -> SparseTensor:
        """How an elementwise op of one operand reaches the stored values."""
        if len(operands) > 1:
            raise TypeError(
                f"A SparseTensor has only `* dense` and `/ dense`; see tf.sparse. {self.advice}"
            )
        return self.with_values(function(self.values))

    def __mul__(self, other: Any) -> SparseTensor:  # type: ignore[override]
        return self.with_values(self.values * self._at_indices(other))

    def __truediv__(self, other: Any) -> SparseTensor:  # type: ignore[override]
        return self.with_values(self.values / self._at_indices(other))

    def _at_indices(self, dense: Any) -> Tensor:
        """A dense operand's item for each entry. Only it is broadcast, and never in memory."""
        dense = convert_to_tensor(dense, self.dtype)
        if not (rank := len(dense.shape)):
            return dense
        self.shape.with_rank_at_least(rank)
        sizes = arrays.shape(dense, dtypes.int64)
        fits = (sizes == 1) | (sizes == self.dense_shape[-rank:])
        check(fits, ["The shape", sizes, "does not broadcast to the sparse", self.dense_shape])
        return arrays.gather_nd(dense, math.where(sizes == 1, 0, self.indices[:, -rank:]))

    def numpy(self) -> Array:
        """The dense array."""
        return to_dense(self, validate_indices=False).numpy()

    as_numpy_element = numpy

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self.indices!s}, values={self.values!s}, "
            f"dense_shape={self.dense_shape!s})"
        )


@stands_in(SparseTensor, arrays.shape)
def _shape(input: SparseTensor, out_type: Any = None, name: str | None = None) -> Tensor:
    return cast(input.dense_shape, out_type or dtypes.int32)


@stands_in(SparseTensor, arrays.size)
def _size(input: SparseTensor, out_type: Any = None, name: str | None = None) -> Tensor:
    return math.reduce_prod(_shape(input, out_type))


@stands_in(SparseTensor, arrays.rank)
def _rank(input: SparseTensor, name: str | None = None) -> Tensor:
    return arrays.size(input.dense_shape)


@dataclass(frozen=True, init=False, repr=False)
class SparseTensorSpec(BatchableSpec, Savable):
    """The dtype and static dense shape of a SparseTensor."""

    shape: TensorShape
    dtype: DType

    def __init__(self, shape: ShapeLike = None, dtype: DTypeLike = dtypes.float32) -> None:
        vars(self).update(shape=as_shape(shape), dtype=as_dtype(dtype))

    @classmethod
    def from_value(cls, value: SparseTensor) -> SparseTensorSpec:
        return value.spec

    @property
    def value_type(self) -> type:
        return SparseTensor

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        return sparse_ops.component_specs(self.shape.rank, self.dtype)

    def from_components(self, components: Sequence[Tensor]) -> SparseTensor:
        sparse = SparseTensor(*components)
        sparse.set_shape(self.shape)
        return sparse

    def join(self, other: TypeSpec) -> Self | None:
        if not isinstance(other, SparseTensorSpec) or other.dtype is not self.dtype:
            return None
        return type(self)(self.shape.most_specific_compatible_shape(other.shape), self.dtype)

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        other = getattr(spec_or_value, "spec", spec_or_value)
        return self.join(other) is not None and self.shape.is_compatible_with(other.shape)

    def stacked(self, count: int | None = None) -> SparseTensorSpec:
        return SparseTensorSpec(TensorShape([count]) + self.shape, self.dtype)

    def unstacked(self) -> SparseTensorSpec:
        return SparseTensorSpec(self.shape.with_rank_at_least(1)[1:], self.dtype)

    def box(self, value: SparseTensor) -> Tensor:
        return box_tensors(*value.components)

    def unbox(self, box: Tensor) -> SparseTensor:
        return self.from_components(UnboxTensors(tuple(self.component_specs)).apply(box))

    def stack_boxes(self, boxes: Tensor) -> SparseTensor:
        spec = self.stacked(boxes.shape[0])
        parts = sparse_ops.BoxesToSparse(self.dtype, spec.shape.rank).apply(boxes)
        return spec.from_components(parts)

    def split_boxes(self, value: SparseTensor) -> Tensor:
        boxes = sparse_ops.SparseToBoxes()(*value.components)
        return with_known_shape(boxes, VARIANT.stacked(value.shape[0]))

    def __repr__(self) -> str:
        return f"SparseTensorSpec({self.shape!r}, {self.dtype!r})"


def as_sparse(sp_input: Any) -> SparseTensor:
    if not isinstance(sp_input, SparseTensor):
        raise TypeError(f"This needs a SparseTensor, not a {type(sp_input).__name__}.")
    return sp_input


def to_dense(
    sp_input: SparseTensor,
    default_value: TensorLike | None = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """The dense tensor, with zeros, empty strings or `default_value` in the gaps."""
    sparse = as_sparse(sp_input)
    if default_value is None:
        default_value = zeros([], sparse.dtype)
    default = convert_to_tensor(default_value, sparse.dtype)
    dense = sparse_ops.SparseToDense(bool(validate_indices))(*sparse.components, default)
    if sparse.shape.is_subtype_of(dense.shape) and sparse.shape != dense.shape:
        return arrays.ensure_shape(dense, sparse.shape)
    return dense


def from_dense(tensor: TensorLike, name: str | None = None) -> SparseTensor:
    """The items that are not zeros or empty strings, as a SparseTensor."""
    dense = convert_to_tensor(tensor)
    is_kept = math.not_equal(dense, from_array(zeros([], dense.dtype)))
    values = arrays.boolean_mask(arrays.reshape(dense, [-1]), arrays.reshape(is_kept, [-1]))
    parts = math.where(is_kept), values, arrays.shape(dense, dtypes.int64)
    return SparseTensorSpec(dense.shape, dense.dtype).from_components(parts)


def reorder(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """The same tensor with its indices in row-major order."""
    indices, values, shape = as_sparse(sp_input).components
    order = sparse_ops.SparseOrder()(indices)
    parts = arrays.gather(indices, order), arrays.gather(values, order), shape
    return sp_input.spec.from_components(parts)


def dense_boxes_to_sparse(boxes: Tensor, dtype: DType, row_shape: Any) -> SparseTensor:
    """Boxed dense tensors as rows of `row_shape`, where None or -1 means as long as needed."""
    if isinstance(row_shape, list | tuple | TensorShape):
        row_shape = [-1 if size is None else size for size in row_shape]
    sizes = cast(convert_indices("sparse_batch", row_shape), dtypes.int64)
    sparse = SparseTensor(*sparse_ops.DenseBoxesToSparse(dtype).apply(boxes, sizes))
    if (known := static_shape(sizes)) is not None:
        sparse.set_shape([boxes.shape[0], *(None if n is None or n < 0 else n for n in known)])
    return sparse
