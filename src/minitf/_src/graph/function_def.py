"""`FunctionDef`: a finished graph under a name. Ops hold these, and transforms rewrite them."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.graph import registry
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.listing import listing
from minitf._src.graph.node import Node, NodeList, needed
from minitf._src.graph.op import Effect
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.scope import entered
from minitf._src.graph.tensor import Tensor

Derived = TypeVar("Derived")
_NEVER_DROPPED = (Effect.CHECKS, Effect.CALLS_PYTHON, Effect.WRITES)


@dataclass(frozen=True, eq=False, repr=False)
class FunctionDef(NodeList, Savable):
    """Its inputs are its arguments, then what it captured, then, if it is `keyed`, a key."""

    name: str
    nodes: tuple[Node, ...]
    specs: tuple[TensorSpec, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    keyed: bool = False
    back_end: ClassVar[Callable[[FunctionDef], Any]]
    # What has been worked out from it, such as its vectorised form. Nothing here may hold it.
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        registry.FUNCTIONS[self.name] = self

    @property
    def stem(self) -> str:
        """The name without its number."""
        return self.name.rpartition("_")[0]

    @cached_property
    def input_specs(self) -> tuple[TensorSpec, ...]:
        return tuple(self.specs[value] for value in self.inputs)

    @cached_property
    def output_specs(self) -> tuple[TensorSpec, ...]:
        return tuple(self.specs[value] for value in self.outputs)

    @cached_property
    def reads(self) -> tuple[bool, ...]:
        """Whether it uses each of its inputs."""
        used = {*self.outputs, *(value for node in self.nodes for value in node.inputs)}
        return tuple(value in used for value in self.inputs)

    @cached_property
    def effect(self) -> Effect:
        return max((node.op.effect for node in self.nodes), default=Effect.NONE)

    @cached_property
    def can_raise(self) -> bool:
        return any(can_raise(node, self.specs) for node in self.nodes)

    @cached_property
    def run(self) -> Any:
        """`run(arrays)` gives an array for each output. `runtime/back_end.py` says how."""
        return FunctionDef.back_end(self)

    def derive(
        self, key: Hashable, compute: Callable[[], Derived], others: Sequence[FunctionDef] = ()
    ) -> Derived:
        """Work it out once, and keep it for as long as this function and the others all live."""
        key = (key, *(other.name for other in others)) if others else key
        if key not in self.derived:
            self.derived[key] = compute()
            for other in others:
                weakref.finalize(other, _forget, weakref.ref(self), key).atexit = False
        return self.derived[key]

    def start(
        self, nodes: Sequence[Node], outputs: tuple[int, ...], prefix: str = "start_of"
    ) -> FunctionDef:
        """A function of the same inputs and values, which runs these nodes."""
        name = registry.unique_name(f"{prefix}_{self.stem}")
        return FunctionDef(name, tuple(nodes), self.specs, self.inputs, outputs, self.keyed)

    def reached(self) -> list[FunctionDef]:
        """This function, and every one that it names, however indirectly."""
        found, seen = [self], {self}
        for function in found:
            for named in (each for node in function.nodes for each in node.op.functions):
                if named not in seen:
                    seen.add(named)
                    found.append(named)
        return found

    def __repr__(self) -> str:
        return f"<FunctionDef {self.name}>"

    def __str__(self) -> str:
        return listing(self)


def _forget(reference: weakref.ref[FunctionDef], key: Hashable) -> None:
    if function := reference():
        function.derived.pop(key, None)


def can_raise(node: Node, specs: Sequence[TensorSpec]) -> bool:
    if isinstance(node.op, Placeholder):
        return False
    return node.op.can_raise or not all(specs[i].shape.is_fully_defined() for i in node.inputs)


def freeze(
    graph: FuncGraph,
    arguments: Sequence[Tensor],
    results: Sequence[Tensor],
    *,
    keyed: bool = False,
    keep_failures: bool = False,
) -> FunctionDef:
    """Name and register the graph, without the nodes that nothing depends on.

    A rewrite passes `keep_failures`, because dropping an op that can raise would show, and
    `keyed` if the last of its arguments is the key.
    """
    outputs = tuple(graph.capture(result).index for result in results)
    inputs = [graph.capture(argument).index for argument in arguments]
    inputs += [value for _, value in graph.captures.values()]
    if graph.key_input is not None:
        keyed = True
        inputs.append(graph.key_input)

    def would_be_missed(node: Node) -> bool:
        return node.op.effect in _NEVER_DROPPED or (keep_failures and can_raise(node, graph.specs))

    kept = needed(graph.nodes, [*inputs, *outputs], would_be_missed)
    for node in kept:
        if isinstance(node.op, Placeholder) and node.outputs[0] not in inputs:
            name = graph.producer(node.outputs[0]).name
            raise ValueError(f"{graph.name} reads the placeholder {name!r}: list it in `inputs`.")
    name = registry.unique_name(graph.name)
    return FunctionDef(name, tuple(kept), tuple(graph.specs), tuple(inputs), outputs, keyed)


@contextlib.contextmanager
def detached_graph(name: str) -> Iterator[FuncGraph]:
    """A graph for a transform to fill, apart from any trace that may be under way."""
    with entered(None):
        graph = FuncGraph(name)
    with graph.as_default():
        yield graph
