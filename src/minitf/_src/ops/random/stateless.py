"""Random functions whose values depend only on a seed, which is a pair of integers."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_indices, convert_to_tensor
from minitf._src.ops.hints import Sizes
from minitf._src.ops.random import keyed
from minitf._src.ops.random.algorithms import as_algorithm
from minitf._src.ops.random.primitives import ParameterizedTruncatedNormal, SeedToKey


def seed_key(seed: Any, alg: Any = None) -> Tensor:
    """The key that a stateless function draws from."""
    if alg is not None:
        as_algorithm(alg)
    return SeedToKey()(convert_indices("A stateless seed", seed))


def stateless_uniform(
    shape: Sizes,
    seed: TensorLike,
    minval: TensorLike | None = 0,
    maxval: TensorLike | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Values in [minval, maxval). With both None, integers from the dtype's whole range."""
    return keyed.uniform(seed_key(seed, alg), shape, minval, maxval, dtype)


def stateless_normal(
    shape: Sizes,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Normally distributed values."""
    return keyed.normal(seed_key(seed, alg), shape, mean, stddev, dtype)


def stateless_truncated_normal(
    shape: Sizes,
    seed: TensorLike,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Normally distributed values, all within two standard deviations of the mean."""
    return keyed.normal(seed_key(seed, alg), shape, mean, stddev, dtype, truncated=True)


def stateless_parameterized_truncated_normal(
    shape: Sizes,
    seed: TensorLike,
    means: TensorLike = 0.0,
    stddevs: TensorLike = 1.0,
    minvals: TensorLike = -2.0,
    maxvals: TensorLike = 2.0,
    name: str | None = None,
) -> Tensor:
    """Normally distributed values, all within the bounds. The parameters broadcast to `shape`."""
    given = means, stddevs, minvals, maxvals
    parameters = convert_alike("A truncated normal", given, dtypes.FLOATS)
    op = ParameterizedTruncatedNormal(parameters[0].dtype)
    return op(seed_key(seed), keyed.as_sizes(shape), *parameters)


def stateless_categorical(
    logits: TensorLike,
    num_samples: TensorLike,
    seed: TensorLike,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """`num_samples` class numbers for each row of a matrix of unnormalised log-probabilities."""
    return keyed.categorical(seed_key(seed), logits, num_samples, dtype)


def stateless_gamma(
    shape: Sizes,
    seed: TensorLike,
    alpha: TensorLike,
    beta: TensorLike | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Gamma draws. Unlike `gamma`'s, this shape includes the axes of the parameters."""
    return keyed.gamma(seed_key(seed), shape, alpha, beta, dtype)


def stateless_poisson(
    shape: Sizes,
    seed: TensorLike,
    lam: TensorLike,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Poisson draws. Unlike `poisson`'s, this shape includes the axes of `lam`."""
    return keyed.poisson(seed_key(seed), shape, lam, dtype)


def stateless_binomial(
    shape: Sizes,
    seed: TensorLike,
    counts: TensorLike,
    probs: TensorLike,
    output_dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How many of `counts` trials succeed, each with the chance `probs`."""
    return keyed.binomial(seed_key(seed), shape, counts, probs, output_dtype)


def stateless_shuffle(
    value: TensorLike | None = None,
    seed: TensorLike | None = None,
    alg: Any = "auto_select",
    name: str | None = None,
    *,
    tensor: TensorLike | None = None,
) -> Tensor:
    """The value in a random order along its first axis. `tensor` is another name for it."""
    if seed is None or (value is None) == (tensor is None):
        raise TypeError("stateless_shuffle takes one `value` and a `seed`.")
    return keyed.shuffle(seed_key(seed, alg), tensor if value is None else value)


def split(seed: TensorLike, num: TensorLike = 2, alg: Any = "auto_select") -> Tensor:
    """`num` independent seeds, as the rows of a matrix."""
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype, alg=alg)


def fold_in(seed: TensorLike, data: TensorLike, alg: Any = "auto_select") -> Tensor:
    """A new seed, of the dtype of `data`, that depends on both the seed and that integer."""
    data = convert_indices("fold_in", data)
    return convert_to_tensor([stateless_uniform([], seed, None, None, data.dtype, alg=alg), data])
