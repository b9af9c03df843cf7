"""Where the greatest or the least item is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.axes import on_axis
from minitf._src.ops.batching import axis_in
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.elementwise import apply_accepted
from minitf._src.ops.hints import IntLike
from minitf._src.ops.math.reductions import Max
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


@dataclass(frozen=True)
class ArgExtreme(Op):
    axis: int
    output_type: DType
    find: ClassVar[Callable[..., Any]]
    worst: ClassVar[float]  # What NaN counts as. To NumPy, it beats everything.

    def kernel(self, x: Array) -> Array:
        axis = resolve_axis(self.axis, x.ndim)
        if not x.shape[axis]:
            raise ValueError(f"Axis {self.axis} of the shape {x.shape} is empty.")
        if x.dtype.kind == "f" and (is_nan := np.isnan(x)).any():
            x = np.where(is_nan, self.worst, x)
        return np.asarray(self.find(x, axis), self.output_type.storage)

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(Max((self.axis,)).infer(x).shape, self.output_type)

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        return replace(self, axis=axis_in(x, self.axis))(x)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec((*dtypes.NUMBERS, dtypes.bool), min_rank=1)
        return cls(draw.axis(len(x.shape)), draw.choice(dtypes.INDICES)), x

    def native(self, b: Builder, x: Any) -> Value:
        axis, is_better = resolve_axis(self.axis, x.ndim), np.less if self.worst > 0 else np.greater
        b.require(x.shape[axis] > 0)
        x = b.stored(np.where(np.isnan(x), self.worst, x) if x.dtype.kind == "f" else x)
        found = b.allocate([*x.shape[:axis], *x.shape[axis + 1 :]], self.output_type.storage)
        for index in b.indices(found.shape):
            best, place = b.cell(x.at(*index[:axis], 0, *index[axis:])), b.cell(0)
            for i in b.range(x.shape[axis]):
                with b.when(is_better(item := x.at(*index[:axis], i, *index[axis:]), best.value)):
                    best.value, place.value = item, i
            found.store(index, place.value)
        return found


class ArgMax(ArgExtreme):
    find = staticmethod(np.ndarray.argmax)
    worst = -math.inf


class ArgMin(ArgExtreme):
    find = staticmethod(np.ndarray.argmin)
    worst = math.inf


def argmax(
    input: TensorLike,
    axis: IntLike | None = None,
    output_type: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """Where the first greatest item is along the axis, which is 0 if not given.

    Args:
        input: Real numbers or bools.
        axis: The axis to search, which the result lacks.
        output_type: An integer dtype for the result.
        name: Has no effect.

    >>> tf.argmax([[1, 9], [7, 3]], axis=1).numpy().tolist()
    [1, 0]
    """
    return _find(ArgMax, input, axis, output_type)


def argmin(
    input: TensorLike,
    axis: IntLike | None = None,
    output_type: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """Where the first least item is along the axis, which is 0 if not given."""
    return _find(ArgMin, input, axis, output_type)


def _find(kind: type[ArgExtreme], x: Any, axis: Any, output_type: Any) -> Tensor:
    if not (dtype := as_dtype(output_type)).is_integer:
        raise TypeError(f"`output_type` must be an integer dtype, not {dtype.name}.")
    op = on_axis(lambda axis: kind(axis, dtype), 0 if axis is None else axis)
    return apply_accepted(op, (*dtypes.NUMBERS, dtypes.bool), convert_one(op.type, x))
