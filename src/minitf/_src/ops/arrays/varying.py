"""The family of ops whose output shape can differ from row to row.

Other ops cannot express such a result, so a member batches with a second kernel, on columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from minitf._src.core import columns, runs
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops.batching import one_row
from minitf._src.runtime.rows import each_row
from minitf._src.runtime.tuning import Pace


class Varying(Op):
    batches_uneven = True

    def batch(self, batched: Batched, *inputs: Tensor) -> Tensor:
        return OnColumns(self, batched)(*inputs)

    def stacked_kernel(self, *inputs: Any, **_: Any) -> Any:
        """The output's column, from a stacked column for each input, or NotImplemented."""
        return NotImplemented

    def uneven_kernel(self, *inputs: Array) -> Array:
        """The output's column, from any columns."""
        count, batched = len(inputs[0]), (True,) * len(inputs)
        results = each_row(lambda row: self.kernel(*row), inputs, batched, count, Pace())
        return results.whole(count)[0]


@dataclass(frozen=True)
class OnColumns(Op):
    op: Varying
    batched: Batched

    def kernel(self, *inputs: Array) -> Array:
        count = len(inputs[self.batched.index(True)])
        pairs = zip(self.batched, inputs, strict=True)
        full = [x if is_batched else columns.repeated(x, count) for is_batched, x in pairs]
        is_stacked = not any(map(columns.is_uneven, full))
        result = self.op.stacked_kernel(*full) if is_stacked else NotImplemented
        return self.op.uneven_kernel(*full) if result is NotImplemented else result

    def infer(self, *inputs: SymbolicTensor) -> TensorSpec:
        return self.op.infer(*one_row(self.batched, inputs)).stacked()


def shared_row(column: Array) -> Array | None:
    """The one value of a stacked column of integers, or None if its rows differ."""
    is_shared = column.strides[0] == 0 or (column == column[0]).all()
    return column[0, ...] if is_shared else None


def on_joined_rows(column: Array, compute: Callable[[Array], Array]) -> Array:
    """The column of `compute(row)`, for a function that treats each item of a vector by itself."""
    if not columns.is_uneven(column):
        return compute(column)
    values, lengths = runs.column_as_runs(column)
    return columns.from_lengths(compute(values), lengths)


def is_sequence(column: Tensor) -> bool:
    """Whether the rows are vectors whose lengths may differ."""
    return column.shape.dims is not None and column.shape.dims[1:] == (None,)


def are_static(batched: Batched, inputs: Sequence[Tensor]) -> bool:
    """Whether every row's shapes are known, so that no column can be uneven."""
    return all(
        x.shape[is_batched:].is_fully_defined()
        for is_batched, x in zip(batched, inputs, strict=True)
    )
