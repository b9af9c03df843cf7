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
from minitf._src.runtime.native.folds import in_turn, pairwise_sum
from minitf._src.runtime.native.scalars import select
from minitf._src.runtime.native.ufuncs import intrinsic
from minitf._src.runtime.native.values import Value, are_few, is_known

_SHORT = 4  # Items, which are combined slice by slice.
_WIDE = 16  # Items after the reduced axis, which make a long enough innermost loop.
_MOST_IN_TURN = 1024  # Beyond so many, adding slices one by one loses too many digits.


def fold(ufunc: np.ufunc, x: Array, axes: tuple[int, ...], empty: Any = None) -> Any:
    """Reduce over non-negative axes, in x's dtype. `empty` stands in for a missing identity."""
    if isinstance(x, Value):
        return _fold_natively(ufunc, x, axes, ufunc.identity if empty is None else empty)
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


# Unlike NumPy's, these do not mind the order of their operands, so they can use SIMD.
_EXTREMES: dict[np.ufunc, Any] = {
    np.maximum: intrinsic("maximum"),
    np.minimum: intrinsic("minimum"),
}


def _fold_natively(ufunc: np.ufunc, x: Value, axes: tuple[int, ...], start: Any) -> Value:
    """Only sums of floats show the order, which is then that of `fold`."""
    b, start = x.b, x.dtype.type(start)
    if x.dtype.kind != "f" or ufunc is not np.add:
        is_extreme = x.dtype.kind == "f" and ufunc in _EXTREMES and not are_few(x.shape)
        return in_turn(_EXTREMES[ufunc] if is_extreme else ufunc, x, axes, start)
    if len(axes) != 1:
        return pairwise_sum(x, axes)
    count, width = x.shape[axes[0]], math.prod(x.shape[axes[0] + 1 :])
    is_short = (count > 0) & (count <= _SHORT)
    is_in_turn = is_short | (count <= _MOST_IN_TURN) & (width >= _WIDE)
    start = select(is_short, -start, start)
    if is_known(is_in_turn):
        return in_turn(np.add, x, axes, start) if is_in_turn else pairwise_sum(x, axes)
    result = b.allocate([n for axis, n in enumerate(x.shape) if axis != axes[0]], x.dtype)
    with b.when(is_in_turn):
        b.fill(result, in_turn(np.add, x, axes, start))
    with b.when(~is_in_turn):
        b.fill(result, pairwise_sum(x, axes))
    return result
