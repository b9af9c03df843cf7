"""The logistic function, and the logarithms that go with it."""

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import elementwise
from minitf._src.ops.math.arithmetic import negative
from minitf._src.ops.math.powers import Approximated


class Sigmoid(Approximated):
    @staticmethod
    def function(x: Array) -> Array:
        return np.reciprocal(1 + np.exp(-x))

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return y * (1 - y)


class Softplus(Approximated):
    @staticmethod
    def function(x: Array) -> Array:
        return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))  # So that exp cannot overflow.

    def slope(self, y: Tensor, x: Tensor) -> Tensor:
        return sigmoid(x)


def sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """1 / (1 + exp(-x))."""
    return elementwise(Sigmoid(), x)


def softplus(features: TensorLike, name: str | None = None) -> Tensor:
    """log(1 + exp(features))."""
    return elementwise(Softplus(), features)


def log_sigmoid(x: TensorLike, name: str | None = None) -> Tensor:
    """log(sigmoid(x)), accurate far below 0."""
    return negative(softplus(negative(x)))
