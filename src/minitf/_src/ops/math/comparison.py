"""Comparing tensors, and choosing between them."""

from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.packed import Packed, plain
from minitf._src.formats.strings.cutting import equal_to
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients
from minitf._src.graph.packing import Moving, TakesPacked
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.masking import where_true
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_one
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.elementwise import Elementwise, broadcasting_specs, elementwise
from minitf._src.runtime.native.builder import Builder

_LARGE = 4096  # Items.


class Comparison(Elementwise):
    result = dtypes.bool


class _Equality(Comparison, TakesPacked):
    def packed_kernel(self, x: Any, y: Any) -> Any:
        many, one = (x, y) if isinstance(x, Packed) and x.count > 1 else (y, x)
        if (one.spans if isinstance(one, Packed) else one).ndim:
            return NotImplemented
        return many.like(self.kernel(equal_to(many, plain(one).item()), True))


class Equal(_Equality):
    kernel = np.equal
    accepts = dtypes.VALUES + dtypes.COMPLEX


class NotEqual(_Equality):
    kernel = np.not_equal
    accepts = dtypes.VALUES + dtypes.COMPLEX


class Less(Comparison):
    kernel = np.less


class LessEqual(Comparison):
    kernel = np.less_equal


class Greater(Comparison):
    kernel = np.greater


class GreaterEqual(Comparison):
    kernel = np.greater_equal


class Maximum(Elementwise):
    kernel = np.maximum
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return _routed(x >= y, dy)


class Minimum(Elementwise):
    kernel = np.minimum
    works_in_place = True

    def partials(self, dy: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return _routed(x <= y, dy)


class SelectV2(Elementwise, Moving):
    arity = 3
    allocates = True

    def kernel(self, condition: Array, x: Array, y: Array) -> Array:
        if y.size >= _LARGE and not x.ndim and _is_along_one_axis(condition, y):
            return _with_lines_filled(y, condition, x)
        if x.size >= _LARGE and not y.ndim and _is_along_one_axis(condition, x):
            return _with_lines_filled(x, ~condition, y)
        return np.where(condition, x, y)

    def partials(self, dy: Tensor, z: Tensor, condition: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return None, *_routed(condition, dy)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        dtype = draw.choice(dtypes.VALUES)
        return cls(), *broadcasting_specs(draw, [dtypes.bool, dtype, dtype])

    def native(self, b: Builder, *operands: Any) -> Any:
        return np.where(*operands)


def _is_along_one_axis(mask: Array, x: Array) -> bool:
    """Whether the mask picks whole rows, or columns, each of many items."""
    if not 1 < mask.size <= x.size // 16 or mask.size not in mask.shape or mask.ndim > x.ndim:
        return False
    return x.shape[mask.shape.index(mask.size) - mask.ndim] == mask.size


def _with_lines_filled(x: Array, mask: Array, value: Array) -> Array:
    """Several times quicker than `np.where`, which asks the mask about every item."""
    filled = x.copy()
    filled.swapaxes(mask.shape.index(mask.size) - mask.ndim, 0)[mask.reshape(-1)] = value
    return filled


def _routed(to_first: Tensor, dy: Tensor) -> Gradients:
    """Each item of dy goes to the operand that was chosen there."""
    return where(to_first, dy, 0), where(to_first, 0, dy)


def equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x == y, item by item.

    Args:
        x: A tensor of any dtype.
        y: One of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.equal([1, 2, 3], 2).numpy().tolist()
    [False, True, False]
    """
    return elementwise(Equal(), x, y)


def not_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x != y, item by item.

    Args:
        x: A tensor of any dtype.
        y: One of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.not_equal([1, 2, 3], 2).numpy().tolist()
    [True, False, True]
    """
    return elementwise(NotEqual(), x, y)


def less(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x < y.

    Args:
        x: Real numbers.
        y: A tensor of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.less([1, 2, 3], 2).numpy().tolist()
    [True, False, False]
    """
    return elementwise(Less(), x, y)


def less_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x <= y.

    Args:
        x: Real numbers.
        y: A tensor of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.less_equal([1, 2, 3], 2).numpy().tolist()
    [True, True, False]
    """
    return elementwise(LessEqual(), x, y)


def greater(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x > y.

    Args:
        x: Real numbers.
        y: A tensor of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.greater([1, 2, 3], 2).numpy().tolist()
    [False, False, True]
    """
    return elementwise(Greater(), x, y)


def greater_equal(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """x >= y.

    Args:
        x: Real numbers.
        y: A tensor of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.greater_equal([1, 2, 3], 2).numpy().tolist()
    [False, True, True]
    """
    return elementwise(GreaterEqual(), x, y)


def maximum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The greater of x and y. At a tie, the gradient goes to x.

    Args:
        x: Real numbers.
        y: A tensor of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.maximum([1, 2, 3], 2).numpy().tolist()
    [2, 2, 3]
    """
    return elementwise(Maximum(), x, y)


def minimum(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """The lesser of x and y. At a tie, the gradient goes to x.

    Args:
        x: Real numbers.
        y: A tensor of the same dtype. The two broadcast.
        name: Has no effect.

    >>> tf.minimum([1, 2, 3], 2).numpy().tolist()
    [1, 2, 2]
    """
    return elementwise(Minimum(), x, y)


_SELECT = SelectV2()


@composite_dispatch
def where(
    condition: TensorLike,
    x: TensorLike | None = None,
    y: TensorLike | None = None,
    name: str | None = None,
) -> Tensor:
    """x where the condition holds and y elsewhere. Given neither, the indices where it holds.

    Args:
        condition: Bools. They broadcast with x and y.
        x: The items to take where it is true.
        y: The items to take where it is false.
        name: Has no effect.

    >>> tf.where([True, False], [1, 2], 0).numpy().tolist()
    [1, 0]
    """
    if x is None and y is None:
        return where_true(condition)
    if x is None or y is None:
        raise ValueError("tf.where needs both x and y, or neither.")
    mask = convert_one("The condition of tf.where", condition, [dtypes.bool])
    return _SELECT(mask, *convert_alike("SelectV2", (x, y)))


@composite_dispatch
def clip_by_value(
    t: TensorLike, clip_value_min: TensorLike, clip_value_max: TensorLike, name: str | None = None
) -> Tensor:
    """t, with whatever lies beyond a bound replaced by that bound.

    Args:
        t: Real numbers.
        clip_value_min: The lower bound, which broadcasts to t.
        clip_value_max: The upper bound, which broadcasts to t.
        name: Has no effect.

    >>> tf.clip_by_value([-5, 1, 9], 0, 3).numpy().tolist()
    [0, 1, 3]
    """
    t, low, high = convert_alike("clip_by_value", (t, clip_value_min, clip_value_max))
    clipped = maximum(minimum(t, high), low)
    t.shape.assert_is_compatible_with(clipped.shape)
    return clipped
