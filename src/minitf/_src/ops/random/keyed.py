"""Each distribution as a function of a key: what the stateful and stateless functions share."""

from collections.abc import Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_indices, convert_one, convert_to_tensor
from minitf._src.ops.random import choosing, primitives


def allowed_dtype(dtype: Any, accepted: Sequence[DType]) -> DType:
    dtype = as_dtype(dtype)
    if dtype not in accepted:
        listed = ", ".join(each.name for each in accepted)
        raise ValueError(f"Cannot draw {dtype.name} from this distribution, only {listed}.")
    return dtype


def as_sizes(shape: Any) -> Tensor:
    return convert_indices("A random op's shape", shape)


def _is_literal(value: Any, number: int) -> bool:
    return isinstance(value, int | float) and value == number


def uniform(key: Tensor, shape: Any, minval: Any, maxval: Any, dtype: Any) -> Tensor:
    dtype = allowed_dtype(dtype, dtypes.NUMBERS)
    if dtype.is_integer:
        return _uniform_integers(key, shape, minval, maxval, dtype)
    unit = primitives.RandomUniform(dtype)(key, as_sizes(shape))
    maxval = 1 if maxval is None else maxval
    if _is_literal(minval, 0) and _is_literal(maxval, 1):
        return unit
    low, high = convert_to_tensor(minval, dtype), convert_to_tensor(maxval, dtype)
    return primitives.StretchUnit()(unit, low, high)


def _uniform_integers(key: Tensor, shape: Any, minval: Any, maxval: Any, dtype: DType) -> Tensor:
    if minval is None and maxval is None:
        return primitives.RandomUniformFullInt(dtype)(key, as_sizes(shape))
    if minval is None or maxval is None:
        raise ValueError(
            f"Drawing {dtype.name} needs both minval and maxval, or both None for its whole range."
        )
    low, high = convert_to_tensor(minval, dtype), convert_to_tensor(maxval, dtype)
    if low.shape.rank or high.shape.rank:
        raise bad_value(f"Integer bounds must be scalars, not {low.shape} and {high.shape}.")
    return primitives.RandomUniformInt(dtype)(key, as_sizes(shape), low, high)


def normal(
    key: Tensor, shape: Any, mean: Any, stddev: Any, dtype: Any, truncated: bool = False
) -> Tensor:
    dtype = allowed_dtype(dtype, dtypes.FLOATS)
    sampler = primitives.TruncatedNormal if truncated else primitives.RandomStandardNormal
    values = sampler(dtype)(key, as_sizes(shape))
    if not _is_literal(stddev, 1):
        values = values * convert_to_tensor(stddev, dtype)
    return values if _is_literal(mean, 0) else values + convert_to_tensor(mean, dtype)


def categorical(key: Tensor, logits: Any, num_samples: Any, dtype: Any) -> Tensor:
    op = choosing.Multinomial(allowed_dtype(dtype or dtypes.int64, dtypes.INDICES))
    logits = convert_one(op.type, logits, dtypes.FLOATS)
    return op(key, logits, convert_indices(op.type, num_samples))


def gamma(key: Tensor, shape: Any, alpha: Any, beta: Any, dtype: Any) -> Tensor:
    dtype = allowed_dtype(dtype, dtypes.FLOATS)
    parameters = (convert_to_tensor(x, dtype) for x in (alpha, 1 if beta is None else beta))
    return primitives.RandomGamma(dtype)(key, as_sizes(shape), *parameters)


def poisson(key: Tensor, shape: Any, lam: Any, dtype: Any) -> Tensor:
    op = primitives.RandomPoisson(allowed_dtype(dtype, primitives.RandomPoisson.gives))
    return op(key, as_sizes(shape), cast(lam, dtypes.float64))


def binomial(key: Tensor, shape: Any, counts: Any, probs: Any, dtype: Any) -> Tensor:
    op = primitives.RandomBinomial(allowed_dtype(dtype, primitives.RandomBinomial.gives))
    return op(key, as_sizes(shape), cast(counts, dtypes.float64), cast(probs, dtypes.float64))


def shuffle(key: Tensor, value: Any) -> Tensor:
    return choosing.RandomShuffle()(key, convert_to_tensor(value))
