"""`Code`: the text of one LLVM function, written with Python's `for` and `with`."""

from __future__ import annotations

import contextlib
import itertools
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import numpy as np

from minitf._src.runtime.native.scalars import (
    BOOL,
    INDEX,
    Index,
    Item,
    Scalar,
    converted,
    llvm_type,
    ref,
)

Made = TypeVar("Made")
DOUBT = "doubt"  # The label at which a row is given up, for the interpreter to run.
_BYTE = np.dtype(np.uint8)
_ACCESS = "align 1, !llvm.access.group !0"
_WIDEST_SIMD = '"prefer-vector-width"="512"'
_METADATA = (
    "distinct !{}",
    '!{!"llvm.loop.parallel_accesses", !0}',
    '!{!"llvm.loop.interleave.count", i32 1}',  # More copies of a loop take longer to compile.
)


class Cell:
    """A variable that holds one item."""

    def __init__(self, code: Code, dtype: Any, lanes: int = 1) -> None:
        self.code, self.dtype, self.lanes = code, np.dtype(dtype), lanes
        self.kind, self.name = llvm_type(self.dtype, lanes), code.fresh("%cell")
        code.preamble.append(f"  {self.name} = alloca {self.kind}")
        code.preamble.append(f"  store {self.kind} zeroinitializer, ptr {self.name}")

    @property
    def value(self) -> Any:
        return self.code.result(f"load {self.kind}, ptr {self.name}", self.dtype, self.lanes)

    @value.setter
    def value(self, item: Item) -> None:
        name = ref(converted(item, self.dtype), self.dtype)
        self.code.emit(f"store {self.kind} {name}, ptr {self.name}")


class Code:
    def __init__(self) -> None:
        self.preamble: list[str] = []
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self.metadata = list(_METADATA)
        self.loops = self.numpy_calls = 0
        self._known: ChainMap[Hashable, Any] = ChainMap()  # A map for each enclosing block.
        self._numbers = itertools.count()
        self.is_suspect = Cell(self, BOOL)

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def emit(self, line: str) -> None:
        self.lines.append(f"  {line}")

    def label(self, name: str) -> None:
        self.lines.append(f"{name}:")

    def declare(self, signature: str) -> None:
        self.declarations[f"declare {signature}"] = None

    def result(self, instruction: str, dtype: Any, lanes: int = 1) -> Scalar:
        self.emit(f"{(name := self.fresh('%v'))} = {instruction}")
        return Scalar(self, name, dtype, lanes)  # type: ignore[arg-type]

    def pure(self, instruction: str, dtype: Any, lanes: int = 1) -> Scalar:
        return self.once((instruction, dtype), lambda: self.result(instruction, dtype, lanes))

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """What `make` gives, unless code that has surely run by now has made it."""
        for known in self._known.maps:
            if key in known:
                return known[key]
        self._known[key] = made = make()
        return made

    def cell(self, item: Item) -> Cell:
        cell = Cell(self, getattr(item, "dtype", type(item)), getattr(item, "lanes", 1))
        cell.value = item
        return cell

    def pointer(self, address: Index, offset: Index = 0, kind: str = "i8") -> str:
        start = self.pure(f"inttoptr i64 {ref(address)} to ptr", INDEX).name
        return self.pure(
            f"getelementptr inbounds {kind}, ptr {start}, i64 {ref(offset)}", INDEX
        ).name

    def load(self, address: Index, offset: Index, dtype: Any = INDEX, lanes: int = 1) -> Scalar:
        if dtype == BOOL:
            return self.load(address, offset, _BYTE) != 0
        where = self.pointer(address, offset, llvm_type(dtype))
        return self.result(f"load {llvm_type(dtype, lanes)}, ptr {where}, {_ACCESS}", dtype, lanes)

    def store(self, address: Index, offset: Index, item: Item, dtype: Any = INDEX) -> None:
        dtype = _BYTE if dtype == BOOL else dtype
        where, item = self.pointer(address, offset, llvm_type(dtype)), converted(item, dtype)
        kind = llvm_type(dtype, getattr(item, "lanes", 1))
        self.emit(f"store {kind} {ref(item, dtype)}, ptr {where}, {_ACCESS}")

    def branch(self, condition: Item, if_so: str, if_not: str) -> None:
        self.emit(f"br i1 {ref(condition, BOOL)}, label %{if_so}, label %{if_not}")

    @contextlib.contextmanager
    def _block(self, label: str) -> Iterator[None]:
        self.label(label)
        self._known = self._known.new_child()
        yield
        self._known = self._known.parents

    @contextlib.contextmanager
    def when(self, condition: Item) -> Iterator[None]:
        then, end = self.fresh("then"), self.fresh("end")
        self.branch(condition, then, end)
        with self._block(then):
            yield
        self.emit(f"br label %{end}")
        self.label(end)

    def range(self, stop: Index, is_independent: bool = False) -> Iterator[Scalar]:
        """A loop, whose body Python runs once. Independent trips may run side by side."""
        index, start = Scalar(self, self.fresh("%i"), INDEX), self.fresh("loop")  # type: ignore[arg-type]
        head, body, latch, end = (f"{start}.{part}" for part in ("head", "body", "next", "end"))
        self.loops += 1
        self.emit(f"br label %{start}")
        self.label(start)
        self.emit(f"br label %{head}")
        self.label(head)
        self.emit(f"{index.name} = phi i64 [0, %{start}], [{index.name}.next, %{latch}]")
        self.branch(self.result(f"icmp slt {index}, {ref(stop)}", BOOL), body, end)
        with self._block(body):
            yield index
        self.emit(f"br label %{latch}")
        self.label(latch)
        self.emit(f"{index.name}.next = add nsw {index}, 1")
        number = len(self.metadata)
        self.metadata.append(f"distinct !{{!{number}{', !1' * is_independent}, !2}}")
        self.emit(f"br label %{head}, !llvm.loop !{number}")
        self.label(end)

    @contextlib.contextmanager
    def repeat(self) -> Iterator[Callable[[Item], None]]:
        """A loop that only the function which this gives can end: `go_on_if(condition)`."""
        start, end = self.fresh("repeat"), self.fresh("end")
        self.emit(f"br label %{start}")
        with self._block(start):
            yield lambda condition: self.leave_unless(condition, end)
        self.emit(f"br label %{start}")
        self.label(end)

    def leave_unless(self, condition: Item, label: str) -> None:
        self.branch(condition, fine := self.fresh("fine"), label)
        self.label(fine)

    def require(self, condition: Item) -> None:
        """Give up the row unless this holds. The interpreter then finds its error or its value."""
        if type(condition) is Scalar:
            self.once((DOUBT, condition.name), lambda: self.leave_unless(condition, DOUBT))
        elif not condition:
            raise NotImplementedError("it would fail on inputs of these shapes")

    def suspect(self, condition: Item) -> None:
        """Give up the row at its end. Unlike `require`, this leaves a loop free to use SIMD."""
        self.is_suspect.value |= condition

    def text(self, signature: str) -> str:
        notes = (f"!{number} = {text}" for number, text in enumerate(self.metadata))
        body = [f"define {signature} {_WIDEST_SIMD} {{", *self.preamble, *self.lines, "}"]
        return "\n".join([*body, *self.declarations, *notes])
