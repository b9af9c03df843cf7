"""Checking a loaded function before anything runs it."""

from minitf._src.core.specs import TensorSpec
from minitf._src.graph.call import PartitionedCall
from minitf._src.graph.function_def import FunctionDef, detached_graph
from minitf._src.graph.node import Node
from minitf._src.graph.op import Op, as_tuple
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.elementwise import Elementwise


def verify(function: FunctionDef, most_nesting: int) -> None:
    """Raise ValueError unless each value is made once, before it is read, and as its spec says."""
    if not all(isinstance(spec, TensorSpec) for spec in function.specs):
        raise ValueError(f"{function.name} has a value without a spec")
    values: dict[int, Tensor] = {}
    with detached_graph(function.stem) as graph:
        for node in function.nodes:
            if not isinstance(node, Node) or not isinstance(node.op, Op):
                raise ValueError(f"{function.name} has a node that is not an op")
            what = f"in {function.name}, {node.op.type}"
            if not values.keys() >= set(node.inputs) or not values.keys().isdisjoint(node.outputs):
                raise ValueError(f"{what} is in a cycle, or reads a value that nothing makes")
            inputs = [values[value] for value in node.inputs]
            specs = [function.specs[value] for value in node.outputs]
            _check_types(what, node.op, inputs, specs)
            values.update(zip(node.outputs, graph.append(node.op, inputs, specs), strict=True))
    given = [node.outputs[0] for node in function.nodes if isinstance(node.op, Placeholder)]
    if sorted(given) != sorted(function.inputs) or not values.keys() >= set(function.outputs):
        raise ValueError(f"{function.name} has inputs or outputs that are not its own")
    named = (each for node in function.nodes for each in node.op.functions)
    depth = 1 + max((each.derived.get("depth", 0) for each in named), default=0)
    if function.derived.setdefault("depth", depth) > most_nesting:
        raise ValueError(f"its functions nest more than {most_nesting} deep")


def _check_types(what: str, op: Op, inputs: list[Tensor], specs: list[TensorSpec]) -> None:
    pairs = [(as_tuple(op.infer(*inputs)), specs)]
    if isinstance(op, PartitionedCall):
        pairs.append((op.f.input_specs, [x.spec for x in inputs]))
    for wanted, found in pairs:
        if len(wanted) != len(found) or not all(map(TensorSpec.is_compatible_with, wanted, found)):
            one, other = (", ".join(spec.brief for spec in side) for side in (wanted, found))
            raise ValueError(f"{what} calls for ({one}) where the file has ({other})")
    if isinstance(op, Elementwise):
        types = {x.dtype for x in inputs[-2:]}  # A third before them is a condition.
        if len(types) > 1:
            raise ValueError(f"{what} cannot take {' and '.join(x.dtype.name for x in inputs)}")
