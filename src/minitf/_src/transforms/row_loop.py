"""The vectoriser's fallback: one op on a chunk, when tracing could not settle how to batch it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Node
from minitf._src.graph.op import Batched, Effect, Op, as_tuple
from minitf._src.graph.primitives import SMALL
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.batching import one_row
from minitf._src.runtime import tuning
from minitf._src.runtime.budget import check_budget, row_bytes
from minitf._src.runtime.rows import each_row
from minitf._src.runtime.tuning import Pace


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

    @cached_property
    def pace(self) -> Pace:
        return Pace()

    def kernel(self, *inputs: Array) -> Sequence[Array]:
        place = self.batched.index(True)
        count, kernel = len(inputs[place]), self.op.kernel
        if count > 1 and not any(map(columns.is_uneven, inputs)):
            with init_scope():
                if (outputs := self._by_rule(inputs, count)) is not NotImplemented:
                    return [output.array for output in as_tuple(outputs)]
        elif count > 1 and self._works_on_values(inputs):
            column = columns.as_uneven(inputs[place])
            values = kernel(*inputs[:place], column.values(), *inputs[place + 1 :])
            return [columns.from_values(values, column.shapes)]
        results = each_row(lambda row: kernel(*row), inputs, self.batched, count, self.pace)
        return results.whole(count)

    def _works_on_values(self, inputs: Sequence[Array]) -> bool:
        """Whether it treats each item of one column by itself, and the rows are short."""
        if not self.op.is_elementwise or self.specs[0].shape.rank is None:
            return False
        column = inputs[self.batched.index(True)]
        is_short = column.nbytes < tuning.WORTH_JOINING * len(column) * column.dtype.itemsize
        return is_short and sum(x.ndim > 0 for x in inputs) == 1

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
        specs = as_tuple(self.op.infer(*one_row(batched, tensors)))
        check_budget(count, count * sum(map(row_bytes, specs)))
        return self.op.batch(batched, *tensors)


def row_loops(function: FunctionDef) -> list[Node]:
    """The nodes, here or in a function called from here, that fell back on `ForEachRow`."""
    nodes = (node for each in function.reached() for node in each.nodes)
    return [node for node in nodes if isinstance(node.op, ForEachRow)]


def _is_uniform(column: Array) -> bool:
    is_small_integer = column.dtype.kind == "i" and column.size <= SMALL * len(column)
    return is_small_integer and bool((column == column[0]).all())
