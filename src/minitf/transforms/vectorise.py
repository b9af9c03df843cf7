"""Rewrite a function of one element into a function of many.

Each value is either *shared* by all rows, and computed once as it was, or *batched*: a column
with one row for each element. A batched value whose static shape is not fully known may be an
uneven column, so its readers go through `ForEachRow`.

The result is only ever run. It is not differentiated or vectorised again, so batching rules
need not allow for either.
"""

import contextlib
from collections.abc import Sequence

from minitf.core.specs import TensorSpec
from minitf.graph.call import copy_inputs, replay, trusting
from minitf.graph.function_def import FunctionDef, detached_graph, freeze
from minitf.graph.node import Node
from minitf.graph.op import Batched, Op, as_tuple
from minitf.graph.tensor import Tensor
from minitf.transforms.many_rows import Vectorised
from minitf.transforms.row_loop import ForEachRow, row_bytes


def vectorise(function: FunctionDef, batched: Batched) -> Vectorised:
    """The function for many rows at once. The marked inputs get a first axis of rows."""
    return function.derive(("vectorised", batched), lambda: _vectorise(function, batched))


def _vectorise(function: FunctionDef, batched: Batched) -> Vectorised:
    with detached_graph(f"vectorized_{function.stem}") as graph:
        specs = [
            spec.stacked() if own else spec
            for own, spec in zip(batched, function.input_specs, strict=True)
        ]
        arguments = copy_inputs(graph, function, specs)
        columns = {id(x): x for own, x in zip(batched, arguments, strict=True) if own}
        largest = [row_bytes(x.spec) for x in columns.values()]

        def visit(node: Node, inputs: list[Tensor], specs: list[TensorSpec]) -> Sequence[Tensor]:
            marks = tuple(id(x) in columns for x in inputs)
            if not any(marks):
                return graph.append(node.op, inputs, specs)
            outputs = _batch(node.op, marks, inputs, specs)
            columns.update((id(x), x) for x in outputs)
            largest.extend(map(row_bytes, specs))
            largest.extend(map(_largest_value, node.op.functions))
            return outputs

        results = replay(function, arguments, visit)
    is_heavy = any(node.op.is_heavy for each in function.reached() for node in each.nodes)
    return Vectorised(
        freeze(graph, arguments, results, keyed=function.keyed, keep_failures=True),
        batched,
        function.output_specs,
        tuple(id(x) in columns for x in results),
        max([1, *largest]),
        function.run if is_heavy else None,
    )


def _batch(op: Op, batched: Batched, inputs: list[Tensor], specs: list[TensorSpec]) -> list[Tensor]:
    shapes = (x.shape[1:] if own else x.shape for own, x in zip(batched, inputs, strict=True))
    if type(op).batch is Op.batch:
        reason = "it has no batching rule"
    elif not op.batches_uneven and not all(shape.is_fully_defined() for shape in shapes):
        reason = "its shapes are known only as it runs, so it is batched only where rows agree"
    else:
        reason = "its batching rule does not cover these inputs"
        # Shapes known better than when it was traced may prove it wrong: let it say so as it runs.
        with contextlib.suppress(ValueError):
            if (outputs := op.batch(batched, *inputs)) is not NotImplemented:
                return list(map(trusting, as_tuple(outputs), (s.stacked() for s in specs)))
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
