"""The two ops that every graph starts from."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import BY_STORAGE
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Op

SMALL = 64  # Tracing follows the values of tensors of up to this many items, for shapes' sake.


@dataclass(frozen=True, eq=False)
class Placeholder(Op):
    """An input. One that stands for a small captured tensor knows its value."""

    spec: TensorSpec
    captured_value: Array | None = None

    def infer(self) -> TensorSpec:
        return self.spec

    def partial_value(self) -> Array | None:
        return self.captured_value


@dataclass(frozen=True, eq=False)
class Const(Op):
    value: Array
    can_raise = False

    def kernel(self) -> Array:
        return self.value

    def infer(self) -> TensorSpec:
        return TensorSpec(self.value.shape, BY_STORAGE[self.value.dtype])

    def partial_value(self) -> Array:
        return self.value

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return (cls(np.ones(draw.shape(), np.float32)),)

    def _identity(self) -> Hashable:
        value = self.value
        return (value.dtype, value.shape, value.tobytes()) if value.size <= SMALL else id(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())
