"""Questions about the order of items."""

from typing import NamedTuple

from minitf._src.core import dtypes
from minitf._src.core.hints import DTypeLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import move_axis, reshape
from minitf._src.ops.arrays.sorting import argsort
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_one
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.reductions import reduce_all
from minitf._src.ops.math.rounding import is_finite
from minitf._src.ops.math.statistics import count_nonzero


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(
    input: TensorLike,
    k: TensorLike = 1,
    sorted: bool = True,
    index_type: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> TopKV2:
    """The k greatest items along the last axis, and where they are.

    They always come greatest first, and equal ones in the order that they had.
    """
    x, count = convert_one("TopKV2", input, dtypes.NUMBERS), convert_sizes("TopKV2", k)
    if x.shape.rank == 0:
        raise bad_value("top_k needs at least one axis.")
    known, most = static_value(count), x.shape[-1]
    if known is not None and (known < 0 or (most is not None and known > most)):
        raise bad_value(f"k must be from 0 to the last size of {x.shape}, but is {known}.")
    # Unlike a slice, a gather refuses a k that proves too large.
    indices = gather(argsort(x, direction="DESCENDING"), range_(cast(count, dtypes.int32)), axis=-1)
    return TopKV2(gather(x, indices, batch_dims=-1), cast(indices, index_type))


def in_top_k(
    targets: TensorLike, predictions: TensorLike, k: TensorLike, name: str | None = None
) -> Tensor:
    """For each row of scores, whether fewer than k beat the target's.

    It is False if the target is out of range or a score is not finite.
    """
    classes = convert_indices("InTopK", targets)
    scores = convert_one("InTopK", predictions, dtypes.FLOATS)
    if classes.shape.rank not in (None, 1) or scores.shape.rank not in (None, 2):
        raise bad_value(
            f"in_top_k needs a vector and a matrix, not shapes {classes.shape} and {scores.shape}."
        )
    in_range = (classes >= 0) & (classes < cast(size_along(scores, 1), classes.dtype))
    own = gather(scores, where(in_range, classes, 0), batch_dims=1)
    better = count_nonzero(scores > own[:, None], 1)
    is_high = better < cast(convert_indices("InTopK", k), better.dtype)
    return is_high & in_range & reduce_all(is_finite(scores), 1)


def is_non_decreasing(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether each item, in row-major order, is at least the one before it."""
    items = reshape(x, [-1])
    return reduce_all(items[:-1] <= items[1:])


def is_strictly_increasing(x: TensorLike, name: str | None = None) -> Tensor:
    """Whether each item, in row-major order, is above the one before it."""
    items = reshape(x, [-1])
    return reduce_all(items[:-1] < items[1:])


def invert_permutation(x: TensorLike, name: str | None = None) -> Tensor:
    """The vector y for which y[x[i]] is i."""
    x = convert_one("InvertPermutation", x, dtypes.INDICES)
    if x.shape.rank not in (None, 1):
        raise bad_value(f"invert_permutation needs a vector, but got the shape {x.shape}.")
    order = argsort(x)
    is_in_place = gather(x, order) == range_(size_along(x, 0), dtype=x.dtype)
    check(is_in_place, [x, "is not a permutation of 0, 1, 2 and so on."])
    return cast(order, x.dtype)


def approx_top_k(
    input: TensorLike,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    is_max_k: bool = True,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> TopKV2:
    """`top_k` along any axis, or the least items. It is exact, so it meets any recall target."""
    refuse_arguments("tf.approx_top_k", aggregate_to_topk=not aggregate_to_topk)
    x = move_axis(convert_one("ApproxTopK", input, dtypes.FLOATS), reduction_dimension, -1)
    values, indices = top_k(x if is_max_k else -x, k)
    found = values if is_max_k else -values, indices
    return TopKV2(*(move_axis(each, -1, reduction_dimension) for each in found))


def approx_max_k(
    operand: TensorLike,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> TopKV2:
    """The k greatest floats along an axis, and where they are. Nothing is approximated."""
    return approx_top_k(operand, k, reduction_dimension, recall_target, True, -1, aggregate_to_topk)


def approx_min_k(
    operand: TensorLike,
    k: int,
    reduction_dimension: int = -1,
    recall_target: float = 0.95,
    reduction_input_size_override: int = -1,
    aggregate_to_topk: bool = True,
    name: str | None = None,
) -> TopKV2:
    """The k least floats along an axis, and where they are. Nothing is approximated."""
    return approx_top_k(
        operand, k, reduction_dimension, recall_target, False, -1, aggregate_to_topk
    )
