"""`tf.Module`: an object that can list the Variables among its attributes."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from minitf._src.core import nest
from minitf._src.functions import scopes
from minitf._src.functions.autograph import converted
from minitf._src.ops.variables import NAME_PREFIX, Variable

# By a module's id: what gives the attributes that it gets later their values from a checkpoint.
AWAITED: dict[int, Callable[[str, Any], None]] = {}


class Module:
    """Finds Variables and other Modules in its attributes, and in lists and dicts of them.

    Args:
        name: A Python identifier. By default, it is made from the class's name.

    >>> model = tf.Module()
    >>> model.weights = [tf.Variable(1.0), tf.Variable(2.0, trainable=False)]
    >>> len(model.variables), len(model.trainable_variables)
    (2, 1)
    """

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not name.isidentifier():
            raise ValueError(f"A Module's name must be a Python identifier, not {name!r}.")
        self._name, self._outer_scope = name, NAME_PREFIX.get()

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if (restore := AWAITED.get(id(self))) is not None:
            restore(name, value)

    @property
    def name(self) -> str:
        """The given name, or else the class's in snake case."""
        default = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", type(self).__name__)
        return getattr(self, "_name", None) or default.lower()

    @property
    def name_scope(self) -> scopes.name_scope:
        """A block whose Variables are named after this module."""
        return scopes.name_scope(f"{getattr(self, '_outer_scope', '')}{self.name}/")

    @classmethod
    def with_name_scope(cls, method: Any) -> Any:
        """Decorates a method, to run it in the module's `name_scope`."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return converted(method)(self, *args, **kwargs)

        return scoped

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Its own Variables by attribute name, and then those of each submodule."""
        return tuple(each for each in _reached(self, set()) if isinstance(each, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if not variable.trainable)

    @property
    def submodules(self) -> tuple["Module", ...]:
        return tuple(each for each in _reached(self, {id(self)}) if isinstance(each, Module))


def _reached(module: Module, seen: set[int]) -> Iterator[Any]:
    found = list(_held(vars(module), seen))
    yield from found
    for each in found:
        if isinstance(each, Module):
            yield from _reached(each, seen)


def _held(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) not in seen:
        if isinstance(value, Variable | Module):
            seen.add(id(value))
            yield value
        elif nest.is_nested(value):
            seen.add(id(value))
            for child in attributes_of(value).values():
                yield from _held(child, seen)


def attributes_of(container: Any) -> dict[Any, Any]:
    """A container's items in a fixed order, even if its keys cannot be compared."""
    try:
        return nest.children(container)
    except TypeError:
        return dict(container)
