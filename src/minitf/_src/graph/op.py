"""`Op`, the one interface behind every operation, and the one place where ops are dispatched."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from minitf._src.core.arrays import Array, as_array
from minitf._src.core.errors import OpError, as_op_error
from minitf._src.core.savable import Savable
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import EagerTensor, Tensor

if TYPE_CHECKING:
    from minitf._src.graph.examples import Draw, Example
    from minitf._src.graph.function_def import FunctionDef

Batched = tuple[bool, ...]  # Which inputs of a batching rule have the extra first axis.
Gradients = Sequence[Tensor | None]


class Effect(enum.IntEnum):
    """What an op does besides computing its outputs, from least to most constraining.

    >>> tf.extend.Effect.READS_STATE < tf.extend.Effect.WRITES
    True
    """

    NONE = 0
    READS_FILES = 1  # May run ahead and be dropped, but is not a constant.
    CHECKS = 2  # An assertion: may run ahead, but is never dropped.
    READS_STATE = 3  # Reads a Variable: runs no earlier than it is needed.
    CALLS_PYTHON = 4  # From here on: once for each element, in order, and never dropped.
    WRITES = 5


@dataclasses.dataclass(frozen=True)
class Op(Savable):
    """An operation. A subclass's fields are its attributes, and its methods are its rules.

    A rule takes one argument for each input. An op with several outputs returns tuples.

    >>> class Reverse(tf.extend.Op):
    ...     def kernel(self, x):
    ...         return x[::-1]
    ...     def infer(self, x):
    ...         return x.spec
    >>> Reverse()(tf.constant([1, 2, 3])).numpy().tolist()
    [3, 2, 1]
    """

    # Whether the kernel can fail on inputs whose static shapes `infer` accepted.
    can_raise: ClassVar[bool] = True
    # Whether each output item depends only on the input items in its place, as they broadcast.
    is_elementwise: ClassVar[bool] = False
    # Whether a call may take long without the GIL, so that rows are worth running on threads.
    is_heavy: ClassVar[bool] = False
    # Whether the output is always a new array, which shares no memory with the inputs.
    allocates: ClassVar[bool] = False
    # Whether the kernel takes `out=`, an input that it may overwrite with the same result.
    works_in_place: ClassVar[bool] = False
    # Whether `batch` also takes inputs of unknown shape, whose columns may be uneven.
    batches_uneven: ClassVar[bool] = False
    # Whether the kernel also takes, for each output, an array to write it to, or None.
    takes_homes: ClassVar[bool] = False

    def kernel(self, *inputs: Any, **_: Any) -> Any:
        """Compute on arrays, leaving them unchanged. Whatever it raises becomes a `tf.errors`."""
        raise NotImplementedError(f"{self.type} has no kernel.")

    def infer(self, *inputs: Any, **_: Any) -> Any:
        """The output's TensorSpec, from the input tensors' dtypes, shapes and static values."""
        raise NotImplementedError(f"{self.type} has no shape rule.")

    def batch(self, *batched_and_inputs: Any, **_: Any) -> Any:
        """`batch(batched, *inputs)`: compute many rows at once by calling ops.

        The inputs marked in `batched`, and all outputs, have an extra first axis of rows, never
        empty. Every other dimension of the inputs is static. NotImplemented asks for a loop.
        """
        return NotImplemented

    def gradient(self, *dy_y_and_inputs: Any, **_: Any) -> Any:
        """`gradient(dy, y, *inputs)`: a gradient, or None, for each input, by calling ops."""
        return NotImplemented

    def lower(self, *inputs: Any, **_: Any) -> Any:
        """What the op is made of: the same bits, by calling other ops. Missing rules follow."""
        return NotImplemented

    def native(self, *b_and_inputs: Any, **_: Any) -> Any:
        """`native(b, *inputs)`: the kernel's bits, from a builder and lazy arrays."""
        return NotImplemented

    def partial_value(self, *inputs: Any, **_: Any) -> Any:
        """What tracing can tell of a small integer output: objects, with None for the unknown."""
        return None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        """`(op, *inputs)`: a random valid use, on which the general checks try the rules."""
        raise NotImplementedError(f"{cls.__name__} has no example.")

    @property
    def type(self) -> str:
        return self.__class__.__name__

    @property
    def attributes(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def functions(self) -> Sequence[FunctionDef]:
        """The functions that this op names, and so keeps alive."""
        return ()

    @property
    def effect(self) -> Effect:
        return max((function.effect for function in self.functions), default=Effect.NONE)

    def __call__(self, *inputs: Tensor) -> Tensor:
        """Apply an op that has one output."""
        return self.apply(*inputs)[0]

    def apply(self, *inputs: Tensor) -> Sequence[Tensor]:
        """Run the op now, or record it in the graph being traced."""
        if scope.tapes:
            return scope.tapes[-1].apply(self, inputs)
        if scope.graph is not None:
            return scope.graph.record(self, inputs)
        result = run_kernel(self, [tensor.array for tensor in inputs])
        if type(result) is np.ndarray:
            return (EagerTensor(result),)
        return [EagerTensor(array) for array in as_outputs(result)]


@np.errstate(all="ignore")
def run_kernel(op: Op, arrays: Sequence[Array]) -> Any:
    try:
        return op.kernel(*arrays)
    except (OpError, ImportError):  # A missing library is not one element's failure.
        raise
    except Exception as error:
        ours = as_op_error(error)
        raise type(ours)(f"{op.type}: {ours}") from None


def folded(op: Op, arrays: Sequence[Array]) -> list[Array] | None:
    """The outputs for constant inputs, or None if the op must wait for its function to run."""
    if op.effect is Effect.NONE and not op.functions:
        with contextlib.suppress(OpError):  # It must raise in its place, and only if it runs.
            return as_outputs(run_kernel(op, arrays))
    return None


def as_outputs(result: Any) -> list[Array]:
    """A kernel's result as one array for each output."""
    return [as_array(part) for part in as_tuple(result)]


def as_tuple(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, tuple | list) else (result,)
