"""The variables that a block sets, which tracing must read, replace and put back."""

import contextlib
import copy
import operator
from collections.abc import Callable, Sequence
from types import CellType
from typing import Any

from minitf._src.functions.autograph.source import RUNTIME
from minitf._src.functions.carried import Blank

UNSET = Blank()
_ABSENT = AttributeError, LookupError, NameError, ValueError


class Attribute:
    """A place that holds a value. `where` gives the object and the name."""

    read: Any = staticmethod(getattr)
    write: Any = staticmethod(setattr)
    delete: Any = staticmethod(delattr)

    def __init__(self, name: str, where: Callable[[], Any], moves: bool = False) -> None:
        """If it `moves`, the block may also point a variable in `where` at another object."""
        self.name, self.where, self.moves = name, where, moves

    def pinned(self) -> "Attribute":
        """The same place in the object that is there now, if any."""
        now = None, ""
        with contextlib.suppress(*_ABSENT, TypeError):
            now = self.where()
        return type(self)(self.name, lambda: now)

    def get(self) -> Any:
        try:
            return self.read(*self.where())
        except _ABSENT:
            return UNSET

    def set(self, value: Any) -> None:
        if value is not UNSET:
            self.write(*self.where(), value)
        elif self.get() is not UNSET:
            with contextlib.suppress(AttributeError):
                self.delete(*self.where())


class Item(Attribute):
    read, write, delete = operator.getitem, operator.setitem, operator.delitem


class Contents(Attribute):
    """All the items of a list or a dict, for a block that works out its keys as it goes."""

    @staticmethod
    def read(owner: Any, _: None) -> Any:
        return copy.copy(owner) if isinstance(owner, list | dict) else UNSET

    @staticmethod
    def write(owner: Any, _: None, items: Any) -> None:
        owner.clear()
        (owner.extend if isinstance(owner, list) else owner.update)(items)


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
        staying = [place for place in places if not place.moves]
        # One that moves is only put back: its variable carries the new value.
        moving = [place.pinned() for place in places if place.moves]
        self.carried = [*(each for each in own if each.name in carried.split()), *staying]
        self._before = [(place, place.get()) for place in (*own, *staying, *moving)]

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
