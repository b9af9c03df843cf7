"""Which calls of a `tf.function` can share a trace."""

import abc
import contextlib
import weakref
from collections.abc import Hashable, Sequence
from typing import Any

from minitf._src.core import nest
from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec
from minitf._src.graph.tensor import EagerTensor, Operand, Reference, Tensor
from minitf._src.ops.conversion import convert_to_tensor


def as_argument(leaf: Any) -> Any:
    """Arrays of any library are traced as tensors. Python's own values are fixed in the trace."""
    if has_trace_type(leaf):
        return Typed(leaf)
    is_array = hasattr(type(leaf), "__array__") and not isinstance(leaf, Operand | CompositeTensor)
    return convert_to_tensor(leaf) if is_array else leaf


class Whole(Reference):
    """An argument that is fixed in the trace as one object, though it looks like a nest."""

    __hash__ = Reference.__hash__

    def __eq__(self, other: object) -> bool:
        return other is self.deref() or super().__eq__(other)


class TraceType(abc.ABC):
    """What an object's `__tf_tracing_type__(context)` returns. Equal ones share a trace."""

    @abc.abstractmethod
    def __eq__(self, other: object) -> bool: ...

    @abc.abstractmethod
    def __hash__(self) -> int: ...

    @abc.abstractmethod
    def placeholder_value(self, placeholder_context: None) -> Any:
        """What the function is given while it is traced."""

    def is_subtype_of(self, other: "TraceType") -> bool:
        """Not consulted: a subtype gets a trace of its own."""
        return self == other

    def most_specific_common_supertype(self, others: Sequence["TraceType"]) -> "TraceType | None":
        """Not consulted either."""
        return self if all(self == other for other in others) else None


def has_trace_type(value: Any) -> bool:
    return hasattr(type(value), "__tf_tracing_type__")


class Typed(Whole):
    """An argument that is fixed in the trace as the `TraceType` that it had at the call."""

    def __init__(self, value: Any) -> None:
        self.trace_type: TraceType = value.__tf_tracing_type__(None)

    def deref(self) -> Any:
        return self.trace_type.placeholder_value(None)

    def __eq__(self, other: object) -> bool:
        typed = Typed(other) if has_trace_type(other) else other
        return isinstance(typed, Typed) and typed.trace_type == self.trace_type

    def __hash__(self) -> int:
        return hash(self.trace_type)


def kept_whole(argument: Any) -> Any:
    """A dataclass with attributes beyond its fields, such as a model, would lose them in a copy."""
    if has_trace_type(argument):
        return Typed(argument)
    fields = getattr(type(argument), "__dataclass_fields__", None)
    has_more = fields is not None and getattr(argument, "__dict__", {}).keys() - fields
    return Whole(argument) if has_more and nest.is_nested(argument) else argument


def cache_key(arguments: Any) -> Any:
    """The same for two nests exactly if they have the same specs and Python values."""
    if type(arguments) is EagerTensor:
        return arguments.dtype.name, arguments.array.shape
    if nest.is_nested(arguments):
        items = nest.children(arguments)
        return type(arguments), *items, *map(cache_key, items.values())
    spec = arguments.spec if isinstance(arguments, Tensor | CompositeTensor) else arguments
    if isinstance(spec, TensorSpec):
        return spec.dtype.name, spec.shape.dims
    return spec if isinstance(spec, TypeSpec) else _constant_key(arguments)


def _constant_key(value: Any) -> Hashable:
    if isinstance(value, float):
        return float, value.hex()  # NaN is then equal to itself, and -0.0 is not 0.0.
    if isinstance(value, set):
        return set, frozenset(value)
    if isinstance(value, Operand) or not isinstance(value, Hashable):
        return Reference(value)
    if type(value).__eq__ is object.__eq__:  # No later object can equal it, so let it go.
        with contextlib.suppress(TypeError):
            return weakref.ref(value)
    return type(value), value


def widened(traced: Any, given: Any) -> Any:
    """The structure that covers both, or None if they differ in more than shapes."""
    if nest.outline(traced) != nest.outline(given):
        return None
    leaves = []
    for old, new in zip(nest.flatten(traced), nest.flatten(given), strict=True):
        if isinstance(old, TypeSpec) and isinstance(new, TypeSpec):
            if (both := old.join(new)) is None:
                return None
            leaves.append(both)
        elif cache_key(old) == cache_key(new):
            leaves.append(new)
        else:
            return None
    return nest.pack_sequence_as(given, leaves)
