"""What minitf says when an argument of TensorFlow's or an optional library is not there."""

import importlib
from types import ModuleType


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
