"""Datasets in graphs: each stage is made by an op, and travels in a variant tensor."""

import dataclasses
import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minitf._src.archive.entries import entry_of
from minitf._src.archive.schema import ENTRIES
from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, box, unbox
from minitf._src.core.errors import BadArgumentError, InvalidArgumentError
from minitf._src.core.savable import CLASSES, class_name, is_ours
from minitf._src.core.specs import VARIANT, TensorSpec
from minitf._src.data.bounds import INT64_MAX
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef, detached_graph
from minitf._src.graph.node import user_line
from minitf._src.graph.op import Effect, Op
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import EagerTensor, Operand, Tensor, static_value
from minitf._src.ops.conversion import convert_to_tensor, from_array


class Handle(NamedTuple):
    """A dataset's variant tensor and the stage in it, which while tracing is only a sketch."""

    variant: Tensor
    stage: DatasetOp

    @staticmethod
    def of(stage: DatasetOp) -> "Handle":
        return Handle(EagerTensor(box(stage)), stage)


@dataclass(frozen=True, eq=False)
class MakeDataset(Op):
    """Builds one stage. It goes by the stage's own name, such as MapDataset.

    The stage's datasets and tensors are this op's inputs, and its other arguments are attributes.
    """

    kind: str
    fixed: dict[str, Any]
    # For each argument that inputs supply: "dataset", "tensor" or "int", and how many if a tuple.
    slots: dict[str, tuple[str, int | None]]

    @property
    def stage_class(self) -> Any:
        kind = CLASSES.get(ENTRIES[self.kind].class_name if self.kind in ENTRIES else self.kind)
        if kind is None or not issubclass(kind, DatasetOp):
            raise InvalidArgumentError(f"There is no dataset op named {self.kind!r}.")
        return kind

    @property
    def type(self) -> str:
        return self.stage_class.__name__

    @property
    def attributes(self) -> dict[str, Any]:
        return self.fixed

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return [value for value in self.fixed.values() if isinstance(value, FunctionDef)]

    @property
    def effect(self) -> Effect:
        """That of reading the stage, so that whatever reads it in turn knows."""
        return max(super().effect, self.stage_class.own_effect)

    def infer(self, *inputs: Tensor) -> TensorSpec:
        return VARIANT

    def kernel(self, *inputs: Array) -> Array:
        return box(_construct(self.stage_class, self.arguments(inputs, _FROM_ARRAY)))

    def arguments(self, inputs: Sequence[Any], by_role: Any = None) -> dict[str, Any]:
        """The stage's arguments, with each input in its slot, converted if `by_role` says how."""
        unused, arguments = iter(inputs), dict(self.fixed)
        for name, (role, count) in self.slots.items():
            values = itertools.islice(unused, count or 1)
            filled = tuple(map(by_role[role], values) if by_role else values)
            arguments[name] = filled[0] if count is None else filled
        return arguments


def stage_in(variant: Array) -> DatasetOp:
    held = unbox(variant) if variant.dtype == dtypes.variant.storage and not variant.ndim else None
    if not isinstance(held, DatasetOp):
        raise InvalidArgumentError("Expected a scalar variant tensor that holds a dataset.")
    return held


_FROM_ARRAY: dict[str, Any] = {"dataset": stage_in, "tensor": EagerTensor, "int": operator.index}


def _construct(kind: type[DatasetOp], arguments: dict[str, Any]) -> DatasetOp:
    try:
        return kind(**arguments)
    except ValueError as error:
        raise BadArgumentError(f"{kind.__name__}: {error}") from None


def _stored_name(kind: type[DatasetOp]) -> str:
    entry = entry_of(kind) if is_ours(kind) else None
    return entry.name if entry else class_name(kind)


def make(kind: type[DatasetOp], **arguments: Any) -> Handle:
    """Build a stage now, or record the op that will. Its inputs are given as handles."""
    fixed, slots, inputs, sketch = {}, {}, [], dict(arguments)
    for name, value in arguments.items():
        is_tuple = type(value) is tuple
        items = value if is_tuple else (value,)
        if items and isinstance(items[0], Handle):
            role, standing = "dataset", tuple(item.stage for item in items)
            inputs += [item.variant for item in items]
        elif items and isinstance(items[0], Tensor):
            role = "int" if name in kind.integer_fields else "tensor"
            standing = (None,) if role == "int" else items
            inputs += items
        else:
            fixed[name] = value
            continue
        slots[name] = role, len(items) if is_tuple else None
        sketch[name] = standing if is_tuple else standing[0]
    variant = MakeDataset(_stored_name(kind), fixed, slots)(*inputs)
    stage = unbox(variant.array) if scope.graph is None else _construct(kind, sketch)
    vars(stage)["origins"] = (user_line(),)
    return Handle(variant, stage)


def integer(value: Any, argument: str) -> Any:
    """A count or a size for `make`: an int, or a tensor if it is not known while tracing."""
    if isinstance(value, Operand):
        tensor = convert_to_tensor(value)
        value = static_value(tensor)
        if value is None and tensor.dtype.is_integer:
            return tensor
    elif isinstance(value, np.floating) and np.isfinite(value):
        value = int(value)  # TensorFlow casts NumPy's floats, such as `np.ceil(n / 2)`.
    elif value is None:
        raise ValueError(f"`{argument}` must be an integer, not None.")
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{argument}` must be an integer, not {value!r}.") from None
    if not -INT64_MAX - 1 <= number <= INT64_MAX:
        raise ValueError(f"`{argument}` must fit in int64, and {number} does not.")
    return number


class DatasetCardinality(Op):
    def kernel(self, variant: Array) -> Array:
        return np.array(stage_in(variant).bounds.cardinality, np.int64)

    def infer(self, variant: Tensor) -> TensorSpec:
        return TensorSpec((), dtypes.int64)


def pipeline_graph(dataset: DatasetOp) -> FuncGraph:
    """The ops that would build the pipeline."""
    made: dict[DatasetOp, Handle] = {}

    def argument(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(argument, value))
        if isinstance(value, DatasetOp):
            return made[value]
        return from_array(value.array) if isinstance(value, Tensor) else value

    with detached_graph("dataset") as graph:
        for stage in stages(dataset):
            shown = {
                field.name: argument(getattr(stage, field.name))
                for field in dataclasses.fields(stage)  # type: ignore[arg-type]
                if field.repr
            }
            made[stage] = make(type(stage), **shown)
    return graph
