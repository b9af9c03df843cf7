"""Ops that make, reshape, slice and join arrays. `__all__` lists the top-level `tf.*` names."""

from minitf.ops.arrays.coordinates import (
    dynamic_stitch,
    gather_nd,
    scatter_nd,
    tensor_scatter_nd_add,
    tensor_scatter_nd_max,
    tensor_scatter_nd_min,
    tensor_scatter_nd_sub,
    tensor_scatter_nd_update,
    unravel_index,
)
from minitf.ops.arrays.cropping import slice_ as slice, strided_slice
from minitf.ops.arrays.encoding import bitcast, eye, one_hot, sequence_mask
from minitf.ops.arrays.filling import broadcast_to, fill, ones, ones_like, zeros, zeros_like
from minitf.ops.arrays.gathering import gather
from minitf.ops.arrays.identities import ensure_shape, identity, identity_n, stop_gradient
from minitf.ops.arrays.joining import concat, split, stack, unstack
from minitf.ops.arrays.masking import boolean_mask, dynamic_partition
from minitf.ops.arrays.measuring import (
    broadcast_dynamic_shape,
    broadcast_static_shape,
    rank,
    shape,
    shape_n,
    size,
)
from minitf.ops.arrays.padding import pad
from minitf.ops.arrays.ranges import range_ as range
from minitf.ops.arrays.reordering import reverse, reverse_sequence, roll
from minitf.ops.arrays.repeating import meshgrid, repeat, tile
from minitf.ops.arrays.reshaping import expand_dims, reshape, squeeze, transpose
from minitf.ops.arrays.sorting import argsort, searchsorted, sort, unique, unique_with_counts
from minitf.ops.arrays.spacing import linspace

__all__ = [
    "argsort",
    "bitcast",
    "boolean_mask",
    "broadcast_dynamic_shape",
    "broadcast_static_shape",
    "broadcast_to",
    "concat",
    "dynamic_partition",
    "dynamic_stitch",
    "ensure_shape",
    "expand_dims",
    "eye",
    "fill",
    "gather",
    "gather_nd",
    "identity",
    "identity_n",
    "linspace",
    "meshgrid",
    "one_hot",
    "ones",
    "ones_like",
    "pad",
    "range",
    "rank",
    "repeat",
    "reshape",
    "reverse",
    "reverse_sequence",
    "roll",
    "scatter_nd",
    "searchsorted",
    "sequence_mask",
    "shape",
    "shape_n",
    "size",
    "slice",
    "sort",
    "split",
    "squeeze",
    "stack",
    "stop_gradient",
    "strided_slice",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "tile",
    "transpose",
    "unique",
    "unique_with_counts",
    "unravel_index",
    "unstack",
    "zeros",
    "zeros_like",
]
