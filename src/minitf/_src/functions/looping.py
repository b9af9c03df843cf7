"""`While`, the op that repeats a function, and the tracing of its condition and body."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from minitf._src.core import nest
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.functions.batched_loop import BatchedWhile
from minitf._src.functions.carried import Blank, as_carried, as_condition, blank_gradient
from minitf._src.functions.loop_variables import as_result, filled, fitted, widened, with_invariant
from minitf._src.functions.structure import rebuild, structure_of
from minitf._src.functions.tracing import Trace
from minitf._src.graph.call import replay
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Body, Node, user_line
from minitf._src.graph.op import Batched, Effect, Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.lists import TensorListGetItem, TensorListSetItem, add_gradients, empty_list
from minitf._src.ops.seeds import FoldKey, call_key
from minitf._src.ops.variable_cells import snapshots
from minitf._src.runtime import switch
from minitf._src.runtime.native import flow
from minitf._src.runtime.native.values import Value
from minitf._src.transforms.backprop import Wanted, is_differentiable, zero_gradient
from minitf._src.transforms.differentiate import ControlFlow, pullback
from minitf._src.transforms.vectorise import vectorise

_LOOK_EVERY = 256  # Trips.


@dataclass(frozen=True)
class While(ControlFlow):
    """Both functions take all of its inputs. The body returns new values for the first ones."""

    cond: FunctionDef
    body: FunctionDef
    batches_uneven = True

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return self.cond, self.body

    def kernel(self, *inputs: Array) -> list[Array]:
        values, count = list(inputs), len(self.body.outputs)
        cond, body = self.cond.run, self.body.run
        trips, has_tried = 0, False
        while cond(values)[0]:
            values[:count] = body(values)
            if not (trips := trips + 1) % _LOOK_EVERY and not has_tried and (mode := body.due()):
                # One long loop need not wait for its function's next call to be compiled.
                region, has_tried = switch.compiler(mode) and self._as_region, True
                if region and (rest := region.compiled(values)) is not None:
                    return rest
        return values[:count]

    @cached_property
    def _as_region(self) -> Any:
        specs, count = self.body.input_specs, len(self.body.inputs)
        inputs, outputs = tuple(range(count)), tuple(range(count, count + len(self.body.outputs)))
        node = Node(While(self.cond, self.body), inputs, outputs, user_line())
        return switch.compiler(switch.ALWAYS).as_one_region(
            Body([node], specs * 2, inputs, outputs)
        )

    def infer(self, *inputs: Tensor) -> tuple[TensorSpec, ...]:
        return self.body.input_specs[: len(self.body.outputs)]

    def batch(self, batched: Batched, *inputs: Tensor) -> Sequence[Tensor]:
        # A variable that starts out shared needs rows if any trip makes it depend on one.
        marks, before = batched, None
        while marks != before:
            body, before = vectorise(self.body, marks), marks
            changed = zip(marks, body.batched_outputs, strict=False)
            marks = (*map(any, changed), *marks[len(body.batched_outputs) :])
        op = BatchedWhile(vectorise(self.cond, marks), body, batched, marks, self.infer())
        return op.apply(*inputs)

    def native(self, b: Any, *inputs: Any) -> list[Any]:
        variables, turn = [flow.Variable(b, spec) for spec in self.infer()], b.cell(0)
        others = [b.shared(x) if isinstance(x, Value) else x for x in inputs[len(variables) :]]
        for variable, value in zip(variables, inputs, strict=False):
            variable.assign(variable.parts(value))
        with b.repeat() as go_on_if:
            state, loops = [variable.read() for variable in variables], b.loops
            go_on_if(b.call(self.cond, state + others)[0].with_shape([]).astype(bool).at())
            flow.carry(variables, state, b.call(self.body, state + others), turn)
            b.end_of_trip(has_loops=b.loops > loops)
        return [variable.read() for variable in variables]

    def backward(
        self, wanted: Wanted, dys: Gradients, outputs: Sequence[Tensor], inputs: Sequence[Tensor]
    ) -> Gradients:
        """Loop again, keeping each trip's inputs, and then loop back over those."""
        count, specs = len(outputs), self.body.input_specs
        others, writes = inputs[count:], self.effect is Effect.WRITES
        wanted = (*map(is_differentiable, outputs), *wanted[count:])

        def goes_on(trips: Tensor, state: Any, history: Any) -> Tensor:
            return replay(self.cond, [*state, *others])[0]

        def forward(trips: Tensor, state: Any, history: Any) -> Any:
            kept = zip(history, [*state, *snapshots(others if writes else ())], strict=True)
            history = [TensorListSetItem(True)(items, trips, x) for items, x in kept]
            return trips + 1, replay(self.body, [*state, *others]), history

        lists = [empty_list() for _ in (inputs if writes else outputs)]
        start = {"trips": 0, "state": list(inputs[:count]), "history": lists}
        trips, _, history = loop(goes_on, forward, start, may_change_shape=True)

        def backward(trips: Tensor, gradients: Any) -> Any:
            kept = zip(specs, history, strict=False)
            operands = [TensorListGetItem(spec)(items, trips - 1) for spec, items in kept]
            operands += [] if writes else others
            found = pullback(self.body, operands, wanted, list(map(_or_none, gradients[:count])))
            earlier = map(_before_trip, operands[:count], gradients, found)
            return trips - 1, [*earlier, *map(_summed, gradients[count:], found[count:])]

        blanks = [blank_gradient(x) for x in (*outputs, *others)]
        given = [blank if dy is None else dy for blank, dy in zip(blanks, dys, strict=False)]
        end = {"trips": trips, "gradients": [*given, *blanks[count:]]}
        gradients = loop(lambda trips, _: trips > 0, backward, end, may_change_shape=True)[1]
        return list(map(_or_none, gradients))


def _or_none(gradient: Any) -> Any:
    return None if isinstance(gradient, Blank) else gradient


def _before_trip(x: Tensor, after: Any, found: Any) -> Any:
    if found is not None or isinstance(after, Blank):
        return after if found is None else found
    return zero_gradient(x, after.spec)


def _summed(total: Any, found: Any) -> Any:
    if found is None or isinstance(total, Blank):
        return total if found is None else found
    return add_gradients(total, found)


def loop(
    cond: Callable[..., Any],
    body: Callable[..., Sequence[Any]],
    variables: dict[str, Any],
    shapes: dict[str, Any] | None = None,
    may_change_shape: bool = False,
) -> list[Any]:
    """Trace a loop over the named variables and record it. `shapes` has invariants for some.

    The body is traced again whenever it shows that less is known of a variable than was assumed.
    """
    values = {name: nest.map_leaves(as_carried, value) for name, value in variables.items()}
    structures = structure_of(values)
    for name, shape in (shapes or {}).items():
        structures[name] = nest.map_leaves(with_invariant, structures[name], shape)
    while True:
        with (body_trace := Trace("while_body", structures)) as arguments:
            results = {
                name: as_result(name, structures[name], result)
                for name, result in zip(structures, body(*arguments), strict=True)
            }
        wider = {}
        for name, old in structures.items():
            widen = functools.partial(widened, name, may_change_shape)
            wider[name] = nest.map_leaves(widen, old, results[name])
        if nest.flatten(wider) == nest.flatten(structures):
            break
        structures, values = wider, nest.map_leaves(filled, values, wider)
    with (cond_trace := Trace("while_cond", structures)) as arguments:
        cond_trace.graph.random_sites = body_trace.graph.random_sites
        goes_on = as_condition(cond(*arguments))
    with body_trace.graph.as_default():
        updated = fitted(structures, results)
    return _record(cond_trace, goes_on, body_trace, updated, fitted(structures, values))


def _record(
    cond: Trace, goes_on: Tensor, body: Trace, updated: list[Tensor], initial: list[Tensor]
) -> list[Any]:
    is_keyed = any(trace.graph.key_input is not None for trace in (cond, body))
    if is_keyed:  # The key becomes one more variable, so that every trip draws anew.
        for trace in (cond, body):
            trace.inputs.append(trace.graph.key())
            trace.graph.key_input = None
        with body.graph.as_default():
            updated.append(FoldKey((0, 0))(body.inputs[-1]))
    functions, others = _finish_together([cond, body], [[goes_on], updated])
    key = [call_key(functions[1])] if is_keyed else []
    return rebuild(list(body.structures.values()), While(*functions).apply(*initial, *key, *others))


def _finish_together(
    traces: Sequence[Trace], results: Sequence[Sequence[Tensor]]
) -> tuple[list[FunctionDef], list[Tensor]]:
    """Freeze the traces as functions that all take what any of them captured, and list that."""
    for trace, tensors in zip(traces, results, strict=True):
        for tensor in tensors:
            trace.graph.capture(tensor)
    shared = {key: tensor for each in traces for key, (tensor, _) in each.graph.captures.items()}
    for graph in (trace.graph for trace in traces):
        for tensor in shared.values():
            graph.capture(tensor)
        graph.captures = {key: graph.captures[key] for key in shared}
    traced = [trace.finish(tensors) for trace, tensors in zip(traces, results, strict=True)]
    return [each.function for each in traced], list(shared.values())
