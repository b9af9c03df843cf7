"""Reductions whose rounding does not depend on memory layout or on a batch axis."""

import math
from collections.abc import Sequence

import numpy as np

from minitf._src.core.arrays import Array


def reduce_in_order(ufunc: np.ufunc, x: Array, axes: Sequence[int]) -> Array:
    """Reduce over non-negative axes, in x's dtype, combining each result's items in one order.

    NumPy sums pairwise along contiguous memory and one by one across it, so the same row could
    round differently alone and in a batch. Here the reduced items always lie together.
    """
    if x.dtype.kind in "biu":
        return np.asarray(ufunc.reduce(x, tuple(axes), x.dtype))
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    together = np.ascontiguousarray(x.transpose(*kept, *sorted(axes)))
    count = math.prod(x.shape[axis] for axis in axes)
    return np.asarray(ufunc.reduce(together.reshape(*(x.shape[a] for a in kept), count), -1))
