"""`tf.scan`, `tf.foldl` and `tf.foldr`: loops that carry a value along the rows of tensors."""

from collections.abc import Callable
from typing import Any

from minitf._src.core import nest
from minitf._src.functions.autograph import converted
from minitf._src.functions.control_flow import while_loop
from minitf._src.functions.structure import as_values
from minitf._src.functions.tensor_array import TensorArray
from minitf._src.graph.scope import bad_value, executing_eagerly
from minitf._src.ops import arrays, math
from minitf._src.ops.conversion import convert_to_tensor

Step = Callable[[Any, Any], Any]


def _length(whole: Any, needs_one: bool) -> Any:
    leaves = nest.flatten(whole)
    if not leaves or any(leaf.shape.rank == 0 for leaf in leaves):
        raise ValueError("`elems` must be tensors with a first axis to go along.")
    sizes = {leaf.shape[0] for leaf in leaves}
    if len(sizes - {None}) > 1:
        raise bad_value(f"The tensors in `elems` must have one length, not {sizes}.")
    count, *others = [arrays.shape(x)[0] for x in leaves] if None in sizes else sizes
    for other in others:
        math.Assert(count == other, ["The tensors in `elems` differ in length:", count, other])
    if needs_one and sizes & {None, 0}:
        math.Assert(count > 0, ["Without an `initializer`, `elems` must not be empty."])
    return count


def _fold(
    fn: Step, elems: Any, initializer: Any, reverse: bool, back_prop: bool, keeps_all: bool
) -> Any:
    if not callable(fn):
        raise TypeError(f"`fn` must be a function, not {fn!r}.")
    whole, first = as_values(elems), int(initializer is None)
    count = _length(whole, needs_one=initializer is None)

    def place(step: Any) -> Any:
        return count - 1 - step if reverse else step

    def row(step: Any) -> Any:
        return nest.map_leaves(lambda x: arrays.gather(x, place(step)), whole)

    def noted(history: list[TensorArray], step: Any, values: list[Any]) -> list[TensorArray]:
        return [array.write(place(step), x) for array, x in zip(history, values, strict=False)]

    def body(step: Any, values: list[Any], history: list[TensorArray]) -> Any:
        result = converted(fn)(nest.pack_sequence_as(start, values), row(step))
        nest.assert_same_structure(start, result, check_types=False)
        pairs = zip(nest.flatten(result), values, strict=True)
        values = [convert_to_tensor(new, dtype_hint=old.dtype) for new, old in pairs]
        return step + 1, values, noted(history, step, values)

    start = row(0) if initializer is None else as_values(initializer)
    values = nest.flatten(start)
    history = [TensorArray(x.dtype, count, element_shape=x.shape) for x in values if keeps_all]
    variables = first, values, noted(history, 0, values) if first else history
    _, values, history = while_loop(lambda step, *_: step < count, body, variables)
    if keeps_all:
        values = [array.stack() for array in history]
    if not back_prop and not executing_eagerly():
        values = list(map(arrays.stop_gradient, values))
    return nest.pack_sequence_as(start, values)


def scan(
    fn: Step,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """The value after each `value = fn(value, row)`, stacked. It starts as `initializer`.

    Without one it starts as the first row. `elems` and `initializer` may be nests of tensors.
    """
    return _fold(fn, elems, initializer, reverse, back_prop, keeps_all=True)


def foldl(
    fn: Step,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of `scan`."""
    return _fold(fn, elems, initializer, False, back_prop, keeps_all=False)


def foldr(
    fn: Step,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """`foldl` from the last row to the first."""
    return _fold(fn, elems, initializer, True, back_prop, keeps_all=False)
