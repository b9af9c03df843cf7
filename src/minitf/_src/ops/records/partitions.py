"""Cutting a parsed RaggedFeature into rows by its partitions, for all records at once."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.segments import unsorted_segment_sum
from minitf._src.ops.records.features import RowLengths, RowLimits, RowSplits, RowStarts


def cut_into_rows(lists: RaggedTensor, partition: Any, given: RaggedTensor | None) -> RaggedTensor:
    """Cut each list by its own row of `given`. Without that, the partition is uniform."""
    if given is None:
        counts, width = lists.row_lengths(), partition.length
        message = f"Cannot make rows of length {width} from lists of lengths"
        check(counts % width == 0, [message, counts], itemwise=True)
        if isinstance(lists.values, RaggedTensor):
            rows: Any = RaggedTensor.from_uniform_row_length(lists.values, width)
        else:
            rows = arrays.reshape(lists.values, [-1, width, *lists.values.shape[1:]])
        return RaggedTensor(rows, lists.row_splits // width)
    lengths = _row_lengths(partition, given, lists.row_lengths()[:, None])
    is_covered = math.reduce_sum(lengths, 1) == lists.row_lengths()
    is_covered &= math.reduce_all(lengths >= 0, 1)
    message = f"The rows that {partition!r} gives do not cover their list, of length"
    check(is_covered, [message, lists.row_lengths()], itemwise=True)
    return lengths.with_values(RaggedTensor.from_row_lengths(lists.values, lengths.values))


def _row_lengths(partition: Any, given: Any, totals: Tensor) -> Any:
    if isinstance(partition, RowLengths):
        return given
    if isinstance(partition, RowStarts):
        given = arrays.concat([given, totals], 1)
    elif isinstance(partition, RowLimits):
        given = arrays.concat([arrays.zeros_like(totals), given], 1)
    elif not isinstance(partition, RowSplits):
        return _counted(partition, given)
    firsts = given[:, :1].values
    check(firsts == 0, [f"{partition!r} must start at 0, not", firsts], itemwise=True)
    return given[:, 1:] - given[:, :-1]


# A record can name a row far beyond its values, and each row before that costs memory.
MOST_ROWS = 1 << 26


def _counted(partition: Any, ids: Any) -> RaggedTensor:
    """Row lengths from the row of each value."""
    is_sorted = math.reduce_all(ids[:, 1:] >= ids[:, :-1]) & math.reduce_all(ids >= 0)
    check(is_sorted, [f"{partition!r} must be sorted, and not negative:", ids.values])
    counts = math.minimum(math.maximum(math.reduce_max(ids, 1), -1), MOST_ROWS) + 1
    total = math.reduce_sum(cast(counts, dtypes.int64))
    check(total <= MOST_ROWS, [f"{partition!r} asks for more than {MOST_ROWS} rows."])
    splits = partitions.RowSplitsFromLengths()(counts)
    targets = (ids + splits[:-1, None]).values
    return RaggedTensor(
        unsorted_segment_sum(arrays.ones_like(targets), targets, splits[-1]), splits
    )
