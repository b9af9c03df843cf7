"""The interpreter, one op at a time."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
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
    """One op that ran.

    Args:
        op: The op, in its graph.
        inputs: The values that it was given.
        outputs: The values that it gave.
        function: The name of the function that it is in.
        depth: How many calls below the outermost that is.

    >>> *_, last = tf.explore.steps(lambda x: -x, tf.constant(3))
    >>> last.op.type, last.depth
    ('Neg', 0)
    """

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


class Watcher:
    """Is told of each op as it runs. This one keeps those that end."""

    def __init__(self) -> None:
        self.ended: list[Step] = []

    def follows_call(self) -> bool:
        """Whether it wants the steps of the function that is about to run."""
        return True

    def begins(self, step: Step) -> None:
        """The step has no outputs yet."""

    def ends(self, step: Step) -> None:
        self.ended.append(step)

    def fails(self, step: Step, error: OpError) -> None:
        """The op that raised comes first, and then each op that it ran within."""


def steps(function: Callable[..., Any], *args: object, **kwargs: object) -> Iterator[Step]:
    """Run a function on the arguments, yielding each op with its values.

    The ops of a call, a branch or a loop's trips come before the op that ran them.

    Args:
        function: A Python function, a `tf.function` or a ConcreteFunction.
        *args: Its arguments.
        **kwargs: Those that go by keyword.

    >>> run = tf.explore.steps(lambda x: x * x + x, tf.constant(3))
    >>> [(step.op.type, int(step.outputs[0])) for step in run if step.inputs]
    [('Mul', 9), ('AddV2', 12)]
    """
    concrete, inputs = prepared_call(function, args, kwargs)
    return _in_steps(concrete.function_def, inputs)


def prepared_call(function: Any, args: Any, kwargs: Any) -> tuple[ConcreteFunction, list[Array]]:
    if not isinstance(function, Function | ConcreteFunction):
        function, args = as_function(function), as_element(tuple(args))
    if isinstance(function, Function):
        function = function.get_concrete_function(*args, **kwargs)
    tensors = [*function.flat_arguments(args, kwargs), *function.traced.hidden_inputs()]
    return function, [tensor.array for tensor in tensors]


def _in_steps(function: FunctionDef, arguments: Sequence[Array]) -> Iterator[Step]:
    values = dict(zip(function.inputs, arguments, strict=True))
    for op in function.get_operations():
        watcher = Watcher()
        try:
            _run(op, values, watcher, 0)
        except OpError:
            yield from watcher.ended
            raise
        yield from watcher.ended


def _run(op: Operation, values: dict[int, Array], watcher: Watcher, depth: int) -> None:
    """Add the op's outputs to `values`."""
    node, function = op.node, op.graph
    inputs = [values[value] for value in node.inputs]
    step = Step(op, list(map(_as_tensor, inputs)), [], function.name, depth)
    if not isinstance(node.op, Placeholder):
        watcher.begins(step)
        watched = node._replace(op=watching(node.op, watcher, depth + 1))
        try:
            outputs = Plan([watched], function.specs, node.inputs, node.outputs).run(inputs)
        except OpError as error:
            watcher.fails(step, error)
            raise
        values.update(zip(node.outputs, outputs, strict=True))
    watcher.ends(step._replace(outputs=[_as_tensor(values[value]) for value in node.outputs]))


def _as_tensor(array: Array) -> Tensor:
    """In a vectorised function, rows of different shapes become a vector of variants."""
    if columns.is_uneven(array):
        array = box_all(columns.to_rows(array))
    return EagerTensor(array)


class Watched:
    """Stands in for a function, and tells a watcher the steps of each run."""

    def __init__(self, function: FunctionDef, watcher: Watcher, depth: int) -> None:
        self._function, self._watcher, self._depth = function, watcher, depth
        self._derived: dict[Hashable, Any] = {}
        self.seconds = 0.0  # As on a Runner.

    def derive(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """What is worked out from a stand-in must not be left on the function itself."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    @property
    def run(self) -> "Watched":
        return self

    def __call__(self, arguments: Sequence[Array], homes: Any = None) -> list[Array]:
        function = self._function
        if not self._watcher.follows_call():
            # Its own calls are still put to the watcher, which may want to stop a loop.
            return self._unwatched.run(arguments)
        values = dict(zip(function.inputs, arguments, strict=True))
        for op in function.get_operations():
            _run(op, values, self._watcher, self._depth)
        return [values[value] for value in function.outputs]

    @cached_property
    def _unwatched(self) -> Plan:
        nodes, *rest = self._function.run.body
        inner = self._watcher, self._depth + 1
        return Plan([node._replace(op=watching(node.op, *inner)) for node in nodes], *rest)

    interpret = __call__

    def due(self) -> None:
        """Native code has no steps to show."""

    whole = due


def watching(value: Any, watcher: Watcher, depth: int) -> Any:
    """The op, or one of its attributes, with each function in it replaced by a stand-in."""
    if isinstance(value, FunctionDef):
        return Watched(value, watcher, depth)
    if type(value) is tuple:
        return tuple(watching(item, watcher, depth) for item in value)
    if isinstance(value, Vectorised) or getattr(value, "functions", None):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Vectorised):
            fields |= {"natively": None, "native": None, "row_by_row": None, "pace": Pace()}
        return dataclasses.replace(
            value, **{k: watching(v, watcher, depth) for k, v in fields.items()}
        )
    return value
