"""Powers, roots, exponentials and logarithms."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor, is_tensor
from minitf._src.ops.elementwise import Elementwise, elementwise
from minitf._src.ops.math.arithmetic import chained, multiply_no_nan, subtract
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.complex_numbers import ComplexMul, conj
from minitf._src.runtime.native.builder import Builder, by_kernel
from minitf._src.runtime.native.values import Value, is_known


class Approximated(Elementwise):
    """A function that NumPy does not round exactly. Set `function`, and define `slope`."""

    function: ClassVar[Callable[..., Any]]
    has_gaps: ClassVar[bool] = False  # Whether the slope is infinite or NaN at some plain numbers.
    accepts: ClassVar[Sequence[dtypes.DType]] = dtypes.FLOATS
    allocates = True

    def kernel(self, x: Array) -> Array:
        # NumPy picks its algorithm by the strides, and the algorithms differ in the last bit.
        return self.function(np.asarray(x, order="C"))

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        raise NotImplementedError

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, self.slope(y, x)) if self.has_gaps else dy * self.slope(y, x),)

    def native(self, b: Builder, x: Value) -> Value:
        return self.function(x)


class Exp(Approximated):
    function = np.exp
    has_gaps = True
    accepts = dtypes.INEXACT

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return y


class Expm1(Approximated):
    function = np.expm1
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return exp(x)


class Log(Approximated):
    function = np.log
    has_gaps = True
    accepts = dtypes.INEXACT

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(x)


class Log1p(Approximated):
    function = np.log1p
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(1 + x)


class Square(Elementwise):
    kernel = np.square
    accepts = dtypes.SUMMABLE
    works_in_place = True

    def on_complex(self, *operands: Tensor) -> Tensor:
        return ComplexMul()(*operands, *operands)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec(dtypes.NUMBERS)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(2 * x, dy),)  # So a length has the slope 0 at 0, where its root has none.


class Sqrt(Elementwise):
    kernel = np.sqrt
    accepts = dtypes.INEXACT
    works_in_place = True

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, 0.5 / y),)


class Rsqrt(Elementwise):
    accepts = dtypes.INEXACT
    allocates = True

    def kernel(self, x: Array) -> Array:
        return np.reciprocal(np.sqrt(x))

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, -0.5 * y * square(y)),)

    native = by_kernel


class Reciprocal(Elementwise):
    kernel = np.reciprocal
    accepts = dtypes.INEXACT

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(-dy, square(y)),)


class Pow(Elementwise):
    arity = 2
    accepts = dtypes.SIGNED + dtypes.COMPLEX
    can_raise = True
    allocates = True

    def kernel(self, x: Array, y: Array) -> Array:
        if x.dtype.kind == "c":
            return np.power(*unstrided(x, y)).reshape(np.broadcast(x, y).shape)
        if not y.ndim and y == 2:
            return np.square(x)
        if x.dtype.kind != "f":
            return np.power(x, y)
        # NumPy takes shortcuts for a scalar exponent, which round differently, and a row's scalar
        # is a vector in a batch. So it sees only vectors, and the one shortcut goes by value.
        z = np.power(*unstrided(x, y)).reshape(np.broadcast(x, y).shape)
        return np.where(y == 2, np.square(x), z) if y.ndim else z

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        dx = chained(dy, chained(y, x ** (y - 1)))  # x ** 0 is flat, even at 0.
        return dx, chained(dy, z * log(where(x != 0 if x.dtype.is_complex else x > 0, x, 1)))

    def native(self, b: Builder, x: Value, y: Value) -> Any:
        if not y.ndim and is_known(y.at(), 2):
            return np.square(x)
        x = b.shared(x)
        return np.where(y == 2, np.square(x), np.power(x, y))


def unstrided(*operands: Array) -> list[Array]:
    """The operands broadcast and laid out as plain vectors, which NumPy treats all alike."""
    return [x.ravel() if x.size > 1 else x.flatten() for x in np.broadcast_arrays(*operands)]


def exp(x: TensorLike, name: str | None = None) -> Tensor:
    """e to the power x.

    Args:
        x: Floats or complex numbers.
        name: Has no effect.

    >>> round(float(tf.exp(1.0)), 3)
    2.718
    """
    return elementwise(Exp(), x)


def expm1(x: TensorLike, name: str | None = None) -> Tensor:
    """exp(x) - 1, accurate near 0."""
    return elementwise(Expm1(), x)


def log(x: TensorLike, name: str | None = None) -> Tensor:
    """The natural logarithm of x.

    Args:
        x: Floats or complex numbers. A negative float gives NaN.
        name: Has no effect.

    >>> tf.math.log([1.0, 0.0]).numpy().tolist()
    [0.0, -inf]
    """
    return elementwise(Log(), x)


def log1p(x: TensorLike, name: str | None = None) -> Tensor:
    """log(1 + x), accurate near 0."""
    return elementwise(Log1p(), x)


def square(x: TensorLike, name: str | None = None) -> Tensor:
    """x * x.

    Args:
        x: Numbers.
        name: Has no effect.

    >>> tf.square([-2, 3]).numpy().tolist()
    [4, 9]
    """
    return elementwise(Square(), x)


def sqrt(x: TensorLike, name: str | None = None) -> Tensor:
    """The square root of x.

    Args:
        x: Floats or complex numbers. A negative float gives NaN.
        name: Has no effect.

    >>> tf.sqrt([4.0, 9.0]).numpy().tolist()
    [2.0, 3.0]
    """
    return elementwise(Sqrt(), x)


def rsqrt(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
    return elementwise(Rsqrt(), x)


def reciprocal(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / x."""
    return elementwise(Reciprocal(), x)


def pow(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x to the power y. Integers have no negative powers."""
    return elementwise(Pow(), x, y)


def squared_difference(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """abs(x - y) squared, in the operands' dtype."""
    return squared_magnitude(subtract(x, y))


def squared_magnitude(x: Any) -> Tensor:
    """What a distance needs, which for complex numbers is not `square`."""
    x = x if is_tensor(x) else convert_to_tensor(x)
    return x * conj(x) if x.dtype.is_complex else square(x)


def xlogy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * log(y), but 0 wherever x is 0."""
    x, y = convert_alike("Xlogy", (x, y), dtypes.FLOATS)
    # Each `where` keeps NaN out of the gradient, as well as out of the value.
    return multiply_no_nan(log(where((x == 0) & (y <= 0), 1, y)), x)


def xlog1py(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x * log1p(y), but 0 wherever x is 0."""
    x, y = convert_alike("Xlog1py", (x, y), dtypes.FLOATS)
    return multiply_no_nan(log1p(where((x == 0) & (y <= -1), 0, y)), x)


def xdivy(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x / y, but 0 wherever x is 0."""
    x, y = convert_alike("Xdivy", (x, y), dtypes.FLOATS)
    return where(x == 0, 0, x / where(x == 0, 1, y))
