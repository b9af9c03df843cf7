"""The classes that a file may hold. Loading builds these and nothing else."""

import dataclasses
from functools import cached_property
from typing import Any, Self

CLASSES: dict[str, type["Savable"]] = {}
# What others leave on a stage, and it can do without.
_NOTES = ("optimized", "fingerprint", "room", "origins")


class Savable:
    """A dataclass that can be stored. `archive/schema.py` says how, for each of minitf's own.

    A field holds None, a bool, number, str or bytes, a DType, shape, spec, array or eager tensor,
    another Savable, or a nest of those.
    """

    __slots__ = ()

    def as_saved(self) -> Self:
        """What to store in its place: something smaller may do as well."""
        return self

    def saved_fields(self) -> dict[str, Any]:
        """The arguments that build it again, but for those at their defaults."""
        fields = (field for field in dataclasses.fields(self) if field.init)  # type: ignore[arg-type]
        values = ((field, getattr(self, field.name)) for field in fields)
        return {field.name: value for field, value in values if value is not field.default}

    def __getstate__(self) -> Any:
        """For `pickle`: without what was worked out from it, which may hold generated code."""
        state = super().__getstate__()
        if not isinstance(state, dict):
            return state
        return {
            name: {} if name == "derived" else value
            for name, value in state.items()
            if name not in _NOTES
            and not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        CLASSES[class_name(cls)] = cls


def is_ours(kind: type) -> bool:
    return kind.__module__.startswith("minitf.")


def class_name(kind: type) -> str:
    """minitf's own classes go by their bare names, so that they can move between modules."""
    return kind.__name__ if is_ours(kind) else f"{kind.__module__}.{kind.__qualname__}"
