"""Converted `and`, `or`, `not`, conditional expressions, chained comparisons and `assert`."""

from collections.abc import Callable
from typing import Any

from minitf._src.functions.branching import select
from minitf._src.functions.carried import as_condition
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import Operand
from minitf._src.ops.math import Assert

Deferred = Callable[[], Any]


def is_traced(value: Any) -> bool:
    """Whether the graph, and not Python, must decide on the value."""
    return isinstance(value, Operand) and scope.graph is not None


def if_exp(test: Any, body: Deferred, orelse: Deferred) -> Any:
    if not is_traced(test):
        return body() if test else orelse()
    branches: Any = {"if_false": lambda: [orelse()], "if_true": lambda: [body()]}
    return select(as_condition(test), branches, ["The expression"])[0]


def and_(first: Any, second: Deferred) -> Any:
    return if_exp(first, second, lambda: first)


def or_(first: Any, second: Deferred) -> Any:
    return if_exp(first, lambda: first, second)


def not_(value: Any) -> Any:
    if not is_traced(value):
        return not value
    return ~(value if value.dtype.is_bool else as_condition(value))


def chain(left: Any, compare: Callable[[Any, Any], Any], right: Deferred, *rest: Any) -> Any:
    """`left < right < ...`, which evaluates each operand at most once."""
    holds = compare(left, value := right())
    return and_(holds, lambda: chain(value, *rest)) if rest else holds


def assert_(test: Any, *message: Deferred) -> None:
    if is_traced(test):
        Assert(as_condition(test), [each() for each in message] or ["assertion failed"])
    elif not test:
        raise AssertionError(*(each() for each in message))
