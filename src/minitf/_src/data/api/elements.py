"""tf.data's rules for elements, and for the functions that are given them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from minitf._src.core import nest
from minitf._src.core.specs import BatchableSpec, CompositeTensor, TypeSpec
from minitf._src.data.options import debug_mode
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.data.variants import integer
from minitf._src.functions import autograph
from minitf._src.functions.concrete import ConcreteFunction, trace
from minitf._src.functions.python_calls import call_python
from minitf._src.functions.structure import as_value, flat_tensors, joined, structure_of
from minitf._src.functions.tracing import Trace, Traced, argument_names, name_of
from minitf._src.ops.arrays import stack
from minitf._src.ops.seeds import stage_key

_NO_VARIABLES = "A dataset's function runs for every element: create the Variable outside it."


def as_element(value: Any) -> Any:
    """The value as a nest of tensors. Here a list is one tensor, and a tuple is a structure."""
    if not isinstance(value, list) and nest.is_nested(value):
        return nest.map_children(as_element, value)
    if isinstance(value, list) and value and isinstance(value[0], CompositeTensor):
        return _stacked(value)
    return as_value(value)


def _stacked(composites: Sequence[Any]) -> Any:
    spec = composites[0].spec
    for other in composites[1:]:
        spec = joined(spec, structure_of(other))
    if isinstance(spec, BatchableSpec):
        return spec.stack_boxes(stack(list(map(spec.box, composites))))
    return spec.stacked(len(composites)).from_components([stack(flat_tensors(composites))])


def as_result(value: Any) -> Any:
    """What a map function returned, as an element. A list, at the top only, means a tuple."""
    return as_element(tuple(value) if isinstance(value, list) else value)


def as_arguments(element: Any) -> tuple[Any, ...]:
    """A plain tuple is passed as several arguments."""
    return element if type(element) is tuple else (element,)


def has_batchables(structure: Any) -> bool:
    return any(isinstance(leaf, BatchableSpec) for leaf in nest.flatten(structure))


def map_specs(function: Callable[..., Any], structure: Any, *others: Any) -> Any:
    """`map_leaves` that leaves a None in the structure as it is."""
    return nest.map_leaves(
        lambda leaf, *rest: function(leaf, *rest) if isinstance(leaf, TypeSpec) else leaf,
        structure,
        *others,
    )


def trace_for_stage(
    function: Callable[..., Any],
    structures: Sequence[Any],
    finish: Callable[[Any], Any] = as_result,
    may_create_variables: bool = True,
) -> Traced:
    """Trace a stage's function. `finish` checks and converts what it returns."""
    if not callable(function):
        raise TypeError(f"Expected a function, but got {function!r}.")
    if isinstance(function, ConcreteFunction) and finish is as_result:
        signature = function.traced.signature
        takes, gives = tuple(signature.arguments.values()), signature.results
        if nest.identity(takes) == nest.identity(tuple(structures)) and not isinstance(gives, list):
            return function.traced
    named = dict(zip(argument_names(function), structures, strict=False))
    tracing = Trace(name_of(function), named)
    if not may_create_variables:
        tracing.graph.refuse_variables = _NO_VARIABLES
    with tracing as arguments:
        results = finish(autograph.converted(function)(*arguments))
        if not debug_mode.is_on and not tracing.graph.made_variables:
            return tracing.finish(results)
    if tracing.graph.made_variables:  # As a layer may. Another trace shows that it does so once.
        return trace_for_stage(function, structures, finish, may_create_variables=False)
    return _calling_python(function, structures, finish, structure_of(results))


def _calling_python(
    function: Callable[..., Any], structures: Sequence[Any], finish: Any, results: Any
) -> Traced:
    """A function that calls the user's as plain Python, where a debugger can stop in it."""

    def calling(*arguments: Any) -> Any:
        return call_python(lambda *eager: finish(function(*eager)), arguments, results)

    return trace(functools.wraps(function)(calling), structures)


def function_arguments(traced: Traced, num_parallel_calls: Any = None) -> dict[str, Any]:
    """The arguments with which a FunctionStage calls the function."""
    arguments = {"f": traced.function, "other_arguments": traced.signature.captured}
    if traced.function.keyed:
        arguments["key"] = stage_key()
    if num_parallel_calls is not None:
        width = integer(num_parallel_calls, "num_parallel_calls")
        arguments["num_parallel_calls"] = 1 if debug_mode.is_on and width == AUTOTUNE else width
    return arguments
