"""A function under the parameters that it had in TensorFlow 1."""

import inspect
from collections.abc import Callable
from typing import Any

from minitf._src.core.missing import refuse_arguments


def respelled(function: Callable[..., Any], name: str, parameters: str) -> Callable[..., Any]:
    """`parameters` are the old ones, in order.

    `old>new` has been renamed, and `~old` cannot change a result. One that the function no longer
    has is refused, unless it is None or False.
    """
    renamed = {}
    for each in parameters.split():
        old, _, new = each.lstrip("~").partition(">")
        renamed[old] = None if each[0] == "~" else new or old
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(old, kind, default=None) for old in renamed])
    accepted = inspect.signature(function).parameters

    def with_old_parameters(*args: Any, **kwargs: Any) -> Any:
        given: dict[str, Any] = {}
        required: dict[str, Any] = {}
        for old, value in signature.bind(*args, **kwargs).arguments.items():
            if (new := renamed[old]) is None:
                continue
            if value is None:  # That asks for the default, if there is one.
                if new in accepted and accepted[new].default is inspect.Parameter.empty:
                    required[new] = None
                continue
            if new in given:
                raise ValueError(f"{name} was given `{new}` under two names.")
            if new in accepted:
                given[new] = value
            elif new != "name":
                refuse_arguments(name, **{old: value is not False})
        return function(**required | given)

    with_old_parameters.__name__ = with_old_parameters.__qualname__ = name
    with_old_parameters.__doc__ = function.__doc__
    vars(with_old_parameters)["__signature__"] = signature
    return with_old_parameters
