"""Nests: tuples, lists, mappings, namedtuples and dataclasses, to any depth, around leaves.

A mapping's leaves come in the order of its sorted keys, but it is rebuilt in its written order.
"""

import collections
import dataclasses
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from minitf._src.core.specs import CompositeTensor, TypeSpec


def is_nested(seq: Any) -> bool:
    """Whether the value is a container of the kinds that nests are made of."""
    if isinstance(seq, tuple | list | Mapping):
        return True
    is_dataclass = hasattr(type(seq), "__dataclass_fields__")
    return is_dataclass and not isinstance(seq, TypeSpec | CompositeTensor)


def children(node: Any) -> dict[Any, Any]:
    """A container's items by key, field name or index, in the order of flattening."""
    if isinstance(node, tuple | list):
        return dict(zip(getattr(node, "_fields", range(len(node))), node, strict=True))
    if isinstance(node, Mapping):
        return {key: node[key] for key in sorted(node)}
    return {field.name: getattr(node, field.name) for field in dataclasses.fields(node)}


def with_children(node: Any, items: dict[Any, Any]) -> Any:
    """A container like `node` that holds other items."""
    kind = type(node)
    if isinstance(node, tuple | list):
        return kind(*items.values()) if hasattr(node, "_fields") else kind(items.values())
    if isinstance(node, collections.defaultdict):
        return kind(node.default_factory, {key: items[key] for key in node})
    if isinstance(node, Mapping):
        return kind({key: items[key] for key in node})
    # A dataclass's own __init__ may check or derive fields, which makes no sense for specs.
    rebuilt = object.__new__(kind)
    for name, item in items.items():
        object.__setattr__(rebuilt, name, item)
    return rebuilt


def map_children(function: Callable[[Any], Any], node: Any) -> Any:
    """A container like `node` that holds the function's result for each of its items."""
    return with_children(node, {key: function(child) for key, child in children(node).items()})


def copied(structure: Any) -> Any:
    """The same leaves in new containers, which may be changed in place."""
    return map_leaves(lambda leaf: leaf, structure)


def flatten(structure: Any) -> list[Any]:
    """The leaves, in order."""
    if not is_nested(structure):
        return [structure]
    return [leaf for child in children(structure).values() for leaf in flatten(child)]


def flatten_with_paths(structure: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf with the way to it, such as `['image'][0]`, for messages."""
    if not is_nested(structure):
        yield path, structure
        return
    for key, child in children(structure).items():
        is_field = isinstance(key, str) and not isinstance(structure, Mapping)
        yield from flatten_with_paths(child, f"{path}.{key}" if is_field else f"{path}[{key!r}]")


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any]) -> Any:
    """The structure with its leaves replaced, in order."""
    expected = len(flatten(structure))
    if expected != len(flat_sequence):
        raise ValueError(f"The structure has {expected} leaves, but got {len(flat_sequence)}.")
    leaves = iter(flat_sequence)
    return map_leaves(lambda _: next(leaves), structure)


def map_leaves(function: Callable[..., Any], shallow: Any, *others: Any) -> Any:
    """Call the function on each leaf of `shallow` and on whatever the others have there."""
    if not is_nested(shallow):
        return function(shallow, *others)
    items = children(shallow)
    rest = [children(other) if is_nested(other) else None for other in others]
    for other, theirs in zip(others, rest, strict=True):
        if theirs is None or theirs.keys() != items.keys():
            # A plain sequence may stand for a namedtuple.
            if not isinstance(other, tuple | list) or not isinstance(shallow, tuple | list):
                raise ValueError(_differ(shallow, other))
            if len(other) != len(items):
                raise ValueError(_differ(shallow, other))
    columns = [
        other if isinstance(other, tuple | list) else children(other).values() for other in others
    ]
    mapped = {
        key: map_leaves(function, *parts)
        for key, *parts in zip(items, items.values(), *columns, strict=True)
    }
    return with_children(shallow, mapped)


def map_structure(func: Callable[..., Any], *structure: Any, check_types: bool = True) -> Any:
    """Call the function on the leaves that the structures have in each place."""
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types)
    return map_leaves(func, *structure)


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True) -> None:
    """Raise ValueError if the nesting differs, and TypeError if only the containers do."""
    if outline(nest1, False) != outline(nest2, False):
        raise ValueError(_differ(nest1, nest2))
    if check_types and outline(nest1) != outline(nest2):
        raise TypeError(_differ(nest1, nest2))


def outline(node: Any, typed: bool = True) -> Hashable:
    """The nesting without its leaves: equal for structures that are the same."""
    if not is_nested(node):
        return None
    items = children(node)
    inner = tuple(outline(child, typed) for child in items.values())
    if isinstance(node, Mapping):
        return tuple(items), inner
    return (type(node).__name__, tuple(items), inner) if typed else inner


def identity(structure: Any) -> Hashable:
    """Equal for structures that are the same, and have equal leaves."""
    return outline(structure), tuple(flatten(structure))


class _Dot:
    def __repr__(self) -> str:
        return "."


def _differ(first: Any, second: Any) -> str:
    one, other = (map_leaves(lambda _: _Dot(), nest) for nest in (first, second))
    return f"The two structures differ: {one!r} and {other!r}."
