"""`tf.nest`, which opens more than the nests that datasets and functions carry (`nest.py`).

Here any sequence, a dict's view and an attrs object are containers, and so, on request, is a
composite tensor or its spec.
"""

import copy
from collections.abc import Callable, MappingView, Sequence
from typing import Any

from minitf._src.core import nest
from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec

Opened = tuple[list[Any], Callable[[list[Any]], Any]]


def _opened(node: Any, expand_composites: bool) -> Opened | None:
    """A container's items, and what makes one like it from others. None for a leaf."""
    if nest.is_nested(node):
        held = nest.children(node)
        return [*held.values()], lambda new: nest.with_children(
            node, dict(zip(held, new, strict=True))
        )
    if isinstance(node, MappingView | range):
        return [*node], list  # type: ignore[misc]
    if isinstance(node, Sequence) and not isinstance(node, str | bytes):
        return [*node], type(node)
    if names := [field.name for field in getattr(type(node), "__attrs_attrs__", ())]:
        return [getattr(node, name) for name in names], lambda new: _with_fields(node, names, new)
    if expand_composites and isinstance(node, CompositeTensor):
        return [*node.components], node.spec.from_components
    if expand_composites and isinstance(node, TypeSpec) and not isinstance(node, TensorSpec):
        return [*node.component_specs], node.from_components
    return None


def _with_fields(node: Any, names: list[str], values: list[Any]) -> Any:
    rebuilt = copy.copy(node)
    for name, value in zip(names, values, strict=True):
        object.__setattr__(rebuilt, name, value)
    return rebuilt


def is_nested(seq: Any) -> bool:
    """Whether the value is a container of the kinds that nests are made of."""
    return _opened(seq, False) is not None


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves, in order. A mapping's come in the order of its sorted keys."""
    if (opened := _opened(structure, expand_composites)) is None:
        return [structure]
    return [leaf for item in opened[0] for leaf in flatten(item, expand_composites)]


def pack_sequence_as(
    structure: Any, flat_sequence: Sequence[Any], expand_composites: bool = False
) -> Any:
    """The structure with its leaves replaced, in order."""
    expected = len(flatten(structure, expand_composites))
    if expected != len(flat_sequence):
        raise ValueError(f"The structure has {expected} leaves, but got {len(flat_sequence)}.")
    leaves = iter(flat_sequence)

    def packed(node: Any) -> Any:
        if (opened := _opened(node, expand_composites)) is None:
            return next(leaves)
        items, rebuild = opened
        return rebuild([packed(item) for item in items])

    return packed(structure)


def map_structure(
    func: Callable[..., Any],
    *structure: object,
    check_types: bool = True,
    expand_composites: bool = False,
) -> Any:
    """Call the function on the leaves that the structures have in each place.

    Args:
        func: Takes one leaf from each structure.
        *structure: Tuples, lists and dicts that are nested alike.
        check_types: Whether a list in one and a tuple in another is an error.
        expand_composites: Whether ragged and sparse tensors are opened into their components.

    >>> tf.nest.map_structure(lambda a, b: a + b, {"x": (1, 2)}, {"x": (10, 20)})
    {'x': (11, 22)}
    """
    if not structure:
        raise ValueError("map_structure needs at least one structure.")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand_composites)
    columns = [flatten(each, expand_composites) for each in structure]
    results = [func(*leaves) for leaves in zip(*columns, strict=True)]
    return pack_sequence_as(structure[0], results, expand_composites)


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise ValueError if the nesting differs, and TypeError if only the containers do."""

    def plain(node: Any) -> Any:
        if (opened := _opened(node, expand_composites)) is None:
            return node
        items, rebuild = opened
        return (rebuild if nest.is_nested(node) else list)([plain(item) for item in items])

    nest.assert_same_structure(plain(nest1), plain(nest2), check_types)
