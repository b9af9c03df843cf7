"""Python's operators on tensors and Variables, all bound here."""

from collections.abc import Callable
from typing import Any

from minitf.graph.tensor import Operand
from minitf.ops.math import arithmetic


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda y, x: function(x, y)


_BOTH_WAYS: dict[str, Callable[..., Any]] = {
    "add": arithmetic.add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "truediv": arithmetic.divide,
    "floordiv": arithmetic.floordiv,
    "mod": arithmetic.floormod,
}
_ONE_WAY: dict[str, Callable[..., Any]] = {
    "neg": arithmetic.negative,
}

for _name, _function in (_BOTH_WAYS | _ONE_WAY).items():
    setattr(Operand, f"__{_name}__", _function)
for _name, _function in _BOTH_WAYS.items():
    setattr(Operand, f"__r{_name}__", _reflected(_function))
