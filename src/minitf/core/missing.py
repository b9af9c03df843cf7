"""What minitf says when a TensorFlow name, an argument or an optional library is not there."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import NoReturn


def missing_names(namespace: str) -> Callable[[str], NoReturn]:
    """A module `__getattr__` that says that minitf lacks the name."""

    def refuse(name: str) -> NoReturn:
        spelled = namespace.replace("minitf", "tf", 1)
        raise AttributeError(
            f"minitf has no {spelled}.{name}. It covers a part of TensorFlow's API; "
            f"dir({spelled}) lists what is here."
        )

    return refuse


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
