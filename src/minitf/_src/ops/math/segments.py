"""Reducing the slices of a tensor that share a segment id."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.filling import ones_like, zeros_like
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.joining import concat
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.batching import all_batched
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_one
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.math.arithmetic import truncatediv
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.comparison import maximum, where
from minitf._src.ops.math.powers import sqrt
from minitf._src.ops.math.reductions import product_of_others, reduce_max, reduce_sum
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import converted
from minitf._src.runtime.native.values import Value, as_index


@dataclass(frozen=True)
class Segmented(Op):
    """Combines slices in order, so rounding is the same in a batch. Negative ids are dropped."""

    batch_dims: int = 0  # 1 if set by the batching rule: every row has segments of its own.
    ufunc: ClassVar[np.ufunc]

    def when_empty(self, dtype: dtypes.DType) -> Any:
        return self.ufunc.identity

    def _shape(self, data: TensorShape, ids: TensorShape, count: Array | None) -> TensorShape:
        if count is not None and (count.ndim or count < 0):
            raise ValueError(f"num_segments must be a scalar of at least 0, but is {count}.")
        if data.rank is None or ids.rank is None:
            return TensorShape(None)
        if not data[: ids.rank].is_compatible_with(ids):
            raise ValueError(f"The data's shape {data} must begin with that of the ids, {ids}.")
        return TensorShape([*data[: self.batch_dims], count, *data[ids.rank :]])

    def kernel(self, data: Array, ids: Array, count: Array) -> Array:
        shape = self._shape(TensorShape(data.shape), TensorShape(ids.shape), count).as_list()
        if ids.size and ids.max() >= count:
            raise ValueError(f"Segment id {ids.max()} is not in [0, {count}).")
        rows, width = math.prod(shape[: self.batch_dims]), math.prod(data.shape[ids.ndim :])
        check_budget(rows, math.prod(shape) * data.itemsize)
        places = ids.reshape(rows, -1).astype(np.intp) + np.arange(rows)[:, None] * int(count)
        places, slices = places.ravel(), data.reshape(ids.size, width)
        if not (is_kept := ids.ravel() >= 0).all():
            places, slices = places[is_kept], slices[is_kept]
        y = np.full(math.prod(shape), self.when_empty(dtypes.as_dtype(data.dtype)), data.dtype)
        # `at` is several times faster on vectors than on slices.
        self.ufunc.at(y, (places[:, None] * width + np.arange(width)).ravel(), slices.ravel())
        return y.reshape(shape)

    def infer(self, data: Tensor, ids: Tensor, count: Tensor) -> TensorSpec:
        return TensorSpec(self._shape(data.shape, ids.shape, static_value(count)), data.dtype)

    def batch(self, batched: Batched, data: Tensor, ids: Tensor, count: Tensor) -> Any:
        if batched[2]:
            return NotImplemented
        return replace(self, batch_dims=1)(*all_batched(batched[:2], (data, ids)), count)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        data, count = draw.spec(dtypes.NUMBERS), draw.integer(0, 4)
        ids = TensorSpec(data.shape[: draw.integer(0, 2)], draw.choice(dtypes.INDICES))
        return cls(), data, Within(ids, -1, count - 1), np.array(count, np.int32)

    def native(self, b: Builder, data: Value, ids: Value, count: Value) -> Any:
        if self.batch_dims or count.ndim:
            return NotImplemented
        data = data.with_shape([*ids.shape, *data.shape[ids.ndim :]])
        shape, ids = [*count.indices(), *data.shape[ids.ndim :]], b.stored(ids)
        empty = converted(self.when_empty(dtypes.as_dtype(data.dtype)), data.dtype)
        y, data = b.copy(b.full(shape, empty)), b.shared(data)
        for index in b.indices(ids.shape):
            b.require((segment := as_index(ids.at(*index))) < shape[0])
            with b.when(segment >= 0):
                b.fill(y.part(segment), self.ufunc(y.part(segment), views.part(data, index)))
        return y


def _of_own_segment(y: Tensor, ids: Tensor) -> Tensor:
    """For each id, its segment's slice of y, or zeros if it is negative."""
    nothing = reduce_sum(zeros_like(y), 0, keepdims=True)
    return gather(concat([nothing, y], 0), maximum(ids + 1, 0))


class UnsortedSegmentSum(Segmented):
    ufunc = np.add

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, ids: Tensor, count: Tensor) -> Gradients:
        return _of_own_segment(dy, ids), None, None


class UnsortedSegmentProd(Segmented):
    ufunc = np.multiply

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, ids: Tensor, count: Tensor) -> Gradients:
        def of_group(op: Op) -> Callable[[Tensor], Tensor]:
            return lambda items: _of_own_segment(op(items, ids, count), ids)

        others = product_of_others(x, of_group(UnsortedSegmentSum()), of_group(self))
        return _of_own_segment(dy, ids) * others, None, None


class SegmentedExtreme(Segmented):
    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, ids: Tensor, count: Tensor) -> Gradients:
        is_chosen = x == _of_own_segment(y, ids)  # Tied items share the gradient equally.
        ties = UnsortedSegmentSum()(cast(is_chosen, x.dtype), ids, count)
        return where(is_chosen, _of_own_segment(dy / maximum(ties, 1), ids), 0), None, None


class UnsortedSegmentMax(SegmentedExtreme):
    ufunc = np.maximum

    def when_empty(self, dtype: dtypes.DType) -> Any:
        return dtype.min


class UnsortedSegmentMin(SegmentedExtreme):
    ufunc = np.minimum

    def when_empty(self, dtype: dtypes.DType) -> Any:
        return dtype.max


Reducer = Callable[[Tensor, Tensor, Tensor], Tensor]
_SUM = UnsortedSegmentSum()


def _sizes(x: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    """How many slices each segment has, in a shape that broadcasts to the result."""
    if x.shape.rank is None or ids.shape.rank is None:
        return _SUM(ones_like(x, dtypes.int64), ids, count)
    new_axes = [None] * (x.shape.rank - ids.shape.rank)
    return _SUM(ones_like(ids, dtypes.int64), ids, count)[(..., *new_axes)]


def _divisors(x: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    return cast(maximum(_sizes(x, ids, count), 1), x.dtype)


def _mean(x: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    return _SUM(x, ids, count) / _divisors(x, ids, count)


def _mean_in_dtype(x: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    if x.dtype.is_floating:
        return _mean(x, ids, count)
    return truncatediv(_SUM(x, ids, count), _divisors(x, ids, count))


def _sqrt_n(x: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    return _SUM(x, ids, count) / sqrt(_divisors(x, ids, count))


def _zero_if_empty(op: Segmented) -> Reducer:
    return lambda x, ids, count: where(_sizes(x, ids, count) > 0, op(x, ids, count), 0)


def _unsorted(kind: str, reduce: Reducer, doc: str) -> Callable[..., Tensor]:
    title = f"unsorted_segment_{kind}"

    def function(
        data: TensorLike, segment_ids: TensorLike, num_segments: TensorLike, name: str | None = None
    ) -> Tensor:
        x, ids = convert_one(title, data, dtypes.NUMBERS), convert_indices(title, segment_ids)
        return reduce(x, ids, convert_sizes(title, num_segments))

    function.__name__, function.__doc__ = title, doc
    return composite_dispatch(function)


def check_sorted(ids: Tensor) -> None:
    check(ids >= 0, ["Segment ids cannot be negative:", ids], itemwise=True)
    check(ids[:-1] <= ids[1:], ["Segment ids must be in rising order:", ids])


def count_used(ids: Tensor) -> Tensor:
    """One more than the greatest id, or 0 if there is none."""
    return maximum(reduce_max(ids), -1) + 1


def _sorted(kind: str, reduce: Reducer, doc: str) -> Callable[..., Tensor]:
    title = f"segment_{kind}"

    def function(data: TensorLike, segment_ids: TensorLike, name: str | None = None) -> Tensor:
        x, ids = convert_one(title, data, dtypes.NUMBERS), convert_indices(title, segment_ids)
        if ids.shape.rank not in (None, 1):
            raise bad_value(f"{title} needs a vector of ids, but got the shape {ids.shape}.")
        check_sorted(ids)
        return reduce(x, ids, count_used(ids))

    function.__name__, function.__doc__ = title, f"{doc} The ids are a sorted vector."
    return function


_PROD, _MAX, _MIN = UnsortedSegmentProd(), UnsortedSegmentMax(), UnsortedSegmentMin()
unsorted_segment_sum = _unsorted("sum", _SUM, "Each segment's sum.")
unsorted_segment_prod = _unsorted("prod", _PROD, "Each segment's product.")
unsorted_segment_max = _unsorted("max", _MAX, "Each segment's maximum, or the dtype's least value.")
unsorted_segment_min = _unsorted("min", _MIN, "Each segment's minimum, or the dtype's greatest.")
unsorted_segment_mean = _unsorted("mean", _mean, "Each segment's mean, or 0 if it is empty.")
unsorted_segment_sqrt_n = _unsorted("sqrt_n", _sqrt_n, "Each segment's sum over its size's root.")
segment_sum = _sorted("sum", _SUM, "Each segment's sum.")
segment_prod = _sorted("prod", _PROD, "Each segment's product.")
segment_max = _sorted("max", _zero_if_empty(_MAX), "Each segment's maximum, or 0 if it is empty.")
segment_min = _sorted("min", _zero_if_empty(_MIN), "Each segment's minimum, or 0 if it is empty.")
segment_mean = _sorted("mean", _mean_in_dtype, "Each segment's mean, or 0 if it is empty.")
