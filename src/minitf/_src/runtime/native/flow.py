"""What branches and loops need: variables that hold whole values, and lists that only grow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from minitf._src.core.specs import TensorSpec
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.code import Cell
from minitf._src.runtime.native.scalars import INDEX, Index, Item
from minitf._src.runtime.native.values import Stored, Value, are_few


class Items:
    """The memory of a list: items of one shape, end to end, of which none is ever replaced."""

    def __init__(self, b: Builder) -> None:
        self.b, self.slot, self.count = b, b.slots.new(), b.cell(0)
        self.dtype: Any = None
        self.sizes: list[Cell] = []

    def first(self, count: Index) -> Stored:
        if self.dtype is None:
            raise NotImplementedError("it reads a TensorArray before anything is written")
        return self.b.allocate([count, *(size.value for size in self.sizes)], self.dtype, self.slot)

    def put(self, index: Index, item: Value) -> None:
        b = self.b
        b.require(index == self.count.value)
        if self.dtype is None:
            self.dtype, self.sizes = item.dtype, [Cell(b, INDEX) for _ in item.shape]
        if item.dtype != self.dtype:
            raise NotImplementedError("it writes two dtypes to a TensorArray")
        for cell, size in zip(self.sizes, item.shape, strict=True):
            with b.when(index > 0):
                b.require(cell.value == size)
            cell.value = size
        b.fill(self.first(index + 1).part(index).with_shape(item.shape), item)  # type: ignore[arg-type]
        self.count.value = index + 1


class List(NamedTuple):
    """A TensorArray that is written in order. Any other use gives up the row."""

    items: Items
    size: Index
    written: Index


class Variable:
    """A value that is set in one block and read in another, as a few cells."""

    def __init__(self, b: Builder, spec: TensorSpec) -> None:
        self.b, self.dtype, self.dims = b, spec.dtype.storage, spec.shape.dims
        self.cells: list[Cell] = []
        self.items: Items | None = None

    @property
    def _is_few(self) -> bool:
        return self.dims is not None and None not in self.dims and are_few(self.dims)

    def parts(self, value: Any, slot: Index | None = None) -> list[Item]:
        """What the cells are to hold. With a slot, the value is copied there."""
        if isinstance(value, List):
            self.items = self.items or value.items
            if self.items is not value.items:
                raise NotImplementedError("one variable holds several TensorArrays")
            return [value.size, value.written]
        self.dims = (None,) * value.ndim if self.dims is None else self.dims
        value = fitted(value, self.dims, self.dtype)
        if self._is_few:
            return value.items()
        if slot is None:
            return [self.b.stored(value).address, *value.shape]
        self.b.fill(copy := self.b.allocate(value.shape, value.dtype, slot), value)
        return [copy.address, *value.shape]

    def assign(self, parts: Sequence[Item]) -> None:
        self.cells = self.cells or [Cell(self.b, getattr(x, "dtype", INDEX)) for x in parts]
        for cell, part in zip(self.cells, parts, strict=True):
            cell.value = part

    def read(self) -> Any:
        parts = [cell.value for cell in self.cells]
        if self.items:
            return List(self.items, *parts)
        assert self.dims is not None
        if self._is_few:
            return self.b.few(self.dims, self.dtype, parts)
        shape = [
            size if dim is None else dim for dim, size in zip(self.dims, parts[1:], strict=True)
        ]
        return Stored(self.b, shape, self.dtype, parts[0])


def fitted(value: Value, dims: Sequence[int | None] | None, dtype: Any) -> Value:
    """The value with what tracing knew of its shape. A loaded file may lie, so that is checked."""
    if value.dtype != dtype:
        raise NotImplementedError(f"it gives {value.dtype}, where {dtype} was traced")
    if dims is None:
        return value
    return value.with_shape(
        [own if dim is None else dim for dim, own in zip(dims, value.shape, strict=True)]
    )


def carry(
    variables: Sequence[Variable], old: Sequence[Any], new: Sequence[Any], turn: Cell
) -> None:
    """End a loop's trip. Each variable has two buffers by turns, since new values read old ones."""
    changed = []
    for variable, before, after in zip(variables, old, new, strict=True):
        if after is not before:
            slots = variable.b.slots
            slot = min(slots.new(), slots.new()) + turn.value
            changed.append((variable, variable.parts(after, slot)))
    for variable, parts in changed:
        variable.assign(parts)
    turn.value = 1 - turn.value
