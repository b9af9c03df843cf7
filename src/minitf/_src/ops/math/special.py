"""The error and gamma functions. NumPy lacks them, so Python's `math` takes an item at a time."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import Elementwise, elementwise, per_item
from minitf._src.ops.math.arithmetic import chained, multiply
from minitf._src.ops.math.powers import exp, square
from minitf._src.ops.math.reductions import reduce_sum

_ERF_SLOPE_AT_ZERO = 2 / math.sqrt(math.pi)
BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730}
_SERIES_FROM = 12  # The asymptotic series is good to float64's precision from about here.


class Special(Elementwise):
    accepts = dtypes.FLOATS
    allocates = True

    def at(self, *items: Any, **_: Any) -> float:
        raise NotImplementedError

    def kernel(self, *operands: Array) -> Array:
        return per_item(self.at, dtypes.float64, *operands).astype(operands[0].dtype)


class Erf(Special):
    at: Any = staticmethod(math.erf)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy * _ERF_SLOPE_AT_ZERO * exp(-square(x)),)


class Erfc(Special):
    at: Any = staticmethod(math.erfc)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy * -_ERF_SLOPE_AT_ZERO * exp(-square(x)),)


class Ndtri(Special):
    def at(self, x: float) -> float:
        if 0 < x < 1:
            return _normal_quantile()(x)
        return {0.0: -math.inf, 1.0: math.inf}.get(x, math.nan)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, math.sqrt(2 * math.pi) * exp(square(y) / 2)),)


class Erfinv(Special):
    def at(self, x: float) -> float:
        y = -Ndtri().at((1 - abs(x)) / 2) * math.sqrt(0.5)
        if abs(x) < 0.5:  # Near 0, `1 - abs(x)` lost digits. One of Newton's steps restores them.
            y -= (math.erf(y) - abs(x)) / _ERF_SLOPE_AT_ZERO * math.exp(y * y)
        return math.copysign(y, x)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, exp(square(y)) / _ERF_SLOPE_AT_ZERO),)


@functools.cache
def _normal_quantile() -> Callable[[float], float]:
    import statistics  # Slow to import, and seldom needed.

    return statistics.NormalDist().inv_cdf


class Lgamma(Special):
    def at(self, x: float) -> float:
        try:
            return math.lgamma(x)
        except (ValueError, OverflowError):  # At a pole, or too large.
            return math.inf

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, digamma(x)),)


@dataclass(frozen=True)
class Polygamma(Special):
    """Derivative number `order + 1` of Lgamma."""

    order: int

    def at(self, x: float) -> float:
        n = self.order
        if x == 0:
            return (-1) ** (n + 1) * math.inf
        if x < 0:
            if x == -math.inf or x.is_integer():  # A pole, which has one sign if n is odd.
                return math.inf if n % 2 else math.nan
            return (-1) ** n * self.at(1 - x) - self._reflection(x)
        z, total = np.float64(x), 0.0  # NumPy's floats overflow to infinity without raising.
        while z < _SERIES_FROM:
            total += math.factorial(n) / z ** (n + 1)
            z += 1
        total += math.factorial(n - 1) / z**n if n else -math.log(z)
        total += math.factorial(n) / (2 * z ** (n + 1))
        for k, bernoulli in BERNOULLI.items():
            total += bernoulli * math.factorial(k + n - 1) / math.factorial(k) / z ** (k + n)
        return (-1) ** (n + 1) * total

    def _reflection(self, x: float) -> float:
        """Derivative number `order` of pi * cot(pi * x), which is a polynomial in the cotangent."""
        polynomial = np.polynomial.Polynomial([0, math.pi])
        for _ in range(self.order):
            polynomial = polynomial.deriv() * [-math.pi, 0, -math.pi]
        return float(polynomial(1 / math.tan(math.pi * math.fmod(x, 1))))

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (chained(dy, Polygamma(self.order + 1)(x)),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.integer(0, 2)), draw.spec(cls.accepts, max_rank=1)


def erf(x: TensorLike, name: str | None = None) -> Tensor:
    """The error function of x."""
    return elementwise(Erf(), x)


def erfc(x: TensorLike, name: str | None = None) -> Tensor:
    """1 - erf(x), accurate for large x."""
    return elementwise(Erfc(), x)


def lgamma(x: TensorLike, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of the gamma function of x."""
    return elementwise(Lgamma(), x)


def digamma(x: TensorLike, name: str | None = None) -> Tensor:
    """The derivative of `lgamma`."""
    return elementwise(Polygamma(0), x)


def erfinv(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `erf`."""
    return elementwise(Erfinv(), x)


def ndtri(x: TensorLike, name: str | None = None) -> Tensor:
    """The value below which a standard normal draw falls with the chance x."""
    return elementwise(Ndtri(), x)


def erfcinv(x: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `erfc`."""
    return ndtri(multiply(x, 0.5)) * -math.sqrt(0.5)


def lbeta(x: TensorLike, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of the beta function of the items in the last axis."""
    return reduce_sum(lgamma(x), -1) - lgamma(reduce_sum(x, -1))
