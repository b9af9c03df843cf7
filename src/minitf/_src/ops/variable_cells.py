"""The cell that holds a Variable's value, and the ops that reach it through a resource tensor."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, as_array, box, unbox
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Effect, Gradients, Op
from minitf._src.graph.tensor import EagerTensor, Tensor


@dataclass(eq=False)
class VariableCell(Savable):
    """An assignment replaces the array, so values that were read earlier stay as they were."""

    value: Array
    spec: TensorSpec
    trainable: bool
    is_random_state: bool = False  # Whether it is a Generator's.
    lock: Any = field(default_factory=threading.Lock, init=False)
    variable: Any = field(default=None, init=False)  # A weak reference to its owner.

    def __post_init__(self) -> None:
        if self.is_random_state:
            self.mark_as_random_state()

    def mark_as_random_state(self) -> None:
        self.is_random_state = True
        RANDOM_STATES.add(self)

    def __reduce__(self) -> Any:
        return VariableCell, (self.value, self.spec, self.trainable, self.is_random_state)


RANDOM_STATES: weakref.WeakSet[VariableCell] = weakref.WeakSet()


@dataclass(frozen=True)
class ReadVariableOp(Op):
    spec: TensorSpec
    effect = Effect.READS_STATE
    can_raise = False

    def kernel(self, handle: Array) -> Array:
        return unbox(handle).value

    def infer(self, handle: Tensor) -> TensorSpec:
        return self.spec

    def gradient(self, dy: Tensor, y: Tensor, handle: Tensor) -> Gradients:
        return (dy,)  # A handle's gradient is that of the value behind it.


class SnapshotVariable(Op):
    """A new Variable that holds what this one does now."""

    effect = Effect.READS_STATE
    can_raise = False

    def kernel(self, handle: Array) -> Array:
        if not isinstance(cell := unbox(handle), VariableCell):
            return handle
        return box(VariableCell(cell.value, cell.spec, trainable=False), dtypes.resource)

    def infer(self, handle: Tensor) -> TensorSpec:
        return handle.spec

    def gradient(self, dy: Tensor, y: Tensor, handle: Tensor) -> Gradients:
        return (dy,)


def snapshots(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [SnapshotVariable()(x) if x.dtype is dtypes.resource else x for x in tensors]


def cell_of(handle: Tensor) -> VariableCell | None:
    is_handle = handle.dtype is dtypes.resource and isinstance(handle, EagerTensor)
    return held if is_handle and isinstance(held := unbox(handle.array), VariableCell) else None


def is_trainable(handle: Tensor) -> bool:
    return (cell := cell_of(handle)) is not None and cell.trainable


class AssignVariableOp(Op):
    effect = Effect.WRITES

    def updated(self, old: Array, value: Array) -> Array:
        return value

    def kernel(self, handle: Array, value: Array) -> tuple[()]:
        cell = unbox(handle)
        cell.spec.shape.assert_is_compatible_with(value.shape)
        with cell.lock:
            cell.value = as_array(self.updated(cell.value, value))
        return ()

    def infer(self, handle: Tensor, value: Tensor) -> tuple[()]:
        return ()


class AssignAddVariableOp(AssignVariableOp):
    def updated(self, old: Array, value: Array) -> Array:
        return np.add(old, value)


class AssignSubVariableOp(AssignVariableOp):
    def updated(self, old: Array, value: Array) -> Array:
        return np.subtract(old, value)
