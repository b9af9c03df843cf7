"""`Program`: compiled nodes, and how arrays get into them and out."""

from __future__ import annotations

import array
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array, address
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.node import Body
from minitf._src.graph.op import Batched
from minitf._src.runtime import memory, tuning
from minitf._src.runtime.budget import ShrinkChunk, check_budget
from minitf._src.runtime.native import machine, workspace
from minitf._src.runtime.native.translation import Translator
from minitf._src.runtime.native.workspace import WHY, Why, Workspace

_FOR_EVER = 2**63 - 1


class Program:
    def __init__(self, body: Body) -> None:
        translator = Translator(body)
        self.source, self.has_loops = translator.source, translator.loops > 0
        self.calls_numpy = translator.numpy_calls > 0
        self._constants, self._slot_sizes = translator.constants, translator.slots.sizes
        self._output_slots = translator.output_slots
        self._inputs = [_Kind(body.specs[value]) for value in body.inputs]
        self._outputs = [_Kind(body.specs[value]) for value in body.outputs]
        self.rows_done = 0
        self._idle: list[Workspace] = []  # Each call has one to itself.

    @cached_property
    def code(self) -> Any:
        return machine.compiled(self.source)

    def run(
        self,
        inputs: Sequence[Array],
        batched: Batched,
        count: int,
        homes: Sequence[Array | None] = (),
        is_patient: bool = False,
    ) -> tuple[list[Array], int]:
        """The outputs' columns for the rows before the first doubtful one, and how many they are.

        An output is written straight into its home, if it has one.
        """
        held: list[Any] = []
        words: list[int] = []
        for kind, x, is_batched in zip(self._inputs, inputs, batched, strict=True):
            if (rows := kind.rows(x, is_batched, held)) is None:
                return [], 0  # It is not what was traced.
            held.append(rows)
            words += (address(rows), rows.strides[0] if is_batched else 0, 0)
        outputs = [
            kind.room(count, home)
            for kind, home in zip(self._outputs, homes or [None] * len(self._outputs), strict=True)
        ]
        for output in outputs:
            words += (address(output), output.strides[0], 0)
        arguments = array.array("q", words)
        try:
            space = self._idle.pop()
        except IndexError:
            space = Workspace(self._slot_sizes)
        done = self._run(arguments.buffer_info()[0], space, count, is_patient)
        if workspace.GUARD:
            own = (
                x
                for x, home in zip(outputs, homes or [None] * len(outputs), strict=True)
                if x is not home
            )
            for buffer in (*space.buffers.values(), *own):
                workspace.check_guards(buffer)
        self.rows_done += done
        if done < count:
            outputs = [output[:done] for output in outputs]
        for place, slot in self._output_slots.items() if done else ():
            dtype, used = self._outputs[place].dtype, arguments[3 * (len(inputs) + place) + 2]
            values = space.take(slot, used * dtype.itemsize).view(dtype)
            shapes = outputs[place]
            is_alone = done == 1
            outputs[place] = (
                values.reshape(1, *shapes[0].tolist())
                if is_alone
                else columns.from_values(values, shapes)
            )
        if not space.is_huge:
            self._idle.append(space)
        return outputs, done

    def _run(self, arguments: int, space: Workspace, count: int, is_patient: bool) -> int:
        done, patience = 0, _FOR_EVER if is_patient else tuning.PATIENCE
        while (done := self.code(arguments, space.address, done, count, patience)) < count:
            why = space.table[WHY]
            if why == Why.TOO_LONG:
                raise ShrinkChunk  # A row that nobody has asked for yet may never end.
            if why != Why.MEMORY:
                break
            slot, size = space.wanted
            is_output = slot in self._output_slots.values()
            check_budget(count, size * is_output)
            try:
                space.grow(is_kept=is_output)
            except MemoryError:
                break
        return done


class _Kind:
    """What the code takes for granted about one input or output."""

    def __init__(self, spec: TensorSpec) -> None:
        self.dtype, self.dims = spec.dtype.storage, spec.shape.dims or ()
        self.is_static = None not in self.dims
        self.known = [(axis, size) for axis, size in enumerate(self.dims) if size is not None]

    def rows(self, x: Any, is_batched: bool, held: list[Any]) -> Array | None:
        """An array with a row for each of x's, in the form that `Translator` describes."""
        if x.dtype != self.dtype:
            return None
        if columns.is_uneven(x):
            return (
                self.rows(x, True, held)
                if not columns.is_uneven(x := self._evened(x))
                else self._table(x, held)
            )
        shape = x.shape[is_batched:]
        if not x.flags.aligned or not (
            x.flags.c_contiguous or (is_batched and x[0, ...].flags.c_contiguous)
        ):
            x = x.copy()
        if self.is_static:
            return x if shape == self.dims else None
        if len(shape) != len(self.dims) or any(shape[axis] != size for axis, size in self.known):
            return None
        held.append(x)
        table = np.array([(address(x), *shape)], np.int64)
        if is_batched and len(x) > 1:
            table = table.repeat(len(x), 0)
            table[:, 0] += np.arange(len(x)) * x.strides[0]
        return table

    def _evened(self, column: Any) -> Any:
        return columns.evened(column) if self.is_static else column

    def _table(self, column: Any, held: list[Any]) -> Array | None:
        if column.is_flat or column.is_fine_grained:
            if not column.is_flat and {row.ndim for row in column.rows} != {len(self.dims)}:
                return None
            values, offsets, shapes = column.flat
            held.append(values := _plain(values))
            addresses = address(values) + offsets * values.itemsize
        else:
            held.append(rows := list(map(_plain, column.rows.tolist())))
            if {(row.ndim, row.dtype) for row in rows} != {(len(self.dims), self.dtype)}:
                return None
            addresses, shapes = [address(row) for row in rows], column.shapes
        if self.is_static or shapes.shape[1] != len(self.dims):
            return None
        if any((shapes[:, axis] != size).any() for axis, size in self.known):
            return None
        return np.ascontiguousarray(np.column_stack([addresses, shapes]), np.int64)

    def room(self, count: int, home: Array | None) -> Array:
        """For an output's rows or, if their shape is not static, for their sizes."""
        shape: Any = (count, *self.dims) if self.is_static else (count, len(self.dims))
        dtype = self.dtype if self.is_static else np.dtype(np.int64)
        if self.is_static and home is not None and (home.shape, home.dtype) == (shape, dtype):
            return home
        if workspace.GUARD:
            return workspace.guarded(math.prod(shape) * dtype.itemsize).view(dtype).reshape(shape)
        return memory.empty(shape, dtype)


def _plain(x: Array) -> Array:
    return x if (flags := x.flags).c_contiguous and flags.aligned else x.copy()
