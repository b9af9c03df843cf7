"""Rewrite a function of one element into a function of many.

Each value is either *shared* by all rows, and computed once as it was, or *batched*: a column
with one row for each element. A batched value whose static shape is not fully known may be an
uneven column, so its readers go through `ForEachRow`.

The result is only ever run. It is not differentiated or vectorised again, so batching rules
need not allow for either.
"""

import contextlib
import functools
import itertools
import weakref
from collections.abc import Sequence

from minitf._src.core.specs import TensorSpec
from minitf._src.graph.call import copy_inputs, replay, with_known_shape
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.lowering import lowered
from minitf._src.graph.node import Node
from minitf._src.graph.op import Batched, Op, as_tuple
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import one_row
from minitf._src.runtime.budget import row_bytes
from minitf._src.runtime.interpreter import Plan
from minitf._src.runtime.vectorised import RowByRow, Vectorised
from minitf._src.transforms.heavy_rows import split_at_heavy_ops
from minitf._src.transforms.row_loop import ForEachRow


def vectorise(function: FunctionDef, batched: Batched) -> Vectorised:
    """The function for many rows at once. The marked inputs get a first axis of rows."""
    return function.derive(("vectorised", batched), lambda: _vectorise(function, batched))


def _natively(
    reference: weakref.ref[FunctionDef], batched: Batched, mode: str
) -> Vectorised | None:
    if (function := reference()) is None or not (fused := function.run.fused(mode, batched)):
        return None
    return _vectorise(function.start(fused.nodes, function.outputs, "native"), batched)


def _vectorise(function: FunctionDef, batched: Batched) -> Vectorised:
    with detached_graph(f"vectorized_{function.stem}") as graph:
        specs = [
            spec.stacked() if is_batched else spec
            for is_batched, spec in zip(batched, function.input_specs, strict=True)
        ]
        arguments = copy_inputs(graph, function, specs)
        batcher = _Batcher(graph, list(itertools.compress(arguments, batched)))
        results = replay(function, arguments, batcher.visit)
    return Vectorised(
        freeze(graph, arguments, results, keyed=function.keyed, keep_failures=True),
        batched,
        function.output_specs,
        batcher.marks(results),
        batcher.largest_row,
        _row_by_row(function, batched),
        function.run,
        functools.partial(_natively, weakref.ref(function), batched),
    )


class _Batcher:
    """Copies nodes into a graph, by their batching rules where they read a column."""

    def __init__(self, graph: FuncGraph, columns: Sequence[Tensor]) -> None:
        self.graph, self.columns = graph, {id(x): x for x in columns}
        self.largest_row = max([1, *(row_bytes(x.spec) for x in columns)])

    def marks(self, tensors: Sequence[Tensor]) -> Batched:
        return tuple(id(x) in self.columns for x in tensors)

    def visit(self, node: Node, inputs: list[Tensor], specs: list[TensorSpec]) -> Sequence[Tensor]:
        op, batched = node.op, self.marks(inputs)
        if not any(batched):
            return self.graph.append(op, inputs, specs)
        if type(op).batch is Op.batch and (parts := _made_of(op, batched, inputs)):
            return replay(parts, inputs, self.visit)
        outputs = _batch(op, batched, inputs, specs)
        self.columns.update((id(x), x) for x in outputs)
        sizes = (*map(row_bytes, specs), *map(_largest_value, op.functions))
        self.largest_row = max([self.largest_row, *sizes])
        return outputs


def _made_of(op: Op, batched: Batched, inputs: Sequence[Tensor]) -> FunctionDef | None:
    with contextlib.suppress(ValueError):  # As in `_batch`.
        return lowered(op, one_row(batched, inputs))
    return None


def _batch(op: Op, batched: Batched, inputs: list[Tensor], specs: list[TensorSpec]) -> list[Tensor]:
    shapes = (
        x.shape[1:] if is_batched else x.shape
        for is_batched, x in zip(batched, inputs, strict=True)
    )
    if type(op).batch is Op.batch:
        reason = "it has no batching rule"
    elif not op.batches_uneven and not all(shape.is_fully_defined() for shape in shapes):
        reason = "its shapes are known only as it runs, so it is batched only where rows agree"
    else:
        reason = "its batching rule does not cover these inputs"
        # Shapes known better than when it was traced may prove it wrong: let it say so as it runs.
        with contextlib.suppress(ValueError):
            if (outputs := op.batch(batched, *inputs)) is not NotImplemented:
                return list(map(with_known_shape, as_tuple(outputs), (s.stacked() for s in specs)))
    return list(ForEachRow(op, batched, tuple(specs), reason).apply(*inputs))


def _largest_value(function: FunctionDef) -> int:
    computed = (
        callee.specs[value]
        for callee in function.reached()
        for node in callee.nodes
        if node.inputs
        for value in node.outputs
    )
    return max(map(row_bytes, computed), default=0)


def _row_by_row(function: FunctionDef, batched: Batched) -> RowByRow | None:
    if (parts := split_at_heavy_ops(function)) is None:
        return None
    nodes, heavy = parts
    given = [*heavy.inputs, *(value for value in function.outputs if value not in heavy.outputs)]
    light = _vectorise(function.start(nodes, tuple(given), "light_part_of"), batched)
    light.natively = None
    places = [[*heavy.outputs, *given].index(value) for value in function.outputs]
    return RowByRow(light, Plan(*heavy), [function.specs[v] for v in heavy.outputs], places)
