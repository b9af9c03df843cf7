"""Ops that keep every item and change only the axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.axes import on_axes, on_axis
from minitf._src.ops.arrays.measuring import convert_sizes, listed, shape, static_listed
from minitf._src.ops.batching import reshape_rows, shifted
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, static_ints
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.elementwise import conjugated
from minitf._src.ops.hints import Axes, IntLike, Sizes
from minitf._src.ops.movement import Movement
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value, is_known


@dataclass(frozen=True)
class Reshape(Movement):
    batch_dims: int = 0

    def kernel(self, x: Array, sizes: Array) -> Array:
        rows, dims = x.shape[: self.batch_dims], listed(sizes)
        if x.size and dims and min(dims) >= -1:  # Here NumPy's rules are TensorFlow's.
            try:
                return x.reshape([*rows, *dims])
            except ValueError:
                pass  # `_completed` says why.
        return x.reshape([*rows, *_completed(dims, x.shape[self.batch_dims :])])

    def infer(self, x: Tensor, sizes: Tensor) -> TensorSpec:
        dims = static_listed(sizes)
        if dims is None:
            return TensorSpec(None, x.dtype)
        dims = _completed(dims, x.shape[self.batch_dims :].dims)
        return TensorSpec([None] * self.batch_dims + dims, x.dtype)

    def batch(self, batched: Batched, x: Tensor, sizes: Tensor) -> Any:
        return NotImplemented if batched[1] else Reshape(1)(x, sizes)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, sizes: Tensor) -> Gradients:
        return reshape_like(dy, x), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec()
        sizes = draw.choice([[-1], [1, -1], [*spec.shape[:1], -1], spec.shape.as_list()[::-1]])
        return cls(), spec, np.array(sizes, np.int32)

    def native(self, b: Builder, x: Value, sizes: Value) -> Any:
        if self.batch_dims:
            return NotImplemented
        dims = sizes.indices()
        b.check_shape(given := [size for size in dims if not is_known(size, -1)])
        if len(given) == len(dims) - 1:
            b.require(math.prod(given) > 0)
            dims = [x.size // math.prod(given) if is_known(size, -1) else size for size in dims]
        b.check_shape(dims)
        b.require(math.prod(dims) == x.size)
        return views.reshaped(x, dims)


def _completed(sizes: list[Any], old: Sequence[Any] | None) -> list[Any]:
    """The sizes with -1 worked out, for a tensor of shape `old`. Whatever is unknown is None."""
    count = None if old is None or None in old else math.prod(old)
    given = [size for size in sizes if size != -1]
    if len(given) < len(sizes) - 1 or any(size is not None and size < 0 for size in given):
        raise ValueError(f"In the shape {sizes}, one size may be -1, and no other negative.")
    if count and sizes.count(None) == 1 and -1 not in sizes:
        return _completed([-1 if size is None else size for size in sizes], old)
    if old is None or count is None or None in given:
        return [None if size == -1 else size for size in sizes]
    # Where a size is 0, the zeros of both shapes are left out of the division.
    rest = (math.prod(filter(None, old)) if 0 in given else count) // math.prod(filter(None, given))
    completed = [rest if size == -1 else size for size in sizes]
    if math.prod(completed) != count:
        raise ValueError(f"Cannot reshape a tensor with {count} values to the shape {sizes}.")
    return completed


class Regrouping(Movement):
    """An op that adds or drops axes of size 1, as its `new_dims` says."""

    def new_dims(self, dims: Sequence[Any]) -> list[Any] | None:
        raise NotImplementedError

    def kernel(self, x: Array) -> Array:
        return x.reshape(self.new_dims(x.shape))

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(None if x.shape.dims is None else self.new_dims(x.shape.dims), x.dtype)

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        return reshape_rows(x, self.new_dims(x.shape.as_list()[1:]) or [])

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (reshape_like(dy, x),)

    def native(self, b: Builder, x: Value) -> Value:
        return views.reshaped(x, self.new_dims(x.shape))  # type: ignore[arg-type]


@dataclass(frozen=True)
class ExpandDims(Regrouping):
    axis: int

    def new_dims(self, dims: Sequence[Any]) -> list[Any]:
        axis = resolve_axis(self.axis, len(dims) + 1)
        return [*dims[:axis], 1, *dims[axis:]]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec()
        return cls(draw.axis(len(spec.shape) + 1)), spec


@dataclass(frozen=True)
class Squeeze(Regrouping):
    axes: tuple[int, ...] = ()  # With none, all those of size 1.

    def new_dims(self, dims: Sequence[Any]) -> list[Any] | None:
        if not self.axes:
            return None if None in dims else [size for size in dims if size != 1]
        axes = {resolve_axis(axis, len(dims)) for axis in self.axes}
        for axis in axes:
            if dims[axis] not in (1, None):
                raise ValueError(f"Cannot squeeze axis {axis}: its size is {dims[axis]}, not 1.")
        return [size for axis, size in enumerate(dims) if axis not in axes]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec()
        ones = [axis for axis, size in enumerate(spec.shape) if size == 1]
        return cls(tuple(axis for axis in ones if draw.flag())), spec


class Permuting(Movement):
    """An op that puts the axes in the order that its `order` says."""

    def order(self, rank: int) -> list[int]:
        raise NotImplementedError

    def kernel(self, x: Array) -> Array:
        return x.transpose(self.order(x.ndim))

    def infer(self, x: Tensor) -> TensorSpec:
        dims = x.shape.dims
        return (
            x.spec
            if dims is None
            else TensorSpec([dims[a] for a in self.order(len(dims))], x.dtype)
        )

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        return Transpose((0, *map(shifted, self.order(len(x.shape) - 1))))(x)

    def native(self, b: Builder, x: Value) -> Value:
        return views.transposed(x, self.order(x.ndim))


@dataclass(frozen=True)
class MoveAxis(Permuting):
    """Unlike Transpose, this can be traced when the rank is unknown."""

    source: int
    destination: int

    def order(self, rank: int) -> list[int]:
        order = list(range(rank))
        moved = order.pop(resolve_axis(self.source, rank))
        order.insert(resolve_axis(self.destination, rank), moved)
        return order

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (MoveAxis(self.destination, self.source)(dy),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(min_rank=1)
        return cls(draw.axis(len(x.shape)), draw.axis(len(x.shape))), x


@dataclass(frozen=True)
class Transpose(Permuting):
    perm: tuple[int, ...] | None = None  # None reverses the axes.

    def order(self, rank: int) -> list[int]:
        if self.perm is None:
            return list(range(rank))[::-1]
        order = [axis + rank if axis < 0 else axis for axis in self.perm]
        if sorted(order) != list(range(rank)):
            raise ValueError(f"{list(self.perm)} is not a permutation of {rank} axes.")
        return order

    def infer(self, x: Tensor) -> TensorSpec:
        if x.shape.rank is None and self.perm is not None:
            return TensorSpec([None] * len(self.perm), x.dtype)
        return super().infer(x)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        if self.perm is None:
            return (self(dy),)
        return (Transpose(tuple(np.argsort(self.order(len(self.perm))).tolist()))(dy),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec()
        perm = sorted(range(len(spec.shape)), key=lambda _: draw.integer(0, 9))
        return cls(draw.choice([tuple(perm), None])), spec


@composite_dispatch
def reshape(tensor: TensorLike, shape: Sizes, name: str | None = None) -> Tensor:
    """The same items in another shape, in which one size may be -1 for "the rest".

    Args:
        tensor: Its items are read with the last axis changing fastest.
        shape: The new size of each axis.
        name: Has no effect.

    >>> tf.reshape(tf.range(6), [2, -1]).numpy().tolist()
    [[0, 1, 2], [3, 4, 5]]
    """
    return Reshape()(convert_to_tensor(tensor), convert_sizes("Reshape", shape))


def reshape_like(x: Tensor, like: Tensor) -> Tensor:
    return Reshape()(x, shape(like, dtypes.int64))


@composite_dispatch
def expand_dims(input: TensorLike, axis: IntLike, name: str | None = None) -> Tensor:
    """The tensor with a new axis of size 1.

    Args:
        input: Any tensor.
        axis: Where the new axis goes. -1 puts it last.
        name: Has no effect.

    >>> tf.expand_dims([1, 2], -1).numpy().tolist()
    [[1], [2]]
    """
    return on_axis(ExpandDims, axis)(convert_to_tensor(input))


@composite_dispatch
def squeeze(input: TensorLike, axis: Axes | None = None, name: str | None = None) -> Tensor:
    """The tensor without the given axes, which must have size 1, or without all such axes.

    Args:
        input: Any tensor.
        axis: The axis or axes to remove.
        name: Has no effect.

    >>> tf.squeeze([[1], [2]]).numpy().tolist()
    [1, 2]
    """
    axes = () if axis is None else tuple(static_ints(axis, "axis"))
    return Squeeze(axes)(convert_to_tensor(input))


def transpose(
    a: TensorLike, perm: Axes | None = None, conjugate: bool = False, name: str | None = None
) -> Tensor:
    """The axes in the order `perm`, or reversed.

    Args:
        a: Any tensor.
        perm: For each axis of the result, the axis of `a` that it was.
        conjugate: Whether to negate imaginary parts too.
        name: Has no effect.

    >>> tf.transpose([[1, 2, 3]]).numpy().tolist()
    [[1], [2], [3]]
    """
    op, x = on_axes(Transpose, perm, "perm"), convert_to_tensor(a)
    return op(conjugated(x) if conjugate else x)


def move_axis(x: Tensor, source: int, destination: int) -> Tensor:
    return x if source == destination else MoveAxis(source, destination)(x)
