"""Norms, and scaling tensors to fit one."""

import math
from collections.abc import Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.shapes import resolve_axis
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.joining import stack
from minitf._src.ops.arrays.reshaping import expand_dims, move_axis, squeeze
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor
from minitf._src.ops.hints import Axes
from minitf._src.ops.math.comparison import maximum, minimum, where
from minitf._src.ops.math.decompositions import svd
from minitf._src.ops.math.powers import rsqrt, sqrt, square, squared_magnitude
from minitf._src.ops.math.reductions import reduce_max, reduce_sum, static_axes
from minitf._src.ops.math.rounding import abs


def norm(
    tensor: TensorLike,
    ord: Any = "euclidean",
    axis: Axes | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The norm of all items, of the vectors along one axis, or of the matrices in two."""
    x, axes = convert_to_tensor(tensor), static_axes(axis)
    if x.dtype.is_complex:
        if ord == 2 and axes is not None and len(axes) == 2:
            raise NotImplementedError("minitf has no singular values of complex matrices.")
        return cast(norm(abs(x), ord, axis, keepdims), x.dtype)
    if axes is not None and (len(axes) not in (1, 2) or len(set(axes)) < len(axes)):
        raise ValueError(f"`axis` must be None, one axis or two different ones, not {axis!r}.")
    if axes is not None and len(axes) == 2:
        return _matrix_norm(x, ord, axes, bool(keepdims))
    if ord in ("euclidean", 2):
        return _length(x, axes, bool(keepdims))
    if isinstance(ord, str) or ord <= 0:
        raise ValueError(f"A vector norm's `ord` is 'euclidean' or above 0, not {ord!r}.")
    if ord == 1:
        return reduce_sum(abs(x), axes, keepdims)
    if ord == math.inf:
        return reduce_max(abs(x), axes, keepdims)
    return reduce_sum(abs(x) ** ord, axes, keepdims) ** (1 / ord)


def _length(x: Tensor, axes: Any, keepdims: bool) -> Tensor:
    """The Euclidean norm. Its gradient at 0 is 0, where the square root's would be NaN."""
    squares = reduce_sum(square(x), axes, keepdims)
    is_zero = squares == 0
    return where(is_zero, 0, sqrt(where(is_zero, 1, squares)))


def _matrix_norm(x: Tensor, ord: Any, axes: Sequence[int], keepdims: bool) -> Tensor:
    if ord in ("euclidean", "fro"):
        return _length(x, axes, keepdims)
    if ord == 2:
        first, last = sorted(resolve_axis(axis, len(x.shape)) for axis in axes)
        values = svd(move_axis(move_axis(x, last, -1), first, -2), compute_uv=False)
        greatest = expand_dims(expand_dims(reduce_max(values, -1), first), last)
    elif ord in (1, math.inf):
        summed, other = axes if ord == 1 else axes[::-1]
        greatest = reduce_max(reduce_sum(abs(x), summed, keepdims=True), other, keepdims=True)
    else:
        raise ValueError(f"A matrix norm's `ord` is 'euclidean', 'fro', 1, 2 or inf, not {ord!r}.")
    return greatest if keepdims else squeeze(greatest, axes)


def normalize(
    tensor: TensorLike, ord: Any = "euclidean", axis: Axes | None = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The tensor divided by its `norm`, and that norm with its axes kept."""
    x = convert_to_tensor(tensor)
    length = norm(x, ord, axis, keepdims=True)
    return x / length, length


def l2_normalize(
    x: TensorLike,
    axis: Axes | None = None,
    epsilon: TensorLike = 1e-12,
    name: str | None = None,
    dim: Axes | None = None,
) -> Tensor:
    """x scaled to length 1 along the axes. `dim` is an old name for `axis`."""
    if axis is not None and dim is not None:
        raise ValueError("Give `axis` or `dim`, but not both.")
    x = convert_to_tensor(x)
    squares = reduce_sum(square(x), dim if axis is None else axis, keepdims=True)
    return x * rsqrt(maximum(squares, epsilon))


def clip_by_norm(
    t: TensorLike, clip_norm: TensorLike, axes: Axes | None = None, name: str | None = None
) -> Tensor:
    """t, scaled down if its Euclidean norm over the axes is above `clip_norm`."""
    t, limit = convert_alike("clip_by_norm", (convert_to_tensor(t), clip_norm), dtypes.FLOATS)
    limit = maximum(limit, 0)
    scaled = t * limit
    t.shape.assert_is_compatible_with(scaled.shape)
    return scaled / maximum(_length(t, axes, keepdims=True), limit)


def global_norm(t_list: Sequence[Any], name: str | None = None) -> Tensor:
    """The Euclidean norm of all the tensors together. Each None is passed over."""
    squares = [reduce_sum(squared_magnitude(t)) for t in _listed(t_list) if t is not None]
    return sqrt(reduce_sum(stack(squares)))


def clip_by_global_norm(
    t_list: Sequence[Any],
    clip_norm: TensorLike,
    use_norm: TensorLike | None = None,
    name: str | None = None,
) -> tuple[list[Tensor | None], Tensor]:
    """The tensors, scaled down alike if their `global_norm` is above `clip_norm`, and that norm.

    If it is not finite, every item becomes NaN.
    """
    tensors = _listed(t_list)
    length = global_norm(tensors) if use_norm is None else use_norm
    length, limit = convert_alike("clip_by_global_norm", (length, clip_norm), dtypes.FLOATS)
    scale = limit * minimum(1 / length, 1 / limit) + (length - length)
    return [None if t is None else t * cast(scale, t.dtype) for t in tensors], length


def _listed(t_list: Sequence[Any]) -> list[Tensor | None]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"`t_list` must be a list of tensors, not a {type(t_list).__name__}.")
    return [None if t is None else convert_to_tensor(t) for t in t_list]
