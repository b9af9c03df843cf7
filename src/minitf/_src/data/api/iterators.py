"""Iterators of tensors, which work eagerly and inside graphs."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from minitf._src.core import dtypes, nest
from minitf._src.core.arrays import Array, box, filler, unbox
from minitf._src.core.errors import (
    InvalidArgumentError,
    OperatorNotAllowedInGraphError,
    OutOfRangeError,
)
from minitf._src.core.savable import Savable
from minitf._src.core.specs import RESOURCE, CompositeTensor, TensorSpec, TypeSpec
from minitf._src.data.api.elements import as_element
from minitf._src.data.reading.streams import Stream, tensor_leaves
from minitf._src.data.variants import stage_in
from minitf._src.functions.structure import flat_specs, flat_tensors, joined, rebuild, structure_of
from minitf._src.graph.op import Effect, Gradients, Op
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import from_array

_BOOL = TensorSpec((), dtypes.bool)
_MOST_UNROLLED = 1024


class Iterator(CompositeTensor):
    """What `iter(dataset)` returns. Inside a graph it is a resource tensor, which ops advance."""

    _unrolled: tuple[Any, int] = None, 0  # The last trace to call `next`, and how often it has.

    def __init__(self, handle: Tensor, structure: Any) -> None:
        self._handle, self._structure = handle, structure

    @property
    def element_spec(self) -> Any:
        return self._structure

    @property
    def spec(self) -> "IteratorSpec":
        return IteratorSpec(self._structure)

    @property
    def components(self) -> Sequence[Tensor]:
        return (self._handle,)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        """In a trace it never raises StopIteration, so a Python loop over it would not end."""
        trace, (last, count) = scope.graph and weakref.ref(scope.graph), self._unrolled
        self._unrolled = trace, (count := count + 1 if trace == last else 1)
        if trace and count > _MOST_UNROLLED:
            raise OperatorNotAllowedInGraphError(
                f"Python has asked a dataset for {_MOST_UNROLLED} elements while tracing, where it "
                "never ends. Write `for x in dataset:` on the dataset itself, not on a generator "
                "or a progress bar around it, and leave AutoGraph on; or use dataset.reduce. To "
                "trace a fixed number of reads, call iterator.get_next()."
            )
        return self.get_next()

    def next(self) -> Any:
        return next(self) if scope.graph is None else self.get_next()

    def get_next(self) -> Any:
        """The next element. Raises OutOfRangeError if there is none."""
        op = IteratorGetNext(flat_specs(self._structure))
        return rebuild(self._structure, op.apply(*self.components))

    def get_next_as_optional(self) -> "Optional":
        """The next element, if there is one."""
        op = IteratorGetNextAsOptional(flat_specs(self._structure))
        return Optional(self._structure, *op.apply(*self.components))


class OwnedIterator(Stream, Iterator):
    """An iterator outside any graph."""

    _leaves = staticmethod(tensor_leaves)

    @property
    def components(self) -> Sequence[Tensor]:
        return (EagerTensor(box(self, dtypes.resource)),)

    def __next__(self) -> Any:
        return Stream.__next__(self) if scope.graph is None else Iterator.__next__(self)

    def next_arrays(self) -> list[Array] | None:
        try:
            return [tensor.array for tensor in flat_tensors(Stream.__next__(self))]
        except StopIteration:
            return None


@dataclass(frozen=True, eq=False)
class _HoldsElements(TypeSpec, Savable):
    element_spec: Any

    def _identity(self) -> Any:
        return type(self), nest.identity(self.element_spec)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _HoldsElements) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


class IteratorSpec(_HoldsElements):
    """Describes an iterator by its elements."""

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        return (RESOURCE,)

    def from_components(self, components: Sequence[Tensor]) -> Iterator:
        (handle,) = components
        is_eager = isinstance(handle, EagerTensor)
        return unbox(handle.array) if is_eager else Iterator(handle, self.element_spec)


class OptionalSpec(_HoldsElements):
    """Describes an Optional by the value that it may have."""

    @staticmethod
    def from_value(value: "Optional") -> "OptionalSpec":
        return value.spec

    def join(self, other: TypeSpec) -> Self | None:
        if not isinstance(other, OptionalSpec):
            return None
        try:
            return type(self)(joined(self.element_spec, other.element_spec))
        except TypeError:
            return None

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        return (_BOOL, *flat_specs(self.element_spec))

    def from_components(self, components: Sequence[Tensor]) -> "Optional":
        return Optional(self.element_spec, *components)


class Optional(CompositeTensor):
    """An element, or nothing."""

    def __init__(self, structure: Any, *components: Tensor) -> None:
        self.element_spec, self._components = structure, components

    @property
    def spec(self) -> OptionalSpec:
        return OptionalSpec(self.element_spec)

    @property
    def components(self) -> Sequence[Tensor]:
        return self._components

    @staticmethod
    def from_value(value: Any) -> "Optional":
        """One that has the value, which is read as a dataset's element is."""
        element = as_element(value)
        return Optional(structure_of(element), from_array(np.array(True)), *flat_tensors(element))

    @staticmethod
    def empty(element_spec: Any) -> "Optional":
        """One that has no value, but could have had one of these specs."""
        fillers = [np.array(False), *map(filler, flat_specs(element_spec))]
        return Optional(element_spec, *map(from_array, fillers))

    def has_value(self, name: str | None = None) -> Tensor:
        """Whether there is an element, as a scalar bool."""
        return self._components[0]

    def get_value(self, name: str | None = None) -> Any:
        """The element. Raises InvalidArgumentError if there is none."""
        return rebuild(self.element_spec, OptionalGetValue().apply(*self._components))


@dataclass(frozen=True, eq=False)
class MakeIterator(Op):
    structure: Any
    effect = Effect.WRITES

    def kernel(self, variant: Array) -> Array:
        return box(OwnedIterator(stage_in(variant), self.structure), dtypes.resource)

    def infer(self, variant: Tensor) -> TensorSpec:
        return RESOURCE


@dataclass(frozen=True)
class IteratorGetNext(Op):
    specs: tuple[TensorSpec, ...]
    effect = Effect.WRITES

    def kernel(self, handle: Array) -> list[Array]:
        if (arrays := unbox(handle).next_arrays()) is None:
            raise OutOfRangeError("End of sequence")
        return arrays

    def infer(self, handle: Tensor) -> tuple[TensorSpec, ...]:
        return self.specs


class IteratorGetNextAsOptional(IteratorGetNext):
    def kernel(self, handle: Array) -> list[Array]:
        if (arrays := unbox(handle).next_arrays()) is None:
            return [np.array(False), *map(filler, self.specs)]
        return [np.array(True), *arrays]

    def infer(self, handle: Tensor) -> tuple[TensorSpec, ...]:
        return _BOOL, *self.specs


class DatasetToSingleElement(IteratorGetNext):
    def kernel(self, variant: Array) -> list[Array]:
        iterator = OwnedIterator(stage_in(variant), self.specs)
        first = iterator.next_arrays()
        if first is None or iterator.next_arrays() is not None:
            found = "none" if first is None else "more"
            raise InvalidArgumentError(f"get_single_element needs one element, but found {found}.")
        return first


class OptionalGetValue(Op):
    def kernel(self, has_value: Array, *values: Array) -> list[Array]:
        if not has_value:
            raise InvalidArgumentError("The Optional has no value: check has_value() first.")
        return list(values)

    def infer(self, has_value: Tensor, *values: Tensor) -> list[TensorSpec]:
        return [value.spec for value in values]

    def gradient(self, dys: Any, ys: Any, has_value: Tensor, *values: Tensor) -> Gradients:
        return None, *(dys if len(values) > 1 else [dys])
