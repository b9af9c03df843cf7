"""Writing indices and lengths out as indicators, and reading bytes as another dtype."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.scope import bad_type
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.filling import broadcast_to, one, zero
from minitf._src.ops.arrays.gathering import greatest
from minitf._src.ops.arrays.joining import concat
from minitf._src.ops.arrays.measuring import convert_sizes, shape
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import expand_dims
from minitf._src.ops.arrays.varying import Varying, are_static, is_sequence, on_joined_rows
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import (
    TensorLike,
    convert_indices,
    convert_one,
    convert_to_tensor,
    static_int,
)
from minitf._src.ops.dispatch import composite_dispatch, on_values
from minitf._src.ops.hints import IntLike, Sizes
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value, as_index
from minitf._src.runtime.native.views import transposed


@dataclass(frozen=True)
class OneHot(Varying):
    axis: int = -1

    def kernel(self, indices: Array, depth: Array, on: Array, off: Array) -> Array:
        if depth.ndim or on.ndim or off.ndim or depth < 0:
            raise ValueError("depth, on_value and off_value must be scalars, and depth at least 0.")
        flat, width = indices.ravel().astype(np.int64), depth.item()
        rows = np.flatnonzero((flat >= 0) & (flat < width))
        encoded = np.full(flat.size * width, off, off.dtype)
        encoded[rows * width + flat[rows]] = on
        encoded = encoded.reshape(*indices.shape, width)
        return encoded if self.axis == -1 else np.moveaxis(encoded, -1, self.axis)

    def infer(self, indices: Tensor, depth: Tensor, on: Tensor, off: Tensor) -> TensorSpec:
        for scalar in (depth, on, off):
            scalar.shape.assert_has_rank(0)
        if indices.shape.rank is None:
            return TensorSpec(None, on.dtype)
        dims = indices.shape.as_list()
        dims.insert(resolve_axis(self.axis, len(dims) + 1), static_value(depth))
        return TensorSpec(dims, on.dtype)

    def native(self, b: Builder, indices: Value, depth: Value, on: Value, off: Value) -> Any:
        if depth.ndim or on.ndim or off.ndim:
            return NotImplemented  # Only the kernel says what is wrong with these.
        b.require((width := as_index(depth.at())) >= 0)
        is_on: Any = indices.astype(np.int64)[..., None] == b.arange(width)
        order = list(range(indices.ndim))
        order.insert(resolve_axis(self.axis, indices.ndim + 1), indices.ndim)
        chosen: Any = np.where(is_on, on, off)
        return transposed(chosen, order)

    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        indices, *scalars = inputs
        if any(batched[1:]):
            return NotImplemented
        if not are_static(batched, inputs):
            is_joinable = self.axis == -1 and is_sequence(indices)
            return super().batch(batched, *inputs) if is_joinable else NotImplemented
        axis = resolve_axis(self.axis, len(indices.shape))
        return OneHot(axis - len(indices.shape))(indices, *scalars)

    def uneven_kernel(self, *inputs: Array) -> Array:
        depth, on, off = (shared[0, ...] for shared in inputs[1:])

        def encode(indices: Array) -> Array:
            check_budget(len(inputs[0]), indices.size * depth.item() * on.itemsize)
            return self.kernel(indices, depth, on, off)

        return on_joined_rows(inputs[0], encode)

    def gradient(self, dy: Tensor, y: Tensor, *inputs: Tensor) -> Gradients:
        return [None] * len(inputs)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        indices, value = draw.spec(dtypes.INDICES), draw.spec(max_rank=0)
        depth = np.array(draw.choice([3, 1, 0]), np.int32)
        op = cls(draw.integer(-1, len(indices.shape)))
        return op, Within(indices, -1, 3), depth, value, value


@dataclass(frozen=True)
class Bitcast(Op):
    dtype: DType

    def _new_dims(self, dims: tuple[Any, ...], size: int) -> tuple[Any, ...]:
        if size >= self.dtype.size:
            return dims if size == self.dtype.size else (*dims, size // self.dtype.size)
        parts = self.dtype.size // size
        if not dims or dims[-1] not in (parts, None):
            raise ValueError(f"To make {self.dtype.name}, the shape {dims} must end in {parts}.")
        return dims[:-1]

    def kernel(self, x: Array) -> Array:
        dims = self._new_dims(x.shape, x.itemsize)
        return x.ravel().view(self.dtype.storage).reshape(dims)

    def infer(self, x: Tensor) -> TensorSpec:
        dims = x.shape.dims
        return TensorSpec(None if dims is None else self._new_dims(dims, x.dtype.size), self.dtype)

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        self._new_dims(tuple(x.shape[1:]), x.dtype.size)  # The batch axis must not be merged away.
        return self(x)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x, dtype = draw.spec(dtypes.NUMBERS), draw.choice(dtypes.INTEGERS)
        parts = [dtype.size // x.dtype.size] if dtype.size > x.dtype.size else []
        return cls(dtype), TensorSpec(x.shape + parts, x.dtype)


@composite_dispatch
def one_hot(
    indices: TensorLike,
    depth: IntLike,
    on_value: TensorLike | None = None,
    off_value: TensorLike | None = None,
    axis: IntLike | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """A new axis of size `depth`, with `on_value` at each index and `off_value` elsewhere.

    Args:
        indices: Integers. One that is outside the axis turns nothing on.
        depth: The number of classes.
        on_value: A scalar, by default 1.
        off_value: A scalar, by default 0.
        axis: Where the new axis goes. By default, last.
        dtype: By default, that of the two values, or float32.
        name: Has no effect.

    >>> tf.one_hot([0, 2], 3, dtype=tf.int32).numpy().tolist()
    [[1, 0, 0], [0, 0, 1]]
    """
    on, off = (
        None if value is None else convert_to_tensor(value, dtype_hint=dtype)
        for value in (on_value, off_value)
    )
    found = [value.dtype for value in (on, off) if value is not None]
    wanted = as_dtype(dtype) if dtype is not None else found[0] if found else dtypes.float32
    if any(each is not wanted for each in found):
        raise TypeError(f"on_value and off_value must both be {wanted.name}, but got {found}.")
    if len(found) < 2 and not wanted.is_numeric:
        raise TypeError(f"For {wanted.name}, tf.one_hot needs both on_value and off_value.")
    return OneHot(-1 if axis is None else static_int(axis, "axis"))(
        convert_indices("OneHot", indices),
        convert_sizes("OneHot", depth),
        one(wanted) if on is None else on,
        zero(wanted) if off is None else off,
    )


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Sizes | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A matrix with ones on its diagonal, or one for each place in `batch_shape`."""
    dtype, depth = as_dtype(dtype), num_rows if num_columns is None else num_columns
    matrix = one_hot(range_(num_rows), depth, one(dtype), zero(dtype))
    if batch_shape is None:
        return matrix
    batch = convert_sizes("eye", batch_shape)
    return broadcast_to(matrix, concat([batch, shape(matrix, batch.dtype)], 0))


def sequence_mask(
    lengths: TensorLike,
    maxlen: TensorLike | None = None,
    dtype: DTypeLike = dtypes.bool,
    name: str | None = None,
) -> Tensor:
    """A new last axis, true at its first `lengths` places. By default, the longest fills it."""
    lengths = convert_one("sequence_mask", lengths, dtypes.NUMBERS)
    limit = greatest(lengths) if maxlen is None else convert_to_tensor(maxlen)
    limit.shape.assert_has_rank(0)
    common = limit.dtype if limit.dtype.is_floating else dtypes.int64
    return cast(range_(limit, dtype=common) < expand_dims(cast(lengths, common), -1), dtype)


@on_values("input")
def bitcast(input: TensorLike, type: DTypeLike, name: str | None = None) -> Tensor:
    """The same bytes as another dtype. A narrower one adds a last axis; a wider one takes it."""
    dtype = as_dtype(type)
    if not dtype.is_numeric:
        raise bad_type(f"Bitcast makes only numbers, not {dtype.name}.")
    return Bitcast(dtype)(convert_one("Bitcast", input, dtypes.NUMBERS))
