"""A tensor's shape as a tensor, and shapes as arguments."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.shapes import TensorShape, as_shape, broadcast_shapes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Op
from minitf._src.graph.packing import Moving
from minitf._src.graph.tensor import EagerTensor, SymbolicTensor, Tensor, static_shape, static_value
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor, from_array
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import Sizes
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


@dataclass(frozen=True)
class Measure(Varying, Moving):
    """An op that reads only its input's shape."""

    out_type: DType = dtypes.int32
    can_raise = False

    def measure(self, dims: tuple[int, ...]) -> Any:
        raise NotImplementedError

    def kernel(self, x: Array) -> Array:
        return np.array(self.measure(x.shape), self.out_type.storage)

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec((), self.out_type)

    def stacked_kernel(self, x: Array) -> Array:
        return columns.repeated(self.kernel(x[0, ...]), len(x))

    def uneven_kernel(self, *inputs: Array) -> Array:
        shapes = [row.shape for row in columns.to_rows(inputs[0])]
        if len(set(map(len, shapes))) > 1:
            return super().uneven_kernel(*inputs)
        return np.array(list(map(self.measure, shapes)), self.out_type.storage)

    def of(self, value: Any) -> Tensor:
        """Apply the op, or make a constant if the static shape says it all."""
        x = convert_to_tensor(value)
        dims: Any = x.array.shape if isinstance(x, EagerTensor) else x.shape.dims
        if dims is None or (None in dims and not isinstance(self, Rank)):
            return self(x)
        return from_array(np.array(self.measure(dims), self.out_type.storage))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(dtypes.INDICES)), draw.spec()

    def native(self, b: Builder, x: Value) -> Value:
        found, dtype = self.measure(x.shape), self.out_type.storage
        return b.vector(found, dtype) if type(found) is tuple else b.scalar(found, dtype)


class Shape(Measure):
    def measure(self, dims: tuple[int, ...]) -> tuple[int, ...]:
        return dims

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec([x.shape.rank], self.out_type)

    def partial_value(self, x: Tensor) -> Array:
        return np.array(x.shape.dims, object)


class Size(Measure):
    def measure(self, dims: tuple[int, ...]) -> int:
        return math.prod(dims)


class Rank(Measure):
    def measure(self, dims: tuple[int, ...]) -> int:
        return len(dims)


class BroadcastArgs(Op):
    def kernel(self, x: Array, y: Array) -> Array:
        return np.array(np.broadcast_shapes(listed(x), listed(y)), x.dtype)

    def infer(self, x: Tensor, y: Tensor) -> TensorSpec:
        ranks = x.shape.with_rank(1)[0], y.shape.with_rank(1)[0]
        return TensorSpec([None if None in ranks else max(ranks)], x.dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        dims = draw.shape()
        return cls(), np.array(draw.broadcastable(dims), np.int32), np.array(dims, np.int32)


@composite_dispatch
def shape(input: TensorLike, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The size of each axis, as a vector. Unlike `x.shape`, it has no unknowns when it runs.

    Args:
        input: Any tensor.
        out_type: `tf.int32`, the default, or `tf.int64`.
        name: Has no effect.

    >>> tf.shape([[1, 2, 3]]).numpy().tolist()
    [1, 3]
    """
    return Shape(as_dtype(out_type or dtypes.int32)).of(input)


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> list[Tensor]:
    """The shape of each tensor."""
    return [shape(x, out_type) for x in input]


@composite_dispatch
def size(input: TensorLike, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The number of items.

    Args:
        input: Any tensor.
        out_type: `tf.int32`, the default, or `tf.int64`.
        name: Has no effect.

    >>> int(tf.size([[1, 2, 3], [4, 5, 6]]))
    6
    """
    return Size(as_dtype(out_type or dtypes.int32)).of(input)


@composite_dispatch
def rank(input: TensorLike, name: str | None = None) -> Tensor:
    """The number of axes."""
    return Rank().of(input)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """The static shape to which two others broadcast."""
    return broadcast_shapes(as_shape(shape_x), as_shape(shape_y))


def broadcast_dynamic_shape(shape_x: Sizes, shape_y: Sizes) -> Tensor:
    """`broadcast_static_shape` for shapes that are tensors."""
    return BroadcastArgs()(*(convert_sizes("BroadcastArgs", each) for each in (shape_x, shape_y)))


def convert_sizes(op: str, value: Any) -> Tensor:
    """An argument of sizes or offsets. If tracing knows them, a constant, which rows can share."""
    if type(value) in (list, tuple) and all(type(n) is int and abs(n) < 2**31 for n in value):
        return from_array(np.array(value, np.int32))
    if isinstance(value, list | tuple):
        if any(isinstance(size, Tensor) and size.dtype.is_floating for size in value):
            value = convert_to_tensor(value, dtypes.int32)  # As TensorFlow casts them.
    sizes = convert_indices(op, value)
    known = static_value(sizes) if isinstance(sizes, SymbolicTensor) else None
    return sizes if known is None else from_array(known)


def listed(sizes: Array) -> list[int]:
    """In a kernel, the integers of a shape argument. A scalar counts as a vector of one."""
    if sizes.ndim > 1 or sizes.dtype.kind not in "iu":
        raise ValueError(f"Expected a vector of integers, but got {sizes.tolist()}.")
    return sizes.tolist() if sizes.ndim else [sizes.item()]


def static_listed(sizes: Tensor) -> list[Any] | None:
    """In a shape rule, what is known of `listed(sizes)`."""
    if (sizes.shape.rank or 0) > 1:
        raise ValueError(f"Expected a vector of integers, but got the shape {sizes.shape}.")
    return static_shape(sizes)
