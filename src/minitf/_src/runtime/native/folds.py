"""Reductions as loops."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.runtime.native import views
from minitf._src.runtime.native.numpy_loops import call_loop
from minitf._src.runtime.native.scalars import Item
from minitf._src.runtime.native.values import Value, is_known

_WRITTEN_OUT = 6  # Slices, which are combined with no loop.


def in_turn(
    combine: Callable[[Item, Item], Item], x: Value, axes: Sequence[int], start: Item
) -> Value:
    """Combine each result's items with `start`, one after another, in C order."""
    b, axes = x.b, sorted(axes)
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [x.shape[axis] for axis in kept]

    def step(total: Value, part: Value) -> Value:
        return b.map(combine, total, part, dtype=x.dtype)

    if len(axes) == 1 and is_known(count := x.shape[axes[0]]) and count <= _WRITTEN_OUT:
        slices = (views.picked(x, axes[0], i) for i in range(count))
        return functools.reduce(step, slices, b.full(shape, start))
    result = b.allocate(shape, x.dtype)
    if kept == list(range(len(kept))):
        for index in b.indices(shape):
            part, total = views.part(x, index), b.cell(start)
            for places in b.each(part, part.ndim):
                total.value = functools.reduce(combine, (part.at(*i) for i in places), total.value)
            result.store(index, total.value)
    else:  # Whole slices at a time, along which SIMD can run.
        x = views.transposed(x, axes + kept)
        b.fill(result, b.full(shape, start))
        for index in b.indices(x.shape[: len(axes)]):
            b.fill(result, step(result, views.part(x, index)))
    return result


def pairwise_sum(x: Value, axes: Sequence[int]) -> Value:
    """Sum floats as NumPy does when each result's items lie together."""
    b, kept = x.b, [axis for axis in range(x.ndim) if axis not in axes]
    together = b.stored(views.transposed(x, kept + sorted(axes)))
    result: Any = b.allocate(together.shape[: len(kept)], x.dtype)
    for index in b.indices(result.shape):
        result.store(index, 0)
        part, total = together.part(*index), (result.part(*index).address, 0)
        call_loop(b, np.add, x.dtype, part.size, [total, (part.address, x.itemsize), total])
    return result
