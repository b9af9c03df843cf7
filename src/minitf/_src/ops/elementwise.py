"""The family of ops that work item by item, with broadcasting. A member takes a few lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import broadcast_shapes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import aligned, per_pixel
from minitf._src.ops.broadcasting import unbroadcast
from minitf._src.ops.conversion import convert_alike, not_taken
from minitf._src.ops.dispatch import HasValues
from minitf._src.runtime.native.builder import Builder, by_kernel
from minitf._src.runtime.native.values import Value


class Elementwise(Op):
    """Set `kernel` to a ufunc, or define it, and define `partials` if there is a gradient.

    >>> class Hypotenuse(tf.extend.Elementwise):
    ...     kernel = np.hypot
    >>> float(Hypotenuse()(tf.constant(3.0), tf.constant(4.0)))
    5.0
    """

    arity: ClassVar[int] = 1
    accepts: ClassVar[Sequence[DType]] = dtypes.NUMBERS
    result: ClassVar[DType | None] = None  # If it is not the operands' dtype.
    is_elementwise = True
    can_raise = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if isinstance(ufunc := cls.__dict__.get("kernel"), np.ufunc):
            cls.arity, cls.allocates = ufunc.nin, True
            cls.native = cls.__dict__.get("native", by_kernel)  # type: ignore[method-assign]

    def infer(self, *operands: Any, **_: Any) -> TensorSpec:
        shape = broadcast_shapes(*[x.shape for x in operands])
        return TensorSpec(shape, self.result or operands[-1].dtype)

    def batch(self, batched: Batched, *operands: Tensor) -> Tensor:
        return self(*per_pixel(aligned(batched, operands)))

    def partials(self, *dy_y_and_operands: Any, **_: Any) -> Any:
        """`partials(dy, y, *operands)`: each operand's gradient, or None, at y's shape."""
        return NotImplemented

    def on_complex(self, *operands: Tensor) -> Tensor:
        """The op on complex operands, for which it may call another."""
        return self(*operands)

    def gradient(self, dy: Tensor, y: Tensor, *operands: Tensor) -> Any:
        # A complex gradient uses the conjugate of the derivative: the derivative at the conjugates.
        partials = self.partials(dy, *map(conjugated, (y, *operands)))
        if partials is NotImplemented or len(operands) == 1:
            return partials
        return [
            None if partial is None else unbroadcast(partial, x)
            for partial, x in zip(partials, operands, strict=True)
        ]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), *broadcasting_specs(draw, [draw.choice(cls.accepts)] * cls.arity)


@dataclass(frozen=True)
class Cast(Elementwise):
    dtype: DType
    accepts = (*dtypes.NUMBERS, dtypes.bool, *dtypes.COMPLEX, dtypes.bfloat16)
    allocates = True

    def kernel(self, x: Array) -> Array:
        if x.dtype.kind == "V":  # bfloat16.
            x = x.astype(np.float32)
        elif x.dtype.kind == "c" and not self.dtype.is_complex:
            x = x.real
        if x.dtype.kind == "f" and self.dtype.is_integer and self.dtype.name != "int32":
            # Out of range, a direct cast gives one thing in NumPy's SIMD loop, another after it.
            x = x.astype("int64" if self.dtype.name != "uint64" else "uint64")
        return x.astype(self.dtype.storage)

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(x.shape, self.dtype)

    def partial_value(self, x: Tensor) -> Array | None:
        return x.known if self.dtype in dtypes.INDICES else None

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy if dy.dtype is x.dtype else Cast(x.dtype)(dy),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(cls.accepts)), Within(draw.spec(cls.accepts), 0, 100)

    def native(self, b: Builder, x: Value) -> Value:
        return x.astype(self.dtype.storage)


class Conj(Elementwise):
    kernel = np.conjugate
    accepts = dtypes.COMPLEX

    def gradient(self, dy: Tensor, y: Tensor, *operands: Tensor) -> Gradients:
        return (self(dy),)


def conjugated(x: Tensor) -> Tensor:
    return Conj()(x) if x.dtype.is_complex else x


def broadcasting_specs(draw: Draw, types: Sequence[DType]) -> list[TensorSpec]:
    shape = draw.shape()
    return [TensorSpec(draw.broadcastable(shape) if draw.flag() else shape, t) for t in types]


def elementwise(op: Elementwise, *operands: Any) -> Any:
    """Convert the operands and apply the op. A ragged operand keeps its rows."""
    for operand in operands:
        if isinstance(operand, HasValues):  # `@on_values`, spelled out: this is every op's path.
            return operand.map_values(lambda *flat: elementwise(op, *flat), operands)
    tensors = convert_alike(type(op).__name__, operands)
    if (dtype := tensors[0].dtype) not in op.accepts:
        return apply_accepted(op, op.accepts, *tensors)
    return op.on_complex(*tensors) if dtype.is_complex else op.apply(*tensors)[0]


def apply_accepted(op: Op, accepts: Sequence[DType], *operands: Tensor) -> Tensor:
    """Apply the op to operands of one dtype, if it takes that. bfloat16 goes through float32."""
    dtype = operands[0].dtype
    if not accepts or dtype in accepts:
        return op(*operands)
    if dtype is not dtypes.bfloat16 or dtypes.float32 not in accepts:
        raise not_taken(op.type, dtype, accepts)
    y = op(*map(Cast(dtypes.float32), operands))
    return Cast(dtype)(y) if y.dtype is dtypes.float32 else y


def per_item(function: Callable[..., Any], dtype: DType, *operands: Array) -> Array:
    """A kernel made of a Python function of single items, as those on strings are."""
    arrays = np.broadcast_arrays(*operands) if len(operands) > 1 else operands
    results = map(function, *(array.ravel().tolist() for array in arrays))
    return np.fromiter(results, dtype.storage, arrays[0].size).reshape(arrays[0].shape)
