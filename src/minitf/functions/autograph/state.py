"""The variables that a block sets, which tracing must read, replace and put back."""

import contextlib
from collections.abc import Callable, Sequence
from types import CellType
from typing import Any

from minitf.functions.autograph.source import RUNTIME
from minitf.functions.carried import Blank

UNSET = Blank()


class Attribute:
    """A place that holds a value. `where` gives the object and the name."""

    read: Any = staticmethod(getattr)
    write: Any = staticmethod(setattr)
    delete: Any = staticmethod(delattr)

    def __init__(self, name: str, where: Callable[[], tuple[Any, Any]]) -> None:
        self.name, self.where = name, where

    def get(self) -> Any:
        try:
            return self.read(*self.where())
        except (AttributeError, LookupError, NameError, ValueError):
            return UNSET

    def set(self, value: Any) -> None:
        if value is not UNSET:
            self.write(*self.where(), value)
        elif self.get() is not UNSET:
            with contextlib.suppress(AttributeError):
                self.delete(*self.where())


class Item(Attribute):
    read = staticmethod(lambda owner, key: owner[key])
    write = staticmethod(lambda owner, key, value: owner.__setitem__(key, value))
    delete = staticmethod(lambda owner, key: owner.__delitem__(key))


def _variable(name: str, cell: CellType) -> Attribute:
    return Attribute(name, lambda: (cell, "cell_contents"))


class State:
    """`variables` is never called: its closure holds the cells of the variables."""

    def __init__(self, variables: Any, carried: str, *places: Attribute) -> None:
        self._given = variables, carried, places

    def copy(self) -> "State":
        return State(*self._given[:2], *self._given[2])

    def open(self) -> None:
        """Note the values now. Python's own branches and loops never get this far."""
        variables, carried, places = self._given
        cells = zip(variables.__code__.co_freevars, variables.__closure__ or (), strict=True)
        own = [_variable(name, cell) for name, cell in cells]
        self.carried = [*(each for each in own if each.name in carried.split()), *places]
        self._before = [(place, place.get()) for place in (*own, *places)]

    @property
    def names(self) -> list[str]:
        return [place.name for place in self.carried]

    def get(self) -> list[Any]:
        return [place.get() for place in self.carried]

    def set(self, values: Sequence[Any] | None = None) -> None:
        """Put back what `open` saw, and then give the carried places these values."""
        for place, value in (*self._before, *zip(self.carried, values or (), strict=False)):
            place.set(value)


def spoken(name: str) -> str:
    """How a message refers to a variable."""
    return "The return value" if name == f"{RUNTIME}result" else f"The variable {name!r}"
