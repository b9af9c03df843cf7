"""Computing a symbolic tensor in the middle of its trace, as a Variable's first value needs."""

from collections.abc import Callable

from minitf._src.core.arrays import Array
from minitf._src.graph.node import needed
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.runtime.interpreter import Plan


def evaluate_now(tensor: Tensor, new_key: Callable[[], Tensor]) -> Array:
    """Run only the nodes that the tensor depends on, with the arguments of the traced call."""
    if not isinstance(tensor, SymbolicTensor):
        return tensor.array
    graph, nodes = tensor.graph, needed(tensor.graph.nodes, [tensor.index])
    inputs = [node.outputs[0] for node in nodes if isinstance(node.op, Placeholder)]
    given = graph.arguments | {value: outer for outer, value in graph.captures.values()}
    if graph.key_input in inputs:
        given[graph.key_input] = new_key()
    if not given.keys() >= set(inputs):
        raise ValueError(
            "A Variable's initial value depends on an argument that has no value while "
            f"{graph.name!r} is traced. Create the Variable before calling the function."
        )
    plan = Plan(nodes, graph.specs, inputs, [tensor.index])
    return plan.run([evaluate_now(given[value], new_key) for value in inputs])[0]
