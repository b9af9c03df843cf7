"""Sorting, searching what is sorted, and finding distinct items."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.reshaping import move_axis
from minitf._src.ops.batching import all_batched
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_one, static_int
from minitf._src.ops.hints import IntLike

_WORTH_SORTING_TWICE = 1024  # Items.


@dataclass(frozen=True)
class Ordering(Op):
    """An op that orders the last axis. NaN counts as the largest number."""

    descending: bool = False

    def batch(self, batched: Batched, x: Tensor) -> Any:
        return self(x) if len(x.shape) > 1 else NotImplemented

    def along(self, values: Any, axis: Any) -> Tensor:
        x, axis = convert_one(self.type, values, dtypes.NUMBERS), static_int(axis, "axis")
        return move_axis(self(move_axis(x, axis, -1)), -1, axis)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.flag()), draw.spec(dtypes.NUMBERS, min_rank=1)


class Sort(Ordering):
    def kernel(self, x: Array) -> Array:
        return np.sort(x)[..., :: -1 if self.descending else 1]

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(x.shape.with_rank_at_least(1), x.dtype)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        new_places = ArgSort()(ArgSort(self.descending)(x))
        return (gather(dy, new_places, batch_dims=-1),)


class ArgSort(Ordering):
    def kernel(self, x: Array) -> Array:
        last = x.shape[resolve_axis(-1, x.ndim)] - 1
        if self.descending:  # Reversed twice, equal items are back in their first order.
            return last - _stable_order(x[..., ::-1])[..., ::-1]
        return _stable_order(x)

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(x.shape.with_rank_at_least(1), dtypes.int32)


def _stable_order(x: Array) -> Array:
    if x.size < _WORTH_SORTING_TWICE or x.dtype.kind != "f":
        return x.argsort(kind="stable").astype(np.int32)
    # NumPy's unstable sort is several times faster, and differs only in rows that have ties.
    x = np.ascontiguousarray(x)
    order, ordered = x.argsort().astype(np.int32), np.sort(x)
    has_ties = ~(ordered[..., :-1] < ordered[..., 1:]).all(-1)
    order[has_ties] = x[has_ties].argsort(kind="stable")
    return order


@dataclass(frozen=True)
class SearchSorted(Op):
    is_right: bool
    out_type: DType
    batch_dims: int = 0  # Axes that the values have first, and the sequences lack.

    def kernel(self, sequences: Array, values: Array) -> Array:
        dims = values.shape[self.batch_dims :]
        if not sequences.ndim or not dims or sequences.shape[:-1] != dims[:-1]:
            raise ValueError(f"Values of shape {dims} do not fit sequences of {sequences.shape}.")
        if _suits_numpy(sequences, values):
            places = np.searchsorted(sequences, values, "right" if self.is_right else "left")
        else:
            places = self._bisect(sequences, values)
        return places.astype(self.out_type.storage)

    def _bisect(self, sequences: Array, values: Array) -> Array:
        """A binary search for all the values at once."""
        *leading, length = sequences.shape
        starts = np.arange(math.prod(leading)).reshape(*leading, 1) * length
        flat, places = sequences.ravel(), np.zeros(values.shape, np.int64)
        for bit in reversed(range(length.bit_length())):
            further = np.minimum(places + (1 << bit), length)
            passed = flat[starts + further - 1]
            places = np.where(
                ~(values < passed) if self.is_right else passed < values, further, places
            )
        return places

    def infer(self, sequences: Tensor, values: Tensor) -> TensorSpec:
        return TensorSpec(values.shape.with_rank_at_least(1), self.out_type)

    def batch(self, batched: Batched, sequences: Tensor, values: Tensor) -> Any:
        if not batched[0]:
            return SearchSorted(self.is_right, self.out_type, 1)(sequences, values)
        rows = all_batched(batched, (sequences, values))
        return self(*rows) if all(len(x.shape) > 1 for x in rows) else NotImplemented

    @classmethod
    def example(cls, draw: Draw) -> Example:
        sequences = draw.spec(dtypes.NUMBERS, min_rank=1)
        values = TensorSpec(sequences.shape[:-1] + draw.shape(1, 1), sequences.dtype)
        if len(values.shape) == 1 and draw.flag():
            return (
                cls(draw.flag(), dtypes.int64),
                np.array([0, 2, 2, 5], values.dtype.storage),
                values,
            )
        return cls(draw.flag(), dtypes.int32), sequences, values


def _suits_numpy(sequences: Array, values: Array) -> bool:
    """Whether NumPy's faster search is worth checking for, and agrees with `_bisect`.

    It orders NaN otherwise, and in an unsorted sequence its answer depends on the value before.
    """
    return (
        sequences.ndim == 1
        and sequences.size <= 100 * values.size + 10_000
        and bool((sequences[:-1] <= sequences[1:]).all())
        and not (values.dtype.kind == "f" and (np.isnan(values).any() or np.isnan(sequences).any()))
    )


@dataclass(frozen=True)
class UniqueWithCounts(Op):
    out_idx: DType

    def kernel(self, x: Array) -> tuple[Array, Array, Array]:
        if x.ndim != 1:
            raise ValueError(f"Expected a vector, but got the shape {x.shape}.")
        seen: dict[Any, int] = {}
        places = [seen.setdefault(item, len(seen)) for item in x.tolist()]
        indices = np.array(places, self.out_idx.storage)
        return np.array(list(seen), x.dtype), indices, np.bincount(indices).astype(indices.dtype)

    def infer(self, x: Tensor) -> tuple[TensorSpec, ...]:
        indices = TensorSpec(x.shape.with_rank(1), self.out_idx)
        return TensorSpec([None], x.dtype), indices, TensorSpec([None], self.out_idx)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(dtypes.INDICES)), draw.spec(min_rank=1, max_rank=1)


class Distinct(NamedTuple):
    y: Tensor
    idx: Tensor


class Counted(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


def _is_descending(direction: str) -> bool:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"The direction must be ASCENDING or DESCENDING, not {direction!r}.")
    return direction == "DESCENDING"


def sort(
    values: TensorLike, axis: IntLike = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """The numbers in order along an axis."""
    return Sort(_is_descending(direction)).along(values, axis)


def argsort(
    values: TensorLike,
    axis: IntLike = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The int32 indices that would sort an axis. Equal items always keep their order."""
    return ArgSort(_is_descending(direction)).along(values, axis)


def searchsorted(
    sorted_sequence: TensorLike,
    values: TensorLike,
    side: str = "left",
    out_type: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in the sorted last axis: to the `side` of any equal items."""
    if side not in ("left", "right"):
        raise ValueError(f"The side must be 'left' or 'right', not {side!r}.")
    operands = convert_alike("SearchSorted", (sorted_sequence, values), dtypes.NUMBERS)
    return SearchSorted(side == "right", as_dtype(out_type))(*operands)


def unique(x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: str | None = None) -> Distinct:
    """A vector's distinct items `y`, in order of first appearance, and each item's `idx` in y."""
    return Distinct(*unique_with_counts(x, out_idx)[:2])


def unique_with_counts(
    x: TensorLike, out_idx: DTypeLike = dtypes.int32, name: str | None = None
) -> Counted:
    """`unique`, and the `count` of each distinct item."""
    return Counted(
        *UniqueWithCounts(as_dtype(out_idx)).apply(convert_one("Unique", x, dtypes.VALUES))
    )
