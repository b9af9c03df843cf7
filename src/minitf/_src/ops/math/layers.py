"""The steps that neural network layers are made of, besides products and activations."""

import numbers
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops.arrays.filling import broadcast_to
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.padding import pad
from minitf._src.ops.arrays.reshaping import move_axis
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_one, convert_to_tensor
from minitf._src.ops.dispatch import composite_dispatch, on_values
from minitf._src.ops.hints import IntLike, Sizes
from minitf._src.ops.math.arithmetic import add, add_n
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.norms import clip_by_norm
from minitf._src.ops.math.powers import rsqrt
from minitf._src.ops.random import uniform


def bias_add(
    value: TensorLike, bias: TensorLike, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Add a vector along the channels: the last axis, or axis 1 if the format begins with "NC"."""
    x, bias = convert_alike("BiasAdd", (value, bias), dtypes.NUMBERS)
    layout = data_format or "N...C"
    if not (layout.startswith("NC") or (layout.startswith("N") and layout.endswith("C"))):
        raise ValueError(f"`data_format` must be like 'NHWC' or 'NCHW', not {data_format!r}.")
    axis = 1 if layout.startswith("NC") else -1
    if x.shape.rank in (0, 1) or not bias.shape.is_compatible_with([x.shape[axis]]):
        raise bad_value(
            f"bias_add needs a value of two or more axes and a vector as long as its axis {axis}, "
            f"but got the shapes {x.shape} and {bias.shape}."
        )
    return move_axis(move_axis(x, axis, -1) + bias, -1, axis)


def batch_normalization(
    x: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    offset: TensorLike | None,
    scale: TensorLike | None,
    variance_epsilon: TensorLike,
    name: str | None = None,
) -> Tensor:
    """scale * (x - mean) / sqrt(variance + variance_epsilon) + offset. Either may be None."""
    x, factor = convert_to_tensor(x), rsqrt(add(variance, variance_epsilon))
    if scale is not None:
        factor = factor * scale
    shift = -(factor * mean) if offset is None else offset - factor * mean
    return x * cast(factor, x.dtype) + cast(shift, x.dtype)


def batch_norm_with_global_normalization(
    input: TensorLike,
    mean: TensorLike,
    variance: TensorLike,
    beta: TensorLike,
    gamma: TensorLike,
    variance_epsilon: float,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    """An older spelling of `batch_normalization`."""
    scale = gamma if scale_after_normalization else None
    return batch_normalization(input, mean, variance, beta, scale, variance_epsilon)


def local_response_normalization(
    input: TensorLike,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Images over (bias + alpha * s) ** beta, where s sums the squares of the nearby channels."""
    x = convert_one("LRN", input, dtypes.FLOATS)
    if x.shape.rank not in (None, 4):
        raise bad_value(f"This needs a batch of images, but got the shape {x.shape}.")
    squares = pad(x * x, [[0, 0]] * 3 + [[depth_radius] * 2])
    width = 2 * depth_radius
    total = add_n(squares[..., start : start - width or None] for start in range(width + 1))
    return x / (bias + alpha * total) ** beta


@on_values("ids")
def embedding_lookup(
    params: TensorLike, ids: TensorLike, max_norm: TensorLike | None = None, name: str | None = None
) -> Tensor:
    """The table's rows at the ids, each scaled down if its norm is above `max_norm`."""
    if isinstance(params, list | tuple):  # TensorFlow takes a list for the shards of a table.
        refuse_arguments("tf.nn.embedding_lookup", params=len(params) != 1)
        params = params[0]
    table = convert_to_tensor(params)
    rows = gather(table, ids)
    if max_norm is None:
        return rows
    return clip_by_norm(rows, max_norm, axes=list(range(1 - len(table.shape), 0)))


@composite_dispatch
def dropout(
    x: TensorLike,
    rate: Any,
    noise_shape: Sizes | None = None,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Zero each item with the chance `rate`, and scale up the rest to keep the expected sum.

    Along an axis where `noise_shape` is 1, items are kept or dropped together.
    """
    if not isinstance(rate, Operand) and not (
        isinstance(rate, numbers.Real) and 0 <= float(rate) < 1
    ):
        raise ValueError(f"`rate` must be a scalar tensor or a number in [0, 1), not {rate!r}.")
    x = convert_to_tensor(x)
    if not x.dtype.is_floating:
        raise ValueError(f"dropout needs floats, not {x.dtype.name}. Use tf.cast first.")
    rate = convert_to_tensor(rate, x.dtype)
    rate.shape.assert_has_rank(0)
    if noise_shape is None:
        is_kept = uniform(shape(x), dtype=x.dtype, seed=seed) >= rate
    else:
        if isinstance(noise_shape, list | tuple):  # None stands for x's own size.
            sizes = enumerate(noise_shape, -len(noise_shape))
            noise_shape = [size_along(x, axis) if size is None else size for axis, size in sizes]
        is_kept = broadcast_to(uniform(noise_shape, dtype=x.dtype, seed=seed) >= rate, shape(x))
    return where(is_kept, x / (1 - rate), 0)
