"""The process's functions by name. It holds none of them: a name goes with its last holder."""

from __future__ import annotations

import itertools
import weakref
from typing import TYPE_CHECKING

from minitf._src.core.errors import FailedPreconditionError

if TYPE_CHECKING:
    from minitf._src.graph.function_def import FunctionDef

FUNCTIONS: weakref.WeakValueDictionary[str, FunctionDef] = weakref.WeakValueDictionary()
_uids = itertools.count(1)


def unique_name(stem: str) -> str:
    """The stem and a number that no other function of this process has had."""
    while (name := f"{stem}_{next(_uids)}") in FUNCTIONS:
        pass  # A loaded function may have brought that name along.
    return name


def look_up(name: str | bytes) -> FunctionDef:
    text = name.decode() if isinstance(name, bytes) else name
    if (function := FUNCTIONS.get(text)) is None:
        raise FailedPreconditionError(
            f"No function named {text!r} is registered. A name lasts only while its "
            "ConcreteFunction, or an op that uses it, does; tf.context().list_functions() "
            "shows those there are."
        )
    return function
