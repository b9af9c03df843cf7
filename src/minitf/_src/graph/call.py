"""The two ways to use a function in a graph: call it by name, or copy its nodes in."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef, detached_graph
from minitf._src.graph.node import Node
from minitf._src.graph.op import Op
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import SymbolicTensor, Tensor

Visitor = Callable[[Node, list[Tensor], list[TensorSpec]], Sequence[Tensor]]


@dataclass(frozen=True)
class PartitionedCall(Op):
    f: FunctionDef

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return (self.f,)

    def kernel(self, *inputs: Array) -> list[Array]:
        return self.f.run(inputs)

    def infer(self, *inputs: Tensor) -> tuple[TensorSpec, ...]:
        return self.f.output_specs

    def native(self, b: Any, *inputs: Any) -> Any:
        return b.call(self.f, inputs)


def copy_node(node: Node, inputs: list[Tensor], specs: list[TensorSpec]) -> Sequence[Tensor]:
    return node.op.apply(*inputs)


def replay(
    function: FunctionDef, arguments: Sequence[Tensor], visit: Visitor = copy_node
) -> list[Tensor]:
    """Go through the function on tensors, into the functions that it calls too.

    Every transform is this with its own `visit(node, inputs, output specs)`.
    """
    values = dict(zip(function.inputs, arguments, strict=True))
    for node in function.nodes:
        if isinstance(node.op, Placeholder):
            continue
        inputs = [values[value] for value in node.inputs]
        if isinstance(node.op, PartitionedCall):
            outputs: Sequence[Tensor] = replay(node.op.f, inputs, visit)
        else:
            with _standing_for(node):
                outputs = visit(node, inputs, [function.specs[value] for value in node.outputs])
        values.update(zip(node.outputs, outputs, strict=True))
    return [values[value] for value in function.outputs]


@contextlib.contextmanager
def _standing_for(node: Node) -> Iterator[None]:
    graph = scope.graph
    if graph is None:
        yield
        return
    before, graph.origin = graph.origin, node.origin
    try:
        yield
    finally:
        graph.origin = before


def copy_inputs(
    graph: FuncGraph, function: FunctionDef, specs: Sequence[TensorSpec] | None = None
) -> list[Tensor]:
    """Placeholders like the function's, with other specs if given."""
    nodes = {node.outputs[0]: node for node in function.nodes if isinstance(node.op, Placeholder)}
    copies = []
    for value, spec in zip(function.inputs, specs or function.input_specs, strict=True):
        node = nodes[value]
        op = node.op if spec == function.specs[value] else Placeholder(spec)
        with _standing_for(node):
            copies += graph.record(op, (), node.label)
    return copies


def with_known_shape(tensor: Tensor, spec: TensorSpec) -> Tensor:
    """The tensor with a static shape that an earlier trace has already established."""
    if isinstance(tensor, SymbolicTensor) and not tensor.shape.is_subtype_of(spec.shape):
        spec = TensorSpec(spec.shape.merge_with(tensor.shape), spec.dtype)
        tensor.graph.specs[tensor.index] = spec
        return SymbolicTensor(tensor.graph, tensor.index, spec, tensor.known)
    return tensor


def copy_with_specs(node: Node, inputs: list[Tensor], specs: list[TensorSpec]) -> Sequence[Tensor]:
    return list(map(with_known_shape, node.op.apply(*inputs), specs))


def infer_outputs(function: FunctionDef, specs: Sequence[TensorSpec]) -> list[TensorSpec]:
    """The function's output specs, given more exact ones for its inputs."""
    with detached_graph(function.stem) as graph:
        arguments = copy_inputs(graph, function, specs)
        return [output.spec for output in replay(function, arguments, copy_with_specs)]


def as_graph(function: FunctionDef) -> FuncGraph:
    with detached_graph(function.stem) as graph:
        graph.nodes, graph.specs = list(function.nodes), list(function.specs)
        graph.ends = function.inputs, function.outputs
    return graph
