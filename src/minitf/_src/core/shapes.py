"""Static shapes, in which any dimension, or the rank itself, may be unknown."""

import functools
import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, SupportsIndex, overload

from minitf._src.core.missing import NamesMissingMethods

Dimension = int | None


class TensorShape(NamesMissingMethods):
    """What is known of a shape: `TensorShape([None, 3])`, or `TensorShape(None)` for nothing.

    Args:
        dims: A size or None for each axis, or None if even the rank is unknown.

    >>> tf.TensorShape([None, 3]).merge_with([2, None]).as_list()
    [2, 3]
    """

    __slots__ = ("dims",)
    dims: tuple[Dimension, ...] | None

    def __init__(self, dims: "TensorShape | Iterable[SupportsIndex | None] | int | None") -> None:
        if type(dims) is tuple or type(dims) is list:
            self.dims = tuple([n if type(n) is int and n >= 0 else _dimension(n) for n in dims])
        elif dims is None:
            self.dims = None
        elif isinstance(dims, TensorShape):
            self.dims = dims.dims
        else:
            listed = dims if isinstance(dims, Iterable) else [dims]
            self.dims = tuple([_dimension(size) for size in listed])

    @property
    def rank(self) -> int | None:
        return None if self.dims is None else len(self.dims)

    ndims = rank

    def as_list(self) -> list[Any]:
        return list(self)

    def is_fully_defined(self) -> bool:
        return self.dims is not None and None not in self.dims

    def num_elements(self) -> int | None:
        return math.prod(self) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        """Whether some tensor could have both shapes."""
        mine, theirs = self.dims, as_shape(other).dims
        if mine is None or theirs is None or mine == theirs:
            return True
        return len(mine) == len(theirs) and all(
            a is None or b is None or a == b for a, b in zip(mine, theirs, strict=True)
        )

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {as_shape(other)} are incompatible.")

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def assert_same_rank(self, other: Any) -> None:
        if (rank := as_shape(other).rank) is not None and self.rank not in (None, rank):
            raise ValueError(f"Shapes {self} and {as_shape(other)} must have the same rank.")

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined.")

    def most_specific_common_supertype(self, others: Iterable[Any]) -> "TensorShape | None":
        """Only what all the shapes agree on, or None if one is no TensorShape."""
        shapes = list(others)
        if not all(isinstance(other, TensorShape) for other in shapes):
            return None
        return functools.reduce(TensorShape.most_specific_compatible_shape, shapes, self)

    def is_subtype_of(self, other: "TensorShape") -> bool:
        """Whether every tensor of this shape also has the other."""
        return self.most_specific_compatible_shape(other).dims == other.dims

    def merge_with(self, other: Any) -> "TensorShape":
        """All that either shape knows. Raises ValueError if they disagree."""
        other = as_shape(other)
        self.assert_is_compatible_with(other)
        if self.dims is None or other.dims is None:
            return other if self.dims is None else self
        return TensorShape([b if a is None else a for a, b in zip(self, other, strict=True)])

    def most_specific_compatible_shape(self, other: Any) -> "TensorShape":
        """Only what both shapes agree on."""
        other = as_shape(other)
        if self.dims == other.dims:
            return self
        if self.rank != other.rank:
            return UNKNOWN_SHAPE
        return TensorShape([a if a == b else None for a, b in zip(self, other, strict=True)])

    def with_rank(self, rank: int) -> "TensorShape":
        if self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}.")
        return self.merge_with([None] * rank)

    def with_rank_at_least(self, rank: int) -> "TensorShape":
        if self.rank is not None and self.rank < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}.")
        return self

    def with_rank_at_most(self, rank: int) -> "TensorShape":
        if self.rank is not None and self.rank > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}.")
        return self

    def concatenate(self, other: Any) -> "TensorShape":
        theirs = as_shape(other).dims
        if self.dims is None or theirs is None:
            return UNKNOWN_SHAPE
        return TensorShape(self.dims + theirs)

    __add__ = concatenate

    def __radd__(self, other: Any) -> "TensorShape":
        return as_shape(other).concatenate(self)

    @overload
    def __getitem__(self, key: int) -> Any: ...
    @overload
    def __getitem__(self, key: slice) -> "TensorShape": ...
    def __getitem__(self, key: int | slice) -> Any:
        if isinstance(key, slice):
            return self if self.dims is None else TensorShape(self.dims[key])
        return None if self.dims is None else self.dims[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._known_dims())

    def __len__(self) -> int:
        return len(self._known_dims())

    def _known_dims(self) -> tuple[Dimension, ...]:
        if self.dims is None:
            raise ValueError("The shape's rank is unknown. State it with tf.ensure_shape.")
        return self.dims

    def __bool__(self) -> bool:
        return self.dims is not None

    def __eq__(self, other: object) -> bool:
        try:
            return self.dims == as_shape(other).dims
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self.dims)

    def __repr__(self) -> str:
        return f"TensorShape({None if self.dims is None else list(self.dims)})"

    def __str__(self) -> str:
        return "<unknown>" if self.dims is None else str(self.dims)


def _dimension(size: Any) -> Dimension:
    if size is None:
        return None
    index = operator.index(size)
    if index < 0:
        raise ValueError(f"Dimension {index} must be at least 0, or None if it is unknown.")
    return index


def as_shape(shape: Any) -> TensorShape:
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


UNKNOWN_SHAPE = TensorShape(None)


def broadcast_shapes(*shapes: TensorShape) -> TensorShape:
    """The shape of an elementwise result. Raises ValueError if there is none."""
    distinct = {shape.dims: shape for shape in shapes if shape.dims != ()}
    if len(distinct) <= 1:
        return next(iter(distinct.values()), shapes[0])
    if None in distinct:
        return UNKNOWN_SHAPE
    dims = []
    for sizes in itertools.zip_longest(*(shape.as_list()[::-1] for shape in shapes), fillvalue=1):
        fixed = set(sizes) - {1, None}
        if len(fixed) > 1:
            raise ValueError(f"Incompatible shapes: {' and '.join(map(str, shapes))}.")
        dims.append(fixed.pop() if fixed else None if None in sizes else 1)
    return TensorShape(dims[::-1])


def resolve_axis(axis: int, rank: int) -> int:
    """The axis counted from the front. Raises ValueError if there is no such axis."""
    if not -rank <= axis < rank:
        raise ValueError(f"Axis {axis} is out of range: it must be in [{-rank}, {rank}).")
    return axis % rank


def resolve_axes(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    """`resolve_axis` of each. Raises ValueError if two are the same."""
    resolved = tuple([resolve_axis(axis, rank) for axis in axes])
    if len(resolved) > 1 and len(set(resolved)) < len(resolved):
        raise ValueError(f"The axes {list(axes)} name one axis twice.")
    return resolved
