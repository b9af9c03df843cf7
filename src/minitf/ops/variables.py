"""`Variable`: the one mutable thing. Ops reach its value through a resource tensor."""

import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.core import dtypes
from minitf.core.arrays import Array, as_array, box, unbox
from minitf.core.dtypes import DType
from minitf.core.plain import Plain
from minitf.core.shapes import TensorShape, as_shape
from minitf.core.specs import TensorSpec
from minitf.graph.lifting import evaluate_now
from minitf.graph.op import Effect, Gradients, Op
from minitf.graph.scope import init_scope, scope
from minitf.graph.tensor import EagerTensor, Operand, Tensor
from minitf.ops.conversion import convert_to_tensor
from minitf.ops.seeds import eager_key


@dataclass(eq=False)
class VariableCell(Plain):
    """An assignment replaces the array, so values that were read earlier stay as they were."""

    has_identity = True
    value: Array = field(compare=False)
    spec: TensorSpec
    trainable: bool
    lock: Any = field(default_factory=threading.Lock, init=False)
    variable: Any = field(default=None, init=False)  # A weak reference to its owner.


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


def _cell_of(handle: Tensor) -> VariableCell | None:
    is_handle = handle.dtype is dtypes.resource and isinstance(handle, EagerTensor)
    return held if is_handle and isinstance(held := unbox(handle.array), VariableCell) else None


def is_trainable(handle: Tensor) -> bool:
    return (cell := _cell_of(handle)) is not None and cell.trainable


def variables_among(tensors: Iterable[Tensor]) -> tuple["Variable", ...]:
    """The Variables whose handles are among the tensors."""
    owners = (cell.variable() for cell in map(_cell_of, tensors) if cell and cell.variable)
    return tuple(owner for owner in owners if owner is not None)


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


class Variable(Operand):
    """A tensor whose value can be replaced. Traced functions see its value at each call."""

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        name: str | None = None,
        dtype: Any = None,
        shape: Any = None,
    ) -> None:
        self.name = f"{name or 'Variable'}:0"
        if initial_value is None:
            raise ValueError("A Variable needs an `initial_value`.")
        graph = scope.graph
        if graph is not None and graph.refuse_variables:
            raise ValueError(f"Cannot create {self.name!r} here. {graph.refuse_variables}")
        while graph is not None:
            graph.made_variables, graph = True, graph.outer
        initial = initial_value() if callable(initial_value) else initial_value
        value = EagerTensor(evaluate_now(convert_to_tensor(initial, dtype), eager_key))
        spec = TensorSpec(value.shape if shape is None else as_shape(shape), value.dtype)
        spec.shape.assert_is_compatible_with(value.shape)
        self.cell = VariableCell(value.array, spec, trainable is not False)
        self.cell.variable = weakref.ref(self)
        self.handle: Tensor = EagerTensor(box(self.cell, dtypes.resource))
        self._read = ReadVariableOp(spec)

    @property
    def dtype(self) -> DType:
        return self.cell.spec.dtype

    @property
    def shape(self) -> TensorShape:
        return self.cell.spec.shape

    @property
    def trainable(self) -> bool:
        return self.cell.trainable

    def get_shape(self) -> TensorShape:
        return self.shape

    def read_value(self) -> Tensor:
        """The value now, which later assignments do not change."""
        return self._read(self.handle)

    value = read_value

    def assign(self, value: Any, name: str | None = None) -> "Variable":
        """Replace the value with one of the same dtype and shape."""
        return self._update(AssignVariableOp(), value)

    def assign_add(self, delta: Any, name: str | None = None) -> "Variable":
        return self._update(AssignAddVariableOp(), delta)

    def assign_sub(self, delta: Any, name: str | None = None) -> "Variable":
        return self._update(AssignSubVariableOp(), delta)

    def _update(self, op: AssignVariableOp, value: Any) -> "Variable":
        tensor = convert_to_tensor(value, self.dtype)
        if not self.shape.is_compatible_with(tensor.shape):
            raise ValueError(
                f"Cannot assign a value of shape {tensor.shape} to {self.name!r}, "
                f"whose shape is {self.shape}."
            )
        op.apply(self.handle, tensor)
        return self

    def numpy(self) -> Any:
        return self.read_value().numpy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.read_value(), dtype)

    def __bool__(self) -> bool:
        return bool(self.read_value())

    def __int__(self) -> int:
        return int(self.read_value())

    def __float__(self) -> float:
        return float(self.read_value())

    def __index__(self) -> int:
        return self.read_value().__index__()

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.read_value())

    def __format__(self, format_spec: str) -> str:
        return format(self.read_value(), format_spec) if format_spec else repr(self)

    def __repr__(self) -> str:
        with init_scope():
            shown = f"shape={self.shape} dtype={self.dtype.name}, numpy={self.numpy()!r}"
        return f"<tf.Variable {self.name!r} {shown}>"
