"""Keeping strings packed in one buffer while they pass from op to op within a function.

A split would otherwise make a Python object of each part, only for the next op to read it back.
A function's inputs and outputs are always plain, and so is whatever any other op sees.
"""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array, box
from minitf._src.core.packed import Heap, Packed, TooLongToPackError, in_one_text, plain
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.node import Node
from minitf._src.graph.op import Batched, Op, as_outputs, as_tuple

FEW = 256  # Strings. Python is quicker for fewer.


class TakesPacked(Op):
    """The family of ops with a second kernel, for strings that may be `Packed`."""

    packs: ClassVar[bool] = False  # Whether that kernel also pays when the inputs are plain.

    def packed_kernel(self, *inputs: Any, **_: Any) -> Any:
        """The kernel's result, with strings packed or not. NotImplemented asks for the kernel."""
        return NotImplemented


class Moving(Op):
    """The family of ops that never look inside a string, and so work on spans as they are."""


def with_packed_strings(
    nodes: Sequence[Node], specs: Sequence[TensorSpec], outputs: Sequence[int]
) -> Sequence[Node]:
    """Nodes that run to the same effect, and pack those strings that will be read packed."""

    def strings(values: Sequence[int]) -> tuple[bool, ...]:
        return tuple(specs[value].dtype is dtypes.string for value in values)

    wanted: set[int] = set()
    for node in reversed(nodes):
        op = _inner(node.op)
        if isinstance(op, TakesPacked) or (isinstance(op, Moving) and wanted & {*node.outputs}):
            wanted.update(value for value in node.inputs if specs[value].dtype is dtypes.string)

    packed: dict[int, Node] = {}
    result = []
    for node in nodes:
        op, values = _inner(node.op), (*node.inputs, *node.outputs)
        # Rows of unknown rank may have no flat form.
        is_able = isinstance(op, TakesPacked | Moving) and all(
            specs[value].shape.rank is not None for value in values
        )
        starts = is_able and getattr(op, "packs", False) and bool(wanted & {*node.outputs})
        if not starts and packed.keys().isdisjoint(node.inputs):
            result.append(node)
            continue
        if is_able:
            packed.update((v, node) for v in node.outputs if specs[v].dtype is dtypes.string)
        marks = strings(node.inputs), strings(node.outputs)
        result.append(node._replace(op=_OnPacked(node.op, *marks, is_able, starts)))
    return result + [Node(_Unpack(), (v,), (v,), packed[v].origin) for v in {*outputs} & {*packed}]


def _inner(op: Op) -> Op:
    """The op itself, or the one that it applies to each row of columns."""
    return getattr(op, "op", op) if hasattr(op, "batched") else op


class _Unpack(Op):
    def kernel(self, strings: Array) -> Array:
        return plain(_unboxed(strings))


@dataclass(frozen=True)
class _OnPacked(Op):
    """Runs an op whose string inputs and outputs may each be a box that holds a `Packed`."""

    op: Op
    string_inputs: tuple[bool, ...]
    string_outputs: tuple[bool, ...]
    is_able: bool
    starts: bool

    @property
    def type(self) -> str:
        return self.op.type

    def kernel(self, *arrays: Array) -> Any:
        inputs = [
            _unboxed(x) if own else x for own, x in zip(self.string_inputs, arrays, strict=True)
        ]
        count = sum(x.count for x in inputs if type(x) is Packed)
        op, result = _inner(self.op) if self.is_able else None, NotImplemented
        with contextlib.suppress(TooLongToPackError):
            if isinstance(op, Moving) and count:
                result = self._moved(inputs, count)
            elif isinstance(op, TakesPacked) and (count >= FEW or self.starts):
                result = self._read(op, inputs)
        if result is NotImplemented:
            return self.op.kernel(*map(plain, inputs))
        return [box(y) if type(y) is Packed else y for y in as_tuple(result)]

    def _moved(self, inputs: list[Any], count: int) -> Any:
        places = [place for place, is_string in enumerate(self.string_inputs) if is_string]
        others = (inputs[place] for place in places if type(inputs[place]) is not Packed)
        if sum(map(_count, others)) > count:
            return NotImplemented
        spans, shared = list(inputs), in_one_text([inputs[place] for place in places])
        for place, strings in zip(places, shared, strict=True):
            spans[place] = strings.spans
        outputs = zip(self.string_outputs, as_outputs(self.op.kernel(*spans)), strict=True)
        return [Packed(shared[0].text, y) if is_string else y for is_string, y in outputs]

    def _read(self, op: TakesPacked, inputs: list[Any]) -> Any:
        if op is self.op:
            return op.packed_kernel(*inputs)
        batched = self.op.batched  # type: ignore[attr-defined]
        if op.is_elementwise and (y := _on_items(op, batched, inputs)) is not NotImplemented:
            return y
        column = _form(inputs[batched.index(True)])
        has_long_rows = _count(column) >= FEW * len(column)
        return self._by_rows(op, batched, inputs) if has_long_rows else NotImplemented

    def _by_rows(self, op: TakesPacked, batched: Batched, inputs: list[Any]) -> Any:
        heap, results = Heap(), []
        for index in range(len(_form(inputs[batched.index(True)]))):
            row = [_row(x, index) if own else x for own, x in zip(batched, inputs, strict=True)]
            is_few = not op.packs and sum(x.count for x in row if type(x) is Packed) < FEW
            if is_few or (made := op.packed_kernel(*row)) is NotImplemented:
                made = as_outputs(op.kernel(*map(plain, row)))
            outputs = zip(self.string_outputs, as_tuple(made), strict=True)
            results.append([heap.add(y) if is_string else y for is_string, y in outputs])
        text, found = heap.text(), map(columns.from_rows, zip(*results, strict=True))
        outputs = zip(self.string_outputs, found, strict=True)
        return [Packed(text, y) if is_string else y for is_string, y in outputs]


def _on_items(op: TakesPacked, batched: Batched, inputs: list[Any]) -> Any:
    """An elementwise op on columns that agree in shape, and on shared scalars, as one call."""
    own = [_form(x) for x in itertools.compress(inputs, batched)]
    if sum(_form(x).ndim > 0 for x in inputs) > len(own):
        return NotImplemented
    if not any(map(columns.is_uneven, own)):
        are_alike = all(x.shape == own[0].shape for x in own)
        return op.packed_kernel(*inputs) if are_alike else NotImplemented
    if not all(columns.is_uneven(x) and np.array_equal(x.shapes, own[0].shapes) for x in own):
        return NotImplemented
    pairs = zip(batched, inputs, strict=True)
    y = op.packed_kernel(*(_vector(x) if is_batched else x for is_batched, x in pairs))
    if type(y) is Packed:
        return Packed(y.text, own[0].with_values(y.spans))
    return y if y is NotImplemented else own[0].with_values(y)


def _form(value: Any) -> Any:
    return value.spans if type(value) is Packed else value


def _row(column: Any, index: int) -> Any:
    row = columns.row(_form(column), index)
    return Packed(column.text, row) if type(column) is Packed else row


def _unboxed(strings: Array) -> Any:
    return strings.item()[0] if strings.dtype.kind == "V" else strings


def _vector(column: Any) -> Any:
    return column[:] if type(column) is Packed else column.values()


def _count(column: Any) -> int:
    return column.nbytes // column.dtype.itemsize
