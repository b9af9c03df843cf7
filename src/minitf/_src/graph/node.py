"""The IR, which is a list of nodes over numbered values, and the view of it that users get."""

from __future__ import annotations

import collections
import linecache
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Op

if TYPE_CHECKING:
    import networkx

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


class Operation(NamedTuple):
    """A node with its name, and with the names and specs of the values around it."""

    node: Node
    name: str
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    output_specs: tuple[TensorSpec, ...]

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

    def get_operations(self) -> list[Operation]:
        operations, value_names = [], {}
        taken: set[str] = set()
        uses: collections.Counter[str] = collections.Counter()
        for node in self.nodes:
            name = stem = node.label or node.op.type
            while name in taken:
                uses[stem] += 1
                name = f"{stem}_{uses[stem]}"
            taken.add(name)
            for place, value in enumerate(node.outputs):
                value_names[value] = f"{name}:{place}" if len(node.outputs) > 1 else name
            reads, defines = (
                tuple(value_names[value] for value in side) for side in (node.inputs, node.outputs)
            )
            specs = tuple(self.specs[value] for value in node.outputs)
            operations.append(Operation(node, name, reads, defines, specs))
        return operations

    def producer(self, value: int) -> Operation:
        return next(op for op in self.get_operations() if value in op.node.outputs)

    def to_networkx(self) -> networkx.DiGraph:
        """A node for each operation, by name, and an edge to each operation that reads it."""
        from minitf._src.graph.analysis import dataflow_graph  # networkx takes 100 ms to load.

        return dataflow_graph(self.get_operations())
