"""Changing a tensor's dtype."""

from minitf._src.core import dtypes
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.elementwise import Cast as Cast, elementwise


@on_values("x")
def cast(x: TensorLike, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """x in another dtype. Floats are cut toward zero, integers wrap, and imaginary parts go.

    Args:
        x: Numbers or bools.
        dtype: The result's dtype.
        name: Has no effect.

    >>> tf.cast([1.8, -1.8], tf.int32).numpy().tolist()
    [1, -1]
    """
    dtype = as_dtype(dtype)
    # The hint keeps every digit of a Python float that is on its way to float64.
    x = convert_to_tensor(x, dtype_hint=dtype if dtype.is_inexact else None)
    if x.dtype is dtype:
        return x
    if dtypes.string in (x.dtype, dtype):
        raise TypeError(
            f"Cannot cast {x.dtype.name} to {dtype.name}. "
            "Use tf.strings.to_number or tf.strings.as_string."
        )
    return elementwise(Cast(dtype), x)
