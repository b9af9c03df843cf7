"""The circular and hyperbolic functions, and their inverses."""

from typing import Any

import numpy as np

from minitf.core import dtypes
from minitf.core.arrays import Array
from minitf.graph.op import Gradients
from minitf.graph.tensor import Tensor
from minitf.ops.elementwise import Elementwise, elementwise, unary
from minitf.ops.math.powers import Approximated, reciprocal, rsqrt, square, unstrided


class Sin(Approximated):
    function = np.sin

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return cos(x)


class Cos(Approximated):
    function = np.cos

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return -sin(x)


class Tan(Approximated):
    function = np.tan

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return 1 + square(y)


class Asin(Approximated):
    function = np.arcsin

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return rsqrt(1 - square(x))


class Acos(Approximated):
    function = np.arccos

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return -rsqrt(1 - square(x))


class Atan(Approximated):
    function = np.arctan

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(1 + square(x))


class Sinh(Approximated):
    function = np.sinh

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return cosh(x)


class Cosh(Approximated):
    function = np.cosh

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

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(sinh(y))


class Atanh(Approximated):
    function = np.arctanh

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return reciprocal(1 - square(x))


class Atan2(Elementwise):
    arity = 2
    accepts = dtypes.FLOATS

    def kernel(self, y: Array, x: Array) -> Array:
        return np.arctan2(*unstrided(y, x)).reshape(np.broadcast(y, x).shape)

    def partials(self, dz: Tensor, z: Tensor, y: Tensor, x: Tensor) -> Gradients:
        scale = dz / (square(x) + square(y))
        return x * scale, -y * scale


sin = unary(Sin(), "The sine of x, which is in radians.")
cos = unary(Cos(), "The cosine of x, which is in radians.")
tan = unary(Tan(), "The tangent of x, which is in radians.")
asin = unary(Asin(), "The inverse of `sin`, from -pi/2 to pi/2.")
acos = unary(Acos(), "The inverse of `cos`, from 0 to pi.")
atan = unary(Atan(), "The inverse of `tan`, from -pi/2 to pi/2.")
sinh = unary(Sinh(), "The hyperbolic sine of x.")
cosh = unary(Cosh(), "The hyperbolic cosine of x.")
tanh = unary(Tanh(), "The hyperbolic tangent of x.")
asinh = unary(Asinh(), "The inverse of `sinh`.")
acosh = unary(Acosh(), "The inverse of `cosh`.")
atanh = unary(Atanh(), "The inverse of `tanh`.")


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), from -pi to pi."""
    return elementwise(Atan2(), y, x)
