"""Joining tensors, and taking them apart."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape, resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.axes import on_axis
from minitf._src.ops.arrays.gathering import along
from minitf._src.ops.arrays.measuring import convert_sizes, listed, shape, static_listed
from minitf._src.ops.arrays.slicing import getitem
from minitf._src.ops.batching import all_batched, axis_in
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor, static_int
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import IntLike
from minitf._src.ops.movement import Movement, Pack, Unpack
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value, is_known


@dataclass(frozen=True)
class ConcatV2(Movement):
    axis: int
    allocates = True

    def kernel(self, *values: Array) -> Array:
        return np.concatenate(values, self.axis)

    def infer(self, *values: Tensor) -> TensorSpec:
        shapes = [value.shape for value in values]
        rank = next((each.rank for each in shapes if each.rank is not None), None)
        if rank is None:
            return values[0].spec
        axis = resolve_axis(self.axis, rank)
        dims = [each.with_rank(rank).as_list() for each in shapes]
        sizes = [each.pop(axis) for each in dims]
        rest = functools.reduce(TensorShape.merge_with, map(TensorShape, dims)).as_list()
        rest.insert(axis, None if None in sizes else sum(sizes))
        return TensorSpec(rest, values[0].dtype)

    def batch(self, batched: Batched, *values: Tensor) -> Tensor:
        rows = all_batched(batched, values)
        return ConcatV2(axis_in(rows[0], self.axis))(*rows)

    def gradient(self, dy: Tensor, y: Tensor, *values: Tensor) -> Gradients:
        parts: list[Tensor] = []
        start: Any = 0
        for value in values:
            stop = start + size_along(value, self.axis)
            parts.append(slice_along(dy, self.axis, start, stop))
            start = stop
        return parts

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec(min_rank=1)
        axis, specs = draw.axis(len(spec.shape)), []
        for _ in range(draw.integer(1, 3)):
            dims = spec.shape.as_list()
            dims[axis] = draw.integer(0, 3)
            specs.append(TensorSpec(dims, spec.dtype))
        return cls(axis), *specs

    def native(self, b: Builder, *values: Value) -> Value:
        return views.joined(values, resolve_axis(self.axis, values[0].ndim))


@dataclass(frozen=True)
class Split(Movement):
    """`num` parts along an axis: of the sizes in a second input, or else equal."""

    num: int
    axis: int

    def _lengths(self, total: int | None, sizes: list[Any] | None) -> list[Any]:
        if sizes is None:
            if self.num < 1 or (total or 0) % self.num:
                raise ValueError(f"An axis of size {total} has no {self.num} equal parts.")
            return [None if total is None else total // self.num] * self.num
        if len(sizes) != self.num or sizes.count(-1) > 1:
            raise ValueError(f"Expected {self.num} sizes, at most one of them -1, but got {sizes}.")
        if total is None or None in sizes:
            return [None if size == -1 else size for size in sizes]
        lengths = [total - sum(sizes) - 1 if size == -1 else size for size in sizes]
        if sum(lengths) != total or min(lengths) < 0:
            raise ValueError(f"An axis of size {total} cannot be split into the sizes {sizes}.")
        return lengths

    def kernel(self, x: Array, *sizes: Array) -> list[Array]:
        axis = resolve_axis(self.axis, x.ndim)
        lengths = self._lengths(x.shape[axis], listed(*sizes) if sizes else None)
        bounds = itertools.pairwise(itertools.accumulate(lengths, initial=0))
        return [x[along(axis, slice(start, stop))] for start, stop in bounds]

    def infer(self, x: Tensor, *sizes: Tensor) -> list[TensorSpec]:
        if x.shape.rank is None:
            return [x.spec] * self.num
        axis = resolve_axis(self.axis, x.shape.rank)
        known = (static_listed(*sizes) or [None] * self.num) if sizes else None
        return [
            TensorSpec([*x.shape[:axis], length, *x.shape[axis + 1 :]], x.dtype)
            for length in self._lengths(x.shape[axis], known)
        ]

    def batch(self, batched: Batched, x: Tensor, *sizes: Tensor) -> Any:
        if any(batched[1:]):
            return NotImplemented
        return Split(self.num, axis_in(x, self.axis)).apply(x, *sizes)

    def gradient(self, dy: Any, y: Any, x: Tensor, *sizes: Tensor) -> Gradients:
        return ConcatV2(self.axis)(*dy), *[None] * len(sizes)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(min_rank=1)
        axis = draw.axis(len(x.shape))
        if draw.flag():
            return cls(draw.choice([x.shape[axis] or 2, 1]), axis), x
        return cls(3, axis), x, np.array([min(x.shape[axis], 1), -1, 0], np.int32)

    def native(self, b: Builder, x: Value, *sizes: Value) -> list[Value]:
        axis, x = resolve_axis(self.axis, x.ndim), b.shared(x)
        total = x.shape[axis]
        lengths = sizes[0].indices() if sizes else [total // self.num] * self.num
        lengths = [total - sum(lengths) - 1 if is_known(n, -1) else n for n in lengths]
        for length in lengths:
            b.require((length >= 0) & (length <= total) & (sum(lengths) == total))
        return [views.span(x, axis, sum(lengths[:i]), n) for i, n in enumerate(lengths)]


def size_along(x: Tensor, axis: int) -> Any:
    """The size of an axis: an int if it is static, and otherwise a tensor."""
    static = None if x.shape.rank is None else x.shape[resolve_axis(axis, x.shape.rank)]
    return getitem(shape(x), axis) if static is None else static


def slice_along(x: Tensor, axis: int, start: Any, stop: Any) -> Tensor:
    whole, part = slice(None), slice(start, stop)
    return getitem(x, (*[whole] * axis, part) if axis >= 0 else (..., part, *[whole] * ~axis))


@composite_dispatch
def concat(values: TensorLike, axis: IntLike, name: str | None = None) -> Tensor:
    """The tensors joined along an axis that they have already.

    Args:
        values: A list of tensors, whose shapes differ only along the axis.
        axis: The axis that grows.
        name: Has no effect.

    >>> tf.concat([[1, 2], [3]], axis=0).numpy().tolist()
    [1, 2, 3]
    """
    values = values if isinstance(values, list | tuple) else [values]
    if not values:
        raise bad_value("tf.concat needs at least one tensor.")
    if len(values) == 1:
        return convert_to_tensor(values[0])
    return on_axis(ConcatV2, axis)(*convert_alike("ConcatV2", values))


@composite_dispatch
def stack(values: Iterable[TensorLike], axis: IntLike = 0, name: str | None = None) -> Tensor:
    """The tensors, all of one shape, joined along a new axis.

    Args:
        values: A list of tensors.
        axis: Where the new axis goes.
        name: Has no effect.

    >>> tf.stack([[1, 2], [3, 4]], axis=1).numpy().tolist()
    [[1, 3], [2, 4]]
    """
    axis = static_int(axis, "axis")
    if axis == 0 and not (isinstance(values, list | tuple) and values):
        return convert_to_tensor(values)
    tensors = convert_alike("Pack", list(values))
    if (rank := tensors[0].shape.rank) is not None:
        resolve_axis(axis, rank + 1)
    return Pack(axis)(*tensors)


def parallel_stack(values: Sequence[TensorLike], name: str | None = None) -> Tensor:
    """`stack` along a new first axis."""
    return stack(values)


@composite_dispatch
def split(
    value: TensorLike,
    num_or_size_splits: TensorLike,
    axis: IntLike = 0,
    num: int | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """The tensor cut along an axis into a number of equal parts, or into parts of listed sizes.

    One size may be -1, for the rest.
    """
    x = convert_to_tensor(value)

    def op(count: int) -> Any:
        return on_axis(functools.partial(Split, count), axis)

    if isinstance(num_or_size_splits, int | np.integer):
        return list(op(int(num_or_size_splits)).apply(x))
    sizes = convert_sizes("Split", num_or_size_splits)
    if (count := sizes.shape.with_rank(1)[0] or num) is None:
        raise ValueError("Cannot tell the number of parts from the sizes' shape. Pass `num`.")
    return list(op(count).apply(x, sizes))


def unstack(
    value: TensorLike, num: int | None = None, axis: int = 0, name: str | None = None
) -> list[Tensor]:
    """The slices along an axis, which they lack.

    Args:
        value: The tensor to take apart.
        num: The number of slices, if the static shape does not give it.
        axis: The axis to slice along.
        name: Has no effect.

    >>> [x.numpy().tolist() for x in tf.unstack([[1, 2], [3, 4]], axis=1)]
    [[1, 3], [2, 4]]
    """
    x, axis = convert_to_tensor(value), static_int(axis, "axis")
    if num is None and x.shape.rank is not None:
        num = x.shape[resolve_axis(axis, x.shape.rank)]
    if num is None:
        raise ValueError(f"Cannot tell the number of slices from the shape {x.shape}. Pass `num`.")
    return list(Unpack(static_int(num, "num"), axis).apply(x))
