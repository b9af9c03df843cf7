"""NumPy's ufuncs as instructions. Each gives NumPy's bits, for NaN and overflow too."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.runtime.native.scalars import BOOL, Item, Scalar, llvm_type, ref, select

Rule = Callable[..., Item]  # Of operands of one dtype, of which at least one is a Scalar.


def _symbolic(*operands: Item) -> Scalar:
    return max((x for x in operands if type(x) is Scalar), key=lambda x: x.lanes)


def _spread(x: Item, like: Scalar) -> str:
    """The operand's name, with as many lanes as the other has."""
    if like.lanes == getattr(x, "lanes", 1):
        return ref(x, like.dtype)
    b, kind, lanes = like.b, llvm_type(like.dtype, like.lanes), like.lanes
    item = f"{llvm_type(like.dtype)} {ref(x, like.dtype)}"
    first = b.pure(f"insertelement {kind} poison, {item}, i32 0", like.dtype, lanes)
    text = f"shufflevector {first}, {kind} poison, <{lanes} x i32> zeroinitializer"
    return b.pure(text, like.dtype, lanes).name


def _instruction(gives: Any = None, **by_kind: str) -> Rule:
    """`by_kind` has a name for floats, and for signed, unsigned and bool operands."""
    names = {kind: name for kinds, name in by_kind.items() for kind in kinds}

    def emit(*operands: Item) -> Scalar:
        x = _symbolic(*operands)
        listed = ", ".join(_spread(each, x) for each in operands)
        text = f"{names[x.dtype.kind]} {llvm_type(x.dtype, x.lanes)} {listed}"
        return x.b.pure(text, gives or x.dtype, x.lanes)

    return emit


def intrinsic(name: str) -> Rule:
    def emit(*operands: Item) -> Scalar:
        x = _symbolic(*operands)
        kind, full_name = llvm_type(x.dtype), f"llvm.{name}.f{8 * x.itemsize}"
        x.b.declare(f"{kind} @{full_name}({', '.join([kind] * len(operands))})")
        listed = ", ".join(f"{kind} {ref(each, x.dtype)}" for each in operands)
        return x.b.pure(f"call {kind} @{full_name}({listed})", x.dtype)

    return emit


def _comparison(name: str) -> Rule:
    return _instruction(BOOL, f=f"fcmp o{name}", i=f"icmp s{name}", ub=f"icmp u{name}")


def _by_kind(floats: Rule, others: Rule) -> Rule:
    return lambda x, *rest: (floats if x.dtype.kind == "f" else others)(x, *rest)


def _rounding(name: str) -> Rule:
    return _by_kind(intrinsic(name), lambda x: x)


_quotient = _instruction(i="sdiv", u="udiv")
_shift_left, _shift_right = _instruction(iu="shl"), _instruction(i="ashr", u="lshr")
_and, _or, _xor = (_instruction(iub=name) for name in ("and", "or", "xor"))


def _truncated_quotient(x: Item, y: Item) -> Item:
    """The processor would trap on a divisor of 0, and on the least integer over -1."""
    is_trap = (y == 0) | (y == -1 if y.dtype.kind == "i" else False)
    return select(is_trap, x * y, _quotient(x, select(is_trap, y.dtype.type(1), y)))


def _truncated_remainder(x: Item, y: Item) -> Item:
    return select(y == 0, y, x - _truncated_quotient(x, y) * y)


def _floored_quotient(x: Item, y: Item) -> Item:
    is_over = (_truncated_remainder(x, y) != 0) & ((x < 0) ^ (y < 0))
    return _truncated_quotient(x, y) - is_over.astype(x.dtype)


def _shifted_right(x: Item, y: Item) -> Item:
    is_within = (y >= 0) & (y < 8 * x.itemsize)
    return select(
        is_within, _shift_right(x, y), -(x < 0).astype(x.dtype) if x.dtype.kind == "i" else 0
    )


RULES: dict[np.ufunc, Rule] = {
    np.add: _instruction(f="fadd", iu="add", b="or"),
    np.subtract: _instruction(f="fsub", iu="sub"),
    np.multiply: _instruction(f="fmul", iu="mul", b="and"),
    np.divide: _instruction(f="fdiv"),
    np.negative: _by_kind(_instruction(f="fneg"), lambda x: 0 - x),
    np.absolute: _by_kind(intrinsic("fabs"), lambda x: select(x < 0, -x, x)),
    np.sign: lambda x: select(x > 0, 1, select(x < 0, x.dtype.type(-1), select(x == 0, 0, x))),
    np.square: lambda x: x * x,
    np.sqrt: intrinsic("sqrt"),
    np.reciprocal: lambda x: 1 / x,
    np.copysign: intrinsic("copysign"),
    np.floor: _rounding("floor"),
    np.ceil: _rounding("ceil"),
    np.trunc: _rounding("trunc"),
    np.rint: _rounding("rint"),
    np.equal: _instruction(BOOL, f="fcmp oeq", iub="icmp eq"),
    np.not_equal: _instruction(BOOL, f="fcmp une", iub="icmp ne"),
    np.less: _comparison("lt"),
    np.less_equal: _comparison("le"),
    np.greater: _comparison("gt"),
    np.greater_equal: _comparison("ge"),
    np.maximum: lambda x, y: select(x != x, x, select(x > y, x, y)),
    np.minimum: lambda x, y: select(x != x, x, select(x < y, x, y)),
    np.fmin: lambda x, y: select(y != y, x, select(x < y, x, y)),
    np.isnan: lambda x: x != x,
    np.isinf: lambda x: abs(x) == np.inf,
    np.isfinite: lambda x: abs(x) < np.inf,
    np.bitwise_and: _and,
    np.bitwise_or: _or,
    np.bitwise_xor: _xor,
    np.invert: lambda x: x ^ ~x.dtype.type(0),
    np.logical_and: _and,
    np.logical_or: _or,
    np.logical_xor: _xor,
    np.logical_not: lambda x: ~x,
    np.left_shift: lambda x, y: select((y >= 0) & (y < 8 * x.itemsize), _shift_left(x, y), 0),
    np.right_shift: _shifted_right,
}
# For floats, these are left to NumPy's own loops, as everything that is missing above is.
INTEGER_RULES: dict[np.ufunc, Rule] = {
    np.fmod: _truncated_remainder,
    np.floor_divide: _floored_quotient,
    np.remainder: lambda x, y: select(y == 0, y, x - _floored_quotient(x, y) * y),
}


def rule_for(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Rule | None:
    return RULES.get(ufunc) or (INTEGER_RULES.get(ufunc) if dtype.kind in "iu" else None)
