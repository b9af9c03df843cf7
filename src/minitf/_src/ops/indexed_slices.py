"""`IndexedSlices`: some rows of a tensor. No gradient is one, but Variables take them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.savable import Savable
from minitf._src.core.shapes import TensorShape, as_shape
from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor
from minitf._src.ops.math.segments import unsorted_segment_sum


class IndexedSlices(CompositeTensor):
    """Stands for zeros of shape `dense_shape`, with `values[i]` added to row `indices[i]`."""

    def __init__(
        self, values: TensorLike, indices: TensorLike, dense_shape: TensorLike | None = None
    ) -> None:
        self.values = values
        self.indices = convert_indices("IndexedSlices", indices)
        self.dense_shape = (
            None if dense_shape is None else convert_indices("IndexedSlices", dense_shape)
        )

    @property
    def dtype(self) -> DType:
        return convert_to_tensor(self.values).dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape(None if self.dense_shape is None else static_shape(self.dense_shape))

    @property
    def components(self) -> Sequence[Tensor]:
        sizes = [] if self.dense_shape is None else [self.dense_shape]
        return convert_to_tensor(self.values), self.indices, *sizes

    @property
    def spec(self) -> IndexedSlicesSpec:
        values, indices, *sizes = self.components
        shape = (TensorShape([None]) + values.shape[1:]).merge_with(self.shape)
        counted = sizes[0].dtype if sizes else None
        return IndexedSlicesSpec(shape, values.dtype, indices.dtype, counted, indices.shape)

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-convert_to_tensor(self.values), self.indices, self.dense_shape)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("IndexedSlices need a `dense_shape` to become a tensor.")
        values = convert_to_tensor(self.values, dtype)
        return unsorted_segment_sum(values, self.indices, self.dense_shape[0])

    def __repr__(self) -> str:
        return (
            f"IndexedSlices(indices={self.indices!s}, values={self.values!s}, "
            f"dense_shape={self.dense_shape!s})"
        )


@dataclass(frozen=True, init=False)
class IndexedSlicesSpec(TypeSpec, Savable):
    """The static shapes and dtypes of IndexedSlices. `shape` is that of the dense tensor."""

    shape: TensorShape
    dtype: DType
    indices_dtype: DType
    dense_shape_dtype: DType | None
    indices_shape: TensorShape

    def __init__(
        self,
        shape: ShapeLike = None,
        dtype: DTypeLike = dtypes.float32,
        indices_dtype: DTypeLike = dtypes.int64,
        dense_shape_dtype: DTypeLike | None = None,
        indices_shape: ShapeLike = None,
    ) -> None:
        vars(self).update(
            shape=as_shape(shape),
            dtype=as_dtype(dtype),
            indices_dtype=as_dtype(indices_dtype),
            dense_shape_dtype=None if dense_shape_dtype is None else as_dtype(dense_shape_dtype),
            indices_shape=as_shape(indices_shape).with_rank(1),
        )

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        specs = [
            TensorSpec(self.indices_shape + self.shape[1:], self.dtype),
            TensorSpec(self.indices_shape, self.indices_dtype),
        ]
        if self.dense_shape_dtype is not None:
            specs.append(TensorSpec([self.shape.rank], self.dense_shape_dtype))
        return specs

    def from_components(self, components: Sequence[Tensor]) -> IndexedSlices:
        return IndexedSlices(*components)

    def join(self, other: TypeSpec) -> Self | None:
        if not isinstance(other, IndexedSlicesSpec):
            return None
        shapes: dict[str, Any] = {
            name: getattr(self, name).most_specific_compatible_shape(getattr(other, name))
            for name in ("shape", "indices_shape")
        }
        joined = replace(self, **shapes)
        return joined if joined == replace(other, **shapes) else None
