"""Ops that make, reshape, slice and join arrays. `__all__` lists the top-level `tf.*` names."""

from minitf._src.ops.arrays.coordinates import (
    dynamic_stitch as dynamic_stitch,
    gather_nd as gather_nd,
    scatter_nd as scatter_nd,
    tensor_scatter_nd_add as tensor_scatter_nd_add,
    tensor_scatter_nd_max as tensor_scatter_nd_max,
    tensor_scatter_nd_min as tensor_scatter_nd_min,
    tensor_scatter_nd_sub as tensor_scatter_nd_sub,
    tensor_scatter_nd_update as tensor_scatter_nd_update,
    unravel_index as unravel_index,
)
from minitf._src.ops.arrays.cropping import strided_slice as strided_slice
from minitf._src.ops.arrays.encoding import (
    bitcast as bitcast,
    eye as eye,
    one_hot as one_hot,
    sequence_mask as sequence_mask,
)
from minitf._src.ops.arrays.filling import (
    broadcast_to as broadcast_to,
    fill as fill,
    ones as ones,
    ones_like as ones_like,
    zeros as zeros,
    zeros_like as zeros_like,
)
from minitf._src.ops.arrays.gathering import gather as gather
from minitf._src.ops.arrays.identities import (
    ensure_shape as ensure_shape,
    identity as identity,
    identity_n as identity_n,
    stop_gradient as stop_gradient,
)
from minitf._src.ops.arrays.joining import (
    concat as concat,
    split as split,
    stack as stack,
    unstack as unstack,
)
from minitf._src.ops.arrays.masking import (
    boolean_mask as boolean_mask,
    dynamic_partition as dynamic_partition,
)
from minitf._src.ops.arrays.measuring import (
    broadcast_dynamic_shape as broadcast_dynamic_shape,
    broadcast_static_shape as broadcast_static_shape,
    rank as rank,
    shape as shape,
    shape_n as shape_n,
    size as size,
)
from minitf._src.ops.arrays.padding import pad as pad
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reordering import (
    reverse as reverse,
    reverse_sequence as reverse_sequence,
    roll as roll,
)
from minitf._src.ops.arrays.repeating import meshgrid as meshgrid, repeat as repeat, tile as tile
from minitf._src.ops.arrays.reshaping import (
    expand_dims as expand_dims,
    reshape as reshape,
    squeeze as squeeze,
    transpose as transpose,
)
from minitf._src.ops.arrays.sorting import (
    argsort as argsort,
    searchsorted as searchsorted,
    sort as sort,
    unique as unique,
    unique_with_counts as unique_with_counts,
)
from minitf._src.ops.arrays.spacing import linspace as linspace

range = range_
