"""Questions about finished graphs, answered with networkx. No other module imports it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import networkx

if TYPE_CHECKING:
    from minitf._src.graph.node import Operation


def dataflow_graph(operations: Sequence[Operation]) -> networkx.DiGraph:
    graph = networkx.DiGraph()
    producers: dict[int, tuple[str, object]] = {}
    for op in operations:
        graph.add_node(op.name, op=op, type=op.type)
        for value in op.node.inputs:
            source, spec = producers[value]
            graph.add_edge(source, op.name, spec=spec)
        for value, spec in zip(op.node.outputs, op.output_specs, strict=True):
            producers[value] = op.name, spec
    return graph


def generations(nodes: Iterable[Any], edges: Iterable[tuple[Any, Any]]) -> list[list[Any]]:
    """The nodes in layers, each in the first that comes after all that lead to it."""
    graph = networkx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    return list(networkx.topological_generations(graph))
