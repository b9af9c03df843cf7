"""Ops that compute. `__all__` lists the top-level `tf.*` names."""

from minitf.ops.math.arithmetic import add, divide, multiply, negative, subtract
from minitf.ops.math.assertions import Assert
from minitf.ops.math.comparison import (
    clip_by_value,
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    maximum,
    minimum,
    not_equal,
    where,
)
from minitf.ops.math.logic import logical_and, logical_not, logical_or
from minitf.ops.math.matrix_product import matmul
from minitf.ops.math.powers import exp, pow, sqrt, square
from minitf.ops.math.reductions import (
    argmax,
    argmin,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from minitf.ops.math.rounding import abs, floor, round, sign

__all__ = [
    "Assert",
    "abs",
    "add",
    "argmax",
    "argmin",
    "clip_by_value",
    "divide",
    "equal",
    "exp",
    "floor",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "matmul",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "not_equal",
    "pow",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "round",
    "sign",
    "sqrt",
    "square",
    "subtract",
    "where",
]
