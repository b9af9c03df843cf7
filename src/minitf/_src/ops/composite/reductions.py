"""Reducing a ragged tensor along its rows, down its columns, or by segments."""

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
from minitf._src.ops.composite.nested import shared_rows
from minitf._src.ops.composite.ragged import RaggedTensor, as_operand, as_ragged
from minitf._src.ops.conversion import convert_one, static_ints
from minitf._src.ops.dispatch import stands_in
from minitf._src.ops.math import segments, statistics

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
        rows = RaggedTensor(values, splits).value_rowids()
        if self.kind == "sum":
            return arrays.gather(dy, rows), None
        if self.kind == "prod":
            return arrays.gather(dy, rows) * _products_of_others(values, splits, rows), None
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


def _products_of_others(values: Tensor, splits: Tensor, rows: Tensor) -> Tensor:
    is_zero = cast(values == 0, values.dtype)
    other_zeros = arrays.gather(ReduceRaggedRows("sum")(is_zero, splits), rows) - is_zero
    factors = values + is_zero
    products = arrays.gather(ReduceRaggedRows("prod")(factors, splits), rows)
    return math.where(other_zeros > 0, 0, products / factors)


def _overlaid(x: RaggedTensor, groups: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
    """Lay each group of rows over one another: where each value lands, and the row splits.

    A group is as long as its longest row. A row of a negative group lands nowhere, at -1.
    """
    lengths = math.maximum(segments.unsorted_segment_max(x.row_lengths(), groups, count), 0)
    splits = partitions.RowSplitsFromLengths()(lengths)
    rows, places = partitions.RowIds().apply(x.row_splits)
    own = arrays.gather(groups, rows)
    return math.where(own < 0, -1, arrays.gather(splits, math.maximum(own, 0)) + places), splits


def _reduce_rows(values: Any, splits: Tensor, each_row: Callable[..., Tensor]) -> Any:
    if not isinstance(values, RaggedTensor):
        return each_row(values, splits)
    x = RaggedTensor(values, splits)
    targets, outer = _overlaid(x.values, x.value_rowids(), x.nrows())
    order = arrays.argsort(targets, stable=True)
    inner = partitions.RowSplitsFromIds()(arrays.gather(targets, order), outer[-1])
    return RaggedTensor(_reduce_rows(arrays.gather(values.values, order), inner, each_row), outer)


def reduce_ragged(
    ragged: RaggedTensor,
    axis: Any,
    keepdims: bool,
    dense: Callable[..., Tensor],
    each_row: Callable[[Tensor, Tensor], Tensor],
) -> Any:
    """Reduce with the public `dense(tensor, axes, keepdims)`, and `each_row(values, splits)`."""
    rank = len(ragged.shape)
    if axis is None and ragged.ragged_rank > 1:
        total = dense(ragged.merge_dims(0, -1), 0, False)
        return arrays.reshape(total, [1] * rank) if keepdims else total
    listed = range(rank) if axis is None else static_ints(axis, "axis")
    axes = sorted({resolve_axis(each, rank) for each in listed})
    values, splits = ragged.values, ragged.row_splits
    if inner := [each - 1 for each in axes if each > 1]:
        values = dense(values, inner, keepdims)
    outer = [each for each in axes if each <= 1]
    if not outer:
        return ragged.with_values(values)
    if outer == [0]:
        positions, splits = partitions.ColumnPositions().apply(splits)
        values = arrays.gather(values, positions)
    reduced = dense(values, 0, False) if len(outer) == 2 else _reduce_rows(values, splits, each_row)
    for each in outer if keepdims else ():
        reduced = arrays.expand_dims(reduced, each)
    return reduced


def _reduction(kind: str) -> None:
    dense = getattr(math, f"reduce_{kind}")

    @stands_in(RaggedTensor, dense)
    def reduce(
        input_tensor: RaggedTensor, axis: Any = None, keepdims: bool = False, name: Any = None
    ) -> Any:
        convert_one(f"reduce_{kind}", input_tensor.flat_values, _accepts(kind))
        return reduce_ragged(input_tensor, axis, keepdims, dense, ReduceRaggedRows(kind))


@stands_in(RaggedTensor, math.reduce_mean)
def reduce_mean(
    input_tensor: RaggedTensor, axis: Any = None, keepdims: bool = False, name: Any = None
) -> Any:
    """Unlike the dense mean, this one divides integers into floats, as TensorFlow's does."""
    ones = arrays.ones_like(input_tensor)
    return math.reduce_sum(input_tensor, axis, keepdims) / math.reduce_sum(ones, axis, keepdims)


@stands_in(RaggedTensor, statistics.reduce_variance)
def reduce_variance(
    input_tensor: RaggedTensor, axis: Any = None, keepdims: bool = False, name: Any = None
) -> Any:
    x: Any = input_tensor
    if x.dtype.is_floating and x.dtype is not dtypes.float64:  # The difference below loses digits.
        wide = cast(x, dtypes.float64)
        return cast(statistics.reduce_variance(wide, axis, keepdims), x.dtype)
    mean = reduce_mean(x, axis, keepdims)
    return math.maximum(reduce_mean(x * x, axis, keepdims) - mean * mean, 0)


@stands_in(RaggedTensor, statistics.reduce_std)
def reduce_std(
    input_tensor: RaggedTensor, axis: Any = None, keepdims: bool = False, name: Any = None
) -> Any:
    return math.sqrt(reduce_variance(input_tensor, axis, keepdims))


def _segment_reduction(kind: str) -> None:
    dense = getattr(segments, f"unsorted_segment_{kind}")

    @stands_in(RaggedTensor, dense)
    def reduce(data: Any, segment_ids: Any, num_segments: Any, name: Any = None) -> Any:
        data, ids = as_ragged(data), as_operand(segment_ids)
        if len(ids.shape) > 1:
            ids = as_ragged(ids)
            return dense(shared_rows([data, ids]).values, ids.values, num_segments)
        targets, splits = _overlaid(data, ids, num_segments)
        return RaggedTensor(dense(data.values, targets, splits[-1]), splits)


for _kind in KINDS:
    _reduction(_kind)
for _kind in ("sum", "prod", "max", "min", "mean", "sqrt_n"):
    _segment_reduction(_kind)
