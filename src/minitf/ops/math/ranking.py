"""The greatest few items along the last axis."""

from typing import Any, NamedTuple

import numpy as np

from minitf.core import dtypes
from minitf.core.arrays import Array
from minitf.core.specs import TensorSpec
from minitf.graph.examples import Draw, Example
from minitf.graph.op import Batched, Op
from minitf.graph.scope import bad_value
from minitf.graph.tensor import Tensor, static_value
from minitf.ops.arrays.gathering import gather
from minitf.ops.arrays.joining import size_along
from minitf.ops.arrays.measuring import convert_sizes
from minitf.ops.casting import cast
from minitf.ops.conversion import convert_indices, convert_one
from minitf.ops.math.comparison import where
from minitf.ops.math.reductions import reduce_all
from minitf.ops.math.rounding import is_finite
from minitf.ops.math.statistics import count_nonzero


class TopKIndices(Op):
    def kernel(self, x: Array, k: Array) -> Array:
        self._check(x.shape, k)
        reversed_order = -x if x.dtype.kind == "f" else ~x  # Negating an integer can overflow.
        return reversed_order.argsort(-1, kind="stable")[..., :k].astype(np.int32)

    def _check(self, shape: Any, k: Array | None) -> None:
        if shape == ():
            raise ValueError("top_k needs at least one axis.")
        if k is not None and (k.ndim or k < 0 or (shape[-1] is not None and k > shape[-1])):
            raise ValueError(f"k must be from 0 to the last size of {shape}, but is {k}.")

    def infer(self, x: Tensor, k: Tensor) -> TensorSpec:
        count = static_value(k)
        self._check(x.shape, count)
        return TensorSpec(x.shape[:-1].concatenate([count]), dtypes.int32)

    def batch(self, batched: Batched, x: Tensor, k: Tensor) -> Any:
        return NotImplemented if batched[1] or len(x.shape) < 2 else self(x, k)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(dtypes.NUMBERS, min_rank=1)
        return cls(), x, np.array(draw.integer(0, x.shape[-1]), np.int32)


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(
    input: Any,
    k: Any = 1,
    sorted: bool = True,
    index_type: Any = dtypes.int32,
    name: str | None = None,
) -> TopKV2:
    """The k greatest items along the last axis, and where they are.

    They always come greatest first, and equal ones in the order that they had.
    """
    x = convert_one("TopKV2", input, dtypes.NUMBERS)
    indices = TopKIndices()(x, convert_sizes("TopKV2", k))
    return TopKV2(gather(x, indices, batch_dims=len(x.shape) - 1), cast(indices, index_type))


def in_top_k(targets: Any, predictions: Any, k: Any, name: str | None = None) -> Tensor:
    """For each row of scores, whether fewer than k beat the target's.

    It is False if the target is out of range or a score is not finite.
    """
    classes = convert_indices("InTopK", targets)
    scores = convert_one("InTopK", predictions, dtypes.FLOATS)
    if classes.shape.rank not in (None, 1) or scores.shape.rank not in (None, 2):
        raise bad_value(
            f"in_top_k needs a vector and a matrix, not shapes {classes.shape} and {scores.shape}."
        )
    in_range = (classes >= 0) & (classes < cast(size_along(scores, 1), classes.dtype))
    own = gather(scores, where(in_range, classes, 0), batch_dims=1)
    better = count_nonzero(scores > own[:, None], 1)
    is_high = better < cast(convert_indices("InTopK", k), better.dtype)
    return is_high & in_range & reduce_all(is_finite(scores), 1)
