"""Changing a tensor's dtype."""

from dataclasses import dataclass
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.elementwise import Elementwise, elementwise


@dataclass(frozen=True)
class Cast(Elementwise):
    dtype: DType
    accepts = (*dtypes.NUMBERS, dtypes.bool)
    allocates = True

    def kernel(self, x: Array) -> Array:
        if x.dtype.kind == "f" and self.dtype.is_integer and self.dtype.name != "int32":
            # Out of range, a direct cast gives one thing in NumPy's SIMD loop, another after it.
            x = x.astype("int64" if self.dtype.name != "uint64" else "uint64")
        return x.astype(self.dtype.storage)

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(x.shape, self.dtype)

    def partial_value(self, x: Tensor) -> Array | None:
        return x.known if self.dtype in dtypes.INDICES else None

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (cast(dy, x.dtype),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(cls.accepts)), Within(draw.spec(cls.accepts), 0, 100)


@on_values("x")
def cast(x: Any, dtype: Any, name: str | None = None) -> Tensor:
    """x in another dtype. Floats are cut toward zero, and integers wrap."""
    dtype = as_dtype(dtype)
    # The hint keeps every digit of a Python float that is on its way to float64.
    x = convert_to_tensor(x, dtype_hint=dtype if dtype.is_floating else None)
    if x.dtype is dtype:
        return x
    if dtypes.string in (x.dtype, dtype):
        raise TypeError(
            f"Cannot cast {x.dtype.name} to {dtype.name}. "
            "Use tf.strings.to_number or tf.strings.as_string."
        )
    return elementwise(Cast(dtype), x)
