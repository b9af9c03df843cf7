"""Digests of what objects are made of, which are the same in every process that builds them."""

import dataclasses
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

_IMMUTABLE = (int, float, str, bytes, types.FunctionType)


class Fingerprint(Encoder):
    """Names, source lines and random keys do not count.

    With `with_state`, the values of Variables and the code of Python functions do.
    """

    def __init__(self, value: Any, with_state: bool = False) -> None:
        super().__init__(_array_digest)
        self.with_state = with_state
        self.by_digest: dict[str, Any] = {}
        self._identities = itertools.count()
        self._functions: set[Any] = set()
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
        function = getattr(value, "__func__", value)
        if (
            not self.with_state
            or not isinstance(function, types.FunctionType)
            or function in self._functions
        ):
            return "python", [type(value).__name__]
        self._functions.add(function)
        held = [*(function.__defaults__ or ()), *map(_contents, function.__closure__ or ())]
        return "python", [function.__code__, *(x for x in held if isinstance(x, _IMMUTABLE))]


def _contents(cell: types.CellType) -> Any:
    return None if cell == types.CellType() else cell.cell_contents


def _array_digest(array: Array) -> str:
    data = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    digest = hashlib.sha256(data.data if data.size else b"").hexdigest()
    return f"{array.dtype.name}{array.shape}{digest}"


def _digest(encoded: Any) -> str:
    return hashlib.sha256(json.dumps(encoded).encode()).hexdigest()[:32]
