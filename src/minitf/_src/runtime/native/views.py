"""Lazy values that only move items: each is another value, at another index."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.runtime.native.scalars import Index, Item, select
from minitf._src.runtime.native.values import (
    Shape,
    Stored,
    Value,
    are_few,
    are_same,
    as_index,
    choose,
    flat_index,
    is_known,
)


def moved(x: Value, shape: Shape, source: Callable[..., Sequence[Index]], kept: int = 0) -> Value:
    """The value whose item at an index is x's at `source(*index)`.

    The last `kept` axes are x's own, and `source` is given only the others.
    """
    x, outer = x.b.stored(x) if x.line_rank > kept else x, len(shape) - kept

    def item(*index: Index) -> Item:
        return x.at(*source(*index[:outer]), *index[outer:])

    return x.b.lazy(shape, x.dtype, item, x.cost, max(1, min(kept, x.flat_rank)), x.line_rank)


def window(x: Value, starts: Shape, sizes: Shape) -> Value:
    """A block of x, which must lie inside it."""
    cut = [axis for axis in range(x.ndim) if not are_same([sizes[axis]], [x.shape[axis]])]
    if not cut:
        return x
    if x.crop and (block := x.crop(starts, sizes)) is not None:
        return block

    def item(*index: Index) -> Item:
        *outer, last = index
        first = flat_index(x.shape[len(outer) :], (starts[len(outer)], 0))
        return x.at(*(i + start for i, start in zip(outer, starts, strict=False)), last + first)

    return x.b.lazy(sizes, x.dtype, item, x.cost, min(x.flat_rank, x.ndim - cut[-1]), x.line_rank)


def reshaped(x: Value, shape: Shape) -> Value:
    """The shape must have as many items as x."""
    if are_same(x.shape, shape):
        return x
    if are_few(shape) and are_few(x.shape):
        return x.b.few(shape, x.dtype, x.items())
    old, new = ([a for a, n in enumerate(s) if not is_known(n, 1)] for s in (x.shape, shape))
    if not isinstance(x, Stored) and are_same([x.shape[a] for a in old], [shape[a] for a in new]):
        axes = dict(zip(old, new, strict=True))
        kept = _in_common(x.shape, shape)
        return moved(
            x,
            shape,
            lambda *i: [i[axes[a]] if a in axes else 0 for a in range(x.ndim - kept)],
            kept,
        )
    return x.b.stored(x).reshaped(shape)


def _in_common(one: Shape, other: Shape) -> int:
    """How many of their last sizes are the same."""
    counts = range(min(len(one), len(other)), 0, -1)
    return next((n for n in counts if are_same(one[-n:], other[-n:])), 0)


def transposed(x: Value, order: Sequence[int]) -> Value:
    kept = _in_common(range(x.ndim), order)
    back = [order.index(axis) for axis in range(x.ndim - kept)]
    return moved(x, [x.shape[axis] for axis in order], lambda *i: [i[a] for a in back], kept)


def along(x: Value, axis: int, size: Index, source: Callable[[Index], Index]) -> Value:
    """x with `size` slices along an axis, where slice i is its slice `source(i)`."""
    shape = [*x.shape[:axis], size, *x.shape[axis + 1 :]]
    return moved(x, shape, lambda *i: [*i[:-1], as_index(source(i[-1]))], x.ndim - axis - 1)


def flipped(x: Value, axis: int) -> Value:
    return along(x, axis, x.shape[axis], lambda i: x.shape[axis] - 1 - i)


def span(x: Value, axis: int, start: Index, size: Index) -> Value:
    starts, sizes = [0] * x.ndim, list(x.shape)
    starts[axis], sizes[axis] = start, size
    return window(x, starts, sizes)


def picked(x: Value, axis: int, place: Index) -> Value:
    """One slice of x, without that axis."""
    if isinstance(x, Stored) and axis == 0:
        return x.part(place)
    shape = [*x.shape[:axis], *x.shape[axis + 1 :]]
    return moved(x, shape, lambda *i: [*i, place], x.ndim - axis - 1)


def part(x: Value, index: Sequence[Index]) -> Value:
    for place in index:
        x = picked(x, 0, place)
    return x


def indexed(x: Value, key: Any) -> Value:
    """NumPy's basic indexing: integers, slices, None and an ellipsis."""
    key, axis = key if type(key) is tuple else (key,), 0
    for place, entry in enumerate(key):
        if entry is ...:
            axis = x.ndim - sum(each is not None for each in key[place + 1 :])
        elif entry is None:
            x, axis = reshaped(x, [*x.shape[:axis], 1, *x.shape[axis:]]), axis + 1
        elif type(entry) is slice:
            x, axis = _sliced(x, axis, entry), axis + 1
        else:
            size, entry = x.shape[axis], as_index(entry)
            x.b.require((entry >= -size) & (entry < size))
            x = picked(x, axis, select(entry < 0, entry + size, entry))
    return x


def _sliced(x: Value, axis: int, entry: slice) -> Value:
    size, step = x.shape[axis], 1 if entry.step is None else as_index(entry.step)
    if not is_known(step) or step == 0:
        raise NotImplementedError("its step is known only as it runs")
    low, high = (0, size) if step > 0 else (-1, size - 1)

    def bound(given: Any, default: Index) -> Index:
        if given is None:
            return default
        given = as_index(given)
        return as_index(np.minimum(np.maximum(select(given < 0, given + size, given), low), high))

    start, stop = map(bound, (entry.start, entry.stop), (low, high)[:: 1 if step > 0 else -1])
    if step == 1:
        is_whole = entry.start is None and entry.stop is None
        return x if is_whole else span(x, axis, start, as_index(np.maximum(stop - start, 0)))
    count = as_index(np.maximum(-((start - stop) // step), 0))
    return along(x, axis, count, lambda i: start + i * step)


def broadcast(x: Value, shape: Shape) -> Value:
    """Only sizes that are known to be 1 stretch. If another is, the row is given up."""
    own = shape[len(shape) - x.ndim :]
    x = x.with_shape([1 if is_known(a, 1) else b for a, b in zip(x.shape, own, strict=True)])
    if are_same(x.shape, shape):
        return x
    if x.cost > 1 or x.line_rank:
        x = x.b.stored(x)  # Or each item would be worked out many times.
    sizes = [*[1] * (len(shape) - x.ndim), *x.shape]
    constant = _in_common(sizes, [1] * len(shape))  # The last axes, along which nothing changes.
    flat_rank = max(constant, min(_in_common(x.shape, shape), x.flat_rank), 1)

    def item(*index: Index) -> Item:
        if len(shape) - len(index) < constant:
            index = (*index[:-1], *[0] * (len(shape) - len(index) + 1))
        *outer, last = index
        places = [0 if is_known(size, 1) else i for i, size in zip(outer, sizes, strict=False)]
        return x.at(*[*places, last][len(shape) - x.ndim :])

    return x.b.lazy(shape, x.dtype, item, x.cost, flat_rank)


def broadcast_shape(shapes: Sequence[Shape]) -> list[Index]:
    rank = max(map(len, shapes))
    axes = zip(*([*[1] * (rank - len(shape)), *shape] for shape in shapes), strict=True)
    candidates = ([size for size in sizes if not is_known(size, 1)] or [1] for sizes in axes)
    return [next(filter(is_known, sizes), sizes[0]) for sizes in candidates]


def joined(parts: Sequence[Value], axis: int) -> Value:
    b, first = parts[0].b, parts[0].shape
    parts = [x.with_shape([*first[:axis], x.shape[axis], *first[axis + 1 :]]) for x in parts]
    shape = [*first[:axis], sum(x.shape[axis] for x in parts), *first[axis + 1 :]]
    if are_few(shape[axis : axis + 1]) and (axis == len(shape) - 1 or are_few(shape)):
        slices = [picked(x, axis, i) for x in parts for i in range(x.shape[axis])]
        if slices:

            def item(*i: Index) -> Item:
                own = slices[i[axis] : i[axis] + 1] if is_known(i[axis]) else slices
                return choose(i[axis], [x.at(*i[:axis], *i[axis + 1 :]) for x in own])

            if not any(x.line_rank for x in slices):
                return b.lazy(shape, parts[0].dtype, item, 4 + max(x.cost for x in slices))
    result, starts = b.allocate(shape, parts[0].dtype), [0] * len(shape)
    for x in parts:
        b.fill(result, x, starts)
        starts[axis] += x.shape[axis]
    return result


def padded(x: Value, before: Shape, shape: Shape, value: Item) -> Value:
    """x at `before` in a larger array of the value."""
    b, rank = x.b, min(x.ndim, 2)
    x, outer = b.stored(x) if x.line_rank > rank else x, x.ndim - rank

    def write(line: Stored, *index: Index) -> None:
        b.fill(line, b.full(line.shape, value))
        places = [i - start for i, start in zip(index, before, strict=False)]
        inside = [(i >= 0) & (i < size) for i, size in zip(places, x.shape, strict=False)]
        with b.when(math.prod(inside, start=np.True_)):
            b.fill(line, part(x, places), before[outer:])

    return b.by_lines(shape, x.dtype, rank, write)
