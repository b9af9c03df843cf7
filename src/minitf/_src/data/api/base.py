"""What a dataset is, apart from the methods that make one from another."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from minitf._src.core import dtypes, nest
from minitf._src.core.savable import Savable
from minitf._src.core.shapes import TensorShape, as_shape
from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec
from minitf._src.core.tasks import drive
from minitf._src.data.api.iterators import (
    Iterator,
    MakeIterator,
    OwnedIterator,
)
from minitf._src.data.bounds import ANY_LENGTH, INFINITE, INT64_MAX, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp, OpaqueDataset
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading.counting import counted, why_no_length
from minitf._src.data.reading.streams import NumpyIterator, elements, tensor_leaves
from minitf._src.data.variants import DatasetCardinality, Handle, make, stage_in
from minitf._src.functions.structure import flat_specs, joined
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import constant
from minitf._src.ops.hints import SpecNest

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset

Function = Callable[..., Any]
Name = str | None


class DatasetBase(CompositeTensor):
    """A stage in a variant tensor, and the structure that its flat elements have in Python."""

    full_class: ClassVar[type[Dataset]]

    def __init__(self, variant_tensor: Tensor | Handle, structure: Any = None) -> None:
        """A subclass may give just the result of a raw op, if it has its own `element_spec`."""
        if not isinstance(variant_tensor, Handle):
            if inspect.getattr_static(self, "element_spec") is vars(DatasetBase)["element_spec"]:
                raise TypeError("Only a subclass that defines `element_spec` can wrap a variant.")
            structure = self.element_spec
            variant_tensor = _handle_for(variant_tensor, structure)
        self._handle: Handle = variant_tensor
        self._structure = structure

    @classmethod
    def from_op(
        cls, kind: type[DatasetOp], structure: SpecNest | None, **arguments: object
    ) -> Dataset:
        """A dataset made by a dataset op, whose elements have the given structure of specs.

        Args:
            kind: A subclass of `tf.extend.DatasetOp`.
            structure: The `element_spec` of the result.
            **arguments: The values of the op's fields. Give a Dataset where it takes a stage.

        >>> class Same(tf.extend.DatasetOp):
        ...     source: tf.extend.DatasetOp
        ...     def read(self, cursor, need, room):
        ...         return (yield cursor.source.read(need, room)) or tf.extend.END
        >>> ds = tf.data.Dataset.range(3)
        >>> [int(x) for x in ds.from_op(Same, ds.element_spec, source=ds)]
        [0, 1, 2]
        """
        for name, value in arguments.items():
            if isinstance(value, DatasetBase):
                arguments[name] = value._handle
            elif type(value) is tuple and value and isinstance(value[0], DatasetBase):
                arguments[name] = tuple(each._handle for each in value)
        return cls.full_class(make(kind, **arguments), structure)

    def _then(self, kind: type[DatasetOp], **arguments: Any) -> Dataset:
        return self.from_op(kind, self._structure, source=self, **arguments)

    @property
    def _dataset(self) -> Dataset:
        """This same object: only `Dataset` has instances, which a type checker cannot know."""
        return cast("Dataset", self)

    @property
    def _stage(self) -> DatasetOp:
        """The real stage, which a dataset that was made while tracing does not have."""
        if scope.graph is not None and not isinstance(self._handle.variant, EagerTensor):
            raise TypeError(
                "This needs the pipeline itself, which does not exist yet while a function is "
                "traced. Do it outside the function, and pass the result in."
            )
        return stage_in(self._handle.variant.array)

    @property
    def element_spec(self) -> Any:
        """The structure of an element, with a spec for each of its tensors.

        >>> tf.data.Dataset.range(5).batch(2).element_spec
        TensorSpec(shape=(None,), dtype=tf.int64, name=None)
        """
        return nest.map_leaves(_without_bounds, self._structure)

    @property
    def output_shapes(self) -> Any:
        """The shapes in `element_spec`, as `tf.compat.v1` has them."""
        return nest.map_leaves(lambda spec: getattr(spec, "shape", spec), self.element_spec)

    @property
    def output_types(self) -> Any:
        """The dtypes in `element_spec`, as `tf.compat.v1` has them."""
        return nest.map_leaves(lambda spec: getattr(spec, "dtype", spec), self.element_spec)

    @property
    def variant_tensor(self) -> Tensor:
        """The scalar tensor that holds the dataset, as raw ops take it."""
        return self._handle.variant

    _variant_tensor = variant_tensor

    @property
    def spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec, self._handle.variant.shape)

    @property
    def components(self) -> Sequence[Tensor]:
        return (self._handle.variant,)

    # Reading.

    def __iter__(self) -> Iterator:
        if scope.graph is None:
            return OwnedIterator(self._stage, self.element_spec)
        return Iterator(MakeIterator(self.element_spec)(self.variant_tensor), self.element_spec)

    def as_numpy_iterator(self) -> NumpyIterator:
        """An iterator of NumPy values.

        >>> list(tf.data.Dataset.range(4).batch(2).as_numpy_iterator())
        [array([0, 1]), array([2, 3])]
        """
        if scope.graph is not None:
            raise RuntimeError("as_numpy_iterator works only eagerly, not in a traced function.")
        if any(isinstance(leaf, DatasetSpec) for leaf in nest.flatten(self._structure)):
            raise TypeError("Elements that are datasets have no NumPy form: use flat_map first.")
        return NumpyIterator(self._stage, self._structure)

    def __getitem__(self, index: Any) -> Any:
        """The element at an index, of the pass that the next iterator would read."""
        if isinstance(index, slice):
            raise TypeError("A dataset cannot be sliced: use skip(n) and take(n).")
        stage, position = self._stage, operator.index(index)
        self._require_access("Indexing")
        if position < 0 and stage.bounds.length is not None:
            position += stage.bounds.length
        if not 0 <= position < min(stage.bounds.high, INT64_MAX):
            raise IndexError(f"There is no element {index} in a dataset of length {stage.bounds}.")
        with np.errstate(all="ignore"):
            chunk = drive(open_cursor(stage, peek=True).gather(np.array([position])))
        if failure := chunk.failure(0):
            raise failure.exception()
        return elements(self._structure, chunk, tensor_leaves)[0]

    def _require_access(self, purpose: str) -> None:
        stage = self._handle.stage
        if stage.access is Access.IN_ORDER:
            while blocked := [each for each in stage.inputs if each.access is Access.IN_ORDER]:
                stage = blocked[0]
            raise TypeError(
                f"{purpose} needs random access, but the pipeline's {stage.type} can only be "
                "read in order."
            )

    # Length.

    def cardinality(self, exact: bool = False) -> Tensor:
        """The length, INFINITE_CARDINALITY (-1) or UNKNOWN_CARDINALITY (-2).

        Args:
            exact: Whether to count the elements by reading, if there is no other way to know.

        >>> ds = tf.data.Dataset.range(10).filter(lambda x: x < 3)
        >>> int(ds.cardinality()), int(ds.cardinality(exact=True))
        (-2, 3)
        """
        if exact:
            return constant(counted(self._stage).bounds.cardinality, dtypes.int64)
        return DatasetCardinality()(self.variant_tensor)

    def __len__(self) -> int:
        if scope.graph is not None:
            raise TypeError("len(dataset) needs AutoGraph while tracing. Use ds.cardinality().")
        if (length := self._stage.bounds.cardinality) <= INFINITE:
            raise TypeError(why_no_length(self._stage))
        return length

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self._handle.stage.type} element_spec={self.element_spec}>"


@dataclass(frozen=True, eq=False, repr=False)
class DatasetSpec(TypeSpec, Savable):
    """Describes a dataset by its elements."""

    element_spec: Any
    dataset_shape: Any = ()
    bounds: Bounds = field(default=ANY_LENGTH, kw_only=True)  # Known of windows, while tracing.

    def __post_init__(self) -> None:
        vars(self)["dataset_shape"] = as_shape(self.dataset_shape)

    @classmethod
    def from_value(cls, value: DatasetBase) -> DatasetSpec:
        return value.spec

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        return (TensorSpec(self.dataset_shape, dtypes.variant),)

    def from_components(self, components: Sequence[Tensor]) -> Dataset:
        (variant,) = components
        if isinstance(variant, EagerTensor) and not variant.array.ndim:
            stage = stage_in(variant.array)
        else:
            stage = OpaqueDataset(flat_specs(self.element_spec), self.bounds)
        return DatasetBase.full_class(Handle(variant, stage), self.element_spec)

    def stacked(self, count: int | None = None) -> DatasetSpec:
        return DatasetSpec(self.element_spec, TensorShape([count]) + self.dataset_shape)

    def unstacked(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec, self.dataset_shape.with_rank_at_least(1)[1:])

    def join(self, other: TypeSpec) -> Self | None:
        if not isinstance(other, DatasetSpec):
            return None
        try:
            element_spec = joined(self.element_spec, other.element_spec)
        except TypeError:
            return None
        shape = self.dataset_shape.most_specific_compatible_shape(other.dataset_shape)
        return type(self)(element_spec, shape)

    def _identity(self) -> Any:
        return nest.identity(self.element_spec), self.dataset_shape.dims

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DatasetSpec) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"DatasetSpec({self.element_spec!r}, {self.dataset_shape!r})"


def _handle_for(variant: Tensor, structure: Any) -> Handle:
    handle = DatasetSpec(structure).from_components([variant])._handle
    held, claimed = handle.stage.specs, flat_specs(structure)
    if len(held) != len(claimed) or not all(map(TensorSpec.is_compatible_with, held, claimed)):
        raise TypeError(f"`element_spec` is {structure}, but the variant's elements are {held}.")
    return handle


def _without_bounds(spec: Any) -> Any:
    is_bounded = isinstance(spec, DatasetSpec) and spec.bounds != ANY_LENGTH
    return DatasetSpec(spec.element_spec, spec.dataset_shape) if is_bounded else spec
