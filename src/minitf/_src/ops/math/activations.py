"""The activation functions of neural networks."""

import math
from dataclasses import dataclass, replace

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import resolve_axis
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.lowering import Composed
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.axes import on_axis
from minitf._src.ops.arrays.joining import concat
from minitf._src.ops.arrays.reshaping import move_axis
from minitf._src.ops.batching import axis_in
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.dispatch import composite_dispatch, on_values
from minitf._src.ops.elementwise import Elementwise, elementwise
from minitf._src.ops.hints import IntLike
from minitf._src.ops.math.comparison import maximum, minimum, where
from minitf._src.ops.math.logistic import sigmoid
from minitf._src.ops.math.powers import exp, expm1, log, square
from minitf._src.ops.math.reductions import reduce_max, reduce_sum
from minitf._src.ops.math.rounding import abs
from minitf._src.ops.math.special import erfc
from minitf._src.ops.math.trigonometry import tanh
from minitf._src.runtime.native.builder import by_kernel

# The constants for which SELU keeps a mean of 0 and a variance of 1 (Klambauer et al., 2017).
_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


class Relu(Elementwise):
    allocates = works_in_place = True

    def kernel(self, x: Array, out: Array | None = None) -> Array:
        return np.maximum(x, 0, out=out)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy * cast(y > 0, dy.dtype),)

    native = by_kernel


class Relu6(Elementwise):
    allocates = True

    def kernel(self, x: Array) -> Array:
        return np.minimum(np.maximum(x, 0), 6)

    def lower(self, x: Tensor) -> Tensor:
        return minimum(maximum(x, 0), 6)

    def partials(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        # Not the gradient of `lower`, which at 0 and at 6 would be 1.
        return (dy * cast((y > 0) & (y < 6), dy.dtype),)


@dataclass(frozen=True)
class OverClasses(Composed):
    axis: int = -1
    can_raise = False

    def normalised(self, shifted: Array) -> Array:
        """The result, from logits whose classes are in the last axis and at most 0."""
        raise NotImplementedError

    def kernel(self, logits: Array) -> Array:
        axis = resolve_axis(self.axis, logits.ndim)
        return self.normalised(below_greatest(logits.swapaxes(axis, -1))).swapaxes(axis, -1)

    def of_shifted(self, shifted: Tensor) -> Tensor:
        """`normalised`, by calling ops."""
        raise NotImplementedError

    def lower(self, logits: Tensor) -> Tensor:
        x = move_axis(logits, self.axis, -1)  # Sums along the last axis round as the kernel's do.
        return move_axis(self.of_shifted(x - reduce_max(x, -1, keepdims=True)), -1, self.axis)

    def batch(self, batched: Batched, logits: Tensor) -> Tensor:
        return replace(self, axis=axis_in(logits, self.axis))(logits)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        logits = draw.spec(dtypes.FLOATS, min_rank=1)
        return cls(draw.axis(len(logits.shape))), logits


def below_greatest(logits: Array) -> Array:
    """Shifted so that exp cannot overflow, and contiguous so that sums round alike in a batch."""
    greatest = np.maximum.reduce(logits, -1, keepdims=True, initial=-np.inf)
    return np.subtract(logits, greatest + 0, order="C")  # Adding 0 turns -0.0 into 0.0.


class Softmax(OverClasses):
    def normalised(self, shifted: Array) -> Array:
        weights = np.exp(shifted)
        return weights / np.add.reduce(weights, -1, keepdims=True)

    def of_shifted(self, shifted: Tensor) -> Tensor:
        weights = exp(shifted)
        return weights / reduce_sum(weights, -1, keepdims=True)

    def gradient(self, dy: Tensor, y: Tensor, logits: Tensor) -> Gradients:
        return (y * (dy - reduce_sum(dy * y, self.axis, keepdims=True)),)


class LogSoftmax(OverClasses):
    def normalised(self, shifted: Array) -> Array:
        return shifted - np.log(np.add.reduce(np.exp(shifted), -1, keepdims=True))

    def of_shifted(self, shifted: Tensor) -> Tensor:
        return shifted - log(reduce_sum(exp(shifted), -1, keepdims=True))

    def gradient(self, dy: Tensor, y: Tensor, logits: Tensor) -> Gradients:
        return (dy - exp(y) * reduce_sum(dy, self.axis, keepdims=True),)


@composite_dispatch
def softmax(logits: TensorLike, axis: IntLike | None = None, name: str | None = None) -> Tensor:
    """exp(logits), scaled to sum to 1 along the axis, which is the last if not given.

    Args:
        logits: Floats.
        axis: The axis of the classes.
        name: Has no effect.

    >>> tf.nn.softmax([3.0, 3.0]).numpy().tolist()
    [0.5, 0.5]
    """
    op = on_axis(Softmax, -1 if axis is None else axis)
    return op(convert_one(op.type, logits, dtypes.FLOATS))


@composite_dispatch
def log_softmax(logits: TensorLike, axis: IntLike | None = None, name: str | None = None) -> Tensor:
    """log(softmax(logits)), accurate where the softmax is tiny."""
    op = on_axis(LogSoftmax, -1 if axis is None else axis)
    return op(convert_one(op.type, logits, dtypes.FLOATS))


def relu(features: TensorLike, name: str | None = None) -> Tensor:
    """max(features, 0).

    Args:
        features: Real numbers.
        name: Has no effect.

    >>> tf.nn.relu([-1.0, 2.0]).numpy().tolist()
    [0.0, 2.0]
    """
    return elementwise(Relu(), features)


def relu6(features: TensorLike, name: str | None = None) -> Tensor:
    """min(max(features, 0), 6)."""
    return elementwise(Relu6(), features)


def crelu(features: TensorLike, axis: IntLike = -1, name: str | None = None) -> Tensor:
    """relu(features) and relu(-features), joined along the axis."""
    x = convert_to_tensor(features)
    return relu(concat([x, -x], axis))


@on_values("features")
def leaky_relu(features: TensorLike, alpha: TensorLike = 0.2, name: str | None = None) -> Tensor:
    """The features, with those below 0 multiplied by alpha. Integers give float32."""
    x = convert_to_tensor(features)
    x = cast(x, dtypes.float32) if x.dtype.is_integer else x
    return where(x > 0, x, x * cast(alpha, x.dtype))


@on_values("features")
def elu(features: TensorLike, name: str | None = None) -> Tensor:
    """The features, with each x below 0 replaced by exp(x) - 1."""
    x = convert_one("Elu", features, dtypes.FLOATS)
    return where(x > 0, x, expm1(minimum(x, 0)))


@on_values("features")
def selu(features: TensorLike, name: str | None = None) -> Tensor:
    """`elu`, scaled on each side so that layers keep their inputs normalised."""
    x = convert_one("Selu", features, dtypes.FLOATS)
    return where(x < 0, _SELU_SCALE * _SELU_ALPHA * expm1(minimum(x, 0)), _SELU_SCALE * x)


@on_values("features")
def gelu(features: TensorLike, approximate: bool = False, name: str | None = None) -> Tensor:
    """x times the chance that a standard normal draw is below x. `approximate` is much faster."""
    x = convert_to_tensor(features)
    if not x.dtype.is_floating:
        raise ValueError(f"gelu needs floats, not {x.dtype.name}. Use tf.cast first.")
    if approximate:
        return 0.5 * x * (1 + tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * square(x))))
    return 0.5 * x * erfc(x * -math.sqrt(0.5))


@on_values("features")
def silu(features: TensorLike, beta: TensorLike = 1.0) -> Tensor:
    """features * sigmoid(beta * features), also called swish."""
    x = convert_one("silu", features, dtypes.FLOATS)
    return x * sigmoid(x * cast(beta, x.dtype))


@on_values("features")
def softsign(features: TensorLike, name: str | None = None) -> Tensor:
    """features / (1 + abs(features))."""
    x = convert_one("Softsign", features, dtypes.FLOATS)
    return x / (1 + abs(x))
