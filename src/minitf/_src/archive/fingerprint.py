"""Digests of what objects are made of, which are the same in every process that builds them."""

import collections
import hashlib
import itertools
import json
import types
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from minitf._src.archive.callbacks import data_digest, made_of
from minitf._src.archive.encoding import Encoder
from minitf._src.archive.entries import Entry, entry_of
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import NotSavableError
from minitf._src.core.maps import SAMPLED, map_behind, sample
from minitf._src.core.savable import Savable
from minitf._src.core.tasks import Task, drive
from minitf._src.graph.node import Node

# A field at its default: the object's id, its stored name, and the field.
Default = tuple[int, str, str]
_MOST_SPELLINGS = 256


class Fingerprint(Encoder):
    """Names, source lines and random keys do not count.

    With `with_state`, the values of Variables do, and the code and data of Python functions.
    Without, samples stand for a memory map.
    """

    def __init__(
        self,
        value: Any,
        with_state: bool = False,
        spelled: Collection[Default] = (),
        array_digests: dict[int, Any] | None = None,
        reads_maps: bool = False,
    ) -> None:
        super().__init__(_array_digest)
        self.with_state, self.spelled = with_state, spelled
        self.reads_maps, self.has_sampled = reads_maps or with_state, False
        self.by_digest: dict[str, Any] = {}
        self.defaults: list[Default] = []
        self.array_digests = {} if array_digests is None else array_digests
        self._identities = itertools.count()
        self._callbacks: dict[int, Any] = {}  # Seen already: one may close over itself.
        self.has_held_data = False
        self.text = _digest(drive(self.encode([value])))

    def reference(self, value: Any, entry: Any) -> str:
        stored = entry_of(type(value)) if isinstance(value, Savable) else None
        number = next(self._identities) if stored and stored.has_identity else None
        self.by_digest[digest := _digest([entry, number])] = value
        return digest

    def array(self, array: Array) -> Task[Any]:
        if array.dtype.kind == "V" or array.size < 2**10:
            return (yield super().array(array))
        if not self.reads_maps and array.size > SAMPLED and map_behind(array) is not None:
            self.has_sampled = True
            return {"mapped": [array.shape, _array_digest(sample(array))]}
        if id(array) not in self.array_digests:
            self.array_digests[id(array)] = yield super().array(array)
        return self.array_digests[id(array)]

    def fields(self, entry: Entry, value: Savable) -> dict[str, Any]:
        fields = {}
        for name, item, is_default in entry.values(value):
            if name in entry.unhashed and not (self.with_state and name == "value"):
                continue
            if is_default and not _is_singleton(item):
                self.defaults.append((id(value), entry.name, name))
            if not is_default or (id(value), entry.name, name) in self.spelled:
                fields[name] = item
        return fields

    def parts(self, value: Any) -> tuple[str, Iterable[Any]]:
        return ("node", value[:3]) if isinstance(value, Node) else super().parts(value)

    def unplain(self, value: Any) -> tuple[str, Iterable[Any]]:
        if isinstance(value, types.CodeType):
            return "code", [value.co_code, value.co_names, value.co_consts]
        if not self.with_state or id(value) in self._callbacks:
            return "python", [type(value).__name__]
        self._callbacks[id(value)] = value
        parts, data = made_of(value)
        if data:
            self.has_held_data = True
            parts.append(data_digest(data, self._describe))
        return "python", [type(value).__name__, *parts]

    def _describe(self, value: Any) -> str:
        try:
            return _digest(drive(self.encode([value])))
        except NotSavableError:  # An iterator's cursor, say, which a callback may well hold.
            return type(value).__name__


def spellings(value: Any, with_state: bool = False) -> Iterator[Fingerprint]:
    """Today's fingerprint of the value, and then those that the first release may have given it.

    That release left a field out only if it held the very object that was the default, which for
    a string or a large number depends on how Python loaded the code.
    """
    yield (first := Fingerprint(value, with_state))
    if first.has_held_data:  # That release did not look at it, so its name proves nothing.
        return
    if first.has_sampled:  # It read all of a memory map.
        yield (first := Fingerprint(value, with_state, reads_maps=True))
    by_field = collections.defaultdict(list)
    for default in first.defaults:
        by_field[default[1:]].append(default)
    choices = itertools.chain(_unions([*by_field.values()]), _unions([[d] for d in first.defaults]))
    for spelled in itertools.islice(choices, _MOST_SPELLINGS):
        yield Fingerprint(value, with_state, spelled, first.array_digests, reads_maps=True)


def _unions(groups: list[list[Default]]) -> Iterator[set[Default]]:
    for count in range(1, len(groups) + 1):
        for chosen in itertools.combinations(groups, count):
            yield set().union(*chosen)


def _is_singleton(value: Any) -> bool:
    is_small = isinstance(value, int) and -5 <= value <= 256
    return is_small or value is None or isinstance(value, DType) or value in ((), "", b"")


def _array_digest(array: Array) -> str:
    data = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    digest = hashlib.sha256(data.data if data.size else b"").hexdigest()
    return f"{array.dtype.name}{array.shape}{digest}"


def _digest(encoded: Any) -> str:
    return hashlib.sha256(json.dumps(encoded).encode()).hexdigest()[:32]
