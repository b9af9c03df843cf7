"""What branches and loops share: their conditions, and the values that they carry out."""

import functools
from collections.abc import Callable
from typing import Any

from minitf._src.core import dtypes, nest
from minitf._src.core.arrays import filler
from minitf._src.core.errors import MismatchError
from minitf._src.core.specs import CompositeTensor, TypeSpec
from minitf._src.functions.structure import described, structure_of
from minitf._src.graph.node import user_line
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import reshape
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_to_tensor, from_array
from minitf._src.transforms.backprop import zero_gradient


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
