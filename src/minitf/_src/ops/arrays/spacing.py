"""`linspace`."""

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zeros_like
from minitf._src.ops.arrays.joining import concat
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import move_axis
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import (
    TensorLike,
    convert_alike,
    convert_indices,
    convert_one,
    static_int,
)


def linspace(
    start: TensorLike, stop: TensorLike, num: TensorLike, name: str | None = None, axis: int = 0
) -> Tensor:
    """`num` evenly spaced numbers along a new axis, from exactly `start` to exactly `stop`."""
    start, stop = convert_alike("linspace", (convert_one("linspace", start, dtypes.NUMBERS), stop))
    if start.dtype.is_integer:
        start, stop = start / 1, stop / 1  # In the float that dividing such integers gives.
    first, last = (start + zeros_like(stop))[..., None], (stop + zeros_like(start))[..., None]
    count = convert_indices("linspace", num)
    gaps = count - 1 + cast(count == 1, count.dtype)  # Never 0, which would spoil the gradient.
    step = (last - first) / cast(gaps, first.dtype)
    between = first + step * cast(range_(count)[1:-1], first.dtype)
    return move_axis(concat([first, between, last], -1)[..., :count], -1, static_int(axis, "axis"))
