"""A column of vectors is a ragged tensor in all but form. Batching rules convert between the two.

So an op on ragged rows is its own batching rule: it runs once, on a whole chunk's values.
"""

import numpy as np

from minitf._src.core import columns, runs
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Op
from minitf._src.graph.packing import Moving
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops.composite import partitions


class ColumnToRagged(Moving):
    can_raise = False

    def kernel(self, column: Array) -> list[Array]:
        values, lengths = runs.column_as_runs(column)
        return [values, runs.splits_of(lengths)]

    def infer(self, column: Tensor) -> list[TensorSpec]:
        return [TensorSpec([None], column.dtype), partitions.splits_spec(column.shape[0])]


class RaggedToColumn(Moving):
    can_raise = False

    def kernel(self, values: Array, splits: Array) -> Array:
        return columns.from_lengths(values, np.diff(splits))

    def infer(self, values: Tensor, splits: Tensor) -> TensorSpec:
        return TensorSpec([partitions.row_count(splits), None], values.dtype)


class SplitsToColumn(Op):
    """Row splits cut into groups of rows at `outer`, with each group's counted from 0."""

    can_raise = False

    def kernel(self, splits: Array, outer: Array) -> Array:
        lengths = np.diff(outer) + 1
        firsts = np.repeat(outer[:-1], lengths)
        places = runs.places_in_runs(lengths)
        return columns.from_lengths(splits[firsts + places] - splits[firsts], lengths)

    def infer(self, splits: Tensor, outer: Tensor) -> TensorSpec:
        return TensorSpec([partitions.row_count(outer), None], splits.dtype)


def as_ragged_rows(column: Tensor) -> list[Tensor]:
    """The values and row splits of a column of vectors: those it was made from, if it was."""
    if isinstance(column, SymbolicTensor):
        graph = column.graph
        maker = next(node for node in reversed(graph.nodes) if column.index in node.outputs)
        if isinstance(maker.op, RaggedToColumn):
            return [SymbolicTensor(graph, i, graph.specs[i], None) for i in maker.inputs]
    return list(ColumnToRagged().apply(column))
