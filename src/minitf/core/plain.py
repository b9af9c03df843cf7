"""Plain data: the classes that a file may hold. Loading builds these and nothing else."""

import dataclasses
from typing import Any, ClassVar

CLASSES: dict[str, type["Plain"]] = {}


class Plain:
    """A dataclass that is saved as its name and its fields, so neither may change once released.

    A field holds None, a bool, number, str or bytes, a DType, shape, spec, array or eager tensor,
    another Plain, or a nest of those. One with `init=False` is not saved, and one with
    `compare=False` is left out of fingerprints.
    """

    __slots__ = ()
    has_identity: ClassVar[bool] = False  # Whether it changes, so that an equal one is not it.

    def saved_fields(self) -> dict[str, Any]:
        """The arguments that build it again. Those at their defaults are left out."""
        values = ((f, getattr(self, f.name)) for f in dataclasses.fields(self) if f.init)  # type: ignore[arg-type]
        return {field.name: value for field, value in values if value is not field.default}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        CLASSES[stored_name(cls)] = cls


def stored_name(kind: type) -> str:
    """minitf's own classes go by their bare names, so that they can move between modules."""
    is_ours = kind.__module__.startswith("minitf.")
    return kind.__name__ if is_ours else f"{kind.__module__}.{kind.__qualname__}"
