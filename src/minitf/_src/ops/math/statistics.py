"""Reductions that are composed of the basic ones."""

from collections.abc import Sequence

from minitf._src.core import dtypes
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zero, zeros_like
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.identities import stop_gradient
from minitf._src.ops.arrays.measuring import rank, shape as shape_of
from minitf._src.ops.arrays.reshaping import reshape_like
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_one, convert_to_tensor
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import Axes
from minitf._src.ops.math.arithmetic import add_n, divide, divide_no_nan
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.powers import exp, log, sqrt, square, squared_magnitude
from minitf._src.ops.math.reductions import reduce_max, reduce_mean, reduce_prod, reduce_sum
from minitf._src.ops.math.rounding import is_finite


@composite_dispatch
def reduce_variance(
    input_tensor: TensorLike,
    axis: Axes | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The mean squared distance from the mean, over the axes."""
    x = convert_to_tensor(input_tensor)
    if not x.dtype.is_floating:
        raise TypeError(f"A variance needs floats, not {x.dtype.name}. Use tf.cast first.")
    return reduce_mean(square(x - reduce_mean(x, axis, keepdims=True)), axis, keepdims)


@composite_dispatch
def reduce_std(
    input_tensor: TensorLike,
    axis: Axes | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The square root of `reduce_variance`."""
    return sqrt(reduce_variance(input_tensor, axis, keepdims))


def moments(
    x: TensorLike,
    axes: Axes | None,
    shift: TensorLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over the axes. As in TensorFlow, `shift` changes nothing."""
    x = convert_to_tensor(x)
    wide = cast(x, dtypes.float32) if x.dtype is dtypes.float16 else x
    mean = reduce_mean(wide, axes, keepdims=True)
    variance = reduce_mean(squared_magnitude(wide - mean), axes, keepdims)
    return cast(reshape_like(mean, variance), x.dtype), cast(variance, x.dtype)


def weighted_moments(
    x: TensorLike,
    axes: Axes | None,
    frequency_weights: TensorLike,
    keepdims: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`moments`, in which each item counts as often as its weight says."""
    x = convert_to_tensor(x)
    wide = cast(x, dtypes.float32) if x.dtype is dtypes.float16 else x
    weights = cast(frequency_weights, wide.dtype) + zeros_like(wide)
    shares = divide_no_nan(weights, reduce_sum(weights, axes, keepdims=True))
    mean = reduce_sum(shares * wide, axes, keepdims=True)
    variance = reduce_sum(shares * squared_magnitude(wide - mean), axes, keepdims)
    return cast(reshape_like(mean, variance), x.dtype), cast(variance, x.dtype)


def reduce_logsumexp(
    input_tensor: TensorLike,
    axis: Axes | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """log(sum(exp(x))) over the axes, without overflow or underflow."""
    x = convert_one("reduce_logsumexp", input_tensor, dtypes.FLOATS)
    greatest = stop_gradient(reduce_max(x, axis, keepdims=True))
    shift = where(is_finite(greatest), greatest, 0)
    shifted = log(reduce_sum(exp(x - shift), axis, keepdims))
    return shifted + reshape_like(shift, shifted)


def reduce_euclidean_norm(
    input_tensor: TensorLike,
    axis: Axes | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """sqrt(sum(abs(x) ** 2)) over the axes. Integers round down."""
    squares = reduce_sum(squared_magnitude(input_tensor), axis, keepdims)
    if squares.dtype.is_integer:
        return cast(sqrt(cast(squares, dtypes.float64)), squares.dtype)
    return sqrt(squares)


def count_nonzero(
    input: TensorLike,
    axis: Axes | None = None,
    keepdims: bool | None = None,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many items over the axes are not 0, False or the empty string."""
    x = convert_to_tensor(input)
    is_nonzero = x != zero(x.dtype)
    return cast(reduce_sum(cast(is_nonzero, dtypes.int64), axis, keepdims), dtype)


def zero_fraction(value: TensorLike, name: str | None = None) -> Tensor:
    """The share of the items that are 0, as a float32."""
    return reduce_mean(cast(count_nonzero(value, axis=[]) == 0, dtypes.float32))


def accumulate_n(
    inputs: Sequence[TensorLike],
    shape: ShapeLike = None,
    tensor_dtype: dtypes.DType | None = None,
    name: str | None = None,
) -> Tensor:
    """`add_n`, which also checks the shape and dtype that are given."""
    total = add_n(inputs)
    if tensor_dtype is not None and total.dtype != tensor_dtype:
        raise TypeError(f"The inputs are {total.dtype.name}, but {tensor_dtype!r} was expected.")
    total.shape.assert_is_compatible_with(shape)
    return total


def sufficient_statistics(
    x: TensorLike,
    axes: TensorLike,
    shift: TensorLike | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """Over the axes: the count, the sums of x - shift and of its square, and then the shift."""
    items = convert_to_tensor(x)
    offset = None if shift is None else convert_to_tensor(shift, dtype_hint=items.dtype)
    count = reduce_prod(gather(shape_of(items), convert_indices("axes", axes) % rank(items)))
    centred = items if offset is None else items - offset
    squared = square if offset is None else squared_magnitude  # As TensorFlow has it.
    sums = reduce_sum(centred, axes, keepdims), reduce_sum(squared(centred), axes, keepdims)
    return cast(count, items.dtype), *sums, offset


def normalize_moments(
    counts: TensorLike,
    mean_ss: TensorLike,
    variance_ss: TensorLike,
    shift: TensorLike | None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from `sufficient_statistics`."""
    mean = divide(mean_ss, counts)
    return mean if shift is None else mean + shift, divide(variance_ss, counts) - square(mean)
