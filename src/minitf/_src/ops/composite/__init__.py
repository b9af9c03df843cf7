"""Ragged and sparse tensors: a few plain tensors that travel as one value."""

from minitf._src.ops.composite import (  # Importing a file of rules registers them.
    computing as computing,
    gathering as gathering,
    overrides as overrides,
    ragged_shape as ragged_shape,
    reductions as reductions,
)
from minitf._src.ops.composite.boxes import box_tensors as box_tensors
from minitf._src.ops.composite.ragged import (
    RaggedTensor as RaggedTensor,
    RaggedTensorSpec as RaggedTensorSpec,
)
from minitf._src.ops.composite.sparse import (
    SparseTensor as SparseTensor,
    SparseTensorSpec as SparseTensorSpec,
    dense_boxes_to_sparse as dense_boxes_to_sparse,
    from_dense as from_dense,
)
