"""`scan` and `reduce`, which carry a state from element to element."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from minitf._src.core import nest
from minitf._src.data.api.base import Function
from minitf._src.data.api.elements import (
    as_element,
    as_result,
    trace_for_stage,
)
from minitf._src.data.reading.streams import last_element
from minitf._src.functions.autograph import converted
from minitf._src.functions.branching import select
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.looping import loop
from minitf._src.functions.structure import joined
from minitf._src.functions.tracing import Traced
from minitf._src.graph.op import Effect
from minitf._src.graph.scope import executing_eagerly, scope
from minitf._src.graph.tensor import Tensor

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset

_WORTH_SCANNING = 1000  # Elements.


def trace_scan(function: Function, state: Any, element: Any) -> Traced:
    """Trace again, with less known of the state's shapes, until they hold for every call."""

    def finish(result: Any) -> Any:
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError("`scan_func` must return a pair: the new state and the result.")
        return as_element(tuple(result))

    while True:
        traced = trace_for_stage(function, [state, element], finish)
        try:
            wider = joined(state, traced.signature.results[0])
        except TypeError as error:
            raise TypeError(f"`scan_func` changes the kind of its state. {error}") from None
        if nest.flatten(wider) == nest.flatten(state):
            return traced
        state = wider


def reduce(dataset: Dataset, initial_state: Any, function: Function) -> Any:
    finish = as_result if isinstance(initial_state, tuple) else as_element

    def folded(state: Any, element: Any) -> Any:
        return finish(converted(function)(nest.copied(state), element))  # It may change its copy.

    def step(_: Tensor, state: Any, iterator: Any) -> Any:
        element = iterator.get_next_as_optional()
        branches: Any = {
            "reduce_end": lambda: [state],
            "reduce_step": lambda: [folded(state, element.get_value())],
        }
        return element.has_value(), *select(element.has_value(), branches, ["The state"]), iterator

    def reduction() -> Any:
        variables = {"goes_on": True, "state": as_element(initial_state), "iterator": iter(dataset)}
        return loop(lambda goes_on, *_: goes_on, step, variables, may_change_shape=True)[1]

    def keeping(state: Any, element: Any) -> Any:
        return (folded(state, element),) * 2

    if not executing_eagerly():
        return reduction()
    # A pure function makes a scan, which reads whole chunks and can be one native loop.
    states = None
    if not scope.tapes and dataset._stage.bounds.high > _WORTH_SCANNING:
        with contextlib.suppress(TypeError, ValueError):  # The loop allows more, and says why not.
            states = dataset.scan(initial_state, keeping)
    if states is None or (f := states._stage.functions[0]).effect is not Effect.NONE or f.keyed:
        return ConcreteFunction(reduction)()
    return last_element(iter(states), as_element(initial_state))
