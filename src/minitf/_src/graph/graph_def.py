"""A graph as plain records with the field names of TensorFlow's GraphDef, to read or to print."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minitf._src.graph.node import NodeList


def _block(title: str, lines: Iterable[object]) -> str:
    inside = textwrap.indent("".join(f"{line}\n" for line in lines), "  ")
    return f"{title} {{\n{inside}}}"


@dataclass(frozen=True)
class NodeDef:
    """An input is a node's name, with `:1` and so on for its later outputs."""

    name: str
    op: str
    input: list[str]
    attr: dict[str, Any]  # Python values.
    device: str = ""

    def __str__(self) -> str:
        texts = [("name", self.name), ("op", self.op), *(("input", each) for each in self.input)]
        lines = [f"{field}: {json.dumps(text)}" for field, text in texts]
        for key, value in self.attr.items():
            lines.append(_block("attr", [f'key: "{key}"', f"value: {value!r}"]))
        return "\n".join(lines)


@dataclass(frozen=True)
class OpDef:
    name: str


@dataclass(frozen=True)
class LibraryFunction:
    signature: OpDef
    node_def: list[NodeDef]

    def __str__(self) -> str:
        signature = _block("signature", [f'name: "{self.signature.name}"'])
        return "\n".join([signature, *(_block("node_def", [node]) for node in self.node_def)])


@dataclass(frozen=True)
class Library:
    function: list[LibraryFunction]


@dataclass(frozen=True)
class GraphDef:
    """`library` has each function that the nodes name, however indirectly."""

    node: list[NodeDef]
    library: Library

    def __str__(self) -> str:
        blocks = [_block("node", [node]) for node in self.node]
        if functions := [_block("function", [each]) for each in self.library.function]:
            blocks.append(_block("library", functions))
        return "\n".join(blocks)


def graph_def(graph: NodeList) -> GraphDef:
    def nodes_of(each: NodeList) -> list[NodeDef]:
        return [op.node_def for op in each.get_operations()]

    named = (function for node in graph.nodes for function in node.op.functions)
    reached = dict.fromkeys(each for function in named for each in function.reached())
    functions = [LibraryFunction(OpDef(each.name), nodes_of(each)) for each in reached]
    return GraphDef(nodes_of(graph), Library(functions))
