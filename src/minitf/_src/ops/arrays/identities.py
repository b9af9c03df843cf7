"""Ops that hand their input on unchanged."""

from dataclasses import dataclass
from typing import Any

from minitf._src.core import nest
from minitf._src.core.arrays import Array
from minitf._src.core.hints import ShapeLike
from minitf._src.core.shapes import TensorShape, as_shape
from minitf._src.core.specs import CompositeTensor, TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.packing import Moving
from minitf._src.graph.scope import bad_value, entered
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.runtime.native import flow
from minitf._src.runtime.native.builder import Builder, by_kernel
from minitf._src.runtime.native.values import Value


class PassThrough(Moving):
    can_raise = False
    batches_uneven = True

    def kernel(self, x: Array) -> Array:
        return x

    def infer(self, x: Tensor) -> TensorSpec:
        return x.spec

    def partial_value(self, x: Tensor) -> Array | None:
        return x.known

    def batch(self, batched: Batched, x: Tensor) -> Tensor:
        return x

    def on_each(self, value: Any) -> Any:
        """Apply the op to a tensor, or to each tensor of a composite or of a nest."""
        if isinstance(value, CompositeTensor):
            return value.spec.from_components([self(x) for x in value.components])
        is_sequence = type(value) in (list, tuple)  # These become one tensor if they can.
        if nest.is_nested(value) and (not is_sequence or _holds_composites(value)):
            return nest.map_structure(self.on_each, value)
        return self(convert_to_tensor(value))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec()

    native = by_kernel


def _holds_composites(value: Any) -> bool:
    return any(isinstance(leaf, CompositeTensor) for leaf in nest.flatten(value))


class Identity(PassThrough):
    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy,)


class StopGradient(PassThrough):
    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (None,)


@dataclass(frozen=True)
class EnsureShape(Moving):
    shape: TensorShape

    def kernel(self, x: Array) -> Array:
        if x.shape != self.shape.dims and not self.shape.is_compatible_with(x.shape):
            raise ValueError(
                f"The shape {x.shape} is not compatible with the expected shape {self.shape}."
            )
        return x

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(x.shape.merge_with(self.shape), x.dtype)

    def partial_value(self, x: Tensor) -> Array | None:
        return x.known

    def batch(self, batched: Batched, x: Tensor) -> Any:
        return x if self.shape.is_compatible_with(x.shape[1:]) else NotImplemented

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (dy,)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        spec = draw.spec()
        return cls(TensorShape([draw.choice([size, None]) for size in spec.shape])), spec

    def native(self, b: Builder, x: Value) -> Value:
        return flow.fitted(x, self.shape.dims, x.dtype)


def identity(input: TensorLike, name: str | None = None) -> Any:
    """A new tensor with the same value. Of a Variable, the value that it has now.

    Args:
        input: A tensor of any kind, or a Variable.
        name: Has no effect.

    >>> tf.identity(tf.Variable([1, 2])).numpy().tolist()
    [1, 2]
    """
    return Identity().on_each(input)


def identity_n(input: Any, name: str | None = None) -> list[Any]:
    """The `identity` of each tensor in a list."""
    return list(map(identity, input))


def guarantee_const(input: TensorLike, name: str | None = None) -> Tensor:
    """`identity`. In TensorFlow it is also a promise to the optimizer."""
    return identity(input)


def tuple_(tensors: Any, control_inputs: Any = None, name: str | None = None) -> list[Any]:
    """The `identity` of each tensor, and each None. Effects happen in program order anyway."""
    return [None if x is None else identity(x) for x in tensors]


def stop_gradient(input: Any, name: str | None = None) -> Any:
    """The same value, which gradients treat as a constant."""
    return StopGradient().on_each(input)


def ensure_shape(x: TensorLike, shape: ShapeLike, name: str | None = None) -> Tensor:
    """x with a better known static shape, which is checked when it runs.

    Args:
        x: Any tensor.
        shape: The shape that it must have, with None for any size.
        name: Has no effect.

    >>> tf.ensure_shape([[1, 2]], [None, 2]).numpy().tolist()
    [[1, 2]]
    """
    return EnsureShape(as_shape(shape))(convert_to_tensor(x))


def _set_shape(tensor: SymbolicTensor, shape: Any) -> None:
    """`ensure_shape` in place: from now on, the tensor stands for the checked value."""
    merged = tensor.shape.merge_with(shape)
    if merged != tensor.shape:
        with entered(tensor.graph):  # With no tapes: to them, it is still the same tensor.
            checked: Any = EnsureShape(merged)(tensor)
        tensor.index, tensor.spec, tensor.shape = checked.index, checked.spec, checked.shape


SymbolicTensor.set_shape = _set_shape  # type: ignore[method-assign, assignment]


def with_rank(argument: str, x: Tensor, axes: int) -> Tensor:
    """x, which must have this many axes. If tracing cannot tell, that is checked as it runs."""
    if x.shape.rank not in (None, axes):
        raise bad_value(f"{argument} must have {axes} axes, but has shape {x.shape}.")
    return ensure_shape(x, [None] * axes) if x.shape.rank is None else x
