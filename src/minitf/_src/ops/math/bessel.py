"""The modified Bessel functions of the first kind, of orders 0 and 1."""

import math

import numpy as np

from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import elementwise
from minitf._src.ops.math.arithmetic import chained
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.rounding import sign
from minitf._src.ops.math.special import Special

_ASYMPTOTIC_FROM = 20  # From here, that series reaches float64's precision before it diverges.


def _scaled(order: int, x: float) -> float:
    """I(x) * exp(-x), for an x of at least 0."""
    term = total = 1.0
    if x < _ASYMPTOTIC_FROM:
        for n in range(1, 45):
            term *= x * x / (4 * n * (n + order))
            total += term
        return total * (x / 2) ** order * math.exp(-x)
    for n in range(1, 30):
        term *= ((2 * n - 1) ** 2 - 4 * order) / (8 * n * x)
        total += term
    return total / math.sqrt(2 * math.pi * x)


def _unscaled(order: int, x: float) -> float:
    return x if x == math.inf else _scaled(order, x) * np.exp(x)


class BesselI0e(Special):
    def at(self, x: float) -> float:
        return _scaled(0, math.fabs(x))

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy * (bessel_i1e(x) - sign(x) * y),)


class BesselI1e(Special):
    def at(self, x: float) -> float:
        return math.copysign(_scaled(1, math.fabs(x)), x)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy * (bessel_i0e(x) - sign(x) * y - where(x == 0, 0.5, y / x)),)


class BesselI0(Special):
    def at(self, x: float) -> float:
        return _unscaled(0, math.fabs(x))

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, bessel_i1(x)),)


class BesselI1(Special):
    def at(self, x: float) -> float:
        return math.copysign(_unscaled(1, math.fabs(x)), x)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, bessel_i0(x) - where(x == 0, 0.5, y / x)),)


def bessel_i0e(x: TensorLike, name: str | None = None) -> Tensor:
    """bessel_i0(x) * exp(-abs(x)), which cannot overflow."""
    return elementwise(BesselI0e(), x)


def bessel_i1e(x: TensorLike, name: str | None = None) -> Tensor:
    """bessel_i1(x) * exp(-abs(x)), which cannot overflow."""
    return elementwise(BesselI1e(), x)


def bessel_i0(x: TensorLike, name: str | None = None) -> Tensor:
    """The modified Bessel function of order 0."""
    return elementwise(BesselI0(), x)


def bessel_i1(x: TensorLike, name: str | None = None) -> Tensor:
    """The modified Bessel function of order 1."""
    return elementwise(BesselI1(), x)
