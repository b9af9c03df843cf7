"""Broadcasting to another tensor's shape, and summing back: each is the other's gradient."""

from dataclasses import dataclass

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import aligned, all_batched, reshape_rows
from minitf._src.ops.summation import reduce_in_order
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


class BroadcastLike(Op):
    def kernel(self, x: Array, like: Array) -> Array:
        return np.broadcast_to(x, like.shape)

    def infer(self, x: Tensor, like: Tensor) -> TensorSpec:
        return TensorSpec(like.shape, x.dtype)

    def batch(self, batched: Batched, x: Tensor, like: Tensor) -> Tensor:
        like = all_batched(batched, (x, like))[1]
        return self(*aligned((batched[0], True), (x, like)))

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, like: Tensor) -> Gradients:
        return unbroadcast(dy, x), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        like = draw.spec()
        return cls(), TensorSpec(draw.broadcastable(like.shape.as_list()), like.dtype), like

    def native(self, b: Builder, x: Value, like: Value) -> Value:
        return views.broadcast(x, like.shape)


@dataclass(frozen=True)
class SumLike(Op):
    """Sum over the axes along which `like` would broadcast to x."""

    def kernel(self, x: Array, like: Array) -> Array:
        padded = (1,) * (x.ndim - like.ndim) + like.shape
        axes = [axis for axis, size in enumerate(padded) if size != x.shape[axis]]
        return (
            reduce_in_order(np.add, x, axes).reshape(like.shape) if axes else x.reshape(like.shape)
        )

    def infer(self, x: Tensor, like: Tensor) -> TensorSpec:
        return TensorSpec(like.shape, x.dtype)

    def batch(self, batched: Batched, x: Tensor, like: Tensor) -> Tensor:
        x, like = all_batched(batched, (x, like))
        return reshape_rows(self(*aligned((True, True), (x, like))), like.shape[1:].as_list())

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, like: Tensor) -> Gradients:
        return BroadcastLike()(dy, x), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(dtypes.FLOATS)
        return cls(), x, TensorSpec(draw.broadcastable(x.shape.as_list()), x.dtype)


def unbroadcast(dy: Tensor, x: Tensor) -> Tensor:
    """The gradient of x, from that of a result which x was broadcast into."""
    return dy if dy.shape == x.shape and x.shape.is_fully_defined() else SumLike()(dy, x)
