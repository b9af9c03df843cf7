"""Recording ops for `backprop`, and differentiating the functions that ops name."""

import contextlib
import dataclasses
import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.call import PartitionedCall, copy_inputs, replay
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.lowering import lowered
from minitf._src.graph.node import Node
from minitf._src.graph.op import Effect, Gradients, Op
from minitf._src.graph.scope import entered, scope
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.identities import StopGradient
from minitf._src.ops.lists import zeros_of
from minitf._src.ops.variable_cells import AssignVariableOp, is_trainable, snapshots
from minitf._src.transforms.backprop import Entry, Wanted, backprop, is_differentiable

_HAS_ONE_OUTPUT: dict[type, bool] = {}


def op_rule(
    op: Op, wanted: Wanted, dys: Gradients, outputs: Sequence[Tensor], inputs: Sequence[Tensor]
) -> Gradients:
    """An op's own `gradient`, or that of what it is made of, as a Rule."""
    if type(op) not in _HAS_ONE_OUTPUT:
        _HAS_ONE_OUTPUT[type(op)] = isinstance(op.infer(*inputs), TensorSpec)
    if _HAS_ONE_OUTPUT[type(op)]:
        gradients = op.gradient(dys[0], outputs[0], *inputs)
    else:
        pairs = zip(dys, outputs, strict=True)
        filled = [zeros_of(y) if dy is None and y.dtype.is_inexact else dy for dy, y in pairs]
        gradients = op.gradient(filled, outputs, *inputs)
    if gradients is NotImplemented and (parts := lowered(op, inputs)) is not None:
        return pullback(parts, inputs, wanted, dys)
    if gradients is NotImplemented:
        raise LookupError(
            f"{op.type} has no gradient. Put tf.stop_gradient on its result, or give it a "
            "gradient with tf.custom_gradient."
        )
    return gradients


class ControlFlow(Op):
    """The family of ops that run functions. Their gradients run those functions again.

    That second run reads, and writes to, snapshots of the Variables as they were at the first.
    """

    def backward(
        self, wanted: Wanted, dys: Gradients, outputs: Sequence[Tensor], inputs: Sequence[Tensor]
    ) -> Gradients:
        raise NotImplementedError


class Tape:
    """While it is in `scope.tapes`, ops pass through it, and it notes those on watched tensors."""

    def __init__(self, watched: Sequence[Tensor] = (), watches_variables: bool = False) -> None:
        self.entries: list[Entry] = []
        self.tracked = {id(tensor): tensor for tensor in watched if is_differentiable(tensor)}
        self.watches_variables = watches_variables

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with entered(scope.graph, (*scope.tapes, self)):
            yield

    def apply(self, op: Op, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        tapes = scope.tapes
        scope.tapes = tapes[:-1]  # The outer tapes see the op in their turn.
        try:
            return self._record(op, inputs) if self._tracks(inputs) else op.apply(*inputs)
        finally:
            scope.tapes = tapes

    def _tracks(self, inputs: Sequence[Tensor]) -> bool:
        found = False
        for x in inputs:
            if x.dtype is dtypes.resource and self.watches_variables and is_trainable(x):
                self.tracked[id(x)] = x
            found = found or id(x) in self.tracked
        return found

    def _record(self, op: Op, inputs: Sequence[Tensor]) -> Sequence[Tensor]:
        if isinstance(op, PartitionedCall):
            split = op.f.derive("split", lambda: Split(op.f))
            values = PartitionedCall(split.forward).apply(*inputs)
            self.note(Entry(split.backward, inputs, values))
            return values[: len(op.f.outputs)]
        if isinstance(op, ControlFlow):
            with self.recording():
                frozen = snapshots(inputs)
            entry = Entry(functools.partial(_rerunning, op), frozen, op.apply(*inputs))
        else:
            rule = functools.partial(op_rule, op)
            entry = Entry(rule, inputs, op.apply(*inputs), isinstance(op, StopGradient))
        self.note(entry)
        return entry.outputs

    def note(self, entry: Entry) -> None:
        if made := {id(y): y for y in entry.outputs if is_differentiable(y)}:
            self.tracked.update(made)
            self.entries.append(entry)


def _rerunning(
    op: ControlFlow, wanted: Wanted, dys: Gradients, outputs: Any, inputs: Sequence[Tensor]
) -> Gradients:
    # A persistent tape may come back to these snapshots.
    inputs = snapshots(inputs) if op.effect is Effect.WRITES else inputs
    return _repeatable(op).backward(wanted, dys, outputs, inputs)


class Split:
    """A function as two: `forward` also returns every value that a backward one may need."""

    def __init__(self, function: FunctionDef) -> None:
        self.stem = function.stem
        with detached_graph(f"forward_{self.stem}") as self.graph:
            self.inputs = copy_inputs(self.graph, function)
            self.tape = Tape(self.inputs)
            with self.tape.recording():
                results = replay(function, self.inputs)
        seen = {id(x): x for each in self.tape.entries for x in (*each.inputs, *each.outputs)}
        self.values: list[Any] = [*results, *seen.values()]
        self.forward = freeze(self.graph, self.inputs, self.values, keyed=function.keyed)
        self.backwards: dict[Hashable, tuple[FunctionDef, list[int], list[bool]]] = {}

    def backward(
        self, wanted: Wanted, dys: Gradients, values: Sequence[Tensor], inputs: Sequence[Tensor]
    ) -> Gradients:
        specs = tuple(
            None if dy is None else value.spec if value.dtype is dy.dtype else dy.spec
            for dy, value in zip(dys, self.values, strict=True)
        )
        if (wanted, specs) not in self.backwards:
            self.backwards[wanted, specs] = self._trace_backward(wanted, specs)
        function, needed, is_found = self.backwards[wanted, specs]
        given = [*(dy for dy in dys if dy is not None), *(values[place] for place in needed)]
        gradients = iter(PartitionedCall(function).apply(*given))
        return [next(gradients) if found else None for found in is_found]

    def _trace_backward(self, wanted: Wanted, specs: Sequence[TensorSpec | None]) -> Any:
        with entered(self.graph), FuncGraph(f"backward_{self.stem}").as_default() as graph:
            dys = [graph.placeholder(spec, "gradient") if spec else None for spec in specs]
            seeds = zip(self.values, dys, strict=True)
            gradients = _gradients(self.tape, seeds, self.inputs, wanted)
        arguments, results = ([x for x in each if x is not None] for each in (dys, gradients))
        function = freeze(graph, arguments, results)
        places = {value.index: place for place, value in enumerate(self.values)}
        needed = [places[value.index] for value in graph.captured_inputs]  # type: ignore[attr-defined]
        return function, needed, [gradient is not None for gradient in gradients]


def _gradients(tape: Tape, seeds: Any, inputs: Sequence[Tensor], wanted: Wanted) -> Gradients:
    sources = [x for x, is_wanted in zip(inputs, wanted, strict=True) if is_wanted]
    found = iter(backprop(tape.entries, seeds, sources))
    return [next(found) if is_wanted else None for is_wanted in wanted]


def pullback(
    function: FunctionDef, inputs: Sequence[Tensor], wanted: Wanted, dys: Gradients
) -> Gradients:
    """Copy the function into the current graph, and then its gradient."""
    tape = Tape(inputs)
    with tape.recording():
        outputs = replay(function, inputs)
    return _gradients(tape, zip(outputs, dys, strict=True), inputs, wanted)


@dataclasses.dataclass(frozen=True)
class _Unrepeatable(Op):
    """Stands for the results of an op that must not run twice."""

    op_type: str


def _repeatable(op: Any) -> Any:
    """The op with functions that can run a second time unnoticed."""
    if op.effect < Effect.CALLS_PYTHON:
        return op

    def quiet(value: Any) -> Any:
        if isinstance(value, FunctionDef):
            return value.derive("quiet", lambda: _without_effects(value))
        return tuple(map(quiet, value)) if type(value) is tuple else value

    return dataclasses.replace(op, **{name: quiet(value) for name, value in op.attributes.items()})


def _without_effects(function: FunctionDef) -> FunctionDef:
    def visit(node: Node, inputs: list[Tensor], specs: list[TensorSpec]) -> Sequence[Tensor]:
        op = _repeatable(node.op) if isinstance(node.op, ControlFlow) else node.op
        if op.effect >= Effect.CALLS_PYTHON and not isinstance(op, AssignVariableOp | ControlFlow):
            op = _Unrepeatable(op.type)
        return graph.append(op, inputs, specs)

    with detached_graph(function.stem) as graph:
        arguments = copy_inputs(graph, function)
        quiet = freeze(graph, arguments, replay(function, arguments, visit), keyed=function.keyed)
    for node in quiet.nodes:
        if isinstance(node.op, _Unrepeatable):
            raise LookupError(
                f"Cannot differentiate through a traced branch or loop that uses the result of "
                f"{node.op.op_type} ({node.origin}), because that would run it twice. Move it "
                "out of the branch or loop, or move the GradientTape inside."
            )
    return quiet
