"""The incomplete gamma and beta functions, and the zeta function. Each takes an item at a time."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from minitf._src.core import dtypes
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_alike
from minitf._src.ops.elementwise import broadcasting_specs, elementwise
from minitf._src.ops.math.arithmetic import multiply_no_nan
from minitf._src.ops.math.comparison import maximum, where
from minitf._src.ops.math.powers import exp, xlog1py, xlogy
from minitf._src.ops.math.rounding import floor
from minitf._src.ops.math.special import BERNOULLI, Special, digamma, lgamma

_PRECISION, _TINY = 1e-16, 1e-300
_MOST_TERMS = 100_000  # Enough for parameters up to about 1e8. Beyond them the result is NaN.


def _fraction(first: float, terms: Iterator[tuple[float, float]]) -> float:
    """first + a1 / (b1 + a2 / (b2 + ...)), from the pairs (a, b), by Lentz's method."""
    value = above = first or _TINY
    below = 0.0
    for a, b in itertools.islice(terms, _MOST_TERMS):
        above, below = (b + a / above) or _TINY, 1 / ((b + a * below) or _TINY)
        value *= above * below
        if abs(above * below - 1) < 4 * _PRECISION:
            return value
    return math.nan


def _gamma_tails(a: float, x: float) -> tuple[float, float]:
    """The chances that a gamma draw is below x and above it. The lesser is computed directly."""
    if not (0 < a < 1e300 and x >= 0):
        return math.nan, math.nan
    if x in (0, math.inf):
        return float(x > 0), float(x == 0)
    scale = float(np.exp(a * math.log(x) - x - math.lgamma(a)))
    if x >= a + 1:
        steps = ((n * (a - n), x + 2 * n + 1 - a) for n in itertools.count(1))
        upper = scale / _fraction(x + 1 - a, steps)
        return 1 - upper, upper
    term = total = 1 / a
    for n in range(1, _MOST_TERMS):
        term *= x / (a + n)
        total += term
        if term < total * _PRECISION:
            return scale * total, 1 - scale * total
    return math.nan, math.nan


class OnPositives(Special):
    arity = 2

    @classmethod
    def example(cls, draw: Draw) -> Example:
        specs = broadcasting_specs(draw, [draw.choice(cls.accepts)] * cls.arity)
        high = 0.9 if cls.arity == 3 else 4
        return cls(), *(Within(x, 1.5, 4) for x in specs[:-1]), Within(specs[-1], 0.1, high)


def _gamma_partials(dy: Tensor, a: Tensor, x: Tensor) -> Gradients:
    density = exp(xlogy(a - 1, x) - x - lgamma(a))
    return multiply_no_nan(IgammaGradA()(a, x), dy), multiply_no_nan(density, dy)


class Igamma(OnPositives):
    def at(self, a: float, x: float) -> float:
        return _gamma_tails(a, x)[0]

    def partials(self, dy: Tensor, y: Tensor, a: Tensor, x: Tensor) -> Gradients:
        return _gamma_partials(dy, a, x)


class Igammac(OnPositives):
    def at(self, a: float, x: float) -> float:
        return _gamma_tails(a, x)[1]

    def partials(self, dy: Tensor, y: Tensor, a: Tensor, x: Tensor) -> Gradients:
        return _gamma_partials(-dy, a, x)


class IgammaGradA(OnPositives):
    """Igamma's slope along a, which has no closed form: a five-point difference of the tail."""

    def at(self, a: float, x: float) -> float:
        if not a > 0:
            return math.nan
        step, side = 1e-3 * min(a, math.sqrt(a)), int(x > a)
        far, near, nearer, beyond = (_gamma_tails(a + n * step, x)[side] for n in (-2, -1, 1, 2))
        return (-1) ** side * (8 * (nearer - near) - (beyond - far)) / (12 * step)


class Betainc(OnPositives):
    arity = 3

    def at(self, a: float, b: float, x: float) -> float:
        if not (0 < a < 1e150 and 0 < b < 1e150 and 0 <= x <= 1):
            return math.nan
        if x in (0, 1):
            return x
        logs = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
        scale = float(np.exp(logs + a * math.log(x) + b * math.log1p(-x)))
        if x < (a + 1) / (a + b + 2):  # Where the fraction converges quickly.
            return scale / a / _fraction(1, _beta_terms(a, b, x))
        return 1 - scale / b / _fraction(1, _beta_terms(b, a, 1 - x))

    def partials(self, dy: Tensor, y: Tensor, a: Tensor, b: Tensor, x: Tensor) -> Gradients:
        logs = xlogy(a - 1, x) + xlog1py(b - 1, -x) + lgamma(a + b) - lgamma(a) - lgamma(b)
        return None, None, multiply_no_nan(exp(logs), dy)


def _beta_terms(a: float, b: float, x: float) -> Iterator[tuple[float, float]]:
    for n in itertools.count():
        yield -(a + n) / (a + 2 * n) * (a + b + n) / (a + 2 * n + 1) * x, 1
        yield (n + 1) / (a + 2 * n + 1) * (b - n - 1) / (a + 2 * n + 2) * x, 1


class Zeta(OnPositives):
    def at(self, x: float, q: float) -> float:
        if x == 1:
            return math.inf
        if not (x > 1 and q > -_MOST_TERMS) or (q <= 0 and not x.is_integer()):
            return math.nan
        if q <= 0 and q.is_integer():  # A pole, which has one sign if x is even.
            return math.nan if x % 2 else math.inf
        z, total = np.float64(q), 0.0  # NumPy's floats overflow to infinity without raising.
        while z < 12 + min(x, 1000):
            total += z**-x
            z += 1
        if not (last := z**-x):
            return total
        # The rest of the series, by Euler and Maclaurin's formula.
        total += last * (z / (x - 1) + 0.5)
        for k, bernoulli in BERNOULLI.items():
            rising = math.prod((x + n) / z for n in range(k - 1))
            total += last * bernoulli / math.factorial(k) * rising
        return total

    def partials(self, dy: Tensor, y: Tensor, x: Tensor, q: Tensor) -> Gradients:
        return None, multiply_no_nan(-x * self(x + 1, q), dy)


def igamma(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The chance that a draw from the gamma distribution of shape a is below x."""
    return elementwise(Igamma(), a, x)


def igammac(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """1 - igamma(a, x), accurate for large x."""
    return elementwise(Igammac(), a, x)


def betainc(a: TensorLike, b: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """The chance that a draw from Beta(a, b) is below x. Only x has a gradient."""
    return elementwise(Betainc(), a, b, x)


def zeta(x: TensorLike, q: TensorLike, name: str | None = None) -> Tensor:
    """The sum of (q + n) ** -x over n from 0. Only q has a gradient."""
    return elementwise(Zeta(), x, q)


def polygamma(a: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """Derivative number a of `digamma`. NaN unless a is a whole number of at least 0."""
    order, z = convert_alike("Polygamma", (a, x), dtypes.FLOATS)
    n = maximum(floor(order), 1)  # Rounding also keeps the gradient from the order.
    higher = (2 * (n % 2) - 1) * exp(lgamma(n + 1)) * zeta(n + 1, z)
    return where(order == 0, digamma(z), where(order == n, higher, math.nan))
