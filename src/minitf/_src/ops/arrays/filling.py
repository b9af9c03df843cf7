"""Tensors made by repeating a value."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import arrays, columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops.arrays.measuring import convert_sizes, listed, static_listed
from minitf._src.ops.arrays.varying import Varying, shared_row
from minitf._src.ops.broadcasting import BroadcastLike, unbroadcast
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, from_array
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import Sizes
from minitf._src.ops.movement import Movement
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


class Fill(Varying, Movement):
    allocates = True

    def kernel(self, sizes: Array, value: Array) -> Array:
        if value.ndim:
            raise ValueError(f"The value must be a scalar, but has the shape {value.shape}.")
        filled = np.empty(listed(sizes), value.dtype)
        filled[...] = value
        return filled

    def infer(self, sizes: Tensor, value: Tensor) -> TensorSpec:
        value.shape.assert_has_rank(0)
        return TensorSpec(static_listed(sizes), value.dtype)

    def stacked_kernel(self, sizes: Array, value: Array) -> Any:
        if value.ndim != 1 or sizes.ndim > 2 or (sizes < 0).any():
            return NotImplemented
        if (shared := shared_row(sizes)) is not None:
            return BroadcastTo(1).kernel(value, shared)
        lengths, *inner = sizes.reshape(len(sizes), -1).T
        if any(shared_row(each) is None for each in inner):
            return NotImplemented
        dims = [int(each[0]) for each in inner]
        check_budget(len(sizes), int(lengths.sum(dtype=float)) * math.prod(dims) * value.itemsize)
        joined = BroadcastTo(1).kernel(value.repeat(lengths), np.array(dims, np.int64))
        return columns.from_lengths(joined, lengths)

    def gradient(self, dy: Tensor, y: Tensor, sizes: Tensor, value: Tensor) -> Gradients:
        return None, unbroadcast(dy, value)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        varied = Within(TensorSpec([draw.integer(1, 2)], dtypes.int32), 0, 2)
        return cls(), draw.choice([np.array(draw.shape(), np.int32), varied]), draw.spec(max_rank=0)

    def native(self, b: Builder, sizes: Value, value: Value) -> Value:
        return b.full(sizes.indices(), value.with_shape([]).at())


@dataclass(frozen=True)
class BroadcastTo(Movement):
    batch_dims: int = 0

    def kernel(self, x: Array, sizes: Array) -> Array:
        rows, dims, wanted = x.shape[: self.batch_dims], x.shape[self.batch_dims :], listed(sizes)
        _check_broadcast(dims, wanted)
        aligned = x.reshape([*rows, *[1] * (len(wanted) - len(dims)), *dims])
        return np.broadcast_to(aligned, [*rows, *wanted])

    def infer(self, x: Tensor, sizes: Tensor) -> TensorSpec:
        wanted = static_listed(sizes)
        if wanted is not None and x.shape.dims is not None:
            _check_broadcast(x.shape.dims[self.batch_dims :], wanted)
        return TensorSpec([None] * self.batch_dims + TensorShape(wanted), x.dtype)

    def batch(self, batched: Batched, x: Tensor, sizes: Tensor) -> Any:
        return NotImplemented if batched[1] else BroadcastTo(1)(x, sizes)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, sizes: Tensor) -> Gradients:
        return unbroadcast(dy, x), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        sizes = draw.shape()
        spec = TensorSpec(draw.broadcastable(sizes), draw.choice(dtypes.VALUES))
        return cls(), spec, np.array(sizes, np.int32)

    def native(self, b: Builder, x: Value, sizes: Value) -> Any:
        return NotImplemented if self.batch_dims else views.broadcast(x, sizes.indices())


def _check_broadcast(dims: tuple[Any, ...], wanted: list[Any]) -> None:
    pairs = zip(dims[::-1], wanted[::-1], strict=False)
    if len(dims) > len(wanted) or any(b is not None and a not in (1, None, b) for a, b in pairs):
        raise ValueError(f"Cannot broadcast the shape {list(dims)} to {wanted}.")


@composite_dispatch
def fill(dims: Sizes, value: TensorLike, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of shape `dims` whose every item is the scalar `value`.

    Args:
        dims: The size of each axis.
        value: It also gives the dtype.
        name: Has no effect.
        layout: Must be None.

    >>> tf.fill([2, 2], 7).numpy().tolist()
    [[7, 7], [7, 7]]
    """
    _refuse_layout("fill", layout)
    return Fill()(convert_sizes("Fill", dims), convert_to_tensor(value))


@composite_dispatch
def broadcast_to(input: TensorLike, shape: Sizes, name: str | None = None) -> Tensor:
    """The tensor repeated along its new axes and those of size 1, to have the shape."""
    return BroadcastTo()(convert_to_tensor(input), convert_sizes("BroadcastTo", shape))


def _refuse_layout(function: str, layout: None) -> None:
    if layout is not None:
        refuse_arguments(f"tf.{function}", layout=True)


def _whole_sizes(shape: Any) -> Any:
    """`zeros` and `ones` take float arrays as shapes, and lists of tensors of any dtypes."""
    if isinstance(shape, np.ndarray) and shape.dtype.kind == "f":
        return shape.astype(np.int32)
    if isinstance(shape, list | tuple):
        found = {size.dtype for size in shape if isinstance(size, Operand)}
        if len(found) > 1 or any(dtype.is_floating for dtype in found):
            return [cast(n, dtypes.int32) if isinstance(n, Operand) else n for n in shape]
    return shape


def zero(dtype: DType) -> Tensor:
    return from_array(arrays.zeros((), dtype))


def one(dtype: DType) -> Tensor:
    if not (dtype.is_numeric or dtype.is_bool):
        raise TypeError(f"The dtype {dtype.name} has no value that stands for one.")
    return from_array(np.ones((), dtype.storage))


def zeros(
    shape: Sizes, dtype: DTypeLike = dtypes.float32, name: str | None = None, layout: None = None
) -> Tensor:
    """A tensor of zeros, of False, or of empty strings.

    Args:
        shape: The size of each axis.
        dtype: The result's dtype.
        name: Has no effect.
        layout: Must be None.

    >>> tf.zeros([1, 2]).numpy().tolist()
    [[0.0, 0.0]]
    """
    _refuse_layout("zeros", layout)
    return fill(_whole_sizes(shape), zero(as_dtype(dtype)))


def ones(
    shape: Sizes, dtype: DTypeLike = dtypes.float32, name: str | None = None, layout: None = None
) -> Tensor:
    """A tensor of ones, or of True.

    Args:
        shape: The size of each axis.
        dtype: The result's dtype.
        name: Has no effect.
        layout: Must be None.

    >>> tf.ones([3], tf.int32).numpy().tolist()
    [1, 1, 1]
    """
    _refuse_layout("ones", layout)
    return fill(_whole_sizes(shape), one(as_dtype(dtype)))


@composite_dispatch
def zeros_like(
    input: TensorLike, dtype: DTypeLike | None = None, name: str | None = None, layout: None = None
) -> Tensor:
    """`zeros` with the input's shape and, by default, its dtype.

    Args:
        input: Any tensor.
        dtype: The result's dtype, if not the input's.
        name: Has no effect.
        layout: Must be None.

    >>> tf.zeros_like([4, 5]).numpy().tolist()
    [0, 0]
    """
    _refuse_layout("zeros_like", layout)
    like = convert_to_tensor(input)
    return _fill_like(like, zero(like.dtype if dtype is None else as_dtype(dtype)))


@composite_dispatch
def ones_like(
    input: TensorLike, dtype: DTypeLike | None = None, name: str | None = None, layout: None = None
) -> Tensor:
    """`ones` with the input's shape and, by default, its dtype.

    Args:
        input: Any tensor.
        dtype: The result's dtype, if not the input's.
        name: Has no effect.
        layout: Must be None.

    >>> tf.ones_like([4, 5], tf.bool).numpy().tolist()
    [True, True]
    """
    _refuse_layout("ones_like", layout)
    like = convert_to_tensor(input)
    return _fill_like(like, one(like.dtype if dtype is None else as_dtype(dtype)))


def _fill_like(like: Tensor, value: Tensor) -> Tensor:
    dims = like.shape
    return fill(dims.as_list(), value) if dims.is_fully_defined() else BroadcastLike()(value, like)
