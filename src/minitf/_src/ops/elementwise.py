"""The family of ops that work item by item, with broadcasting. A member takes a few lines."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import broadcast_shapes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import aligned, per_pixel
from minitf._src.ops.broadcasting import unbroadcast
from minitf._src.ops.conversion import convert_alike
from minitf._src.ops.dispatch import HasValues


class Elementwise(Op):
    """Set `kernel` to a ufunc, or define it, and define `partials` if there is a gradient."""

    arity: ClassVar[int] = 1
    accepts: ClassVar[Sequence[DType]] = dtypes.NUMBERS
    result: ClassVar[DType | None] = None  # If it is not the operands' dtype.
    is_elementwise = True
    can_raise = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if isinstance(ufunc := cls.__dict__.get("kernel"), np.ufunc):
            cls.arity, cls.allocates = ufunc.nin, True

    def infer(self, *operands: Any, **_: Any) -> TensorSpec:
        shape = broadcast_shapes(*[x.shape for x in operands])
        return TensorSpec(shape, self.result or operands[-1].dtype)

    def batch(self, batched: Batched, *operands: Tensor) -> Tensor:
        return self(*per_pixel(aligned(batched, operands)))

    def partials(self, *dy_y_and_operands: Any, **_: Any) -> Any:
        """`partials(dy, y, *operands)`: each operand's gradient, or None, at y's shape."""
        return NotImplemented

    def gradient(self, dy: Tensor, y: Tensor, *operands: Tensor) -> Any:
        partials = self.partials(dy, y, *operands)
        if partials is NotImplemented or len(operands) == 1:
            return partials
        return [
            None if partial is None else unbroadcast(partial, x)
            for partial, x in zip(partials, operands, strict=True)
        ]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), *broadcasting_specs(draw, [draw.choice(cls.accepts)] * cls.arity)


def broadcasting_specs(draw: Draw, types: Sequence[DType]) -> list[TensorSpec]:
    shape = draw.shape()
    return [TensorSpec(draw.broadcastable(shape) if draw.flag() else shape, t) for t in types]


def elementwise(op: Elementwise, *operands: Any) -> Any:
    """Convert the operands and apply the op. A ragged operand keeps its rows."""
    for operand in operands:
        if isinstance(operand, HasValues):  # `@on_values`, spelled out: this is every op's path.
            return operand.map_values(lambda *flat: elementwise(op, *flat), operands)
    return op.apply(*convert_alike(type(op).__name__, operands, op.accepts))[0]


def per_item(function: Callable[..., Any], dtype: DType, *operands: Array) -> Array:
    """A kernel made of a Python function of single items, as those on strings are."""
    arrays = np.broadcast_arrays(*operands) if len(operands) > 1 else operands
    results = map(function, *(array.ravel().tolist() for array in arrays))
    return np.fromiter(results, dtype.storage, arrays[0].size).reshape(arrays[0].shape)
