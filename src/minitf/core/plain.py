"""Plain data: the classes that a file may hold. Loading builds these and nothing else."""

from typing import Any

CLASSES: dict[str, type["Plain"]] = {}


class Plain:
    """A dataclass that is saved as its name and its fields, so neither may change once released.

    A field holds None, a bool, number, str or bytes, a DType, shape, spec, array or eager tensor,
    another Plain, or a tuple, list or dict of those.
    """

    __slots__ = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        CLASSES[stored_name(cls)] = cls


def stored_name(kind: type) -> str:
    """minitf's own classes go by their bare names, so that they can move between modules."""
    is_ours = kind.__module__.startswith("minitf.")
    return kind.__name__ if is_ours else f"{kind.__module__}.{kind.__qualname__}"
