"""`Builder`, the `b` that every `native` rule is given: it makes values and gives them memory."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf._src.runtime.native import views
from minitf._src.runtime.native.code import Code
from minitf._src.runtime.native.numpy_loops import call_loop
from minitf._src.runtime.native.scalars import (
    Index,
    Item,
    Scalar,
    common_dtype,
    converted,
    loop_dtypes,
    ref,
)
from minitf._src.runtime.native.ufuncs import rule_for
from minitf._src.runtime.native.values import (
    Few,
    Shape,
    Stored,
    Value,
    are_few,
    are_same,
    flat_index,
    is_known,
)
from minitf._src.runtime.native.workspace import MOST_ITEMS, Slots

CHANNELS = 4  # A last axis of up to this size is written out, and is no loop.
CHEAP, DEAR = 3, 60  # Instructions that are worth repeating, and the most in one loop's body.


class Builder(Code):
    indexed = staticmethod(views.indexed)

    def __init__(self) -> None:
        super().__init__()
        self.slots = Slots(self)
        self.constants: list[Any] = []  # Arrays whose addresses are in the code.

    def few(self, shape: Shape, dtype: Any, items: Sequence[Item]) -> Value:
        return Few(self, shape, dtype, items)

    def scalar(self, item: Item, dtype: Any = None) -> Value:
        return Few(self, (), dtype or item.dtype, [item])

    def vector(self, items: Sequence[Item], dtype: Any) -> Value:
        return Few(self, [len(items)], dtype, items)

    def constant(self, array: Any) -> Value:
        if are_few(array.shape):
            return Few(self, array.shape, array.dtype, list(array.flat))
        self.constants.append(array := np.require(array, requirements=["C", "A"]))
        return Stored(self, array.shape, array.dtype, array.ctypes.data)

    def full(self, shape: Shape, item: Item) -> Value:
        return self.lazy(shape, item.dtype, lambda *_: item, 0, len(shape))

    def arange(self, count: Index, dtype: Any = np.int64) -> Value:
        return self.lazy([count], dtype, lambda i: converted(i, dtype))

    def lazy(
        self,
        shape: Shape,
        dtype: Any,
        item: Callable[..., Item],
        cost: int = 1,
        flat_rank: int = 1,
        line_rank: int = 0,
    ) -> Value:
        """The value whose item at an index is `item(*index)`. See `Value` for the rest."""
        value = Value(self, shape, dtype, item, cost, flat_rank, line_rank)
        if are_few(value.shape):
            return Few(self, shape, dtype, value.items())
        return self.stored(value) if cost > DEAR else value

    def by_lines(self, shape: Shape, dtype: Any, rank: int, write: Callable[..., None]) -> Value:
        """The value whose last `rank` axes `write(line, *index)` fills, as they are needed."""
        outer = len(shape) - rank

        def line_at(index: Sequence[Index]) -> Stored:
            write(line := self.allocate(shape[outer:], dtype), *index)
            return line

        def item(*index: Index) -> Item:
            line = self.once((write, *map(ref, index[:outer])), lambda: line_at(index[:outer]))
            return line.at(*index[outer:])

        def write_all(target: Stored) -> None:
            for index in self.indices(shape[:outer]):
                write(target.part(*index), *index)

        value = Value(self, shape, dtype, item, CHEAP + 1, rank, rank)
        value.write = write_all
        return value if outer and rank else self.stored(value)

    def map(
        self, function: Callable[..., Item], *operands: Any, dtype: Any, cost: int = 1
    ) -> Value:
        """A function of single items, on operands that broadcast."""
        given = [x for x in operands if isinstance(x, Value)]
        shape = views.broadcast_shape([x.shape for x in given])
        line_rank = max(x.line_rank for x in given)
        values = [views.broadcast(self._tiled(x, shape, given), shape) for x in given]
        values = [self.stored(x) if x.line_rank not in (0, line_rank) else x for x in values]

        def item(*index: Index) -> Item:
            items = (x.at(*index) for x in values)
            return function(*(next(items) if isinstance(x, Value) else x for x in operands))

        cost += sum(x.cost for x in dict.fromkeys(values))
        flat_rank, line_rank = min(x.flat_rank for x in values), max(x.line_rank for x in values)
        return self.lazy(shape, dtype, item, cost, flat_rank, line_rank)

    def _tiled(self, x: Value, shape: Shape, operands: Sequence[Value]) -> Value:
        """A number for each channel, repeated along a line so that the line is one flat loop."""
        if len(shape) < 3 or not are_few(x.shape) or x.size < 2 or x.size != x.shape[-1]:
            return x
        if not all(other.flat_rank > 1 or are_few(other.shape) for other in operands):
            return x
        return self.stored(views.broadcast(views.reshaped(x, [x.size]), shape[-2:]))

    def compute(self, ufunc: np.ufunc, *operands: Any) -> Any:
        """A ufunc of scalars or of values."""
        dtype, result = loop_dtypes(ufunc, common_dtype(operands))
        rule, operands = rule_for(ufunc, dtype), tuple(converted(x, dtype) for x in operands)
        if rule is None and result != dtype:
            raise NotImplementedError(f"{ufunc.__name__} has no native form")
        if any(isinstance(x, Value) for x in operands):
            return (
                self.map(ufunc, *operands, dtype=result)
                if rule
                else self._by_numpy(ufunc, operands)
            )
        if rule is None:
            return self._by_numpy(ufunc, operands).at()
        return rule(*operands) if (same := _unchanged(ufunc, operands)) is None else same

    def _by_numpy(self, ufunc: np.ufunc, operands: Sequence[Any]) -> Value:
        values = [x if isinstance(x, Value) else self.scalar(x) for x in operands]
        shape, dtype = views.broadcast_shape([x.shape for x in values]), values[0].dtype
        arrays = [
            *(self.stored(views.broadcast(x, shape)) for x in values),
            self.allocate(shape, dtype),
        ]
        call_loop(self, ufunc, dtype, arrays[-1].size, [(x.address, x.itemsize) for x in arrays])
        return arrays[-1]

    def check_shape(self, shape: Shape) -> None:
        """Give up the row unless an array of this shape could exist, and no index can overflow."""
        count: Any = 1.0
        for size in shape:
            self.require(size >= 0)
            count = count * np.maximum(converted(size, np.float64), 1)
        self.require(count <= MOST_ITEMS)

    def allocate(self, shape: Shape, dtype: Any, slot: Index | None = None) -> Stored:
        """Memory that lasts until this code runs again, with room for `CHANNELS` more items."""
        self.check_shape(shape)
        size = (math.prod(shape) + CHANNELS) * np.dtype(dtype).itemsize
        slot = self.slots.new(size) if slot is None else slot
        return Stored(self, shape, dtype, self.slots.address(slot, size))

    def copy(self, value: Value) -> Stored:
        self.fill(target := self.allocate(value.shape, value.dtype), value)
        return target

    def stored(self, value: Any) -> Stored:
        """The value in memory, so that any item can be read at no cost."""
        return value if isinstance(value, Stored) else self.once(value, lambda: self.copy(value))

    def shared(self, value: Any) -> Value:
        """The value, in a form that is fit to be read more than once."""
        return self.stored(value) if value.cost > CHEAP or value.line_rank else value

    def indices(self, shape: Shape) -> Iterator[tuple[Index, ...]]:
        """Nested loops over every index of a shape."""
        if not shape:
            yield ()
            return
        for i in [0] if is_known(shape[0], 1) else self.range(shape[0]):
            for rest in self.indices(shape[1:]):
                yield (i, *rest)

    def each(
        self, value: Value, flat_rank: int = 1, is_independent: bool = False
    ) -> Iterator[list[tuple[Index, ...]]]:
        """Loops over a value, in C order. A trip has a few indices, of at most that flat rank."""
        shape, rank = value.shape, value.ndim
        if are_few(shape):
            yield list(itertools.product(*map(range, shape)))
            return
        merged = min(flat_rank, value.flat_rank)
        channels: list[tuple[int, ...]] = [()]
        if (
            merged == 1 < rank
            and is_known(shape[-1])
            and shape[-1] <= CHANNELS
            and value.line_rank != 1
        ):
            shape, channels = shape[:-1], [(c,) for c in range(shape[-1])]
        lines = rank - value.line_rank if value.line_rank else 0

        def hoist(*index: Index) -> None:
            """Reading an item before a loop works out there all that the loop does not change."""
            value.at(*index, *[0] * (rank - len(index)))

        with self.when(value.size > 0):
            for line in self.indices(shape[:lines]):
                if value.line_rank:
                    hoist(*line)
                for outer in self.indices(shape[lines:-merged]):
                    hoist(*line, *outer)
                    for j in self.range(math.prod(shape[-merged:]), is_independent):
                        yield [(*line, *outer, j, *channel) for channel in channels]

    def fill(self, target: Stored, value: Value, starts: Shape = ()) -> None:
        """Write a value into the target, or into the block of it that begins at `starts`."""
        cut = [a for a in range(value.ndim) if not are_same([target.shape[a]], [value.shape[a]])]
        if not cut and value.write:
            value.write(target)
            return
        offset = flat_index(target.shape, starts)
        target = Stored(self, target.shape, target.dtype, target.address + offset * target.itemsize)
        for indices in self.each(value, value.ndim - max(cut, default=0), is_independent=True):
            items = [value.at(*index) for index in indices]
            for index, item in zip(indices, items, strict=True):
                target.store(index, item)

    def require_all(self, conditions: Any) -> None:
        holds = self.cell(np.True_)
        for indices in self.each(conditions, conditions.ndim):
            for index in indices:
                holds.value &= conditions.at(*index)
        self.require(holds.value)


def _unchanged(ufunc: np.ufunc, items: Sequence[Item]) -> Item | None:
    """The result of adding 0 to an integer, or of multiplying it by 0 or 1, as indices often do."""
    if items[0].dtype.kind in "iu" and ufunc in (np.add, np.multiply):
        for known, other in (items, items[::-1]):
            if type(known) is not Scalar and known in (0, ufunc.identity):
                return other if known == ufunc.identity else known
    return None


def by_kernel(op: Any, b: Builder, *inputs: Value) -> Any:
    """The `native` rule of an op whose kernel uses only what lazy arrays have too."""
    return op.kernel(*inputs)
