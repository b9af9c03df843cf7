"""Small names at the top of `tf`."""

from typing import TYPE_CHECKING, Any

from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec
from minitf._src.graph.scope import executing_eagerly, init_scope
from minitf._src.graph.tensor import Operand, SymbolicTensor, Tensor
from minitf._src.ops.conversion import convert_to_tensor

if TYPE_CHECKING:
    import logging

API_VERSION = "2.22.0"  # The TensorFlow whose behaviour the tests compare with.


def get_logger() -> "logging.Logger":
    """The logger named "tensorflow". minitf's own remarks are Python warnings."""
    import logging  # It would slow `import minitf` down.

    return logging.getLogger("tensorflow")


def no_op(name: str | None = None) -> None:
    """Nothing, for a branch that has nothing to do."""


def group(*inputs: Any, name: str | None = None) -> None:
    """Nothing more: effects happen in program order, whether or not their results are used."""


def inside_function() -> bool:
    """Whether this thread is tracing a function."""
    return not executing_eagerly()


def is_symbolic_tensor(tensor: Any) -> bool:
    """Whether it is a tensor of a traced function, and so has no value."""
    return isinstance(tensor, SymbolicTensor)


def type_spec_from_value(value: Any) -> TypeSpec:
    """The spec of a tensor, of a composite such as a dataset, or of what converts to a tensor."""
    if isinstance(value, Tensor | CompositeTensor):
        return value.spec
    if isinstance(value, Operand):
        return TensorSpec.from_tensor(value)
    try:
        with init_scope():
            return convert_to_tensor(value).spec
    except (TypeError, ValueError) as error:
        raise TypeError(f"A {type(value).__name__} has no type spec: {error}") from None
