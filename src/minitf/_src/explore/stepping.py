"""The interpreter, one op at a time."""

import dataclasses
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple

from minitf._src.core import columns
from minitf._src.core.arrays import Array, box_all
from minitf._src.core.errors import OpError
from minitf._src.data.api.elements import as_element
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.function import Function, function as as_function
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.listing import brief
from minitf._src.graph.node import Operation
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.runtime.interpreter import Plan
from minitf._src.runtime.tuning import Pace
from minitf._src.runtime.vectorised import Vectorised


class Step(NamedTuple):
    """One op that ran, in the named function, `depth` calls below the outermost."""

    op: Operation
    inputs: list[Tensor]
    outputs: list[Tensor]
    function: str
    depth: int

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(brief(x.array) for x in side) for side in (self.inputs, self.outputs)
        )
        return f"{'  ' * self.depth}{self.op.name} = {self.op.type}({inputs}) -> {outputs or '()'}"


def steps(function: Any, *args: Any, **kwargs: Any) -> Iterator[Step]:
    """Run a function on the arguments, yielding each op with its values.

    The ops of a call, a branch or a loop's trips come before the op that ran them.
    """
    concrete, inputs = prepared_call(function, args, kwargs)
    return run_in_steps(concrete.function_def, inputs, 0)


def prepared_call(function: Any, args: Any, kwargs: Any) -> tuple[ConcreteFunction, list[Array]]:
    if not isinstance(function, Function | ConcreteFunction):
        function, args = as_function(function), as_element(tuple(args))
    if isinstance(function, Function):
        function = function.get_concrete_function(*args, **kwargs)
    tensors = [*function.flat_arguments(args, kwargs), *function.traced.hidden_inputs()]
    return function, [tensor.array for tensor in tensors]


def run_in_steps(
    function: FunctionDef, arguments: Sequence[Array], depth: int
) -> Generator[Step, None, list[Array]]:
    values = dict(zip(function.inputs, arguments, strict=True))
    for op in function.get_operations():
        node, inner = op.node, list[Step]()
        inputs = [values[value] for value in node.inputs]
        if not isinstance(node.op, Placeholder):
            watched = node._replace(op=watching(node.op, inner.append, depth + 1))
            try:
                outputs = Plan([watched], function.specs, node.inputs, node.outputs).run(inputs)
            except OpError:
                yield from inner
                raise
            yield from inner
            values.update(zip(node.outputs, outputs, strict=True))
        tensors = [_as_tensor(values[value]) for value in node.outputs]
        yield Step(op, list(map(_as_tensor, inputs)), tensors, function.name, depth)
    return [values[value] for value in function.outputs]


def _as_tensor(array: Array) -> Tensor:
    """In a vectorised function, rows of different shapes become a vector of variants."""
    if columns.is_uneven(array):
        array = box_all(columns.to_rows(array))
    return EagerTensor(array)


class Watched:
    """Stands in for a function, and reports the steps of each run."""

    def __init__(self, function: FunctionDef, report: Callable[[Step], None], depth: int) -> None:
        self._function, self._report, self._depth = function, report, depth

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    @property
    def run(self) -> "Watched":
        return self

    def __call__(self, arguments: Sequence[Array], homes: Any = None) -> list[Array]:
        running = run_in_steps(self._function, arguments, self._depth)
        while True:
            try:
                self._report(next(running))
            except StopIteration as end:
                return end.value

    interpret = __call__

    def due(self) -> None:
        """Native code has no steps to show."""

    whole = due


def watching(value: Any, report: Callable[[Step], None], depth: int) -> Any:
    """The op, or one of its attributes, with each function in it replaced by a stand-in."""
    if isinstance(value, FunctionDef):
        return Watched(value, report, depth)
    if type(value) is tuple:
        return tuple(watching(item, report, depth) for item in value)
    if isinstance(value, Vectorised) or getattr(value, "functions", None):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Vectorised):
            fields |= {"natively": None, "native": None, "row_by_row": None, "pace": Pace()}
        return dataclasses.replace(
            value, **{k: watching(v, report, depth) for k, v in fields.items()}
        )
    return value
