"""Specs: what is known of a value before it is computed."""

from collections.abc import Sequence
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.missing import NamesMissingClassMethods, NamesMissingMethods
from minitf._src.core.shapes import TensorShape, as_shape


class TypeSpec(NamesMissingMethods):
    """Describes a tensor, or a composite value that is made of tensors."""

    __slots__ = ()

    @property
    def component_specs(self) -> Sequence["TensorSpec"]:
        raise NotImplementedError

    def from_components(self, components: Sequence[Any]) -> Any:
        """The value that the tensors make up."""
        raise NotImplementedError

    def join(self, other: "TypeSpec") -> Self | None:
        """The most specific spec that covers both, or None if they differ in more than shape."""
        return self if self == other else None

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value could fit both."""
        other = getattr(spec_or_value, "spec", spec_or_value)
        return self.join(other) is not None and all(
            mine.shape.is_compatible_with(theirs.shape)
            for mine, theirs in zip(self.component_specs, other.component_specs, strict=True)
        )

    def is_subtype_of(self, other: "TypeSpec") -> bool:
        """Whether every value that fits this also fits the other."""
        return other.join(self) == other


class BatchableSpec(TypeSpec):
    """The spec of a composite value that datasets can batch, unbatch and slice.

    Its components differ in size from element to element, so each element is put in a box, which
    is a variant scalar. The boxes are batched like any scalars, and then opened.
    """

    __slots__ = ()

    def box(self, value: Any) -> Any:
        raise NotImplementedError

    def unbox(self, box: Any) -> Any:
        raise NotImplementedError

    def unstacked(self) -> "BatchableSpec":
        """The spec of one slice along the first axis."""
        raise NotImplementedError

    def stack_boxes(self, boxes: Any) -> Any:
        """One value with a new first axis, from a vector of boxed values of this spec."""
        raise NotImplementedError

    def split_boxes(self, value: Any) -> Any:
        """A vector with each slice of the value along its first axis, boxed."""
        raise NotImplementedError


class CompositeTensor(NamesMissingMethods, metaclass=NamesMissingClassMethods):
    """A value that passes through functions and datasets as a few plain tensors."""

    __slots__ = ()

    @property
    def spec(self) -> TypeSpec:
        raise NotImplementedError

    @property
    def components(self) -> Sequence[Any]:
        raise NotImplementedError


class TensorSpec(TypeSpec):
    """The dtype and static shape of a tensor.

    Args:
        shape: A size or None for each axis, or None if even the rank is unknown.
        dtype: The items' dtype.
        name: A label, such as for an argument in a signature.

    >>> tf.TensorSpec([None, 2]).is_compatible_with(tf.zeros([5, 2]))
    True
    """

    __slots__ = ("dtype", "name", "shape")

    def __init__(
        self, shape: ShapeLike, dtype: DTypeLike = dtypes.float32, name: str | None = None
    ) -> None:
        self.shape: TensorShape = as_shape(shape)
        self.dtype: DType = as_dtype(dtype)
        self.name = name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> "TensorSpec":
        return cls(tensor.shape, tensor.dtype, name)

    @classmethod
    def from_spec(cls, spec: "TensorSpec", name: str | None = None) -> "TensorSpec":
        return cls(spec.shape, spec.dtype, name or spec.name)

    @property
    def component_specs(self) -> Sequence["TensorSpec"]:
        return (self,)

    def from_components(self, components: Sequence[Any]) -> Any:
        return components[0]

    def join(self, other: TypeSpec) -> Self | None:
        if not isinstance(other, TensorSpec) or other.dtype is not self.dtype:
            return None
        return type(self)(self.shape.most_specific_compatible_shape(other.shape), self.dtype)

    def is_compatible_with(  # type: ignore[override]
        self, spec_or_tensor: Any = None, spec_or_value: Any = None
    ) -> bool:
        """Whether some tensor could fit both. The argument goes by either name."""
        other = spec_or_value if spec_or_tensor is None else spec_or_tensor
        return super().is_compatible_with(other)

    def stacked(self, count: int | None = None) -> "TensorSpec":
        """The spec of `count` such tensors along a new first axis."""
        return TensorSpec([count] + self.shape, self.dtype)  # noqa: RUF005 - the rank may be unknown

    def unstacked(self) -> "TensorSpec":
        """The spec of one slice along the first axis."""
        dims = self.shape.dims
        return TensorSpec(dims[1:] if dims else self.shape.with_rank_at_least(1), self.dtype)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, TensorSpec)
            and self.dtype is other.dtype
            and self.shape.dims == other.shape.dims
        )

    def __hash__(self) -> int:
        return hash((self.dtype, self.shape.dims))

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"

    @property
    def brief(self) -> str:
        """As listings show it: `float32[?, 3]`."""
        if self.shape.dims is None:
            return f"{self.dtype.name}[...]"
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{self.dtype.name}[{sizes}]"


VARIANT = TensorSpec((), dtypes.variant)
RESOURCE = TensorSpec((), dtypes.resource)
