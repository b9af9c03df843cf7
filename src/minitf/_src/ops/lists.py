"""Immutable lists of tensors in a variant, which loops carry, and the gradients of lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array, as_array, box, box_all, contents, filler, unbox, zeros
from minitf._src.core.savable import Savable
from minitf._src.core.specs import VARIANT, TensorSpec
from minitf._src.core.trees import Tree
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import zeros_like
from minitf._src.ops.conversion import from_array
from minitf._src.runtime.native import flow, views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value, as_index

_BLOCK = 64


@dataclass(frozen=True, eq=False)
class TensorList(Savable):
    """Holds only the items that were set, in blocks, so that a changed copy is cheap.

    A list's gradient is a list too, in which an item that is missing counts as zeros.
    """

    size: int
    blocks: Mapping[int, dict[int, Array]]  # A Tree, unless it was loaded and has not changed.

    def get(self, index: int) -> Array | None:
        return self.blocks.get(index // _BLOCK, {}).get(index)

    def items(self) -> dict[int, Array]:
        return {index: item for block in self.blocks.values() for index, item in block.items()}

    def with_items(self, items: dict[int, Array]) -> "TensorList":
        if isinstance(self.blocks, Tree):
            blocks, changed = self.blocks, {}
        else:
            blocks, changed = Tree(), {number: dict(x) for number, x in self.blocks.items()}
        for index, item in items.items():
            if (number := index // _BLOCK) not in changed:
                changed[number] = dict(blocks.get(number, ()))
            changed[number][index] = item
        for number, block in changed.items():
            blocks = blocks.with_item(number, block)
        return TensorList(max(self.size, max(items, default=-1) + 1), blocks)

    def __add__(self, other: "TensorList") -> "TensorList":
        if len(other.blocks) > len(self.blocks):
            return other + self  # It takes as long as the second has items.
        items = other.items()
        for index, item in items.items():
            if (mine := self.get(index)) is not None:
                is_list = item.dtype == dtypes.variant.storage
                items[index] = box(unbox(mine) + unbox(item)) if is_list else as_array(mine + item)
        return self.with_items(items)


_EMPTY = TensorList(0, {})


def empty_list() -> Tensor:
    return from_array(box(_EMPTY))


def zeros_of(x: Tensor) -> Tensor:
    """The gradient that adds nothing to x's."""
    return empty_list() if x.dtype is dtypes.variant else zeros_like(x)


def add_gradients(one: Tensor, other: Tensor) -> Tensor:
    return TensorListAdd()(one, other) if one.dtype is dtypes.variant else one + other


class TensorListReserve(Op):
    def kernel(self, size: Array) -> Array:
        if size < 0:
            raise ValueError(f"A TensorArray's size must not be negative, but is {size}.")
        return box(TensorList(int(size), {}))

    def infer(self, size: Tensor) -> TensorSpec:
        return VARIANT

    def native(self, b: Builder, size: Value) -> flow.List:
        b.require((count := as_index(size.with_shape([]).at())) >= 0)
        return flow.List(flow.Items(b), count, 0)


class TensorListLength(Op):
    can_raise = False

    def kernel(self, items: Array) -> Array:
        return np.array(unbox(items).size, np.int32)

    def infer(self, items: Tensor) -> TensorSpec:
        return TensorSpec((), dtypes.int32)

    def native(self, b: Builder, items: flow.List) -> Value:
        return b.scalar(items.size, np.dtype(np.int32))


@dataclass(frozen=True)
class TensorListSetItem(Op):
    grows: bool

    def kernel(self, items: Array, index: Array, item: Array) -> Array:
        held = unbox(items)
        if index < 0 or (index >= held.size and not self.grows):
            raise ValueError(
                f"Cannot write index {index} of a TensorArray of size {held.size}. "
                "Raise `size`, or pass dynamic_size=True."
            )
        return box(held.with_items({int(index): item}))

    def infer(self, items: Tensor, index: Tensor, item: Tensor) -> TensorSpec:
        return VARIANT

    def gradient(self, dy: Tensor, y: Tensor, items: Tensor, index: Tensor, item: Tensor) -> Any:
        overwritten = TensorListSetItem(True)(dy, index, zeros_of(item))
        return overwritten, None, TensorListGetItem(item.spec)(dy, index, item)

    def native(self, b: Builder, items: flow.List, index: Value, item: Value) -> flow.List:
        place = as_index(index.with_shape([]).at())
        b.require((place == items.written) & (self.grows | (place < items.size)))
        items.items.put(place, item)
        return flow.List(items.items, as_index(np.maximum(items.size, place + 1)), place + 1)


@dataclass(frozen=True)
class TensorListGetItem(Op):
    """An item that was never set reads as zeros. A gradient's get their shape from `like`."""

    spec: TensorSpec

    def kernel(self, items: Array, index: Array, *like: Array) -> Array:
        held = unbox(items)
        if not like and not 0 <= index < held.size:
            raise ValueError(f"Cannot read index {index} of a TensorArray of size {held.size}.")
        if (item := held.get(int(index))) is not None:
            self.spec.shape.assert_is_compatible_with(item.shape)
            return item
        if self.spec.dtype is dtypes.variant:
            return box(_EMPTY)
        if not like and not self.spec.shape.is_fully_defined():
            raise ValueError(f"Index {index} of the TensorArray was never written.")
        return zeros(like[0].shape if like else self.spec.shape.as_list(), self.spec.dtype)

    def infer(self, *inputs: Tensor) -> TensorSpec:
        return self.spec

    def gradient(self, dy: Tensor, y: Tensor, items: Tensor, index: Tensor, *like: Any) -> Any:
        return TensorListSetItem(True)(empty_list(), index, dy), None, *[None] * len(like)

    def native(self, b: Builder, items: flow.List, index: Value, *like: Value) -> Value:
        place = as_index(index.with_shape([]).at())
        b.require((place >= 0) & (place < items.written))
        return items.items.first(items.written).part(place)


@dataclass(frozen=True)
class TensorListStack(Op):
    spec: TensorSpec  # Of the result.

    def kernel(self, items: Array, *like: Array) -> Array:
        held = unbox(items)
        rows = [held.get(index) for index in range(len(like[0]) if like else held.size)]
        written = (row for row in rows if row is not None)
        sample = next(written, filler(self.spec.unstacked()))
        blank = zeros(like[0].shape[1:] if like else sample.shape, self.spec.dtype)
        if not rows:
            return blank[np.newaxis][:0]
        stacked = columns.from_rows([blank if row is None else row for row in rows])
        if columns.is_uneven(stacked):
            raise ValueError("Cannot stack a TensorArray whose items differ in shape.")
        self.spec.shape.assert_is_compatible_with(stacked.shape)
        return stacked

    def infer(self, *inputs: Tensor) -> TensorSpec:
        return self.spec

    def gradient(self, dy: Tensor, y: Tensor, items: Tensor, *like: Tensor) -> Gradients:
        return TensorListFromTensor()(dy), *[None] * len(like)

    def native(self, b: Builder, items: flow.List, *like: Value) -> Value:
        b.require(
            (items.written > 0) & (items.written == (like[0].shape[0] if like else items.size))
        )
        return items.items.first(items.written)


@dataclass(frozen=True)
class TensorListConcat(Op):
    """An item that was never set counts as zeros, of the shape that all the others have."""

    spec: TensorSpec  # Of the result.
    item_length: int | None = None  # For when none was set.

    def kernel(self, items: Array) -> Array:
        held = unbox(items)
        rows = list(map(held.get, range(held.size)))
        if any(row is None for row in rows):
            blank = zeros(self._shape_of_all(rows), self.spec.dtype)
            rows = [blank if row is None else row for row in rows]
        return np.concatenate(rows) if rows else filler(self.spec)

    def _shape_of_all(self, rows: list[Any]) -> Any:
        declared = self.spec.unstacked().stacked(self.item_length).shape
        if declared.is_fully_defined():
            return declared.as_list()
        if len(shapes := {row.shape for row in rows if row is not None}) != 1:
            raise ValueError(
                f"Index {[row is None for row in rows].index(True)} of the TensorArray was never "
                "written, and its shape is not known. Write it, or pass `element_shape`."
            )
        return shapes.pop()

    def infer(self, items: Tensor) -> TensorSpec:
        return self.spec

    def gradient(self, dy: Tensor, y: Tensor, items: Tensor) -> Gradients:
        return (TensorListSplitLike()(dy, items),)


class TensorListSplitLike(Op):
    def kernel(self, joined: Array, like: Array) -> Array:
        held, parts, start = unbox(like), {}, 0
        lengths = {index: len(row) for index, row in held.items().items()}
        blank = (len(joined) - sum(lengths.values())) // max(1, held.size - len(lengths))
        for index in range(held.size):
            stop = start + lengths.get(index, blank)
            parts[index], start = joined[start:stop], stop
        return box(_EMPTY.with_items(parts))

    def infer(self, joined: Tensor, like: Tensor) -> TensorSpec:
        return VARIANT


class TensorListFromTensor(Op):
    def kernel(self, rows: Array) -> Array:
        return box(_EMPTY.with_items(dict(enumerate(columns.to_rows(rows)))))

    def infer(self, rows: Tensor) -> TensorSpec:
        return VARIANT

    def gradient(self, dy: Tensor, y: Tensor, rows: Tensor) -> Gradients:
        return (TensorListStack(rows.spec)(dy, rows),)

    def native(self, b: Builder, rows: Value) -> flow.List:
        items, rows = flow.Items(b), b.shared(rows)
        for i in b.range(rows.shape[0]):
            items.put(i, views.picked(rows, 0, i))
        return flow.List(items, rows.shape[0], rows.shape[0])


class TensorListAdd(Op):
    def kernel(self, one: Array, other: Array) -> Array:
        if not one.ndim and not other.ndim:
            return box(unbox(one) + unbox(other))
        # The gradient of a vector of boxes, in which a place that nothing reached holds no list.
        sides = (x.tolist() for x in np.broadcast_arrays(contents(one), contents(other)))
        return box_all([(a + b if a and b else a or b) for a, b in zip(*sides, strict=True)])

    def infer(self, one: Tensor, other: Tensor) -> TensorSpec:
        return one.spec if one.shape.rank else other.spec

    def gradient(self, dy: Tensor, y: Tensor, one: Tensor, other: Tensor) -> Gradients:
        return dy, dy
