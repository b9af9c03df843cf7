"""Lengths as arguments: checking them, fitting signals to them, and using them while tracing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.scope import init_scope, scope
from minitf._src.graph.tensor import EagerTensor, Tensor, static_shape, static_value
from minitf._src.ops.arrays.identities import ensure_shape
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_indices, from_array


class OnLastAxes(Op):
    """The family whose first input is a stack of signals, and whose others say what to do."""

    def batch(self, batched: Batched, x: Tensor, *settings: Tensor) -> Any:
        if any(batched[1:]) or len(x.shape) <= self.axes_used(*settings):
            return NotImplemented
        return self(x, *settings)

    def axes_used(self, *settings: Tensor) -> int:
        return 1


class FitLastAxes(OnLastAxes):
    """Cut each of the last axes, or pad it with zeros, to its size."""

    def axes_used(self, *settings: Tensor) -> int:
        return len(settings[0])

    def kernel(self, x: Array, sizes: Array) -> Array:
        return fitted(x, sizes.tolist())

    def infer(self, x: Tensor, sizes: Tensor) -> TensorSpec:
        return TensorSpec(with_last(x.shape, len(sizes), static_shape(sizes)), x.dtype)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, sizes: Tensor) -> Gradients:
        return fit_like(dy, x, len(sizes)), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(dtypes.INEXACT, min_rank=1)
        return cls(), x, np.array(draw.shape(1, len(x.shape)), np.int32)


def fitted(x: Array, sizes: list[int]) -> Array:
    if x.ndim < len(sizes) or min(sizes) < 0:
        raise ValueError(f"The last axes of the shape {x.shape} cannot have the sizes {sizes}.")
    index: tuple[Any, ...] = (..., *map(slice, sizes))
    kept = x[index]
    if list(kept.shape[-len(sizes) :]) == sizes:
        return kept
    padded = np.zeros((*x.shape[: -len(sizes)], *sizes), x.dtype)
    padded[tuple(map(slice, kept.shape))] = kept
    return padded


def fit(x: Tensor, size: Tensor) -> Tensor:
    """x with its last axis cut, or padded with zeros."""
    return FitLastAxes()(x, size[None])


def fit_like(x: Tensor, like: Tensor, count: int) -> Tensor:
    return FitLastAxes()(x, last_sizes(like, count))


def last_sizes(x: Tensor, count: int) -> Tensor:
    """The sizes of the last axes, as a vector whose own length is static."""
    sizes = shape(x)[-count:]
    return sizes if sizes.shape == [count] else ensure_shape(sizes, [count])


def with_last(old: TensorShape, count: int, sizes: Any) -> TensorShape:
    """The shape with these sizes in place of its last `count`."""
    return (
        old.with_rank_at_least(count)[:-count] + TensorShape(sizes) if old.rank is not None else old
    )


def as_size(value: Any, argument: str) -> Tensor:
    """An int32 scalar."""
    size = convert_indices(f"`{argument}`", value)
    if size.shape.rank:
        raise ValueError(f"`{argument}` must be a scalar, not of shape {size.shape}.")
    return cast(size, dtypes.int32)


def known_size(size: Tensor) -> int | None:
    value = static_value(size)
    return None if value is None else value.item()


def precomputed(function: Callable[..., Tensor], *arguments: Tensor) -> Tensor:
    """`function(*arguments)`, as one constant if tracing knows all of them."""
    values = [value for x in arguments if (value := static_value(x)) is not None]
    if scope.graph is None or scope.tapes or len(values) < len(arguments):
        return function(*arguments)
    with init_scope():
        result = function(*map(EagerTensor, values))
    return from_array(result.array)
