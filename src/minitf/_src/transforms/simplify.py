"""Inline calls, fold constants, and merge repeated ops, without changing what can be seen."""

import collections
from collections.abc import Hashable, Sequence

from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.call import copy_inputs, replay
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.node import Node
from minitf._src.graph.op import Effect, Op, folded
from minitf._src.graph.primitives import Const
from minitf._src.graph.tensor import Tensor

_MOST_FOLDED = 2**16  # Items. A larger constant would be held for as long as the function.


def simplify(function: FunctionDef) -> FunctionDef:
    """An equivalent function with fewer ops, or the same one if there is nothing to gain."""

    def simpler() -> FunctionDef | None:
        with detached_graph(function.stem) as graph:
            arguments = copy_inputs(graph, function)
            results = replay(function, arguments, Simplifier(graph).visit)
        found = freeze(graph, arguments, results, keyed=function.keyed, keep_failures=True)
        before, after = (collections.Counter(n.op for n in f.nodes) for f in (function, found))
        return None if before == after else found

    return function.derive("simplified", simpler) or function


class Simplifier:
    """Copies nodes into a graph, except those whose outputs it has, or can compute, already."""

    def __init__(self, graph: FuncGraph) -> None:
        self.graph = graph
        self.seen: dict[Hashable, Sequence[Tensor]] = {}
        self.constants: dict[int, Array] = {}

    def visit(self, node: Node, inputs: list[Tensor], specs: list[TensorSpec]) -> Sequence[Tensor]:
        op = node.op
        if op.effect is not Effect.NONE or any(spec.dtype.is_opaque for spec in specs):
            return self.graph.append(op, inputs, specs)
        if inputs and (values := self._folded(op, inputs, specs)) is not None:
            return [self._once(Const(v), [], [s])[0] for v, s in zip(values, specs, strict=True)]
        return self._once(op, inputs, specs)

    def _once(self, op: Op, inputs: list[Tensor], specs: list[TensorSpec]) -> Sequence[Tensor]:
        identity = op, tuple(self.graph.capture(x).index for x in inputs)
        if identity not in self.seen:
            self.seen[identity] = self.graph.append(op, inputs, specs)
            if isinstance(op, Const):
                self.constants[id(self.seen[identity][0])] = op.value
        return self.seen[identity]

    def _folded(self, op: Op, inputs: list[Tensor], specs: list[TensorSpec]) -> list[Array] | None:
        sizes = [spec.shape.num_elements() for spec in specs]
        is_bounded = all(n is not None and n <= _MOST_FOLDED for n in sizes)
        if is_bounded and all(id(x) in self.constants for x in inputs):
            return folded(op, [self.constants[id(x)] for x in inputs])
        return None
