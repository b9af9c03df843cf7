"""Running sums and products."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.axes import on_axis
from minitf._src.ops.batching import axis_in
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.elementwise import apply_accepted
from minitf._src.ops.hints import IntLike
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.powers import exp, log
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import select
from minitf._src.runtime.native.values import Value


@dataclass(frozen=True)
class Running(Op):
    axis: int
    exclusive: bool  # Whether each result leaves out the item in its own place.
    reverse: bool
    ufunc: ClassVar[np.ufunc]
    can_raise = False

    def kernel(self, x: Array) -> Array:
        axis = resolve_axis(self.axis, x.ndim)
        y = np.empty(x.shape, x.dtype)
        source, target = x.swapaxes(axis, -1), y.swapaxes(axis, -1)
        if self.reverse:
            source, target = source[..., ::-1], target[..., ::-1]
        if self.exclusive:
            target[..., :1] = self.ufunc.identity
            source, target = source[..., :-1], target[..., 1:]
        self.ufunc.accumulate(source, -1, x.dtype, out=target)
        return y

    def infer(self, x: Tensor) -> TensorSpec:
        if x.shape.rank is not None:
            resolve_axis(self.axis, x.shape.rank)
        return x.spec

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        return replace(self, axis=axis_in(x, self.axis))(x)

    def sum_of_dependents(self, dy: Tensor) -> Tensor:
        """For each item, the sum of dy over the results that the item goes into."""
        return Cumsum(self.axis, self.exclusive, not self.reverse)(dy)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(dtypes.NUMBERS, min_rank=1)
        return cls(draw.axis(len(x.shape)), draw.flag(), draw.flag()), x

    def native(self, b: Builder, x: Value) -> Any:
        if self.ufunc not in (np.add, np.multiply):
            return NotImplemented
        axis, identity = resolve_axis(self.axis, x.ndim), x.dtype.type(self.ufunc.identity)
        x, y, count = b.shared(x), b.allocate(x.shape, x.dtype), x.shape[axis]
        for others in b.indices([*x.shape[:axis], *x.shape[axis + 1 :]]):
            total = b.cell(identity or -identity)  # Only -0.0 leaves every float as it is.
            for i in b.range(count):
                index = (*others[:axis], count - 1 - i if self.reverse else i, *others[axis:])
                before = select(i == 0, identity, total.value)
                total.value = self.ufunc(total.value, x.at(*index))
                y.store(index, before if self.exclusive else total.value)
        return y


class Cumsum(Running):
    ufunc = np.add

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (self.sum_of_dependents(dy),)


class Cumprod(Running):
    ufunc = np.multiply

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        # y / x has no value at a zero. Only the first zero matters, so try a 1 in its place.
        is_zero = x == 0
        zeros_before = Cumsum(self.axis, True, self.reverse)(cast(is_zero, dtypes.int32))
        is_first = is_zero & (zeros_before == 0)
        at_first = self.sum_of_dependents(dy * self(where(is_first, 1, x)))
        return (where(is_first, at_first, self.sum_of_dependents(dy * y) / where(is_zero, 1, x)),)


class CumulativeLogsumexp(Running):
    ufunc = np.logaddexp

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        # The sum of dy * exp(x - y) over the dependents, in logarithms, a sign at a time.
        def part(weights: Tensor) -> Tensor:
            logs = where((weights <= 0) | (y == -np.inf), -np.inf, log(weights) - y)
            return exp(x + replace(self, reverse=not self.reverse)(logs))

        return (part(dy) - part(-dy),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, x = super().example(draw)
        return op, TensorSpec(x.shape, draw.choice(dtypes.FLOATS))


@composite_dispatch
def cumsum(
    x: TensorLike,
    axis: IntLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The running sum along an axis.

    Args:
        x: Numbers.
        axis: The axis to sum along.
        exclusive: Whether each sum leaves out its own item, so that the first is 0.
        reverse: Whether to start from the end.
        name: Has no effect.

    >>> tf.cumsum([1, 2, 3]).numpy().tolist()
    [1, 3, 6]
    """
    op = on_axis(lambda axis: Cumsum(axis, bool(exclusive), bool(reverse)), axis)
    return apply_accepted(op, dtypes.SUMMABLE, convert_one(op.type, x))


@composite_dispatch
def cumprod(
    x: TensorLike,
    axis: IntLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The running product along the axis. `exclusive` starts it at 1, `reverse` from the end."""
    op = on_axis(lambda axis: Cumprod(axis, bool(exclusive), bool(reverse)), axis)
    return op(convert_one(op.type, x, dtypes.NUMBERS))


def cumulative_logsumexp(
    x: TensorLike,
    axis: TensorLike = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """log(cumsum(exp(x))), without overflow or underflow."""
    op = on_axis(lambda axis: CumulativeLogsumexp(axis, bool(exclusive), bool(reverse)), axis)
    return apply_accepted(op, dtypes.FLOATS, convert_one(op.type, x))
