"""`tf.sparse`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.composite.sparse import (
    SparseTensor as SparseTensor,
    from_dense as from_dense,
    reorder as reorder,
    to_dense as to_dense,
)

publish(globals())
