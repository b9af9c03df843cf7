"""What minitf says when a method, an argument or an optional library is not there."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING, Any


def _no_member(kind: type, name: str) -> AttributeError:
    if name.startswith("_") or not kind.__module__.startswith("minitf."):
        return AttributeError(f"{kind.__name__!r} object has no attribute {name!r}")
    return AttributeError(
        f"minitf has no {kind.__name__}.{name}. It covers a part of TensorFlow's API; "
        "dir() of the object lists what is here."
    )


class NamesMissingMethods:
    """A base for classes that may have fewer methods than TensorFlow's of the same name."""

    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if hasattr(type(self), name):  # A property that failed: its own error says more.
                return object.__getattribute__(self, name)
            raise _no_member(type(self), name)


class NamesMissingClassMethods(type):
    """A metaclass that does the same, for classes whose static methods make their instances."""

    if not TYPE_CHECKING:  # Or mypy would allow any name.

        def __getattr__(cls, name: str) -> Any:
            raise _no_member(cls, name)


def refuse_arguments(function: str, **given: bool) -> None:
    """Refuse each argument marked True: ignoring it would change the result."""
    for argument, is_given in given.items():
        if is_given:
            raise NotImplementedError(f"minitf's {function} does not support this `{argument}`.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module}, which comes with minitf's `{extra}` extra. "
            f'In a clone of minitf, run: pip install ".[{extra}]"'
        ) from error
