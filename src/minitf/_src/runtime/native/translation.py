"""From nodes to the text of one LLVM function: a loop over rows, around the ops' own rules."""

from __future__ import annotations

import collections
import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core.specs import TensorSpec
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.lowering import lowered
from minitf._src.graph.node import Body
from minitf._src.graph.op import Op, as_tuple
from minitf._src.graph.primitives import Const, Placeholder
from minitf._src.graph.tensor import SymbolicTensor
from minitf._src.runtime import tuning
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.code import DOUBT
from minitf._src.runtime.native.flow import List, fitted
from minitf._src.runtime.native.scalars import INDEX, Index, Scalar, is_supported
from minitf._src.runtime.native.values import Few, Stored, Value
from minitf._src.runtime.native.workspace import STOP, Why

_SIGNATURE = "i64 @run(i64 %arguments, i64 %workspace, i64 %start, i64 %stop, i64 %patience)"


class Untranslatable(Exception):
    """The node that has no native form, and why."""


def has_rule(op: Op) -> bool:
    return type(op).native is not Op.native or type(op).lower is not Op.lower


class Translator(Builder):
    """The code reads `arguments`, which has three words for each input and then for each output.

    Where the shape is static, they are an address and the step from row to row. Otherwise they
    lead in the same way to a table: a row's address and sizes, or for an output only its sizes.
    Such outputs lie end to end in a slot, and the third word counts their items.
    """

    @np.errstate(all="ignore")
    def __init__(self, body: Body) -> None:
        super().__init__()
        arguments, start, stop, self._patience = (
            Scalar(self, name, INDEX) for name in ("%arguments", "%start", "%stop", "%patience")
        )
        self.output_slots: dict[int, int] = {}
        self._thread = self.cell(self._python("PyEval_SaveThread"))  # It lets go of the GIL.
        self._fuel, current = self.cell(0), self.cell(start)
        words = Stored(self, [len(body.inputs) + len(body.outputs), 3], INDEX, arguments)
        places = [(words.load(n, 0), words.load(n, 1)) for n in range(words.shape[0])]
        for offset in self.range(stop - start):
            current.value = row = start + offset
            self.is_suspect.value, self._fuel.value = False, 0
            self.loops = 0
            addresses = (address + row * step for address, step in places)
            inputs = [self._input(body.specs[value], next(addresses)) for value in body.inputs]
            ends = {}
            for place, value in enumerate(self.call(body, inputs)):
                spec, entry = body.specs[body.outputs[place]], (len(inputs) + place, 2)
                if spec.shape.is_fully_defined():
                    self.fill(Stored(self, value.shape, value.dtype, next(addresses)), value)
                else:
                    ends[entry] = self._append(place, value, next(addresses), words.load(*entry))
            self.require(~self.is_suspect.value)
            for entry, end in ends.items():
                words.store(entry, end)
        current.value = stop
        self.emit(f"br label %{STOP}")
        with self._block(DOUBT):
            self.slots.stop(Why.DOUBT)
        self.emit(f"br label %{STOP}")
        self.label(STOP)
        self._python("PyEval_RestoreThread", self._thread.value)
        self.emit(f"ret {current.value}")
        self.source = self.text(_SIGNATURE)

    def _input(self, spec: TensorSpec, address: Index) -> Value:
        dims, dtype = spec.shape.dims or (), spec.dtype.storage
        if spec.shape.is_fully_defined():
            return Stored(self, dims, dtype, address)
        shape = [self.load(address, 1 + axis) if n is None else n for axis, n in enumerate(dims)]
        return Stored(self, shape, dtype, self.load(address, 0))

    def _append(self, place: int, value: Value, sizes: Index, used: Index) -> Index:
        slot = self.output_slots[place] = self.slots.new()
        end = self.allocate([used + value.size], value.dtype, slot).part(used).address
        self.fill(Stored(self, value.shape, value.dtype, end), value)
        for axis, size in enumerate(value.shape):
            self.store(sizes, axis, size)
        return used + value.size

    def call(self, function: Body | FunctionDef, inputs: Sequence[Any]) -> list[Any]:
        """The outputs of a function, whose ops are written out here."""
        reads = collections.Counter(value for node in function.nodes for value in node.inputs)
        reads.update(function.outputs)
        values: dict[int, Any] = {}

        def define(numbers: Sequence[int], found: Sequence[Any]) -> None:
            for number, value in zip(numbers, found, strict=True):
                if not isinstance(value, List):
                    spec = function.specs[number]
                    self.check_shape(value.shape)
                    value = fitted(value, spec.shape.dims, spec.dtype.storage)
                    value = self.shared(value) if reads[number] > 1 else value
                values[number] = value

        define(function.inputs, inputs)
        for node in function.nodes:
            if not isinstance(node.op, Placeholder):
                try:
                    specs = [function.specs[value] for value in node.inputs]
                    define(
                        node.outputs, self._apply(node.op, [values[v] for v in node.inputs], specs)
                    )
                except Untranslatable as inner:
                    cause, reason = inner.args
                    raise Untranslatable(node, f"in it, {cause.op.type}: {reason}") from inner
                except Exception as error:  # The interpreter will give the result, or the error.
                    raise Untranslatable(node, str(error)) from error
        return [values[value] for value in function.outputs]

    def _apply(self, op: Op, inputs: list[Any], specs: Sequence[TensorSpec]) -> Sequence[Any]:
        if isinstance(op, Const):
            if not is_supported(op.value.dtype):
                raise NotImplementedError("its dtype has no native form")
            return [self.constant(op.value)]
        if (result := op.native(self, *inputs)) is not NotImplemented:
            return [result] if isinstance(result, List) else as_tuple(result)
        nowhere = FuncGraph(op.type)
        stand_ins = [
            SymbolicTensor(nowhere, 0, *each)
            for each in zip(specs, map(_known, inputs), strict=True)
        ]
        if parts := lowered(op, stand_ins):
            return self.call(parts, inputs)
        raise NotImplementedError("it has no native rule")

    def end_of_trip(self, has_loops: bool) -> None:
        """Now and then a `while` lets Python's signal handlers run, or gives up on a long row."""
        self._fuel.value = fuel = self._fuel.value + (tuning.LOOP_FUEL if has_loops else 1)
        with self.when((fuel & tuning.FUEL - 1) < (tuning.LOOP_FUEL if has_loops else 1)):
            self._python("PyEval_RestoreThread", self._thread.value)
            is_raised = self._python("PyErr_CheckSignals").astype("int32") != 0
            self._thread.value = self._python("PyEval_SaveThread")
            with self.when(is_raised):
                self.slots.stop(Why.SIGNAL)
            with self.when(fuel > self._patience):
                self.slots.stop(Why.TOO_LONG)

    def _python(self, name: str, *arguments: Scalar) -> Scalar:
        address = ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value
        return self.result(
            f"call i64 {self.pointer(address)}({', '.join(map(str, arguments))})", INDEX
        )


def _known(value: Any) -> Any:
    """The array, if it is a small constant."""
    if isinstance(value, Few) and not any(type(item) is Scalar for item in value.items()):
        return np.array(value.items(), value.dtype).reshape(value.shape)
    return None
