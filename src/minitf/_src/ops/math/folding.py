"""Reducing an array quickly, wherever its reduced axes lie.

NumPy is slow when its innermost loop is short, as one over an image's channels is. The method is
chosen only by what a batch axis leaves unchanged, so that a row rounds alike alone and in a batch.
"""

import functools
import math
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.ops.summation import reduce_in_order

_SHORT = 4  # Items, which are combined slice by slice.
_WIDE = 16  # Items after the reduced axis, which make a long enough innermost loop.
_MOST_IN_TURN = 1024  # Beyond so many, adding slices one by one loses too many digits.


def fold(ufunc: np.ufunc, x: Array, axes: tuple[int, ...], empty: Any = None) -> Any:
    """Reduce over non-negative axes, in x's dtype. `empty` stands in for a missing identity."""
    if not x.size:
        return ufunc.reduce(x, axes, x.dtype, initial=ufunc.identity if empty is None else empty)
    if x.ndim == len(axes) == 1 and len(x) > _SHORT and x.flags.c_contiguous:
        return ufunc.reduce(x, 0, x.dtype)
    if len(axes) == 1 and x.dtype != np.float16:  # Halves need NumPy's wider running total.
        axis, count = axes[0], x.shape[axes[0]]
        if count <= _SHORT:
            before: Any = (slice(None),) * axis
            return functools.reduce(ufunc, [x[(*before, index, ...)] for index in range(count)])
        if count <= _MOST_IN_TURN and math.prod(x.shape[axis + 1 :]) >= _WIDE:
            return ufunc.reduce(np.ascontiguousarray(x), axis, x.dtype)
    return reduce_in_order(ufunc, x, axes)
