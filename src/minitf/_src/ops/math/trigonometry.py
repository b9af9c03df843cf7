"""The circular and hyperbolic functions, and their inverses."""

from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import Elementwise, elementwise
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.powers import Approximated, reciprocal, rsqrt, square, unstrided
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


class Sin(Approximated):
    function = np.sin
    accepts = dtypes.INEXACT

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return cos(x)


class Cos(Approximated):
    function = np.cos
    accepts = dtypes.INEXACT

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return -sin(x)


class Tan(Approximated):
    function = np.tan

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return 1 + square(y)


class Asin(Approximated):
    function = np.arcsin
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return rsqrt(1 - square(x))


class Acos(Approximated):
    function = np.arccos
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return -rsqrt(1 - square(x))


class Atan(Approximated):
    function = np.arctan

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(1 + square(x))


class Sinh(Approximated):
    function = np.sinh
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return cosh(x)


class Cosh(Approximated):
    function = np.cosh
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return sinh(x)


class Tanh(Approximated):
    function = np.tanh

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return 1 - square(y)


class Asinh(Approximated):
    function = np.arcsinh

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(cosh(y))


class Acosh(Approximated):
    function = np.arccosh
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(sinh(y))


class Atanh(Approximated):
    function = np.arctanh
    has_gaps = True

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(1 - square(x))


class Atan2(Elementwise):
    arity = 2
    accepts = dtypes.FLOATS

    def kernel(self, y: Array, x: Array) -> Array:
        return np.arctan2(*unstrided(y, x)).reshape(np.broadcast(y, x).shape)

    def partials(self, dz: Tensor, z: Tensor, y: Tensor, x: Tensor) -> Gradients:
        squares = square(x) + square(y)
        scale = dz / where((dz == 0) & (squares == 0), 1, squares)  # As in `chained`.
        return x * scale, -y * scale

    def native(self, b: Builder, y: Value, x: Value) -> Any:
        return np.arctan2(y, x)


def sin(x: TensorLike, name: str | None = None) -> Tensor:
    """The sine of x, which is in radians."""
    return elementwise(Sin(), x)


def cos(x: TensorLike, name: str | None = None) -> Tensor:
    """The cosine of x, which is in radians."""
    return elementwise(Cos(), x)


def tan(x: TensorLike, name: str | None = None) -> Tensor:
    """The tangent of x, which is in radians."""
    return elementwise(Tan(), x)


def asin(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `sin`, from -pi/2 to pi/2."""
    return elementwise(Asin(), x)


def acos(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `cos`, from 0 to pi."""
    return elementwise(Acos(), x)


def atan(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `tan`, from -pi/2 to pi/2."""
    return elementwise(Atan(), x)


def sinh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic sine of x."""
    return elementwise(Sinh(), x)


def cosh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic cosine of x."""
    return elementwise(Cosh(), x)


def tanh(x: TensorLike, name: str | None = None) -> Tensor:
    """The hyperbolic tangent of x."""
    return elementwise(Tanh(), x)


def asinh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `sinh`."""
    return elementwise(Asinh(), x)


def acosh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `cosh`."""
    return elementwise(Acosh(), x)


def atanh(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `tanh`."""
    return elementwise(Atanh(), x)


def atan2(y: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), from -pi to pi."""
    return elementwise(Atan2(), y, x)
