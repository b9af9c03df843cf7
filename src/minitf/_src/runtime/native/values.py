"""`Value`: a lazy array. It is a rule for its item at any index, so a chain of ops is one loop."""

from __future__ import annotations

import copy
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf._src.runtime.native.scalars import (
    INDEX,
    Index,
    Item,
    Scalar,
    Symbolic,
    common_dtype,
    converted,
    ref,
    select,
)

if TYPE_CHECKING:
    from minitf._src.runtime.native.builder import Builder

Shape = Sequence[Index]
FEW = 8  # Items, which are kept in registers.


def is_known(size: Index, value: int | None = None) -> bool:
    return type(size) is not Scalar and value in (None, size)


def are_same(one: Shape, other: Shape) -> bool:
    """Whether the sizes are equal, as far as can be told while compiling."""
    return list(map(ref, one)) == list(map(ref, other))


def are_few(shape: Shape) -> bool:
    return all(map(is_known, shape)) and math.prod(shape) <= FEW


def as_index(item: Item) -> Index:
    if getattr(item, "dtype", INDEX).kind not in "iu" or getattr(item, "dtype", None) == np.uint64:
        raise NotImplementedError("it has an index that int64 cannot hold")
    return item.astype(INDEX) if type(item) is Scalar else int(item)


def as_indices(x: Value) -> Value:
    """Stored, so that the items which are checked are surely those which are used."""
    as_index(x.dtype.type(0))
    return (x.b.stored(x) if x.ndim else x).astype(INDEX)


def flat_index(shape: Shape, index: Sequence[Index]) -> Index:
    """How many items come before this one. A short index is as in `Value.at`."""
    last = len(index) - 1
    steps = (i * math.prod(shape[axis + 1 :]) for axis, i in enumerate(index[:last]))
    return sum(steps) + index[last] if index else 0


class Value(Symbolic):
    """Its rank is known. Each size is an int, or a Scalar if it is known only as the code runs."""

    write: Callable[[Stored], None] | None = None  # A quicker way to put all of it in memory.
    crop: Callable[[Shape, Shape], Value | None] | None = None  # A quicker way to a block of it.

    def __init__(
        self,
        b: Builder,
        shape: Shape,
        dtype: Any,
        item: Callable[..., Item],
        cost: int = 0,
        flat_rank: int = 1,
        line_rank: int = 0,
    ) -> None:
        self.shape: tuple[Index, ...] = tuple(
            size if type(size) is Scalar else int(size) for size in shape
        )
        self.b, self.dtype, self.item, self.ndim = b, np.dtype(dtype), item, len(shape)
        self.cost = cost  # About how many instructions an item takes.
        self.flat_rank = min(flat_rank, self.ndim)  # The last axes, which one index can run over.
        self.line_rank = line_rank  # The last axes, whose items are all worked out together.

    @property
    def size(self) -> Index:
        return math.prod(self.shape)

    def at(self, *index: Index) -> Item:
        """An item. The last entry of a short index runs over all the remaining axes."""
        return self.b.once((self, *map(ref, index)), lambda: self.item(*index))

    def items(self) -> list[Item]:
        if not all(map(is_known, self.shape)) or self.size > 8 * FEW:
            raise NotImplementedError("the length of one of its inputs is known only as it runs")
        return [self.at(*index) for index in itertools.product(*map(range, self.shape))]

    def indices(self) -> list[Index]:
        """The items of a short vector of sizes or places."""
        if self.ndim > 1:
            raise NotImplementedError("it takes a vector of sizes")
        return list(map(as_index, self.items()))

    def with_shape(self, shape: Shape) -> Value:
        """The same value, where the row is given up unless it has this shape."""
        for mine, wanted in zip(self.shape, shape, strict=True):
            self.b.require(ref(mine) == ref(wanted) or mine == wanted)
        if are_same(self.shape, shape):
            return self
        if isinstance(self, Stored):
            return self.reshaped(shape)
        same = copy.copy(self)
        same.shape = tuple(size if type(size) is Scalar else int(size) for size in shape)
        return same

    def astype(self, dtype: Any, copy: bool = False) -> Value:
        return (
            self
            if dtype == self.dtype
            else self.b.map(lambda x: converted(x, dtype), self, dtype=dtype)
        )

    def view(self, dtype: Any) -> Value:
        return self.b.map(lambda x: x.view(dtype), self, dtype=dtype)

    def __getitem__(self, key: Any) -> Value:
        return self.b.indexed(self, key)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None) -> Any:
        return self.b.compute(ufunc, *operands) if method == "__call__" else NotImplemented

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is not np.where:
            return NotImplemented
        dtype = common_dtype(args[1:])
        return self.b.map(lambda *items: converted(select(*items), dtype), *args, dtype=dtype)


class Stored(Value):
    """Items in memory, in C order. `load` and `store` are for while a rule is still writing it."""

    def __init__(self, b: Builder, shape: Shape, dtype: Any, address: Index) -> None:
        super().__init__(b, shape, dtype, self.load, flat_rank=len(shape))
        self.address = address

    def load(self, *index: Index, lanes: int = 1) -> Scalar:
        return self.b.load(self.address, flat_index(self.shape, index), self.dtype, lanes)

    def store(self, index: Sequence[Index], item: Item) -> None:
        self.b.store(self.address, flat_index(self.shape, index), item, self.dtype)

    def part(self, *index: Index) -> Stored:
        offset = flat_index(self.shape, (*index, 0)) * self.itemsize
        return Stored(self.b, self.shape[len(index) :], self.dtype, self.address + offset)

    def reshaped(self, shape: Shape) -> Stored:
        return Stored(self.b, shape, self.dtype, self.address)


class Few(Value):
    """A few items, each of which is a constant or is in a register."""

    def __init__(self, b: Builder, shape: Shape, dtype: Any, items: Sequence[Item]) -> None:
        super().__init__(b, shape, dtype, self._chosen, cost=len(items) > 1, flat_rank=len(shape))
        self._items = [converted(item, dtype) for item in items]

    def _chosen(self, *index: Index) -> Item:
        place = flat_index(self.shape, index)
        return choose(place, self._items) if self._items else self.dtype.type(0)


def choose(place: Index, items: Sequence[Item]) -> Item:
    """`items[place]`, by a chain of selects if the place is not known."""
    pairs = enumerate(items[1:], 1)
    return functools.reduce(
        lambda rest, pair: select(place == pair[0], pair[1], rest), pairs, items[0]
    )
