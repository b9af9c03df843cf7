"""The ops behind `+`, `-`, `*`, `/`, `//` and `%`, and their near relations."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.errors import InvalidArgumentError
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients
from minitf._src.graph.scope import bad_type, bad_value
from minitf._src.graph.tensor import EagerTensor, Operand, Tensor
from minitf._src.ops.arrays.filling import zeros_like
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor
from minitf._src.ops.dispatch import first_composite, on_values
from minitf._src.ops.elementwise import Elementwise, apply_accepted, broadcasting_specs, elementwise
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.complex_numbers import ComplexMul
from minitf._src.runtime.native.builder import by_kernel
from minitf._src.runtime.native.values import Value


class AddV2(Elementwise):
    kernel = np.add
    accepts = (*dtypes.NUMBERS, dtypes.string, *dtypes.COMPLEX)
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy, dy


class Sub(Elementwise):
    kernel = np.subtract
    accepts = dtypes.SUMMABLE
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy, -dy


class Mul(Elementwise):
    kernel = np.multiply
    accepts = (*dtypes.NUMBERS, dtypes.bool, *dtypes.COMPLEX)
    works_in_place = True

    def on_complex(self, *operands: Tensor) -> Tensor:
        return ComplexMul()(*operands)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), *broadcasting_specs(draw, [draw.choice((*dtypes.NUMBERS, dtypes.bool))] * 2)

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy * y, dy * x


class RealDiv(Elementwise):
    kernel = np.divide
    accepts = dtypes.INEXACT
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        y = where((dy == 0) & (y == 0), 1, y)  # As in `chained`.
        return dy / y, -chained(dy, z) / y


class Neg(Elementwise):
    kernel = np.negative
    accepts = dtypes.SIGNED + dtypes.COMPLEX

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (-dy,)


class FloorDiv(Elementwise):
    arity = 2
    can_raise = True

    def kernel(self, x: Array, y: Array) -> Array:
        if x.dtype.kind == "f":
            return np.floor(x / y)
        return np.floor_divide(x, _divisor(x, y))

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return None, None

    native = by_kernel


class FloorMod(Elementwise):
    arity = 2
    can_raise = True

    def kernel(self, x: Array, y: Array) -> Array:
        if x.dtype.kind == "f":
            return np.mod(x, y)
        # NumPy's integer division by a scalar is several times faster than its remainder.
        return np.subtract(x, np.multiply(np.floor_divide(x, _divisor(x, y)), y))

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy, chained(-dy, x // y)

    native = by_kernel


class TruncateDiv(Elementwise):
    arity = 2
    can_raise = True

    def kernel(self, x: Array, y: Array) -> Array:
        if x.dtype.kind == "f":
            return np.trunc(x / y)
        return np.floor_divide(np.subtract(x, np.fmod(x, _divisor(x, y))), y)

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return None, None

    native = by_kernel


class TruncateMod(Elementwise):
    arity = 2
    can_raise = True

    def kernel(self, x: Array, y: Array) -> Array:
        return np.fmod(x, y if x.dtype.kind == "f" else _divisor(x, y))

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dy, chained(-dy, truncatediv(x, y))

    native = by_kernel


class DivNoNan(Elementwise):
    arity = 2
    accepts = dtypes.INEXACT

    def kernel(self, x: Array, y: Array) -> Array:
        return np.where(y == 0, 0, x / y)

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return self(dy, y), -dy * self(z, y)

    native = by_kernel


class MulNoNan(Elementwise):
    arity = 2
    accepts = dtypes.FLOATS

    def kernel(self, x: Array, y: Array) -> Array:
        return np.where(y == 0, 0, x * y)

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return self(dy, y), self(x, dy)

    native = by_kernel


def chained(dy: Tensor, slope: Tensor) -> Tensor:
    """dy * slope, for a slope that may not be finite. What was masked out must not become NaN."""
    if dy.dtype.is_complex:
        return dy * where((dy == 0) & (slope * 0 != 0), 0, slope)
    return MulNoNan()(slope, dy)


def _divisor(x: Array, y: Array) -> Array:
    if isinstance(y, Value):
        y.b.require_all(y != 0)
    elif x.size and not (y.all() if y.ndim else y):
        raise ValueError("Integer division by zero.")
    return y


def subtract(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x - y."""
    return elementwise(Sub(), x, y)


def multiply(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * y."""
    return elementwise(Mul(), x, y)


def floordiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, rounded toward minus infinity."""
    return elementwise(FloorDiv(), x, y)


def floormod(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The remainder of `floordiv`, with the sign of y."""
    return elementwise(FloorMod(), x, y)


def truncatediv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, rounded toward zero."""
    return elementwise(TruncateDiv(), x, y)


def truncatemod(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The remainder of `truncatediv`, with the sign of x."""
    return elementwise(TruncateMod(), x, y)


def realdiv(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, for floats."""
    return elementwise(RealDiv(), x, y)


def multiply_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * y, but 0 wherever y is 0, even if x is not finite."""
    return elementwise(MulNoNan(), x, y)


def negative(x: TensorLike, name: str | None = None) -> Tensor:
    """-x."""
    return elementwise(Neg(), x)


_ADD, _REAL_DIV, _DIV_NO_NAN = AddV2(), RealDiv(), DivNoNan()
_ANY_NUMBERS = (*dtypes.SUMMABLE, dtypes.bfloat16)


def add(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x + y. Strings are joined.

    Args:
        x: Numbers or strings.
        y: A tensor of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.add([1, 2], 10).numpy().tolist()
    [11, 12]
    """
    try:
        return elementwise(_ADD, x, y)
    except TypeError as error:
        # Here alone, TensorFlow leaves it to the op to refuse a plain value of the wrong kind.
        if isinstance(x, EagerTensor) and not isinstance(y, Operand):
            raise bad_type(str(error)) from None
        raise


def divide(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y. Integers of up to 16 bits give float32, and wider ones float64."""
    return _in_floats(_REAL_DIV, x, y)


def divide_no_nan(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, but 0 wherever y is 0."""
    return _in_floats(_DIV_NO_NAN, x, y)


def reciprocal_no_nan(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / x, but 0 wherever x is 0."""
    return elementwise(_DIV_NO_NAN, 1, x)


@on_values("x", "y")
def _in_floats(division: Elementwise, x: Any, y: Any) -> Tensor:
    try:
        x, y = convert_alike(division.type, (x, y), _ANY_NUMBERS)
    except InvalidArgumentError as error:  # TensorFlow checks this in Python, even when eager.
        raise TypeError(str(error)) from None
    if x.dtype.is_integer:
        wide = dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
        x, y = cast(x, wide), cast(y, wide)
    return apply_accepted(division, division.accepts, x, y)


def scalar_mul(scalar: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """scalar * x, where the first must have no axes."""
    factor = convert_to_tensor(scalar, dtype_hint=getattr(x, "dtype", None))
    factor.shape.assert_has_rank(0)
    return multiply(factor, x)


def add_n(inputs: Iterable[Any], name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape."""
    terms = list(inputs)
    if not terms:
        raise ValueError("tf.add_n needs a list of at least one tensor.")
    if first_composite(terms) is None:
        terms = convert_alike("AddN", terms, _ANY_NUMBERS)
        if not all(term.shape.is_compatible_with(terms[0].shape) for term in terms):
            shapes = ", ".join(str(term.shape) for term in terms)
            raise bad_value(f"tf.add_n needs tensors of one shape, but got {shapes}.")
    return functools.reduce(add, terms)


def polyval(coeffs: list[Any], x: TensorLike, name: str | None = None) -> Tensor:
    """A polynomial's value at x. The coefficient of the highest power comes first."""
    if not isinstance(coeffs, list):
        raise ValueError(f"`coeffs` must be a list, not a {type(coeffs).__name__}.")
    x, *terms = convert_alike("polyval", (x, *coeffs), _ANY_NUMBERS)
    return functools.reduce(lambda total, term: total * x + term, terms) if terms else zeros_like(x)
