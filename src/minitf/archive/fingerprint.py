"""Digests of what objects are made of, which are the same in every process that builds them."""

import dataclasses
import functools
import hashlib
import itertools
import json
import types
from collections.abc import Iterable
from typing import Any

import numpy as np

from minitf.archive.encoding import Encoder
from minitf.core.arrays import Array
from minitf.core.plain import Plain
from minitf.core.tasks import drive
from minitf.graph.node import Node


class Fingerprint(Encoder):
    """Names, source lines and random keys do not count.

    With `with_state`, the values of Variables and the code of Python functions do.
    """

    def __init__(self, value: Any, with_state: bool = False) -> None:
        super().__init__(_array_digest)
        self.with_state = with_state
        self.by_digest: dict[str, Any] = {}
        self._identities = itertools.count()
        self._callbacks: dict[int, Any] = {}  # Seen already: one may close over itself.
        self.text = _digest(drive(self.encode([value])))

    def reference(self, value: Any, entry: Any) -> str:
        number = next(self._identities) if getattr(value, "has_identity", False) else None
        self.by_digest[digest := _digest([entry, number])] = value
        return digest

    def fields(self, value: Plain) -> dict[str, Any]:
        ignored = {field.name for field in dataclasses.fields(value) if not field.compare}  # type: ignore[arg-type]
        ignored -= {"value"} if self.with_state else set()
        return {name: item for name, item in value.saved_fields().items() if name not in ignored}

    def parts(self, value: Any) -> tuple[str, Iterable[Any]]:
        return ("node", value[:3]) if isinstance(value, Node) else super().parts(value)

    def unplain(self, value: Any) -> tuple[str, Iterable[Any]]:
        if isinstance(value, types.CodeType):
            return "code", [value.co_code, value.co_names, value.co_consts]
        if not self.with_state or id(value) in self._callbacks:
            return "python", [type(value).__name__]
        self._callbacks[id(value)] = value
        return "python", [type(value).__name__, *_made_of(value)]


def _made_of(callback: Any) -> list[Any]:
    """A callback's code, and what it is bound to that is a number, a string or a callback."""
    match callback:
        case types.FunctionType(__defaults__=defaults, __closure__=cells):
            held = [*(defaults or ()), *(callback.__kwdefaults__ or {}).values()]
            held += map(_contents, cells or ())
            return [callback.__code__, *filter(_counts, held)]
        case functools.partial(func=function, args=args, keywords=named):
            held = [*args, *itertools.chain(*named.items())]
        case types.MethodType(__func__=function, __self__=owner):
            held = list(getattr(owner, "__dict__", {}).values())
        case _ if isinstance(function := type(callback).__call__, types.FunctionType):
            held = list(getattr(callback, "__dict__", {}).values())
        case _:
            return [getattr(callback, "__name__", None)]
    return [function, *filter(_counts, held)]


def _counts(value: Any) -> bool:
    return callable(value) or isinstance(value, int | float | str | bytes)


def _contents(cell: types.CellType) -> Any:
    return None if cell == types.CellType() else cell.cell_contents


def _array_digest(array: Array) -> str:
    data = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    digest = hashlib.sha256(data.data if data.size else b"").hexdigest()
    return f"{array.dtype.name}{array.shape}{digest}"


def _digest(encoded: Any) -> str:
    return hashlib.sha256(json.dumps(encoded).encode()).hexdigest()[:32]
