"""Counting how often values occur. Each count is a segment sum of ones."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.filling import ones_like
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import reshape, squeeze
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import (
    TensorLike,
    convert_alike,
    convert_indices,
    convert_one,
    convert_to_tensor,
    static_int,
)
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import IntLike
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.comparison import clip_by_value, maximum, minimum, where
from minitf._src.ops.math.reductions import reduce_max
from minitf._src.ops.math.rounding import floor, is_nan
from minitf._src.ops.math.segments import count_used, unsorted_segment_sum


@composite_dispatch
def bincount(
    arr: TensorLike,
    weights: TensorLike | None = None,
    minlength: TensorLike | None = None,
    maxlength: TensorLike | None = None,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
    axis: IntLike | None = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each of 0, 1, 2... occurs, or the sum of its weights. Axis -1 counts each row.

    With `minlength` equal to `maxlength` the shape is static, and so the count is vectorised.
    """
    axis = counted_axis(axis, weights, binary_output)
    values = cast(convert_one("bincount", arr, dtypes.NUMBERS), dtypes.int64)
    check(values >= 0, ["bincount cannot count the negative values", values], itemwise=True)
    length = _length(values, minlength, maxlength)
    bins = values if maxlength is None else where(values < length, values, -1)
    amounts = ones_like(values, dtype) if weights is None else convert_to_tensor(weights)
    if not amounts.shape.is_compatible_with(values.shape):
        raise bad_value(f"The weights' shape {amounts.shape} is not the values', {values.shape}.")
    if axis == 0 or len(values.shape) < 2:
        counts = unsorted_segment_sum(amounts, bins, length)
    elif len(values.shape) == 2:
        rows = cast(size_along(values, 0), dtypes.int64)
        bins = where(bins < 0, bins, bins + range_(rows)[:, None] * length)
        counts = reshape(unsorted_segment_sum(amounts, bins, rows * length), [rows, length])
    else:
        raise bad_value(f"bincount takes at most two axes with axis=-1, not shape {values.shape}.")
    return minimum(counts, 1) if binary_output else counts


def counted_axis(axis: Any, weights: Any, binary_output: bool) -> int:
    """0 or -1, once the options that every kind of `bincount` takes are checked."""
    axis = 0 if axis is None else static_int(axis, "axis")
    if axis not in (0, -1):
        raise ValueError(f"bincount's `axis` must be 0 or -1, not {axis}.")
    if weights is not None and binary_output:
        raise ValueError("bincount takes `weights` or `binary_output`, but not both.")
    return axis


def _length(values: Tensor, minlength: Any, maxlength: Any) -> Tensor:
    least = cast(convert_indices("bincount", 0 if minlength is None else minlength), dtypes.int64)
    if maxlength is None:
        return maximum(reduce_max(values) + 1, least)
    most = cast(convert_indices("bincount", maxlength), dtypes.int64)
    if static_value(least >= most):
        return most
    return minimum(maximum(reduce_max(values) + 1, least), most)


def confusion_matrix(
    labels: TensorLike,
    predictions: TensorLike,
    num_classes: TensorLike | None = None,
    weights: TensorLike | None = None,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each label, by row, met each prediction, by column."""
    labels, predictions = cast(labels, dtypes.int64), cast(predictions, dtypes.int64)
    labels, predictions = _as_vector(labels), _as_vector(predictions)
    if not labels.shape.is_compatible_with(predictions.shape):
        raise bad_value(f"The shapes {labels.shape} and {predictions.shape} must be the same.")
    if num_classes is None:
        num_classes = count_used(maximum(labels, predictions))
    count = cast(num_classes, dtypes.int64)
    for title, x in (("labels", labels), ("predictions", predictions)):
        message = [f"The {title}", x, "must be at least 0 and below", count]
        check((x >= 0) & (x < count), message, itemwise=True)
    amounts = ones_like(labels, dtype) if weights is None else cast(weights, dtype)
    cells = unsorted_segment_sum(amounts, labels * count + predictions, count * count)
    return reshape(cells, [count, count])


def _as_vector(x: Tensor) -> Tensor:
    return squeeze(x, -1) if x.shape.rank == 2 else x


def histogram_fixed_width_bins(
    values: TensorLike,
    value_range: TensorLike,
    nbins: TensorLike = 100,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Which of `nbins` equal parts of the range each value is in. The outer ones have no end."""
    x, ends = convert_alike("histogram_fixed_width", (values, value_range), dtypes.NUMBERS)
    count = _checked_bins(ends, nbins)
    share = (x - ends[0]) / (ends[1] - ends[0])
    count = cast(count, share.dtype)
    return cast(clip_by_value(floor(share * count), 0, count - 1), dtypes.int32)


def histogram_fixed_width(
    values: TensorLike,
    value_range: TensorLike,
    nbins: TensorLike = 100,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many values are in each of `nbins` equal parts of the range, or beyond that end."""
    x, ends = convert_alike("histogram_fixed_width", (values, value_range), dtypes.NUMBERS)
    count = _checked_bins(ends, nbins)
    x, ends, parts = (cast(each, dtypes.float64) for each in (x, ends, count))
    check(~is_nan(x), ["A histogram's values cannot be NaN."], itemwise=True)
    width = (ends[1] - ends[0]) / parts
    bins = cast(clip_by_value((x - ends[0]) / width, 0, parts - 1), dtypes.int32)
    return unsorted_segment_sum(ones_like(bins, dtype), bins, count)


def _checked_bins(ends: Tensor, nbins: Any) -> Tensor:
    if not ends.shape.is_compatible_with([2]):
        raise bad_value(f"`value_range` must be two numbers, but has the shape {ends.shape}.")
    count = convert_indices("histogram_fixed_width", nbins)
    check(ends[0] < ends[1], ["`value_range` must rise, but is", ends])
    check(count > 0, ["`nbins` must be positive, but is", count])
    return count
