"""Letting a composite tensor, such as a ragged one, supply its own version of a function."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from minitf._src.core.specs import CompositeTensor

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def composite_dispatch(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hand the call to `dispatch(name, ...)` of a composite that is an argument, or in one."""

    @functools.wraps(function)
    def dispatching(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for argument in (*args, *kwargs.values()) if kwargs else args:
            items: Any = argument if isinstance(argument, (list, tuple)) else (argument,)
            for item in items:
                if isinstance(item, CompositeTensor) and hasattr(item, "dispatch"):
                    return item.dispatch(function.__name__, *args, **kwargs)
        return function(*args, **kwargs)

    return dispatching
