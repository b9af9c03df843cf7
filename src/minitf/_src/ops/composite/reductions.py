"""Reducing a ragged tensor along its rows, down its columns, or over both."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import BY_STORAGE
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.conversion import convert_one, static_ints

_UFUNCS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "any": np.logical_or,
    "all": np.logical_and,
}
KINDS = tuple(_UFUNCS)


@dataclass(frozen=True)
class ReduceRaggedRows(Op):
    kind: str
    can_raise = False

    def kernel(self, values: Array, splits: Array) -> Array:
        ufunc, dtype = _UFUNCS[self.kind], BY_STORAGE[values.dtype]
        if_empty = ufunc.identity
        if if_empty is None:
            if_empty = dtype.min if self.kind == "max" else dtype.max
        reduced = np.full((len(splits) - 1, *values.shape[1:]), if_empty, values.dtype)
        is_filled = splits[1:] > splits[:-1]
        reduced[is_filled] = ufunc.reduceat(values, splits[:-1][is_filled], 0, values.dtype)
        return reduced

    def infer(self, values: Tensor, splits: Tensor) -> TensorSpec:
        return values.spec.unstacked().stacked(partitions.row_count(splits))

    def gradient(self, dy: Tensor, y: Tensor, values: Tensor, splits: Tensor) -> Any:
        if self.kind == "prod":
            return NotImplemented
        rows = RaggedTensor(values, splits).value_rowids()
        if self.kind == "sum":
            return arrays.gather(dy, rows), None
        is_chosen = cast(math.equal(values, arrays.gather(y, rows)), dy.dtype)
        ties = ReduceRaggedRows("sum")(is_chosen, splits)
        return is_chosen * arrays.gather(dy, rows) / arrays.gather(ties, rows), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        kind, splits = draw.choice(KINDS), partitions.example_splits(draw)
        dtype = draw.choice(_accepts(kind))
        return cls(kind), TensorSpec([splits[-1], *draw.shape(0, 1)], dtype), splits


def _accepts(kind: str) -> tuple[dtypes.DType, ...]:
    return (dtypes.bool,) if kind in ("any", "all") else dtypes.NUMBERS


def reduce_ragged(
    ragged: RaggedTensor,
    axis: Any,
    keepdims: bool,
    dense: Callable[..., Tensor],
    each_row: Callable[[Tensor, Tensor], Tensor],
) -> Any:
    """Reduce with `dense(tensor, axes, keepdims)` and `each_row(values, splits)`."""
    rank = len(ragged.shape)
    listed = range(rank) if axis is None else static_ints(axis, "axis")
    axes = sorted({resolve_axis(each, rank) for each in listed})
    values, splits = ragged.components
    if inner := [each - 1 for each in axes if each > 1]:
        values = dense(values, inner, keepdims)
    outer = [each for each in axes if each <= 1]
    if not outer:
        return RaggedTensor(values, splits)
    if outer == [0]:
        positions, splits = partitions.ColumnPositions().apply(splits)
        values = arrays.gather(values, positions)
    reduced = dense(values, 0, False) if len(outer) == 2 else each_row(values, splits)
    for each in outer if keepdims else ():
        reduced = arrays.expand_dims(reduced, each)
    return reduced


def reduction(kind: str) -> Callable[..., Any]:
    """`tf.reduce_<kind>` for ragged tensors."""

    def reduce(
        input_tensor: RaggedTensor, axis: Any = None, keepdims: bool = False, name: Any = None
    ) -> Any:
        convert_one(f"reduce_{kind}", input_tensor.values, _accepts(kind))
        dense = getattr(math, f"reduce_{kind}")
        return reduce_ragged(input_tensor, axis, keepdims, dense, ReduceRaggedRows(kind))

    return reduce


def reduce_mean(
    input_tensor: RaggedTensor, axis: Any = None, keepdims: bool = False, name: Any = None
) -> Any:
    """Unlike the dense mean, this one divides integers into floats, as TensorFlow's does."""
    ones = input_tensor.with_values(arrays.ones_like(input_tensor.values))
    return math.reduce_sum(input_tensor, axis, keepdims) / math.reduce_sum(ones, axis, keepdims)
