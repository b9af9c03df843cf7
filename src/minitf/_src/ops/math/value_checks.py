"""The assertions of `tf.debugging` about values. A failure shows the items at fault."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_one
from minitf._src.ops.dispatch import first_composite, on_values
from minitf._src.ops.math.assertions import check, preface
from minitf._src.ops.math.comparison import (
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    not_equal,
)
from minitf._src.ops.math.rounding import abs, is_finite

Compare = Callable[[Any, Any], Tensor]


def _lined_up(*operands: Any) -> Sequence[Any]:
    """Dense operands as they are, and otherwise what each has for every stored value."""
    if (found := first_composite(operands)) is None:
        return operands
    flat: list[Any] = []

    def collect(*values: Any) -> Any:
        flat.extend(values)
        return equal(values[0], values[-1])

    found.map_values(collect, operands)
    return flat


def _between(compare: Compare, sign: str) -> Callable[..., None]:
    def function(
        x: TensorLike,
        y: TensorLike,
        message: TensorLike | None = None,
        summarize: int | None = None,
        name: str | None = None,
    ) -> None:
        x, y = convert_alike(f"Asserting x {sign} y", _lined_up(x, y))
        data = [*preface(message), f"Condition x {sign} y did not hold: x =", x, "and y =", y]
        check(compare(x, y), data, summarize, itemwise=True)

    function.__doc__ = f"Raise InvalidArgumentError unless x {sign} y for every item."
    return function


def _against_zero(compare: Compare, sign: str) -> Callable[..., None]:
    def function(
        x: TensorLike,
        message: TensorLike | None = None,
        summarize: int | None = None,
        name: str | None = None,
    ) -> None:
        x = convert_one(f"Asserting x {sign} 0", _lined_up(x)[0], dtypes.NUMBERS)
        data = [*preface(message), f"Condition x {sign} 0 did not hold: x =", x]
        check(compare(x, 0), data, summarize, itemwise=True)

    function.__doc__ = f"Raise InvalidArgumentError unless x {sign} 0 for every item."
    return function


assert_equal = _between(equal, "==")
assert_less = _between(less, "<")
assert_less_equal = _between(less_equal, "<=")
assert_greater = _between(greater, ">")
assert_greater_equal = _between(greater_equal, ">=")
assert_positive = _against_zero(greater, ">")
assert_negative = _against_zero(less, "<")
assert_non_negative = _against_zero(greater_equal, ">=")
assert_non_positive = _against_zero(less_equal, "<=")


def assert_none_equal(
    x: TensorLike,
    y: TensorLike,
    summarize: int | None = None,
    message: TensorLike | None = None,
    name: str | None = None,
) -> None:
    """Raise InvalidArgumentError unless x != y for every item."""
    _between(not_equal, "!=")(x, y, message, summarize)


def assert_near(
    x: TensorLike,
    y: TensorLike,
    rtol: Any = None,
    atol: Any = None,
    message: TensorLike | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> None:
    """Raise InvalidArgumentError unless abs(x - y) <= atol + rtol * abs(y) for every item.

    Each tolerance defaults to ten times the dtype's epsilon.
    """
    x, y = convert_alike("assert_near", _lined_up(x, y), dtypes.FLOATS)
    default = 10 * np.finfo(x.dtype.storage).eps
    allowed = (default if rtol is None else rtol) * abs(y) + (default if atol is None else atol)
    data = [*preface(message), "x and y are not equal to tolerance: x =", x, "and y =", y]
    check(abs(x - y) <= allowed, data, summarize, itemwise=True)


@on_values("tensor")
def check_numerics(tensor: TensorLike, message: str, name: str | None = None) -> Tensor:
    """The tensor itself. Raises InvalidArgumentError if it holds a NaN or an infinity."""
    x = convert_one("CheckNumerics", tensor, dtypes.FLOATS)
    check(is_finite(x), [f"{message} : Tensor had NaN or Inf values:", x], itemwise=True)
    return x


def assert_all_finite(x: TensorLike, message: str, name: str | None = None) -> Tensor:
    """x itself. Raises InvalidArgumentError if it holds a NaN or an infinity."""
    return check_numerics(x, message)
