"""The family of ops whose output shape can differ from row to row.

Other ops cannot express such a result, so a member batches with a second kernel, on columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array, as_array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.runtime.budget import check_budget


class Varying(Op):
    batches_uneven = True

    def batch(self, batched: Batched, *inputs: Tensor) -> Tensor:
        return OnColumns(self, batched)(*inputs)

    def stacked_kernel(self, *inputs: Any, **_: Any) -> Any:
        """The output's column, from a stacked column for each input, or NotImplemented."""
        return NotImplemented

    def uneven_kernel(self, *inputs: Array) -> Array:
        """The output's column, from any columns."""
        rows, held = [], 0
        for arguments in zip(*map(columns.to_rows, inputs), strict=True):
            rows.append(as_array(self.kernel(*arguments)))
            held += rows[-1].nbytes
            check_budget(len(rows), held)
        return columns.from_rows(rows)


@dataclass(frozen=True)
class OnColumns(Op):
    op: Varying
    batched: Batched

    def kernel(self, *inputs: Array) -> Array:
        count = len(inputs[self.batched.index(True)])
        pairs = zip(self.batched, inputs, strict=True)
        full = [x if own else columns.repeated(x, count) for own, x in pairs]
        is_stacked = not any(map(columns.is_uneven, full))
        result = self.op.stacked_kernel(*full) if is_stacked else NotImplemented
        return self.op.uneven_kernel(*full) if result is NotImplemented else result

    def infer(self, *inputs: SymbolicTensor) -> TensorSpec:
        row = [
            SymbolicTensor(x.graph, x.index, x.spec.unstacked(), None) if is_batched else x
            for is_batched, x in zip(self.batched, inputs, strict=True)
        ]
        return self.op.infer(*row).stacked()


def shared_row(column: Array) -> Array | None:
    """The one value of a stacked column of integers, or None if its rows differ."""
    is_shared = column.strides[0] == 0 or (column == column[0]).all()
    return column[0, ...] if is_shared else None


def places_in_runs(lengths: Array) -> Array:
    """For runs of these lengths laid end to end, each item's index within its own run."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def on_joined_rows(column: Array, compute: Callable[[Array], Array]) -> Array:
    """The column of `compute(row)`, for a function that treats each item of a vector by itself."""
    if not columns.is_uneven(column):
        return compute(column)
    rows = columns.to_rows(column)
    return columns.from_lengths(compute(np.concatenate(rows)), list(map(len, rows)))


def is_sequence(column: Tensor) -> bool:
    """Whether the rows are vectors whose lengths may differ."""
    return column.shape.dims is not None and column.shape.dims[1:] == (None,)


def are_static(batched: Batched, inputs: Sequence[Tensor]) -> bool:
    """Whether every row's shapes are known, so that no column can be uneven."""
    return all(
        x.shape[is_batched:].is_fully_defined()
        for is_batched, x in zip(batched, inputs, strict=True)
    )
