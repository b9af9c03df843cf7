"""Cutting a window of one shape out of every row, each at its own offset, in one NumPy call."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from minitf._src.core.arrays import Array
from minitf._src.runtime.budget import check_budget


def cut_windows(column: Array, sizes: Sequence[int], starts: dict[int, Array]) -> Array:
    """`starts` gives, for some axes of a row, each row's offset. The windows must fit."""
    count, (row_stride, *strides) = len(column), column.strides
    check_budget(count, count * math.prod(sizes) * column.itemsize)
    # A view of every possible window, with an axis for each offset, from which indexing picks.
    choices = [column.shape[axis + 1] - sizes[axis] + 1 for axis in starts]
    steps = [strides[axis] for axis in starts]
    every = as_strided(column, (count, *choices, *sizes), (row_stride, *steps, *strides))
    return every[(np.arange(count), *starts.values())]
