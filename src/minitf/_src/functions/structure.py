"""Between nests of values and the flat lists of tensors that ops take.

A *structure* is a nest whose leaves are specs. Any other leaf, such as None, is a constant.
"""

from collections.abc import Sequence
from typing import Any

from minitf._src.core import nest
from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import ensure_shape
from minitf._src.ops.conversion import convert_to_tensor


def as_value(leaf: Any) -> Any:
    """A tensor, a composite or None."""
    return leaf if leaf is None or isinstance(leaf, CompositeTensor) else convert_to_tensor(leaf)


def as_values(values: Any) -> Any:
    return nest.map_leaves(as_value, values)


def structure_of(values: Any) -> Any:
    return nest.map_leaves(
        lambda leaf: leaf.spec if isinstance(leaf, Tensor | CompositeTensor) else leaf, values
    )


def flat_tensors(values: Any) -> list[Tensor]:
    tensors: list[Tensor] = []
    for leaf in nest.flatten(values):
        if isinstance(leaf, Tensor):
            tensors.append(leaf)
        elif isinstance(leaf, CompositeTensor):
            tensors += leaf.components
    return tensors


def flat_specs(structure: Any) -> tuple[TensorSpec, ...]:
    specs = (leaf for leaf in nest.flatten(structure) if isinstance(leaf, TypeSpec))
    return tuple(component for spec in specs for component in spec.component_specs)


def agree(ones: Sequence[TensorSpec], others: Sequence[TensorSpec]) -> bool:
    """Whether some list of tensors could fit both."""
    return len(ones) == len(others) and all(map(TensorSpec.is_compatible_with, ones, others))


def rebuild(structure: Any, tensors: Sequence[Any]) -> Any:
    """The values that the tensors make up."""
    if type(structure) is TensorSpec:
        return tensors[0]
    unused = iter(tensors)

    def value(leaf: Any) -> Any:
        if not isinstance(leaf, TypeSpec):
            return leaf
        return leaf.from_components([next(unused) for _ in leaf.component_specs])

    return nest.map_leaves(value, structure)


def joined(first: Any, second: Any) -> Any:
    """The structure that covers both. Raises TypeError where they differ in more than shapes."""
    try:
        nest.assert_same_structure(first, second, check_types=False)
    except ValueError as error:
        raise TypeError(str(error)) from None
    leaves = []
    pairs = zip(nest.flatten_with_paths(first), nest.flatten(second), strict=True)
    for (path, one), other in pairs:
        is_spec = isinstance(one, TypeSpec) and isinstance(other, TypeSpec)
        leaves.append(one.join(other) if is_spec else one)
        if leaves[-1] is None if is_spec else one != other:
            where = f"At {path}, one" if path else "One"
            raise TypeError(f"{where} is {described(one)} and the other is {described(other)}.")
    return nest.pack_sequence_as(first, leaves)


def described(leaf: Any) -> str:
    if nest.is_nested(leaf):
        return repr(nest.map_leaves(lambda each: _Text(described(each)), leaf))
    return leaf.brief if isinstance(leaf, TensorSpec) else repr(leaf)


class _Text(str):
    __slots__ = ()
    __repr__ = str.__str__


def conform(value: Any, spec: TypeSpec, what: str) -> list[Tensor]:
    """The value's tensors, which fit the spec: what cannot be checked now is when they run."""
    try:
        if isinstance(spec, TensorSpec):
            value = convert_to_tensor(value, spec.dtype)
        fits = isinstance(value, Tensor | CompositeTensor) and spec.is_compatible_with(value)
    except (TypeError, ValueError):
        fits = False
    if not fits:
        raise TypeError(
            f"{what} must be {described(spec)}, but is {described(structure_of(value))}."
        )
    return [
        tensor if tensor.shape.is_subtype_of(wanted.shape) else ensure_shape(tensor, wanted.shape)
        for tensor, wanted in zip(flat_tensors(value), spec.component_specs, strict=True)
    ]
