"""`RaggedTensorSpec`, which also knows how ragged tensors are boxed, batched and unbatched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.savable import Savable
from minitf._src.core.shapes import TensorShape, as_shape
from minitf._src.core.specs import BatchableSpec, TensorSpec, TypeSpec
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import boxes, partitions
from minitf._src.ops.composite.nested import NestedRows


def _ragged_tensor() -> Any:
    from minitf._src.ops.composite.ragged import RaggedTensor  # It imports this file.

    return RaggedTensor


@dataclass(frozen=True, init=False, repr=False)
class RaggedTensorSpec(BatchableSpec, Savable):
    """Describes a RaggedTensor or, with a `ragged_rank` of 0, one row, which is a plain tensor."""

    shape: TensorShape
    dtype: DType
    ragged_rank: int
    row_splits_dtype: DType

    def __init__(
        self,
        shape: ShapeLike = None,
        dtype: DTypeLike = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: DTypeLike = dtypes.int64,
        flat_values_spec: Any = None,
    ) -> None:
        refuse_arguments("RaggedTensorSpec", flat_values_spec=flat_values_spec is not None)
        shape = as_shape(shape)
        if ragged_rank is None:
            if shape.rank is None:
                raise ValueError("A RaggedTensorSpec needs a `ragged_rank` or a known rank.")
            ragged_rank = shape.rank - 1
        vars(self).update(
            shape=shape.with_rank_at_least(max(ragged_rank, 0) + 1),
            dtype=as_dtype(dtype),
            ragged_rank=ragged_rank,
            row_splits_dtype=as_dtype(row_splits_dtype),
        )

    @classmethod
    def from_value(cls, value: Any) -> RaggedTensorSpec:
        return value.spec

    @property
    def value_type(self) -> type:
        return _ragged_tensor() if self.ragged_rank else Tensor

    @property
    def flat_values_spec(self) -> None:
        """None, which means that the flat values are a plain tensor, as they always are here."""

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        if not self.ragged_rank:
            return (TensorSpec(self.shape, self.dtype),)
        values = TensorSpec(self.shape[self.ragged_rank + 1 :], self.dtype).stacked()
        counts = [self.shape[0], *[None] * (self.ragged_rank - 1)]
        return values, *(partitions.splits_spec(count, self.row_splits_dtype) for count in counts)

    def from_components(self, components: Sequence[Tensor]) -> Any:
        value, *nested_splits = components
        for axis in range(self.ragged_rank, 0, -1):
            value = _ragged_tensor()(value, nested_splits[axis - 1], self.shape[axis])
        return value

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value could fit both."""
        other = getattr(spec_or_value, "spec", spec_or_value)
        return self.join(other) is not None and self.shape.is_compatible_with(other.shape)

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
        inner = self.shape if self.ragged_rank else TensorShape([None]) + self.shape[1:]
        return self._with(TensorShape([count]) + inner, self.ragged_rank + 1)

    def unstacked(self) -> RaggedTensorSpec:
        if not self.ragged_rank:
            raise ValueError("A row of a RaggedTensor is dense: slice it as a plain tensor.")
        return self._with(self.shape[1:], self.ragged_rank - 1)

    def box(self, value: Any) -> Tensor:
        return boxes.box_tensors(
            *(self._deepened(value).components if self.ragged_rank else [value])
        )

    def _deepened(self, value: Any) -> Any:
        """The value with this spec's ragged rank, which dense axes can make up."""
        is_ragged = isinstance(value, NestedRows)
        lacking = self.ragged_rank - (value.ragged_rank if is_ragged else 0)
        if lacking < 0:
            raise ValueError(f"A tensor of ragged rank {value.ragged_rank} does not fit {self!r}.")
        if not lacking:
            return value
        dense = value.flat_values if is_ragged else value
        inner = _ragged_tensor().from_tensor(
            dense, ragged_rank=lacking, row_splits_dtype=self.row_splits_dtype
        )
        return value.with_flat_values(inner) if is_ragged else inner

    def unbox(self, box: Tensor) -> Any:
        return self.from_components(boxes.UnboxTensors(tuple(self.component_specs)).apply(box))

    def stack_boxes(self, vector: Tensor) -> Any:
        spec = self.stacked()
        if self.ragged_rank:
            join: Any = boxes.BoxesToNested(spec.component_specs[0], spec.ragged_rank)
        else:
            join = boxes.BoxesToRagged(spec.component_specs[0])
        values, *splits = join.apply(vector)
        return spec.from_components([values, *(cast(x, self.row_splits_dtype) for x in splits)])

    def split_boxes(self, value: Any) -> Tensor:
        split = boxes.NestedToBoxes() if self.ragged_rank > 1 else boxes.RaggedToBoxes()
        return split(*value.components)

    def __repr__(self) -> str:
        return (
            f"RaggedTensorSpec({self.shape!r}, {self.dtype!r}, {self.ragged_rank}, "
            f"{self.row_splits_dtype!r})"
        )
