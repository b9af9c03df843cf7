"""The check on a value that a traced loop may never have set."""

from dataclasses import dataclass

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import on_whole_columns


@dataclass(frozen=True)
class ValueIfSet(Op):
    """Passes x on. Unlike an assertion, it is dropped if nothing reads its output."""

    complaint: str

    def kernel(self, is_set: Array, x: Array) -> Array:
        if not is_set.all():
            raise ValueError(self.complaint)
        return x

    def infer(self, is_set: Tensor, x: Tensor) -> TensorSpec:
        return x.spec

    batch = on_whole_columns

    def gradient(self, dy: Tensor, y: Tensor, is_set: Tensor, x: Tensor) -> Gradients:
        return None, dy

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls("It has no value."), np.array(True), draw.spec()
