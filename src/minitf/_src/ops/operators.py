"""Python's operators on tensors and Variables, all bound here."""

from collections.abc import Callable
from typing import Any

from minitf._src.core.errors import InvalidArgumentError
from minitf._src.core.shapes import broadcast_shapes
from minitf._src.graph.tensor import Operand
from minitf._src.ops.arrays.slicing import getitem
from minitf._src.ops.conversion import convert_alike, convert_to_tensor
from minitf._src.ops.dispatch import first_composite
from minitf._src.ops.math import arithmetic, comparison, logic, matrix_product, powers, rounding


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda y, x: function(x, y)


def _equality(compare: Callable[[Any, Any], Any], if_unlike: bool) -> Callable[[Any, Any], Any]:
    """`==` or `!=`, which unlike tf.equal has an answer for None and for shapes that clash."""

    def operator(x: Any, y: Any) -> Any:
        if y is None:
            return if_unlike
        try:
            return compare(x, y)
        except (InvalidArgumentError, ValueError) as error:
            if first_composite((x, y)) is not None:  # Its rows are checked as the op runs.
                is_alike = not isinstance(y, Operand) or x.dtype is y.dtype
                if isinstance(error, InvalidArgumentError) and is_alike:
                    return convert_to_tensor(if_unlike)
                raise
            shapes = [each.shape for each in convert_alike("Equal", (x, y))]
            try:
                broadcast_shapes(*shapes)
            except ValueError:
                return convert_to_tensor(if_unlike)
            raise

    return operator


_BOTH_WAYS: dict[str, Callable[..., Any]] = {
    "add": arithmetic.add,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "truediv": arithmetic.divide,
    "floordiv": arithmetic.floordiv,
    "mod": arithmetic.floormod,
    "pow": powers.pow,
    "matmul": matrix_product.matmul,
    "and": logic.and_,
    "or": logic.or_,
    "xor": logic.xor,
}
_ONE_WAY: dict[str, Callable[..., Any]] = {
    "neg": arithmetic.negative,
    "abs": rounding.abs,
    "invert": logic.not_,
    "eq": _equality(comparison.equal, if_unlike=False),
    "ne": _equality(comparison.not_equal, if_unlike=True),
    "getitem": getitem,
    "lt": comparison.less,
    "le": comparison.less_equal,
    "gt": comparison.greater,
    "ge": comparison.greater_equal,
}

for _name, _function in (_BOTH_WAYS | _ONE_WAY).items():
    setattr(Operand, f"__{_name}__", _function)
for _name, _function in _BOTH_WAYS.items():
    setattr(Operand, f"__r{_name}__", _reflected(_function))
