"""Random functions that give other values at each call. `ops/seeds.py` supplies their keys."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.hints import IntLike, Sizes
from minitf._src.ops.random import keyed
from minitf._src.ops.seeds import op_key


def uniform(
    shape: Sizes,
    minval: TensorLike = 0,
    maxval: TensorLike | None = None,
    dtype: DTypeLike = dtypes.float32,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Evenly spread values in [minval, maxval). For floats, maxval defaults to 1.

    Args:
        shape: The size of each axis.
        minval: The least that can be drawn.
        maxval: The bound that is never reached. Integers need one.
        dtype: A float or an integer dtype.
        seed: With `tf.random.set_seed`, it fixes this call's own stream.
        name: Has no effect.

    >>> dice = tf.random.uniform([100], 1, 7, tf.int32)
    >>> bool(tf.reduce_all((1 <= dice) & (dice <= 6)))
    True
    """
    return keyed.uniform(op_key(seed), shape, minval, maxval, dtype)


def normal(
    shape: Sizes,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values.

    Args:
        shape: The size of each axis.
        mean: The centre.
        stddev: The standard deviation.
        dtype: A float dtype.
        seed: With `tf.random.set_seed`, it fixes this call's own stream.
        name: Has no effect.

    >>> round(float(tf.reduce_mean(tf.random.normal([1000], mean=5.0))))
    5
    """
    return keyed.normal(op_key(seed), shape, mean, stddev, dtype)


def truncated_normal(
    shape: Sizes,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values, all within two standard deviations of the mean."""
    return keyed.normal(op_key(seed), shape, mean, stddev, dtype, truncated=True)


def shuffle(value: TensorLike, seed: IntLike | None = None, name: str | None = None) -> Tensor:
    """The tensor in a random order along its first axis."""
    return keyed.shuffle(op_key(seed), value)


def categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    dtype: DTypeLike | None = None,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`num_samples` class numbers for each row of a matrix of unnormalised log-probabilities."""
    return keyed.categorical(op_key(seed), logits, num_samples, dtype)


def gamma(
    shape: Sizes,
    alpha: TensorLike,
    beta: TensorLike | None = None,
    dtype: DTypeLike = dtypes.float32,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` gamma draws for each alpha and inverse scale beta, whose axes come last."""
    alpha = convert_to_tensor(alpha, dtype)
    both = alpha if beta is None else alpha + convert_to_tensor(beta, dtype)
    return keyed.gamma(op_key(seed), _for_each(shape, both), alpha, beta, dtype)


def poisson(
    shape: Sizes,
    lam: TensorLike,
    dtype: DTypeLike = dtypes.float32,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` Poisson draws for each rate in `lam`, whose axes come last."""
    return keyed.poisson(op_key(seed), _for_each(shape, convert_to_tensor(lam)), lam, dtype)


def _for_each(shape: Any, parameter: Tensor) -> Any:
    if parameter.shape.rank == 0:
        return shape
    return arrays.concat([cast(keyed.as_sizes(shape), dtypes.int32), arrays.shape(parameter)], 0)
