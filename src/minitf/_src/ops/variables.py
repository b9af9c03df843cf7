"""`Variable`: the one mutable thing. Its value is in a cell: see `variable_cells.py`."""

import contextvars
import enum
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, box
from minitf._src.core.dtypes import DType
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops import arrays
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.notes import Note
from minitf._src.ops.seeds import eager_key
from minitf._src.ops.variable_cells import (
    AssignAddVariableOp,
    AssignSubVariableOp,
    AssignVariableOp,
    ReadVariableOp,
    VariableCell,
    cell_of,
)
from minitf._src.ops.variable_scatters import Scatters
from minitf._src.runtime.lifting import evaluate_now

NAME_PREFIX = contextvars.ContextVar("NAME_PREFIX", default="")  # Set by `tf.name_scope`.


def variables_among(tensors: Iterable[Tensor]) -> tuple["Variable", ...]:
    """The Variables whose handles are among the tensors."""
    owners = (cell.variable() for cell in map(cell_of, tensors) if cell and cell.variable)
    return tuple(owner for owner in owners if owner is not None)


def new_owners(tensors: Iterable[Tensor]) -> list["Variable"]:
    """A Variable for each handle among the tensors. Those that were loaded have none yet."""
    owners = []
    for handle in tensors:
        if cell := cell_of(handle):
            owners.append(Variable(0))
            owners[-1]._own(cell, handle)
    return owners


_ONLY_SLICES = "A tensor cannot change. Only a Variable, or its slice, has `assign`."
Tensor.assign = Note(_ONLY_SLICES)  # type: ignore[attr-defined]


class VariableSynchronization(enum.Enum):
    """When a Variable's replicas would be brought into step. minitf has only one."""

    AUTO, NONE, ON_WRITE, ON_READ = range(4)


class VariableAggregation(enum.Enum):
    """How updates from several replicas would be combined. minitf has only one."""

    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = range(4)


class Variable(Scatters):
    """A tensor whose value can be replaced. Traced functions see its value at each call.

    Args:
        initial_value: The first value, or a function that makes it.
        trainable: Whether tapes follow it without `watch`. By default they do.
        validate_shape: False lets it take values of any shape.
        caching_device: Has no effect.
        name: A label.
        variable_def: Must be None.
        dtype: By default, the first value's.
        import_scope: Has no effect.
        constraint: A function for an optimizer to apply after each update.
        synchronization: With ON_READ, it is by default not trainable.
        aggregation: Only kept as an attribute.
        shape: The shape of all its values, with None for a size that may change.
        experimental_enable_variable_lifting: Must be True.

    >>> count = tf.Variable(0)
    >>> int(count.assign_add(2)), int(count * 10)
    (2, 20)
    """

    device = Tensor.device

    def __init__(
        self,
        initial_value: TensorLike | Callable[[], TensorLike] | None = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: object = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: DTypeLike | None = None,
        import_scope: None = None,
        constraint: Callable[[Any], Any] | None = None,
        synchronization: VariableSynchronization | None = VariableSynchronization.AUTO,
        aggregation: VariableAggregation | None = VariableAggregation.NONE,
        shape: ShapeLike = None,
        experimental_enable_variable_lifting: bool = True,
    ) -> None:
        refuse_arguments(
            "tf.Variable",
            variable_def=variable_def is not None,
            experimental_enable_variable_lifting=not experimental_enable_variable_lifting,
        )
        self.synchronization = VariableSynchronization(synchronization or 0)
        self.aggregation = VariableAggregation(aggregation or 0)
        if trainable is None:
            trainable = self.synchronization is not VariableSynchronization.ON_READ
        self.name = f"{NAME_PREFIX.get()}{name or 'Variable'}:0"
        self.constraint = constraint  # For an optimizer to apply: assignments do not.
        if initial_value is None:
            raise ValueError("A Variable needs an `initial_value`.")
        graph = scope.graph
        if graph is not None and graph.refuse_variables:
            raise ValueError(f"Cannot create {self.name!r} here. {graph.refuse_variables}")
        while graph is not None:
            graph.made_variables, graph = True, graph.outer
        initial = initial_value() if callable(initial_value) else initial_value
        value = EagerTensor(evaluate_now(convert_to_tensor(initial, dtype), eager_key))
        spec = TensorSpec(value.shape if shape is None and validate_shape else shape, value.dtype)
        spec.shape.assert_is_compatible_with(value.shape)
        cell = VariableCell(value.array, spec, trainable is not False)
        self._own(cell, EagerTensor(box(cell, dtypes.resource)))

    def _own(self, cell: VariableCell, handle: Tensor) -> None:
        self.cell, self.handle, self._read = cell, handle, ReadVariableOp(cell.spec)
        cell.variable = weakref.ref(self)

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

    def assign(
        self,
        value: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Replace the value with one of the same dtype and shape.

        Args:
            value: The new value.
            use_locking: Has no effect.
            name: Has no effect.
            read_value: Whether to return the result.

        >>> tf.Variable([1, 2]).assign([3, 4]).numpy().tolist()
        [3, 4]
        """
        return self._update(AssignVariableOp(), value, read_value)

    def assign_add(
        self,
        delta: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Add a value of the same dtype and shape.

        Args:
            delta: What to add.
            use_locking: Has no effect.
            name: Has no effect.
            read_value: Whether to return the result.

        >>> int(tf.Variable(5).assign_add(2))
        7
        """
        return self._update(AssignAddVariableOp(), delta, read_value)

    def assign_sub(
        self,
        delta: TensorLike,
        use_locking: bool | None = None,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Subtract a value of the same dtype and shape.

        Args:
            delta: What to subtract.
            use_locking: Has no effect.
            name: Has no effect.
            read_value: Whether to return the result.

        >>> int(tf.Variable(5).assign_sub(2))
        3
        """
        return self._update(AssignSubVariableOp(), delta, read_value)

    def _update(self, op: AssignVariableOp, value: Any, read_value: bool) -> "Variable | None":
        tensor = convert_to_tensor(value, self.dtype)
        if not self.shape.is_compatible_with(tensor.shape):
            raise ValueError(
                f"Cannot assign a value of shape {tensor.shape} to {self.name!r}, "
                f"whose shape is {self.shape}."
            )
        op.apply(self.handle, tensor)
        return self if read_value else None

    def sparse_read(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """The rows at the indices."""
        return arrays.gather(self, indices)

    def gather_nd(self, indices: TensorLike, name: str | None = None) -> Tensor:
        """`tf.gather_nd` of its value."""
        return arrays.gather_nd(self, indices)

    def __getitem__(self, key: Any) -> Any:  # type: ignore[override]
        """A part of the value, whose `assign` writes to that part of the Variable."""
        part: Any = self.read_value()[key]
        part.assign = functools.partial(self._assign_part, key)
        return part

    def _refuse_in_place(self, other: Any) -> NoReturn:
        raise RuntimeError(
            f"`+=` and the like would put a tensor in place of the Variable {self.name!r}. Use "
            "assign_add, assign_sub or assign, or write `x = variable + value`."
        )

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_in_place

    def __copy__(self) -> "Variable":
        return self

    def __reduce__(self) -> Any:
        """For `copy.deepcopy` and `pickle`: a new Variable that starts from this one's value."""
        build = functools.partial(
            Variable,
            validate_shape=False,
            name=self.name.removesuffix(":0"),
            constraint=self.constraint,
            synchronization=self.synchronization,
            aggregation=self.aggregation,
            shape=self.shape.dims,
        )
        return build, (self.cell.value, self.trainable)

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
        kind = f"shape={self.shape} dtype={self.dtype.name}"
        value = repr(EagerTensor(self.cell.value)).partition(", numpy=")[2].removesuffix(">")
        return f"<tf.Variable {self.name!r} {kind}, numpy={value}>"
