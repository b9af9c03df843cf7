"""The vectoriser's fallback: one op on a chunk, when tracing could not settle how to batch it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched, Effect, Op, as_outputs, as_tuple
from minitf._src.graph.primitives import SMALL
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import EagerTensor, SymbolicTensor, Tensor
from minitf._src.runtime.budget import check_budget, row_bytes
from minitf._src.runtime.threads import map_on_threads

_WORTH_A_CALL = 10_000  # Items in a row. Joining longer rows costs more than looping.
_WORTH_A_THREAD = 100_000  # Items in a row. On fewer, threads only queue for the GIL.
_HEAVY_BYTES = 4096  # The same, for the input of an op such as decoding.
_NOWHERE = FuncGraph("row")


@dataclass(frozen=True)
class ForEachRow(Op):
    """Uses the op's batching rule if the rows turn out to agree in shape, and otherwise loops."""

    op: Op
    batched: Batched
    specs: tuple[TensorSpec, ...]  # Of one row's outputs.
    reason: str

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return self.op.functions

    @property
    def effect(self) -> Effect:
        return self.op.effect

    def infer(self, *inputs: Tensor) -> list[TensorSpec]:
        return [spec.stacked() for spec in self.specs]

    def kernel(self, *inputs: Array) -> Sequence[Array]:
        count = len(inputs[self.batched.index(True)])
        if count > 1 and not any(map(columns.is_uneven, inputs)):
            with init_scope():
                if (outputs := self._by_rule(inputs, count)) is not NotImplemented:
                    return [output.array for output in as_tuple(outputs)]
        elif count > 1 and self.op.is_elementwise and self._others_are_scalars(inputs):
            column = inputs[self.batched.index(True)]
            if columns.row(column, 0).size < _WORTH_A_CALL:
                return [self._on_joined_rows(inputs)]
        return self._by_loop(inputs, count)

    def _by_rule(self, inputs: Sequence[Array], count: int) -> Any:
        # A shape or an index computed for each row is usually the same for all of them.
        batched = tuple(
            is_batched and not _is_uniform(x)
            for is_batched, x in zip(self.batched, inputs, strict=True)
        )
        if not any(batched):
            batched = self.batched
        tensors = [
            EagerTensor(x[0, ...] if was and not still else x)
            for was, still, x in zip(self.batched, batched, inputs, strict=True)
        ]
        one_row = [
            SymbolicTensor(_NOWHERE, 0, x.spec.unstacked(), None) if is_batched else x
            for is_batched, x in zip(batched, tensors, strict=True)
        ]
        check_budget(count, count * sum(map(row_bytes, as_tuple(self.op.infer(*one_row)))))
        return self.op.batch(batched, *tensors)

    def _others_are_scalars(self, inputs: Sequence[Array]) -> bool:
        return sum(x.ndim > 0 for x in inputs) == 1

    def _on_joined_rows(self, inputs: Sequence[Array]) -> Array:
        place = self.batched.index(True)
        rows = columns.to_rows(inputs[place])
        joined = np.concatenate(rows, axis=None)
        values = self.op.kernel(*inputs[:place], joined, *inputs[place + 1 :])
        flat = columns.from_lengths(values, [row.size for row in rows])
        if self.specs[0].shape.rank == 1:
            return flat
        parts = zip(columns.to_rows(flat), rows, strict=True)
        return columns.uneven([part.reshape(row.shape) for part, row in parts])

    def _by_loop(self, inputs: Sequence[Array], count: int) -> list[Array]:
        sources = [
            columns.to_rows(x) if is_batched else itertools.repeat(x, count)
            for is_batched, x in zip(self.batched, inputs, strict=True)
        ]
        kernel, held = self.op.kernel, 0

        def run(arguments: tuple[Array, ...]) -> list[Array]:
            nonlocal held
            result = kernel(*arguments)
            outputs = [result] if type(result) is np.ndarray else as_outputs(result)
            for output in outputs:
                held += columns.size_in_bytes(output) if output.size == 1 else output.nbytes
            check_budget(count, held)
            return outputs

        rows = list(zip(*sources, strict=True))
        results = map_on_threads(run, rows) if self._suits_threads(rows[0]) else map(run, rows)
        return [columns.from_rows(column) for column in zip(*results, strict=True)]

    def _suits_threads(self, row: Sequence[Array]) -> bool:
        if self.op.is_heavy:
            return sum(map(columns.size_in_bytes, row)) > _HEAVY_BYTES
        return self.op.is_elementwise and max(x.size for x in row) > _WORTH_A_THREAD


def _is_uniform(column: Array) -> bool:
    is_small_integer = column.dtype.kind == "i" and column.size <= SMALL * len(column)
    return is_small_integer and bool((column == column[0]).all())
