"""The family of ops that only move items about, and its first two members."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape, resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.func_graph import is_small
from minitf._src.graph.op import Batched, Gradients, as_tuple
from minitf._src.graph.packing import Moving
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import all_batched, shifted
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


class Movement(Moving):
    """An op whose output items are items of its inputs.

    Its kernel can move None as well as numbers. That is how tracing follows the known sizes
    through `tf.stack([tf.shape(x)[0], 3])` and the like.
    """

    def partial_value(self, *inputs: Tensor) -> Any:
        if not all(is_small(x.spec) for x in inputs) or all(x.known is None for x in inputs):
            return None
        arrays = [np.full(x.shape.as_list(), None) if x.known is None else x.known for x in inputs]
        try:
            return [np.array(part, object) for part in as_tuple(self.kernel(*arrays))]
        except Exception:  # An index is among the unknowns.
            return None


@dataclass(frozen=True)
class Pack(Movement):
    axis: int = 0
    can_raise = False

    def kernel(self, *values: Array) -> Array:
        return np.stack(values, self.axis)

    def infer(self, *values: Tensor) -> TensorSpec:
        shape = functools.reduce(TensorShape.merge_with, (value.shape for value in values))
        if shape.rank is not None:
            axis = resolve_axis(self.axis, shape.rank + 1)
            shape = TensorShape([*shape[:axis], len(values), *shape[axis:]])
        return TensorSpec(shape, values[0].dtype)

    def batch(self, batched: Batched, *values: Tensor) -> Tensor:
        return Pack(shifted(self.axis))(*all_batched(batched, values))

    def gradient(self, dy: Tensor, y: Tensor, *values: Tensor) -> Gradients:
        return Unpack(len(values), self.axis).apply(dy)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec()
        return cls(draw.axis(len(spec.shape) + 1)), *[spec] * draw.integer(1, 3)

    def native(self, b: Builder, *values: Value) -> Value:
        axis = resolve_axis(self.axis, values[0].ndim + 1)
        return views.joined([x[(slice(None),) * axis + (None,)] for x in values], axis)


@dataclass(frozen=True)
class Unpack(Movement):
    num: int
    axis: int = 0
    can_raise = False

    def kernel(self, value: Array) -> list[Array]:
        self._check_size(value.shape[resolve_axis(self.axis, value.ndim)])
        parts = np.moveaxis(value, self.axis, 0)
        return [parts[index, ...] for index in range(self.num)]

    def infer(self, value: Tensor) -> list[TensorSpec]:
        shape = value.shape
        if shape.rank is not None:
            axis = resolve_axis(self.axis, shape.rank)
            self._check_size(shape[axis])
            shape = shape[:axis] + shape[axis + 1 :]
        return [TensorSpec(shape, value.dtype)] * self.num

    def _check_size(self, size: int | None) -> None:
        if size not in (None, self.num):
            raise ValueError(f"Axis {self.axis} has size {size}, but {self.num} parts are wanted.")

    def batch(self, batched: Batched, value: Tensor) -> Any:
        return Unpack(self.num, shifted(self.axis)).apply(value)

    def gradient(self, dy: Any, y: Any, value: Tensor) -> Gradients:
        return (Pack(self.axis)(*dy),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec(dtypes.VALUES, min_rank=1)
        axis = draw.axis(len(spec.shape))
        return cls(spec.shape[axis], axis), spec

    def native(self, b: Builder, value: Value) -> list[Value]:
        axis, value = resolve_axis(self.axis, value.ndim), b.shared(value)
        b.require(value.shape[axis] == self.num)
        return [views.picked(value, axis, index) for index in range(self.num)]
