"""A sparse tensor as three serialized tensors, and back."""

from dataclasses import dataclass

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, as_array, contents, objects
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops import arrays
from minitf._src.ops.composite.boxes import boxed_rows
from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.composite.sparse_ops import BoxesToSparse, SparseToBoxes, component_specs
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.records.tensors import ParseTensor, SerializeTensor, serialize_tensor
from minitf._src.ops.text.families import as_strings


class SerializeManySparse(Op):
    def kernel(self, indices: Array, values: Array, shape: Array) -> Array:
        if len(shape) < 2:
            raise ValueError(f"The sparse tensor needs at least two axes, but has shape {shape}.")
        rows = contents(SparseToBoxes().kernel(indices, values, shape)).tolist()
        parts = [SerializeTensor().kernel(part).item() for row in rows for part in row]
        return objects(parts).reshape(-1, 3)

    def infer(self, indices: Tensor, values: Tensor, shape: Tensor) -> TensorSpec:
        return TensorSpec([(static_shape(shape) or [None])[0], 3], dtypes.string)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        values = TensorSpec([2], draw.choice([dtypes.int32, dtypes.string]))
        return cls(), np.array([[0, 1], [2, 0]]), values, np.array([3, 2])


@dataclass(frozen=True)
class DeserializeManySparse(Op):
    dtype: DType
    rank: int | None = None

    def kernel(self, serialized: Array) -> list[Array]:
        if serialized.shape[-1:] != (3,) or not serialized.size:
            raise ValueError(
                "A serialized sparse tensor is three strings along the last axis, and there must "
                f"be at least one, but the shape is {serialized.shape}."
            )
        rows = list(map(self._parsed, serialized.reshape(-1, 3).tolist()))
        boxes = boxed_rows(*map(list, zip(*rows, strict=True)))
        indices, values, shape = BoxesToSparse(self.dtype, None).kernel(boxes)
        outer = serialized.shape[:-1]
        places = np.unravel_index(indices[:, 0], outer) if outer else ()
        shape = np.array([*outer, *shape[1:]], np.int64)
        if self.rank not in (None, len(shape)):
            raise ValueError(f"`rank` is {self.rank}, but the result has the shape {shape}.")
        return [np.column_stack([*places, indices[:, 1:]]), values, shape]

    def _parsed(self, row: list[bytes]) -> list[Array]:
        kinds = zip([dtypes.int64, self.dtype, dtypes.int64], row, strict=True)
        indices, values, shape = (ParseTensor(kind).kernel(as_array(x)) for kind, x in kinds)
        if values.ndim != 1 or shape.ndim != 1 or indices.shape != (len(values), len(shape)):
            raise ValueError(
                f"Indices of shape {indices.shape}, values of shape {values.shape} and the dense "
                f"shape {shape} do not make a sparse tensor."
            )
        return [indices, values, shape]

    def infer(self, serialized: Tensor) -> list[TensorSpec]:
        return component_specs(self.rank, self.dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        parts = np.array([[0, 1], [2, 0]]), np.array([5, 6]), np.array([3, 2])
        return cls(dtypes.int64, draw.choice([None, 2])), SerializeManySparse().kernel(*parts)


def serialize_sparse(
    sp_input: SparseTensor, out_type: DType = dtypes.string, name: str | None = None
) -> Tensor:
    """A vector of three strings: the serialized indices, values and shape."""
    return arrays.stack([serialize_tensor(part) for part in _parts(sp_input, out_type)])


def serialize_many_sparse(
    sp_input: SparseTensor, out_type: DType = dtypes.string, name: str | None = None
) -> Tensor:
    """A row of three strings for each slice along the first axis."""
    return SerializeManySparse()(*_parts(sp_input, out_type))


def deserialize_many_sparse(
    serialized_sparse: TensorLike, dtype: DType, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """The serialized sparse tensors along a new first axis, each other as long as its longest."""
    op = DeserializeManySparse(as_dtype(dtype), rank)
    return SparseTensor(*op.apply(as_strings(op.type, serialized_sparse)))


def _parts(sp_input: SparseTensor, out_type: DType) -> list[Tensor]:
    refuse_arguments("serialize_sparse", out_type=as_dtype(out_type) is not dtypes.string)
    if not isinstance(sp_input, SparseTensor):
        raise TypeError(f"`sp_input` must be a SparseTensor, not {type(sp_input).__name__}.")
    return list(sp_input.components)
