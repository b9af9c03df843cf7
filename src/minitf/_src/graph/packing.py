"""Keeping strings packed in one buffer while they pass from op to op within a function.

A split would otherwise make a Python object of each part, only for the next op to read it back.
A function's inputs and outputs are always plain, and so is whatever any other op sees.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array, box, unbox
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

    def strings(values: Sequence[int]) -> tuple[int, ...]:
        return tuple(i for i, value in enumerate(values) if specs[value].dtype is dtypes.string)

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
        result.append(node._replace(op=_OnPacked(node.op, op if is_able else None, *marks, starts)))
    return result + [Node(_Unpack(), (v,), (v,), packed[v].origin) for v in {*outputs} & {*packed}]


def _inner(op: Op) -> Op:
    """The op itself, or the one that it applies to each row of columns."""
    return getattr(op, "op", op) if hasattr(op, "batched") else op


class _Unpack(Op):
    def kernel(self, strings: Array) -> Array:
        return plain(unbox(strings)) if strings.dtype.kind == "V" else strings


@dataclass(frozen=True)
class _OnPacked(Op):
    """Runs an op whose string inputs and outputs may each be a box that holds a `Packed`."""

    op: Op
    able: Op | None  # The op, or the one inside it, if that can work on packed strings.
    string_inputs: tuple[int, ...]  # By their places.
    string_outputs: tuple[int, ...]
    starts: bool

    @property
    def type(self) -> str:
        return self.op.type

    def kernel(self, *arrays: Array) -> Any:
        inputs, count, result = list(arrays), 0, NotImplemented
        for place in self.string_inputs:
            if arrays[place].dtype.kind == "V":
                inputs[place] = strings = unbox(arrays[place])
                count += strings.count
        try:
            if isinstance(self.able, TakesPacked) and (count >= FEW or self.starts):
                result = self._read(self.able, inputs)
            elif isinstance(self.able, Moving) and count:
                result = self._moved(inputs, count)
        except TooLongToPackError:
            pass
        if result is NotImplemented:
            return self.op.kernel(*map(plain, inputs))
        if not isinstance(result, tuple | list):
            return box(result) if type(result) is Packed else result
        return [box(y) if type(y) is Packed else y for y in result]

    def _moved(self, inputs: list[Any], count: int) -> Any:
        all_strings, spans = [inputs[place] for place in self.string_inputs], list(inputs)
        if len(all_strings) > 1:
            if sum(_count(x) for x in all_strings if type(x) is not Packed) > count:
                return NotImplemented
            all_strings = in_one_text(all_strings)
        for place, strings in zip(self.string_inputs, all_strings, strict=True):
            spans[place] = strings.spans
        made = self.op.kernel(*spans)
        return self._in(
            all_strings[0].text, [made] if type(made) is np.ndarray else as_outputs(made)
        )

    def _in(self, text: bytes, outputs: list[Any]) -> Any:
        """The outputs, given spans of this text for those that are strings."""
        for place in self.string_outputs:
            outputs[place] = Packed(text, outputs[place])
        return outputs[0] if len(outputs) == 1 else outputs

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
            outputs = enumerate(as_tuple(made))
            results.append([heap.add(y) if i in self.string_outputs else y for i, y in outputs])
        return self._in(heap.text(), list(map(columns.from_rows, zip(*results, strict=True))))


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


def _vector(column: Any) -> Any:
    return column[:] if type(column) is Packed else column.values()


def _count(column: Any) -> int:
    return column.nbytes // column.dtype.itemsize
