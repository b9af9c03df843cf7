"""Ops that make, reshape, slice and join arrays. `__all__` lists the top-level `tf.*` names."""

from minitf.ops.arrays.filling import broadcast_to, fill, ones, ones_like, zeros, zeros_like
from minitf.ops.arrays.gathering import gather
from minitf.ops.arrays.identities import ensure_shape, identity, stop_gradient
from minitf.ops.arrays.joining import concat, stack, unstack
from minitf.ops.arrays.masking import boolean_mask
from minitf.ops.arrays.measuring import broadcast_static_shape, rank, shape, shape_n, size
from minitf.ops.arrays.ranges import range_ as range
from minitf.ops.arrays.reshaping import expand_dims, reshape, squeeze, transpose

__all__ = [
    "boolean_mask",
    "broadcast_static_shape",
    "broadcast_to",
    "concat",
    "ensure_shape",
    "expand_dims",
    "fill",
    "gather",
    "identity",
    "ones",
    "ones_like",
    "range",
    "rank",
    "reshape",
    "shape",
    "shape_n",
    "size",
    "squeeze",
    "stack",
    "stop_gradient",
    "transpose",
    "unstack",
    "zeros",
    "zeros_like",
]
