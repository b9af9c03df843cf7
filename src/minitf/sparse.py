"""`tf.sparse`."""

from minitf.core.missing import missing_names
from minitf.ops.composite.sparse import (
    SparseTensor as SparseTensor,
    from_dense as from_dense,
    reorder as reorder,
    to_dense as to_dense,
)

__getattr__ = missing_names(__name__)
