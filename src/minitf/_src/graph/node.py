"""The IR, which is a list of nodes over numbered values, and the view of it that users get."""

from __future__ import annotations

import collections
import linecache
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Op
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import SymbolicTensor

if TYPE_CHECKING:
    import networkx

    from minitf._src.graph.graph_def import GraphDef, NodeDef

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep


class Origin(NamedTuple):
    """A line of the user's program."""

    file: str
    line: int

    def __str__(self) -> str:
        text = linecache.getline(self.file, self.line).strip()
        return f'File "{self.file}", line {self.line}' + (f": {text}" if text else "")


def user_line() -> Origin:
    """The innermost line on the stack that is not minitf's own."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return Origin(frame.f_code.co_filename, frame.f_lineno)


class Node(NamedTuple):
    """One use of an op: the numbers of the values that it reads and of those that it defines."""

    op: Op
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    origin: Origin
    label: str | None = None


class Body(NamedTuple):
    """Nodes, the spec of each value, and the values that go in and come out."""

    nodes: Sequence[Node]
    specs: Sequence[TensorSpec]
    inputs: Sequence[int]
    outputs: Sequence[int]


def needed(
    nodes: Sequence[Node], values: Iterable[int], is_kept: Callable[[Node], bool] = lambda _: False
) -> list[Node]:
    """The nodes that are kept anyway, and those that they or the values depend on, in order."""
    live, found = set(values), []
    for node in reversed(nodes):
        if not live.isdisjoint(node.outputs) or is_kept(node):
            live.update(node.inputs)
            found.append(node)
    return found[::-1]


class Operation(NamedTuple):
    """A node with its name, and with the names and specs of the values around it."""

    node: Node
    name: str
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    output_specs: tuple[TensorSpec, ...]
    graph: NodeList

    @property
    def inputs(self) -> list[SymbolicTensor]:
        return self.graph.tensors(self.node.inputs)

    @property
    def outputs(self) -> list[SymbolicTensor]:
        return self.graph.tensors(self.node.outputs)

    @property
    def node_def(self) -> NodeDef:
        from minitf._src.graph.graph_def import NodeDef  # Few programs need it.

        inputs = [name.removesuffix(":0") for name in self.input_names]
        attributes = {name: self.get_attr(name) for name in self.node.op.attributes}
        return NodeDef(self.name, self.type, inputs, attributes)

    @property
    def type(self) -> str:
        return self.node.op.type

    def get_attr(self, name: str) -> Any:
        """An attribute of the op. A function is given by its name in the registry."""
        attributes = self.node.op.attributes
        if name not in attributes:
            raise ValueError(f"{self.type} has no attribute {name!r}, only {[*attributes]}.")
        return self._by_name(attributes[name])

    def _by_name(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self._by_name, value))
        is_function = any(value is function for function in self.node.op.functions)
        return value.name if is_function else getattr(value, "name_in_registry", value)

    def __repr__(self) -> str:
        return f"<tf.Operation {self.name!r} type={self.type}>"


class NodeList:
    """Nodes in the order in which they run, and the spec of each value."""

    name: str
    nodes: Sequence[Node]
    specs: Sequence[TensorSpec]

    def _names(self) -> tuple[list[str], dict[int, tuple[int, str]]]:
        """Each node's name, and each value's node and name. They hold until a node is added."""
        names, values = vars(self).get("_known_names", ([], {}))
        if len(names) == len(self.nodes):
            return names, values
        names, values = [], {}
        taken: set[str] = set()
        uses: collections.Counter[str] = collections.Counter()
        for number, node in enumerate(self.nodes):
            name = stem = node.label or node.op.type
            while name in taken:
                uses[stem] += 1
                name = f"{stem}_{uses[stem]}"
            taken.add(name)
            names.append(name)
            for place, value in enumerate(node.outputs):
                values[value] = number, f"{name}:{place}" if len(node.outputs) > 1 else name
        vars(self)["_known_names"] = names, values
        return names, values

    def _operation(self, number: int) -> Operation:
        node, (names, values) = self.nodes[number], self._names()
        reads, defines = (tuple(values[x][1] for x in side) for side in (node.inputs, node.outputs))
        specs = tuple(self.specs[value] for value in node.outputs)
        return Operation(node, names[number], reads, defines, specs, self)

    def get_operations(self) -> list[Operation]:
        return list(map(self._operation, range(len(self.nodes))))

    def get_operation_by_name(self, name: str) -> Operation:
        if name not in (names := self._names()[0]):
            raise KeyError(f"{self.name} has no operation named {name!r}.")
        return self._operation(names.index(name))

    def get_tensor_by_name(self, name: str) -> SymbolicTensor:
        """An operation's output, such as "AddV2:0"."""
        operation, _, place = name.rpartition(":")
        if not place.isdecimal():
            raise ValueError(f"{name!r} names no tensor. An operation's first is '{name}:0'.")
        outputs = self.get_operation_by_name(operation).outputs
        if int(place) >= len(outputs):
            raise KeyError(f"There is no {name!r}: {operation} has {len(outputs)} outputs.")
        return outputs[int(place)]

    def producer(self, value: int) -> Operation:
        return self._operation(self._names()[1][value][0])

    def tensors(self, values: Sequence[int]) -> list[SymbolicTensor]:
        # A tape knows a tensor by its identity, so no gradient would flow through a second one.
        watched = (x for tape in scope.tapes for x in tape.tracked.values())
        found = {x.index: x for x in watched if isinstance(x, SymbolicTensor) and x.graph is self}
        graph: Any = self
        return [found.get(v, SymbolicTensor(graph, v, self.specs[v], None)) for v in values]

    def as_graph_def(self) -> GraphDef:
        """The nodes and the functions that they name, as plain records."""
        from minitf._src.graph.graph_def import graph_def

        return graph_def(self)

    def to_networkx(self) -> networkx.DiGraph:
        """A node for each operation, by name, and an edge to each operation that reads it."""
        from minitf._src.graph.analysis import dataflow_graph  # networkx takes 100 ms to load.

        return dataflow_graph(self.get_operations())
