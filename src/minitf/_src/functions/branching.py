"""`Case`, the op that runs one of several functions, and the tracing of its branches."""

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, nest
from minitf._src.core.arrays import Array
from minitf._src.core.specs import CompositeTensor, TensorSpec
from minitf._src.functions.carried import Blank, as_carried, blank_gradient, mismatch
from minitf._src.functions.structure import flat_tensors, rebuild
from minitf._src.functions.tracing import Trace
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops.seeds import call_key
from minitf._src.runtime.native import flow
from minitf._src.runtime.native.values import Value, as_index
from minitf._src.runtime.vectorised import Vectorised
from minitf._src.transforms.backprop import Wanted
from minitf._src.transforms.differentiate import ControlFlow, pullback
from minitf._src.transforms.vectorise import vectorise

Places = tuple[int, ...]


def _at(places: Places, values: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([values[place] for place in places])


@dataclass(frozen=True)
class Case(ControlFlow):
    """Takes an index and the branches' inputs. An index out of range means the last branch.

    A bool is an index too, so that false is branch 0. With one, TensorFlow calls this op If.
    """

    branches: tuple[FunctionDef, ...]
    takes: tuple[Places, ...]  # For each branch, which of the inputs after the index are its own.
    is_if: bool = False
    batches_uneven = True

    @property
    def type(self) -> str:
        return "If" if self.is_if else "Case"

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return self.branches

    @property
    def can_raise(self) -> bool:  # type: ignore[override]
        return any(branch.can_raise for branch in self.branches)

    def kernel(self, index: Array, *operands: Array) -> list[Array]:
        chosen = number if 0 <= (number := int(index)) < len(self.branches) else -1
        return self.branches[chosen].run(_at(self.takes[chosen], operands))

    def infer(self, *inputs: Tensor) -> list[Any]:
        outputs = zip(*(branch.output_specs for branch in self.branches), strict=True)
        return [functools.reduce(TensorSpec.join, specs) for specs in outputs]

    def batch(self, batched: Batched, *inputs: Tensor) -> Sequence[Tensor]:
        marks = (_at(places, batched[1:]) for places in self.takes)
        branches = tuple(map(vectorise, self.branches, marks))
        return BatchedCase(branches, self.takes, batched, tuple(self.infer())).apply(*inputs)

    def native(self, b: Any, index: Value, *operands: Any) -> list[Any]:
        number, last = as_index(index.with_shape([]).astype(np.int64).at()), len(self.branches) - 1
        operands = tuple(b.shared(x) if isinstance(x, Value) else x for x in operands)
        results = [flow.Variable(b, spec) for spec in self.infer()]
        for own, (branch, places) in enumerate(zip(self.branches, self.takes, strict=True)):
            with b.when(number == own if own < last else (number < 0) | (number >= last)):
                for result, value in zip(
                    results, b.call(branch, _at(places, operands)), strict=True
                ):
                    result.assign(result.parts(value))
        return [result.read() for result in results]

    def backward(
        self, wanted: Wanted, dys: Gradients, outputs: Sequence[Tensor], inputs: Sequence[Tensor]
    ) -> Gradients:
        index, *operands = inputs

        def gradients(branch: FunctionDef, places: Places) -> list[Any]:
            own = pullback(branch, _at(places, operands), _at(places, wanted[1:]), dys)
            found = {place: g for place, g in zip(places, own, strict=True) if g is not None}
            return [found.get(place, blank_gradient(x)) for place, x in enumerate(operands)]

        branches = {
            f"backward_{branch.name}": functools.partial(gradients, branch, places)
            for branch, places in zip(self.branches, self.takes, strict=True)
        }
        results = select(index, branches, ["A gradient"] * len(operands))
        return [None, *(None if isinstance(result, Blank) else result for result in results)]


@dataclass(frozen=True)
class BatchedCase(Op):
    """Runs each branch once, on the rows that take it."""

    branches: tuple[Vectorised, ...]
    takes: tuple[Places, ...]
    batched: Batched
    specs: tuple[TensorSpec, ...]  # Of one row's outputs.

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return [branch.function for branch in self.branches]

    def infer(self, *inputs: Tensor) -> list[TensorSpec]:
        return [spec.stacked() for spec in self.specs]

    def kernel(self, *inputs: Array) -> list[Array]:
        count, last = len(inputs[self.batched.index(True)]), len(self.branches) - 1
        index = inputs[0] if self.batched[0] else columns.repeated(inputs[0], count)
        if index.dtype == bool:
            masks = [~index, index]
        else:
            masks = [index == number for number in range(last)] + [(index < 0) | (index >= last)]
        results, places = [], []
        for branch, reads, is_taken in zip(self.branches, self.takes, masks, strict=True):
            if len(rows := is_taken.nonzero()[0]):
                own = _at(reads, inputs[1:])
                if len(rows) < count:
                    marks = list(map(operator.and_, branch.batched_inputs, branch.function.reads))
                    own = tuple(columns.taken(own, marks, rows))
                results.append(branch.columns(own, len(rows)))
                places.append(rows)
        return [columns.merge(parts, places) for parts in zip(*results, strict=True)]


def select(
    index: Tensor, branches: Mapping[str, Callable[[], Sequence[Any]]], names: Sequence[str]
) -> list[Any]:
    """Trace each branch, which returns one value for each of `names`, and record the choice.

    A value that is the same on all paths comes out as it is. The others become outputs.
    """
    traces, results = [Trace(name, {}) for name in branches], [None] * len(branches)
    is_if = index.dtype is dtypes.bool
    # As in the source, the branch for true comes first.
    for place, branch in list(enumerate(branches.values()))[:: -1 if is_if else 1]:
        with traces[place]:
            results[place] = branch()  # type: ignore[call-overload]
    outputs: list[list[Tensor]] = [[] for _ in traces]
    structure = [
        _merged(name, values, traces, outputs)
        for name, values in zip(names, zip(*results, strict=True), strict=True)
    ]
    functions, takes, operands = _finished(traces, outputs)
    return rebuild(structure, Case(functions, takes, is_if).apply(index, *operands))


def _finished(
    traces: Sequence[Trace], outputs: Sequence[Sequence[Tensor]]
) -> tuple[tuple[FunctionDef, ...], tuple[Places, ...], list[Tensor]]:
    """The branches as functions, and the places of each one's inputs in a list of them all."""
    functions = tuple(t.finish(own).function for t, own in zip(traces, outputs, strict=True))
    captured = {key: x for trace in traces for key, (x, _) in trace.graph.captures.items()}
    places = {key: place for place, key in enumerate(captured)}
    takes = tuple(
        (*(places[key] for key in trace.graph.captures), *[len(places)] * function.keyed)
        for trace, function in zip(traces, functions, strict=True)
    )
    key = [call_key(functions[0])] if any(function.keyed for function in functions) else []
    return functions, takes, [*captured.values(), *key]


def _merged(
    what: str, values: Sequence[Any], traces: Sequence[Trace], outputs: list[list[Tensor]]
) -> Any:
    """The structure of one value after the branches. Its tensors are added to their outputs."""
    real = [value for value in values if not isinstance(value, Blank)]
    if not real or all(value is values[0] for value in values) or _are_equal_constants(real):
        return (real or values)[0]
    advice = "Give it one dtype and structure in all branches."
    if nest.is_nested(first := real[0]):
        for other in real:
            if nest.outline(other, typed=False) != nest.outline(first, typed=False):
                raise mismatch(what, first, "in one branch", other, "in another", advice)
        parts = [
            [value] * len(nest.flatten(first)) if isinstance(value, Blank) else nest.flatten(value)
            for value in values
        ]
        paths = (path for path, _ in nest.flatten_with_paths(first))
        leaves = [
            _merged(f"{what} at {path}", column, traces, outputs)
            for path, *column in zip(paths, *parts, strict=True)
        ]
        return nest.pack_sequence_as(first, leaves)
    hints = [value.dtype for value in real if isinstance(value, Operand)]
    hint = next(iter(hints), dtypes.float32 if float in map(type, real) else None)
    converted, spec = [], None
    for trace, value in zip(traces, values, strict=True):
        with trace.graph.as_default():
            converted.append(value if nest.is_nested(value) else as_carried(value, hint))
    real = [value for value in converted if not isinstance(value, Blank)]
    for value in real:
        has_spec = isinstance(value, Tensor | CompositeTensor)
        spec = (spec or value.spec).join(value.spec) if has_spec else None
        if spec is None:
            other = real[-1] if value is real[0] else value
            raise mismatch(what, real[0], "in one branch", other, "in another", advice)
    for trace, value, tensors in zip(traces, converted, outputs, strict=True):
        with trace.graph.as_default():
            tensors += flat_tensors(value.like(spec) if isinstance(value, Blank) else value)
    return spec


def _are_equal_constants(values: Sequence[Any]) -> bool:
    kinds = set(map(type, values))
    are_constants = kinds <= {type(None), bool, int, float, str}
    # Only their text tells 0.0 from -0.0.
    return are_constants and len(set(values)) == len(set(map(repr, values))) == 1
