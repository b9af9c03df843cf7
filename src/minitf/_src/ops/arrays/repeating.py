"""Ops that copy a tensor, or its slices, several times over."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.filling import broadcast_to
from minitf._src.ops.arrays.gathering import send_back
from minitf._src.ops.arrays.measuring import convert_sizes, listed, size, static_listed
from minitf._src.ops.arrays.reshaping import reshape
from minitf._src.ops.arrays.varying import Varying, shared_row
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor, static_int
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import IntLike, Sizes
from minitf._src.ops.movement import Movement
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.folds import in_turn
from minitf._src.runtime.native.values import Value, is_known


class Tile(Varying, Movement):
    def kernel(self, x: Array, multiples: Array) -> Array:
        return np.tile(x, _checked_multiples(listed(multiples), x.ndim))

    def infer(self, x: Tensor, multiples: Tensor) -> TensorSpec:
        times = static_listed(multiples)
        if times is None:
            return TensorSpec(x.shape.dims and [None] * len(x.shape), x.dtype)
        dims = x.shape.with_rank(len(times))
        pairs = zip(dims, _checked_multiples(times, len(dims)), strict=True)
        sizes = [0 if 0 in pair else None if None in pair else math.prod(pair) for pair in pairs]
        return TensorSpec(sizes, x.dtype)

    def stacked_kernel(self, x: Array, multiples: Array) -> Any:
        if (shared := shared_row(multiples)) is None:
            return NotImplemented
        times = _checked_multiples(listed(shared), x.ndim - 1)
        check_budget(len(x), x.nbytes * math.prod(times))
        return np.tile(x, [1, *times])

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, multiples: Tensor) -> Gradients:
        return send_back(self, dy, x, multiples)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec()
        fixed = np.array([draw.integer(0, 3) for _ in x.shape], np.int32)
        varied = Within(TensorSpec([len(x.shape)], dtypes.int32), 1, 2)
        return cls(), x, draw.choice([fixed, varied])

    def native(self, b: Builder, x: Value, multiples: Value) -> Value:
        x, times = b.shared(x), multiples.with_shape([x.ndim]).indices()
        b.check_shape(times)
        for axis, (n, count) in enumerate(zip(x.shape, times, strict=True)):
            if not is_known(count, 1):
                x = views.along(x, axis, n * count, lambda i, n=n: i % n)  # type: ignore[misc]
        return x


def _checked_multiples(times: list[Any], rank: int) -> list[Any]:
    if len(times) != rank or any(count is not None and count < 0 for count in times):
        raise ValueError(f"Expected {rank} multiples, none of them negative, but got {times}.")
    return times


@dataclass(frozen=True)
class Repeat(Varying, Movement):
    axis: int
    allocates = True

    def kernel(self, x: Array, repeats: Array) -> Array:
        return np.repeat(x, repeats, resolve_axis(self.axis, x.ndim))

    def infer(self, x: Tensor, repeats: Tensor) -> TensorSpec:
        counts = static_listed(repeats)
        if x.shape.rank is None:
            return x.spec
        dims, axis = x.shape.as_list(), resolve_axis(self.axis, x.shape.rank)
        if counts is not None and dims[axis] is not None and len(counts) not in (1, dims[axis]):
            raise ValueError(f"Got {len(counts)} repeats for an axis of size {dims[axis]}.")
        known = static_value(repeats)
        if known is None or (known < 0).any() or (known.size == 1 and dims[axis] is None):
            dims[axis] = None
        else:
            dims[axis] = known.item() * dims[axis] if known.size == 1 else known.sum()
        return TensorSpec(dims, x.dtype)

    def stacked_kernel(self, x: Array, repeats: Array) -> Any:
        axis, count = resolve_axis(self.axis, x.ndim - 1) + 1, len(x)
        check_budget(count, x.nbytes * int(repeats.max(initial=0)))
        if (shared := shared_row(repeats)) is not None:
            return np.repeat(x, shared, axis)
        if axis > 1 or repeats.ndim > 2:
            return NotImplemented
        each = np.broadcast_to(repeats.reshape(count, -1), x.shape[:2])
        joined = x.reshape(each.size, *x.shape[2:])
        return columns.from_lengths(np.repeat(joined, each.ravel(), 0), each.sum(axis=1))

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, repeats: Tensor) -> Gradients:
        return send_back(self, dy, x, repeats)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(min_rank=1)
        axis = draw.axis(len(x.shape))
        repeats = TensorSpec(draw.choice([[], [1], [x.shape[axis]]]), dtypes.int32)
        return cls(axis), x, draw.choice([Within(repeats, 0, 3), np.array(2, np.int32)])

    def native(self, b: Builder, x: Value, repeats: Value) -> Value:
        axis, end = resolve_axis(self.axis, x.ndim), b.cell(0)
        counts = b.stored(views.broadcast(repeats, x.shape[axis : axis + 1]).astype(np.int64))
        b.require_all((repeats >= 0) & (repeats.astype(np.int64) < 2**31))
        places = b.allocate([in_turn(np.add, counts, [0], np.int64(0)).at()], np.int64)
        for i in b.range(counts.shape[0]):
            for _ in b.range(counts.at(i)):
                places.store([end.value], i)
                end.value += 1
        return views.along(b.shared(x), axis, places.shape[0], places.at)


@composite_dispatch
def tile(input: TensorLike, multiples: Sizes, name: str | None = None) -> Tensor:
    """Whole copies of the tensor side by side, `multiples[axis]` of them along each axis.

    Args:
        input: Any tensor.
        multiples: A count for each axis.
        name: Has no effect.

    >>> tf.tile([1, 2], [3]).numpy().tolist()
    [1, 2, 1, 2, 1, 2]
    """
    return Tile()(convert_to_tensor(input), convert_sizes("Tile", multiples))


def repeat(
    input: TensorLike, repeats: TensorLike, axis: IntLike | None = None, name: str | None = None
) -> Tensor:
    """Each slice along an axis several times: one count for all, or one for each.

    With no axis, the input is flattened first.
    """
    x, counts = convert_to_tensor(input), convert_sizes("Repeat", repeats)
    if axis is None or x.shape.rank == 0:
        x = reshape(x, [-1])
    op = Repeat(0 if axis is None else static_int(axis, "axis"))
    op.infer(x, counts)  # Counts that do not fit are a ValueError in eager code too.
    return op(x, counts)


def meshgrid(*args: Any, indexing: str = "xy", name: str | None = None) -> list[Tensor]:
    """Each vector spread over the grid that they span. "xy" swaps the grid's first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}.")
    vectors = convert_alike("meshgrid", args) if args else []
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    grid = [size(vectors[axis]) for axis in axes]
    return [
        broadcast_to(reshape(vector, [-1] + [1] * (len(axes) - 1 - axis)), grid)
        for vector, axis in zip(vectors, axes, strict=True)
    ]
