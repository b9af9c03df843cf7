"""The time, as a tensor."""

import time

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Effect, Op
from minitf._src.graph.tensor import Tensor


class Timestamp(Op):
    effect = Effect.CALLS_PYTHON  # Once for each element, and in order with prints.
    can_raise = False

    def kernel(self) -> Array:
        return np.array(time.time())

    def infer(self) -> TensorSpec:
        return TensorSpec((), dtypes.float64)


def timestamp(name: str | None = None) -> Tensor:
    """The seconds since 1970, at the moment when the op runs."""
    return Timestamp()()
