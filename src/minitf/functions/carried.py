"""What branches and loops share: the values that they carry out, and the inputs that they take."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from minitf.core import dtypes, nest
from minitf.core.arrays import filler
from minitf.core.errors import MismatchError
from minitf.core.specs import CompositeTensor, TypeSpec
from minitf.functions.structure import described, structure_of
from minitf.functions.tracing import Trace
from minitf.graph.function_def import FunctionDef
from minitf.graph.node import user_line
from minitf.graph.scope import bad_value
from minitf.graph.tensor import Tensor
from minitf.ops.arrays import reshape
from minitf.ops.casting import cast
from minitf.ops.conversion import convert_to_tensor, from_array
from minitf.transforms.backprop import zero_gradient


def _never_read(spec: TypeSpec) -> Any:
    return spec.from_components([from_array(filler(part)) for part in spec.component_specs])


class Blank:
    """A value that has none yet. Once another path shows its spec, `fill(spec)` makes one."""

    def __init__(self, fill: Callable[[Any], Any] = _never_read) -> None:
        self.fill = fill

    def like(self, structure: Any) -> Any:
        """Filled to fit a whole nest of specs."""
        return nest.map_leaves(lambda s: self.fill(s) if isinstance(s, TypeSpec) else s, structure)


def blank_gradient(x: Tensor) -> Blank:
    """No gradient for x, which counts as zeros where another path has one."""
    return Blank(functools.partial(zero_gradient, x))


def as_carried(leaf: Any, dtype_hint: Any = None) -> Any:
    """The leaf as a tensor, if it can be one."""
    if leaf is None or isinstance(leaf, CompositeTensor | Blank):
        return leaf
    try:
        return convert_to_tensor(leaf, dtype_hint=dtype_hint)
    except (TypeError, ValueError):
        return leaf


def mismatch(what: str, one: Any, where: str, other: Any, elsewhere: str, advice: str) -> Exception:
    first, second = (described(structure_of(value)) for value in (one, other))
    return MismatchError(
        f"{what} is {first} {where}, but {second} {elsewhere}. {advice}\n  at {user_line()}"
    )


def as_condition(value: Any) -> Tensor:
    """A scalar bool. As in Python, a number is true unless it is zero."""
    tensor = convert_to_tensor(value)
    if tensor.dtype is dtypes.string:
        tensor = tensor != ""
    if any(size not in (1, None) for size in tensor.shape.dims or ()):
        raise bad_value(
            f"A condition must be one value, but has the shape {tensor.shape}. Use tf.where to "
            f"choose item by item, or tf.reduce_all or tf.reduce_any.\n  at {user_line()}"
        )
    return cast(tensor if tensor.shape.rank == 0 else reshape(tensor, []), dtypes.bool)


def finish_together(
    traces: Sequence[Trace], results: Sequence[Sequence[Tensor]]
) -> tuple[list[FunctionDef], list[Tensor]]:
    """Freeze the traces as functions that all take what any of them captured, and list that."""
    for trace, tensors in zip(traces, results, strict=True):
        for tensor in tensors:
            trace.graph.capture(tensor)
    shared = {key: tensor for each in traces for key, (tensor, _) in each.graph.captures.items()}
    is_keyed = any(trace.graph.key_input is not None for trace in traces)
    for graph in (trace.graph for trace in traces):
        for tensor in shared.values():
            graph.capture(tensor)
        graph.captures = {key: graph.captures[key] for key in shared}
        if is_keyed:
            graph.key()
    traced = [trace.finish(tensors) for trace, tensors in zip(traces, results, strict=True)]
    return [each.function for each in traced], traced[0].hidden_inputs()
