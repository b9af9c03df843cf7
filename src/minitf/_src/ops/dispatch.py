"""The one way in which a function takes ragged and sparse arguments.

A function marked `@composite_dispatch` is written for dense tensors, and another, marked
`@stands_in`, runs in its place for each kind of composite. `@on_values` needs no such rule: the
function works item by item, so it runs on the stored values.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, ParamSpec, TypeVar

from minitf._src.core.specs import CompositeTensor

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Rule = TypeVar("Rule", bound=Callable[..., Any])
_BY_NAME: dict[str, Callable[..., Any]] = {}


class HasValues(CompositeTensor):
    """A ragged or sparse tensor: dense values, and where each of them belongs."""

    __slots__ = ()
    advice: ClassVar[str]  # What to do about a function that has no rule for it.

    def map_values(self, function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """Call the function on the values of the operands, lined up with this one's."""
        raise NotImplementedError

    def dispatch(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call `tf.<name>`, if it is a function that takes ragged or sparse arguments."""
        if name not in _BY_NAME:
            raise _no_rule(name, self)
        return _BY_NAME[name](*args, **kwargs)


def _no_rule(name: str, found: HasValues) -> TypeError:
    return TypeError(f"minitf has no tf.{name} for a {type(found).__name__}. {found.advice}")


def first_composite(arguments: Sequence[Any]) -> HasValues | None:
    """The first ragged or sparse tensor that is an argument, or an item of one."""
    for argument in arguments:
        if isinstance(argument, HasValues):
            return argument
        if isinstance(argument, (list, tuple)):
            for item in argument:
                if isinstance(item, HasValues):
                    return item
    return None


def composite_dispatch(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hand a call with a ragged or sparse argument to the rule that `stands_in` for it."""
    rules: dict[type, Callable[..., Any]] = {}

    @functools.wraps(function)
    def dispatching(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        found = first_composite((*args, *kwargs.values()) if kwargs else args)
        if found is None:
            return function(*args, **kwargs)
        for kind in type(found).__mro__:
            if kind in rules:
                return rules[kind](*args, **kwargs)
        raise _no_rule(function.__name__, found)

    vars(dispatching)["_rules"] = rules
    _BY_NAME.setdefault(function.__name__, dispatching)
    return dispatching


def stands_in(kind: type[HasValues], *functions: Callable[..., Any]) -> Callable[[Rule], Rule]:
    """Make a rule take the functions' calls, with the same arguments, when one is of this kind."""

    def register(rule: Rule) -> Rule:
        for function in functions:
            vars(function)["_rules"][kind] = rule
        return rule

    return register


def on_values(*names: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Mark a function that works item by item on the named parameters, which broadcast."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        dispatching = composite_dispatch(function)
        signature = functools.cache(lambda: inspect.signature(function))

        @stands_in(HasValues, dispatching)
        def on_stored_values(*args: Any, **kwargs: Any) -> Any:
            call = signature().bind(*args, **kwargs)
            operands = [call.arguments[name] for name in names]
            found = next((x for x in operands if isinstance(x, HasValues)), None)
            if found is None:  # It is elsewhere, and converting it will say what is wrong.
                return function(*args, **kwargs)

            def on_flat(*flat: Any) -> Any:
                call.arguments.update(zip(names, flat, strict=True))
                return function(*call.args, **call.kwargs)

            return found.map_values(on_flat, operands)

        return dispatching

    return decorate
