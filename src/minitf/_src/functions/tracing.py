"""Tracing: call a Python function on placeholders, and freeze what it did into a function."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from minitf._src.core import nest
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TypeSpec
from minitf._src.functions.structure import as_value, flat_tensors, structure_of
from minitf._src.graph import registry
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef, freeze
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops.seeds import call_key


@dataclass(frozen=True, eq=False)
class Signature(Savable):
    """What a FunctionDef's flat inputs and outputs mean in Python."""

    arguments: dict[str, Any]  # The structure of each, by name and in order.
    results: Any
    captured: tuple[Tensor, ...]


@dataclass(frozen=True, eq=False)
class Traced(Savable):
    function: FunctionDef
    signature: Signature

    def hidden_inputs(self) -> list[Tensor]:
        """What follows the arguments in one call."""
        key = [call_key(self.function)] if self.function.keyed else []
        return [*self.signature.captured, *key]


class Trace:
    """A graph with placeholders for the arguments. Use it as a `with` block, then `finish` it.

    If the block fails, the functions that were traced within it lose their names at once.
    """

    def __init__(self, name: str, arguments: dict[str, Any]) -> None:
        self.graph = FuncGraph(name)
        self.structures = arguments
        self.inputs: list[Tensor] = []
        self._entered = self.graph.as_default()

    def __enter__(self) -> list[Any]:
        with self._entered:
            stand_ins = [self._placeholders(name, each) for name, each in self.structures.items()]
        self._entered.__enter__()
        return stand_ins

    def _placeholders(self, name: str, structure: Any) -> Any:
        def stand_in(leaf: Any) -> Any:
            if not isinstance(leaf, TypeSpec):
                return leaf
            label = getattr(leaf, "name", None) or name
            tensors = [self.graph.placeholder(spec, label) for spec in leaf.component_specs]
            # Copies, because set_shape re-points the tensor that it is called on.
            self.inputs += map(_copy, tensors)
            return leaf.from_components(tensors)

        return nest.map_leaves(stand_in, structure)

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        self._entered.__exit__(None, None, None)
        if kind is RecursionError and self.graph.outer is None:
            error.add_note(
                "Both branches are traced, so recursion on a tensor never ends. Use a loop."
            )
        if error is not None:
            for name in self.graph.inner_functions:
                registry.FUNCTIONS.pop(name, None)

    def finish(self, results: Any) -> Traced:
        with self.graph.as_default():
            values = nest.map_leaves(self._as_result, results)
        return frozen(self.graph, self.structures, self.inputs, values)

    def _as_result(self, leaf: Any) -> Any:
        try:
            return as_value(leaf)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"{self.graph.name} returned {leaf!r}, but a traced function can return only "
                f"tensors, values that convert to them, None, and nests of those. {error}"
            ) from None


def _copy(tensor: Any) -> Tensor:
    return SymbolicTensor(tensor.graph, tensor.index, tensor.spec, tensor.known)


def frozen(
    graph: FuncGraph, arguments: dict[str, Any], inputs: Sequence[Tensor], results: Any
) -> Traced:
    function = freeze(graph, inputs, flat_tensors(results))
    signature = Signature(arguments, structure_of(results), tuple(graph.captured_inputs))
    function.derived["converted"] = graph.converted
    if graph.outer is not None:
        graph.outer.inner_functions += [function.name, *graph.inner_functions]
    # An outer graph's tensors would make a cycle, and mean nothing to whoever looks the name up.
    if not any(isinstance(tensor, SymbolicTensor) for tensor in signature.captured):
        function.derived["signature"] = signature
    return Traced(function, signature)


def argument_names(function: Callable[..., Any]) -> Any:
    """The function's positional parameters, and then `args_0`, `args_1` and so on for ever."""
    code = getattr(function, "__code__", None)
    if code is not None:
        yield from code.co_varnames[int(hasattr(function, "__self__")) : code.co_argcount]
    count = 0
    while True:
        yield f"args_{count}"
        count += 1


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", None) or type(function).__name__
    return re.sub(r"\W", "", name) or "function"
