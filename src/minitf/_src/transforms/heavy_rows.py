"""Splitting a function at its heavy ops, such as one that decodes a photo."""

from collections.abc import Sequence

from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Body, Node
from minitf._src.graph.op import Op
from minitf._src.graph.primitives import Const


def split_at_heavy_ops(function: FunctionDef) -> tuple[Sequence[Node], Body] | None:
    """The nodes that need no heavy op, and the rest. Errors may change places between them."""
    light: list[Node] = []
    heavy: list[Node] = []
    made: set[int] = set()
    for node in function.nodes:
        if is_heavy := _is_heavy(node.op) or not made.isdisjoint(node.inputs):
            made.update(node.outputs)
        (heavy if is_heavy else light).append(node)
    if not heavy:
        return None
    read = dict.fromkeys(value for node in heavy for value in node.inputs if value not in made)
    constants = [node for node in light if isinstance(node.op, Const) and node.outputs[0] in read]
    inputs = [value for value in read if all(value != node.outputs[0] for node in constants)]
    outputs = [value for value in dict.fromkeys(function.outputs) if value in made]
    return light, Body([*constants, *heavy], function.specs, inputs, outputs)


def _is_heavy(op: Op) -> bool:
    inner = (node for called in op.functions for each in called.reached() for node in each.nodes)
    return op.is_heavy or any(node.op.is_heavy for node in inner)
