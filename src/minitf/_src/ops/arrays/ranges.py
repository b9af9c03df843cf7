"""Evenly spaced numbers."""

import math
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.runs import places_in_runs
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, OneOf, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.scope import bad_type
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, is_tensor
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import converted
from minitf._src.runtime.native.values import Value, as_index

_NARROW_TO_WIDE = (dtypes.int32, dtypes.int64, dtypes.float16, dtypes.float32, dtypes.float64)


class Range(Varying):
    allocates = True

    def kernel(self, start: Array, limit: Array, delta: Array) -> Array:
        count = _count(start, limit, delta)
        if start.dtype.kind != "f":
            return np.arange(start.item(), limit.item(), delta.item(), dtype=start.dtype)
        return start + np.arange(count).astype(start.dtype) * delta

    def infer(self, *bounds: Tensor) -> TensorSpec:
        for bound in bounds:
            bound.shape.assert_has_rank(0)
        known: list[Any] = [static_value(bound) for bound in bounds]
        count = None if any(value is None for value in known) else _count(*known)
        return TensorSpec([count], bounds[0].dtype)

    def stacked_kernel(self, *bounds: Array) -> Any:
        if any(bound.ndim != 1 or bound.dtype.kind != "i" for bound in bounds):
            return NotImplemented
        start, limit, delta = (bound.astype(np.int64) for bound in bounds)
        if (delta <= 0).any() or (limit < start).any():
            return NotImplemented
        counts = -((start - limit) // delta)
        check_budget(len(counts), int(counts.sum(dtype=float)) * start.itemsize)
        values = np.repeat(start, counts) + places_in_runs(counts) * np.repeat(delta, counts)
        return columns.from_lengths(values.astype(bounds[0].dtype), counts)

    def gradient(self, dy: Tensor, y: Tensor, *bounds: Tensor) -> Gradients:
        return None, None, None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        scalar = TensorSpec((), draw.choice([*dtypes.INDICES, dtypes.float32]))
        low, high = Within(scalar, -4, 1), Within(scalar, 2, 9)
        if draw.flag():
            return cls(), high, low, OneOf(scalar, [-1, -3])
        return cls(), low, high, OneOf(scalar, [1, 2])

    def native(self, b: Builder, *bounds: Value) -> Value:
        start, limit, delta = (x.with_shape([]).at() for x in bounds)
        b.require(((delta > 0) & (limit >= start)) | ((delta < 0) & (limit <= start)))
        if start.dtype.kind == "f":
            b.require((steps := np.ceil((limit - start) / delta)) < 2**30)
            return start + b.arange(as_index(converted(steps, np.int64)), start.dtype) * delta
        first, last, step = map(as_index, (start, limit, delta))
        for bound in (first, last):  # Beyond this, their difference could overflow.
            b.require((bound > -(2**52)) & (bound < 2**52))
        return start + b.arange(-((first - last) // step), start.dtype) * delta


def _count(start: Array, limit: Array, delta: Array) -> int:
    if start.ndim or limit.ndim or delta.ndim:
        raise ValueError("The start, limit and delta must be scalars.")
    first, last, step = start.item(), limit.item(), delta.item()
    if step == 0 or (last - first) * step < 0 or not math.isfinite(last - first):
        raise ValueError(f"Steps of {step} do not lead from {first} to {last}.")
    if start.dtype.kind == "f":
        return math.ceil((limit - start) / delta)
    return -((first - last) // step)


def range_(
    start: TensorLike,
    limit: TensorLike | None = None,
    delta: TensorLike = 1,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """The numbers from `start`, `delta` apart, that come before `limit`. With one bound, from 0.

    Args:
        start: The first number, or the limit if it is the only bound.
        limit: Where to stop. It is left out.
        delta: The step, which may be negative.
        dtype: By default, the widest of the arguments' dtypes.
        name: Has no effect.

    >>> tf.range(2, 10, 3).numpy().tolist()
    [2, 5, 8]
    """
    given = (0, start, delta) if limit is None else (start, limit, delta)
    bounds = [convert_to_tensor(x, None if is_tensor(x) else dtype) for x in given]
    found = [bound.dtype for bound in bounds] if dtype is None else [as_dtype(dtype)]
    for each in found:
        if each not in _NARROW_TO_WIDE:
            raise bad_type(f"Range takes floats, int32 or int64, not {each.name}.")
    widest = max(found, key=_NARROW_TO_WIDE.index)
    return Range()(*(cast(bound, widest) for bound in bounds))
