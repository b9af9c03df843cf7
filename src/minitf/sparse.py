"""`tf.sparse`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.composite.sparse import (
    SparseTensor as SparseTensor,
    from_dense as from_dense,
    reorder as reorder,
    to_dense as to_dense,
)
from minitf._src.ops.sparse.arithmetic import (
    add as add,
    map_values as map_values,
    maximum as maximum,
    minimum as minimum,
    reduce_max as reduce_max,
    reduce_sum as reduce_sum,
    sampled_addmm as sampled_addmm,
    softmax as softmax,
    sparse_dense_matmul as sparse_dense_matmul,
)
from minitf._src.ops.sparse.arranging import (
    concat as concat,
    expand_dims as expand_dims,
    eye as eye,
    fill_empty_rows as fill_empty_rows,
    reset_shape as reset_shape,
    reshape as reshape,
    retain as retain,
    slice_,
    split as split,
    to_indicator as to_indicator,
    transpose as transpose,
)
from minitf._src.ops.sparse.counting import (
    bincount as bincount,
)
from minitf._src.ops.sparse.embeddings import (
    segment_mean as segment_mean,
    segment_sqrt_n as segment_sqrt_n,
    segment_sum as segment_sum,
)
from minitf._src.ops.sparse.slice_masks import mask as mask
from minitf._src.ops.sparse.sparse_crosses import (
    cross as cross,
    cross_hashed as cross_hashed,
)

slice = slice_

publish(globals())
