"""The family of ops that combine the items along some axes into one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import resolve_axes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.axes import on_axes
from minitf._src.ops.arrays.filling import ones_like
from minitf._src.ops.batching import all_batched
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor, static_ints
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.elementwise import apply_accepted
from minitf._src.ops.hints import Axes
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.folding import fold
from minitf._src.ops.math.rounding import is_finite, sign
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import converted
from minitf._src.runtime.native.values import Value


@dataclass(frozen=True)
class OverAxes(Op):
    axes: tuple[int, ...] | None = None  # None means all of them.
    keepdims: bool = False

    def resolved(self, rank: int) -> tuple[int, ...]:
        return tuple(range(rank)) if self.axes is None else resolve_axes(self.axes, rank)

    def reduced_shape(self, shape: Sequence[int]) -> list[int]:
        axes = self.resolved(len(shape))
        if self.keepdims:
            return [1 if axis in axes else size for axis, size in enumerate(shape)]
        return [size for axis, size in enumerate(shape) if axis not in axes]

    def for_rows_of(self, column: Tensor) -> Op:
        return replace(self, axes=tuple(axis + 1 for axis in self.resolved(len(column.shape) - 1)))

    @classmethod
    def drawn(cls, draw: Draw, rank: int) -> Any:
        axes = tuple(axis - rank * draw.flag() for axis in range(rank) if draw.flag())
        return cls(draw.choice([axes, axes, None]), draw.flag())


class Reduction(OverAxes):
    """A member defines `reduce`, and `gradient` if it has one."""

    accepts: ClassVar[Sequence[DType]] = dtypes.NUMBERS
    can_raise = False

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Any:
        raise NotImplementedError

    def kernel(self, x: Array) -> Array:
        y = np.asarray(self.reduce(x, self.resolved(x.ndim)))
        return y.reshape(self.reduced_shape(x.shape)) if self.keepdims else y

    def infer(self, x: Tensor) -> TensorSpec:
        if x.shape.rank is None:
            return TensorSpec([] if self.axes is None and not self.keepdims else None, x.dtype)
        return TensorSpec(self.reduced_shape(x.shape.as_list()), x.dtype)

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        return self.for_rows_of(x)(x)

    def spread(self, y: Tensor, x: Tensor) -> Tensor:
        """Each item of a result, repeated over the items of x that it came from."""
        return Unreduce(self.axes, self.keepdims)(y, x)

    def count(self, mask: Tensor, dtype: DType) -> Tensor:
        """How many items hold in each group, with axes kept so that it broadcasts to the mask."""
        return cast(Sum(self.axes, keepdims=True)(cast(mask, dtypes.int64)), dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(cls.accepts)
        return cls.drawn(draw, len(x.shape)), x

    def native(self, b: Builder, x: Any) -> Value:
        y: Any = self.reduce(x, self.resolved(x.ndim))
        return views.reshaped(y, self.reduced_shape(x.shape))


class Unreduce(OverAxes):
    """Repeat y along the axes that were reduced away from `like`. The gradient of Sum."""

    def kernel(self, y: Array, like: Array) -> Array:
        padded = y if self.keepdims else np.expand_dims(y, self.resolved(like.ndim))
        return np.broadcast_to(padded, like.shape)

    def infer(self, y: Tensor, like: Tensor) -> TensorSpec:
        return TensorSpec(like.shape, y.dtype)

    def batch(self, batched: Batched, y: Tensor, like: Tensor) -> Tensor:
        y, like = all_batched(batched, (y, like))
        return self.for_rows_of(like)(y, like)

    def gradient(self, dz: Tensor, z: Tensor, y: Tensor, like: Tensor) -> Gradients:
        return Sum(self.axes, self.keepdims)(dz), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        like = draw.spec(dtypes.FLOATS)
        op = cls.drawn(draw, len(like.shape))
        return op, TensorSpec(op.reduced_shape(like.shape.as_list()), like.dtype), like


class Sum(Reduction):
    accepts = dtypes.SUMMABLE

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        return fold(np.add, x, axes)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (self.spread(dy, x),)


class Mean(Reduction):
    accepts = dtypes.SUMMABLE

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        count = math.prod([x.shape[axis] for axis in axes])
        if x.dtype.kind in "fc":
            wide = x.astype(np.float32) if x.dtype == np.float16 else x
            return (fold(np.add, wide, axes) / count).astype(x.dtype, copy=False)
        total = np.add.reduce(x, axes, np.uint64 if x.dtype.kind == "u" else np.int64)
        count = max(count, 1)
        return ((total - np.fmod(total, count)) // count).astype(x.dtype)  # Toward zero.

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        if x.shape.is_fully_defined():
            count = math.prod(x.shape[axis] for axis in self.resolved(len(x.shape)))
            return (self.spread(dy / count, x),)
        return (self.spread(dy, x) / self.count(ones_like(x, dtypes.bool), x.dtype),)

    def native(self, b: Builder, x: Any) -> Value:
        axes = self.resolved(x.ndim)
        count = math.prod([x.shape[axis] for axis in axes])
        if x.dtype.kind == "f":
            mean = fold(np.add, x, axes) / converted(count, x.dtype)
        else:
            total = fold(np.add, x.astype(np.uint64 if x.dtype.kind == "u" else np.int64), axes)
            count = converted(np.maximum(count, 1), total.dtype)
            mean = ((total - np.fmod(total, count)) // count).astype(x.dtype)
        return views.reshaped(mean, self.reduced_shape(x.shape))


class Prod(Reduction):
    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        return fold(np.multiply, x, axes)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        total, product = Sum(self.axes, keepdims=True), Prod(self.axes, keepdims=True)
        return (self.spread(dy, x) * product_of_others(x, total, product),)


def product_of_others(
    x: Tensor, total: Callable[[Tensor], Tensor], product: Callable[[Tensor], Tensor]
) -> Tensor:
    """For each item, the product of the rest of its group, given how to reduce a group."""
    # Neither 0 nor what is not finite can be divided out of a product, so they are kept apart.
    is_zero, is_odd = x == 0, ~is_finite(x)
    plain, zeros = where(is_zero | is_odd, 1, x), where(is_zero, x, 0)
    marks = cast(is_zero, dtypes.int32)
    other_zeros = total(marks) - marks
    # A lone zero among the others is written as itself, which keeps the second derivative right.
    factor = where(other_zeros == 1, total(zeros) - zeros, cast(other_zeros == 0, x.dtype))
    odd = product(where(is_odd, x, 1)) * where(is_odd, sign(x), 1)
    is_only_odd = is_odd & (total(cast(is_odd, dtypes.int32)) == 1)
    return product(plain) / plain * factor * where(is_only_odd, 1, odd)


class Extreme(Reduction):
    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        is_chosen = x == self.spread(y, x)  # Tied items share the gradient equally.
        return (cast(is_chosen, x.dtype) / self.count(is_chosen, x.dtype) * self.spread(dy, x),)


class Max(Extreme):
    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        if x.dtype.kind != "f":
            return fold(np.maximum, x, axes, np.iinfo(x.dtype).min)
        # Whether 0.0 or -0.0 wins a tie depends on the layout. Adding 0 makes both 0.0.
        return fold(np.maximum, x, axes, -np.inf) + 0


class Min(Extreme):
    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        if x.dtype.kind != "f":
            return fold(np.minimum, x, axes, np.iinfo(x.dtype).max)
        return fold(np.minimum, x, axes, np.inf) + 0


class Any_(Reduction):
    accepts = (dtypes.bool,)

    @property
    def type(self) -> str:
        return "Any"

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        return fold(np.logical_or, x, axes)


class All(Reduction):
    accepts = (dtypes.bool,)

    def reduce(self, x: Array, axes: tuple[int, ...]) -> Array:
        return fold(np.logical_and, x, axes)


def static_axes(axis: Any) -> tuple[int, ...] | None:
    return None if axis is None else tuple(static_ints(axis, "axis"))


_HELP = """{summary}

Args:
    input_tensor: The items to reduce.
    axis: An axis or a list of them. By default, all.
    keepdims: Whether those axes stay, with size 1.
    name: Has no effect.

>>> tf.{name}({rows}, axis=1).numpy().tolist()
{result}
"""


def _public(
    name: str, kind: type[Reduction], summary: str, result: list[int]
) -> Callable[..., Tensor]:
    """`result` is what the docstring's example gives."""
    rows = [[True, False], [True, True]] if kind in (Any_, All) else [[1, 3], [4, 6]]
    doc = _HELP.format(summary=summary, name=name, rows=rows, result=result)

    def function(
        input_tensor: TensorLike,
        axis: Axes | None = None,
        keepdims: bool = False,
        name: str | None = None,
    ) -> Tensor:
        op = on_axes(lambda axes: kind(axes, bool(keepdims)), axis)
        if isinstance(input_tensor, list | tuple) and not input_tensor:
            input_tensor = convert_to_tensor([], kind.accepts[0])
        return apply_accepted(op, kind.accepts, convert_one(op.type, input_tensor))

    function.__name__, function.__qualname__, function.__doc__ = name, name, doc
    return composite_dispatch(function)


reduce_sum = _public("reduce_sum", Sum, "The sum over the axes.", [4, 10])
reduce_mean = _public(
    "reduce_mean", Mean, "The mean over the axes. Integers round toward zero.", [2, 5]
)
reduce_prod = _public("reduce_prod", Prod, "The product over the axes.", [3, 24])
reduce_max = _public("reduce_max", Max, "The greatest item over the axes.", [3, 6])
reduce_min = _public("reduce_min", Min, "The least item over the axes.", [1, 4])
reduce_any = _public("reduce_any", Any_, "Whether any item holds, over the axes.", [True, True])
reduce_all = _public("reduce_all", All, "Whether every item holds, over the axes.", [False, True])
