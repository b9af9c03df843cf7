"""Ragged and sparse tensors: a few plain tensors that travel as one value."""

from minitf.ops.composite import overrides as overrides
from minitf.ops.composite.boxes import box_tensors
from minitf.ops.composite.ragged import RaggedTensor, RaggedTensorSpec
from minitf.ops.composite.sparse import (
    SparseTensor,
    SparseTensorSpec,
    dense_boxes_to_sparse,
    from_dense,
)

__all__ = [
    "RaggedTensor",
    "RaggedTensorSpec",
    "SparseTensor",
    "SparseTensorSpec",
    "box_tensors",
    "dense_boxes_to_sparse",
    "from_dense",
]
