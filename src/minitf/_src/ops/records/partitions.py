"""Cutting a parsed RaggedFeature into rows by its partitions, for all records at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops import arrays
from minitf._src.ops.composite import flattening, partitions
from minitf._src.ops.composite.nested import height
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.math.assertions import check

# A record can name a row far beyond its values, and each row before that costs memory.
MOST_ROWS = 1 << 26


@dataclass(frozen=True)
class CutLists(Op):
    """Row splits of lists that are `sizes` long, each cut as its own row of `numbers` says.

    The outer splits group the rows by list, and the inner ones the values by row.
    """

    kind: str  # The name of the partition's class.
    key: str

    def kernel(self, numbers: Array, bounds: Array, sizes: Array) -> list[Array]:
        lists, limits = runs.row_ids(bounds), sizes.astype(np.int64)

        def require(holds: Array, which: Array) -> None:
            if not holds.all():
                bad = which[holds.argmin()]
                given = numbers[bounds[bad] : bounds[bad + 1]]
                raise ValueError(
                    f"The rows that {self.kind}({self.key!r}) gives do not cover their list, of "
                    f"length {sizes[bad]}: {given}."
                )

        # This also keeps sums from overflowing.
        require((numbers >= 0) & ((numbers <= limits[lists]) | (self.kind == "ValueRowIds")), lists)
        if self.kind != "RowLengths":
            require((np.diff(numbers) >= 0) | (np.diff(lists) > 0), lists)
        lengths, counts = self._lengths(numbers, bounds, limits)
        outer, inner = runs.splits_of(counts), runs.splits_of(lengths)
        require(np.diff(inner[outer]) == limits, np.arange(len(sizes)))
        return [outer.astype(sizes.dtype), inner.astype(sizes.dtype)]

    def _lengths(self, numbers: Array, bounds: Array, sizes: Array) -> tuple[Array, Array]:
        """The length of each row, and how many rows each list has."""
        counts = np.diff(bounds)
        is_used = counts > 0
        firsts, lasts = bounds[:-1][is_used], bounds[1:][is_used] - 1
        if self.kind == "RowLengths":
            return numbers, counts
        if self.kind == "ValueRowIds":
            rows = np.zeros(len(counts), np.int64)
            rows[is_used] = np.minimum(numbers[lasts], MOST_ROWS) + 1
            if rows.sum() > MOST_ROWS:
                raise ValueError(f"ValueRowIds({self.key!r}) asks for more than {MOST_ROWS} rows.")
            targets = numbers + np.repeat(runs.splits_of(rows)[:-1], counts)
            return np.bincount(targets, minlength=rows.sum()), rows
        if self.kind == "RowStarts":
            ends = np.roll(numbers, -1)
            ends[lasts] = sizes[is_used]
            return ends - numbers, counts
        lengths = np.diff(numbers, prepend=0)
        lengths[firsts] = numbers[firsts]
        if self.kind == "RowLimits":
            return lengths, counts
        return np.delete(lengths, firsts), counts - is_used

    def infer(self, numbers: Tensor, bounds: Tensor, sizes: Tensor) -> list[TensorSpec]:
        return [partitions.splits_spec(count, sizes.dtype) for count in (sizes.shape[0], None)]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        splits = partitions.example_splits(draw)
        return (
            cls("RowSplits", "k"),
            np.tile(splits, 2),
            np.arange(3) * len(splits),
            splits[[-1] * 2],
        )


@dataclass(frozen=True)
class CutList(Op):
    """The row splits of one list of the given size."""

    kind: str
    key: str
    batches_uneven = True

    def kernel(self, numbers: Array, size: Array) -> Array:
        bounds = np.array([0, len(numbers)])
        return CutLists(self.kind, self.key).kernel(numbers, bounds, size.reshape(1))[1]

    def infer(self, numbers: Tensor, size: Tensor) -> TensorSpec:
        return TensorSpec([None], size.dtype)

    def batch(self, batched: Batched, column: Tensor, sizes: Tensor) -> Any:
        # The result is uneven, which an eager tensor cannot be.
        if not all(batched) or not isinstance(column, SymbolicTensor):
            return NotImplemented
        cut = CutLists(self.kind, self.key)
        outer, inner = cut.apply(*flattening.as_ragged_rows(column), sizes)
        return flattening.SplitsToColumn()(inner, outer)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        splits = partitions.example_splits(draw)
        return cls("RowLengths", "k"), np.diff(splits), np.array(splits[-1])


def cut_one(values: Any, partition: Any, numbers: Tensor | None, dtype: dtypes.DType) -> Any:
    """One list, cut by `numbers`. Without those, the partition is uniform."""
    size = height(values, dtype)
    if numbers is None:
        return _uniform(values, size, partition.length)
    return RaggedTensor(values, CutList(type(partition).__name__, partition.key)(numbers, size))


def cut_each(lists: RaggedTensor, partition: Any, numbers: RaggedTensor | None) -> RaggedTensor:
    """Each list, cut by its own row of `numbers`. Without those, the partition is uniform."""
    if numbers is None:
        rows = _uniform(lists.values, lists.row_lengths(), partition.length)
        return RaggedTensor(rows, lists.row_splits // partition.length)
    cut = CutLists(type(partition).__name__, partition.key)
    outer, inner = cut.apply(*numbers.components, lists.row_lengths())
    return RaggedTensor(RaggedTensor(lists.values, inner), outer)


def _uniform(values: Any, sizes: Tensor, width: int) -> Any:
    message = f"Cannot make rows of length {width} from a list of length"
    check(sizes % width == 0, [message, sizes], itemwise=True)
    if isinstance(values, RaggedTensor):
        length = convert_to_tensor(width, sizes.dtype)
        return RaggedTensor.from_uniform_row_length(values, length, validate=False)
    return arrays.reshape(values, [-1, width, *values.shape[1:]])
