"""Counting ids into a sparse tensor."""

from minitf._src.ops import arrays, math
from minitf._src.ops.composite.rows import as_int64
from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.hints import IntLike
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.counting import counted_axis
from minitf._src.ops.math.segments import unsorted_segment_sum
from minitf._src.ops.sparse.arithmetic import map_values
from minitf._src.ops.sparse.arranging import retain
from minitf._src.ops.sparse.entries import all_entries, distinct, sizes_of, with_sizes


def bincount(
    values: TensorLike,
    weights: TensorLike | None = None,
    axis: IntLike = 0,
    minlength: TensorLike | None = None,
    maxlength: TensorLike | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> SparseTensor:
    """How often each id occurs, or the sum of its weights. Axis -1 counts each row.

    The ids are dense, ragged or sparse. Those from `maxlength` on are left out.
    """
    axis = counted_axis(axis, weights, binary_output)
    x = all_entries(values)
    amounts = arrays.ones_like(x.values)
    x = x.with_values(as_int64(x.values))
    check(x.values >= 0, ["bincount cannot count the negative values", x.values], itemwise=True)
    if axis and len(x.shape) > 2:
        raise ValueError(f"bincount takes at most two axes with axis=-1, not shape {x.shape}.")
    if weights is not None:
        amounts = map_values(lambda _, each: each, x, all_entries(weights)).values
    if maxlength is None:
        length = math.maximum(math.reduce_max(x.values), 0) + 1
        length = length if minlength is None else math.maximum(length, as_int64(minlength))
    else:
        length = as_int64(maxlength)
        amounts = arrays.boolean_mask(amounts, x.values < length)
        x = retain(x, x.values < length)
    outer = len(x.shape) - 1 if axis else 0
    indices, places, count = distinct(arrays.concat([x.indices[:, :outer], x.values[:, None]], 1))
    counts = unsorted_segment_sum(amounts, places, count)
    counts = math.minimum(counts, 1) if binary_output else counts
    return with_sizes(indices, counts, [*sizes_of(x)[:outer], length])
