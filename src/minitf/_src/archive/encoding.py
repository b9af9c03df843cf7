"""From objects to JSON: a flat table in which each entry refers only to earlier ones."""

import collections
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from minitf._src.archive.callbacks import Foreign
from minitf._src.archive.entries import Entry, entry_of
from minitf._src.core import columns, errors, nest
from minitf._src.core.arrays import Array, contents
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import NotSavableError, OpError
from minitf._src.core.ragged_column import RaggedColumn
from minitf._src.core.savable import Savable
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.graph.node import Node
from minitf._src.graph.tensor import EagerTensor

_AS_THEY_ARE = {type(None), bool, int, str}


class Encoder:
    """Every value becomes itself, a list, or `{tag: content}`."""

    def __init__(
        self, store: Callable[[Array], str], known: Mapping[int, Any] | None = None
    ) -> None:
        self.store = store
        self.objects: list[Any] = []
        # By id: each object, which keeps the id its own, and what stands for it.
        self.seen: dict[int, tuple[Any, Any]] = dict(known or {})
        self.holders: list[Any] = []

    def encode(self, values: Iterable[Any]) -> Task[list[Any]]:
        encoded = []
        for value in values:
            if type(value) in _AS_THEY_ARE:
                encoded.append(value)
            elif id(value) in self.seen:
                encoded.append(self.seen[id(value)][1])
            elif isinstance(value, Savable | np.ndarray | RaggedColumn):
                entry = (
                    yield self.object(value) if isinstance(value, Savable) else self.array(value)
                )
                self.seen[id(value)] = value, {"ref": self.reference(value, entry)}
                encoded.append(self.seen[id(value)][1])
            else:
                encoded.append((yield self.inline(value)))
        return encoded

    def reference(self, value: Any, entry: Any) -> int | str:
        self.objects.append(entry)
        return len(self.objects) - 1

    def fields(self, entry: Entry, value: Savable) -> dict[str, Any]:
        return {name: item for name, item, is_default in entry.values(value) if not is_default}

    def object(self, value: Savable) -> Task[Any]:
        if (entry := entry_of(type(value))) is None:
            raise NotSavableError(f"{type(value).__name__} is not part of the stored format.")
        self.holders.append(value)
        fields = self.fields(entry, value.as_saved())
        encoded = yield self.encode(fields.values())
        self.holders.pop()
        return {"object": [entry.name, dict(zip(fields, encoded, strict=True))]}

    def array(self, array: Any) -> Task[Any]:
        if isinstance(array, RaggedColumn) and array.is_flat and len(array):
            return {"rows": (yield self.encode([array.shapes.astype(np.int64), array.values()]))}
        if columns.is_uneven(array):
            rows = columns.to_rows(array)
            if len({row.ndim for row in rows}) != 1:
                return {"boxes": ["row", array.shape, (yield self.encode(rows))]}
            shapes = np.array([row.shape for row in rows], np.int64)
            return {"rows": (yield self.encode([shapes, np.concatenate(rows, axis=None)]))}
        if array.dtype.name == "bfloat16":  # `.npy` has no name for it.
            return {"bfloat16": (yield self.encode([array.view(np.uint16)]))}
        if not array.dtype.hasobject:
            return {"array": self.store(array)}
        items = (contents(array) if array.dtype.kind == "V" else array).ravel().tolist()
        if array.dtype.kind == "O" and set(map(type, items)) <= {bytes}:
            lengths = np.array(list(map(len, items)), np.int64).reshape(array.shape)
            return {
                "strings": [
                    self.store(lengths),
                    self.store(np.frombuffer(b"".join(items), np.uint8)),
                ]
            }
        return {
            "boxes": [(array.dtype.names or [None])[0], array.shape, (yield self.encode(items))]
        }

    def inline(self, value: Any) -> Task[Any]:
        tag, parts = self.parts(value)
        encoded = yield self.encode(parts)
        return {tag: encoded} if tag else encoded

    def parts(self, value: Any) -> tuple[str, Iterable[Any]]:
        match value:
            case list():
                return "", value
            case np.generic():
                return "scalar", [np.asarray(value)]
            case float():
                return "float", [value.hex()]
            case bytes():
                return "bytes", [value.hex()]
            case DType():
                return "dtype", [value.name]
            case TensorShape():
                return "shape", [value.dims]
            case TensorSpec():
                return "spec", [
                    None if value.shape.dims is None else list(value.shape.dims),
                    value.dtype.name,
                    value.name,
                ]
            case EagerTensor():
                return "tensor", [value.array]
            case Node(op, inputs, outputs, (file, line), label):
                # The folder is the author's business, and the file may not be on the reader's disk.
                file = f"<{os.path.basename(file).strip('<>')}>"
                return "node", [op, list(inputs), list(outputs), file, line, label]
            case OpError():
                public = (kind for kind in type(value).__mro__ if hasattr(errors, kind.__name__))
                return "error", [next(public).__name__, str(value), value.is_located]
            case slice():
                return "slice", [value.start, value.stop, value.step]
            case tuple() if not hasattr(value, "_fields"):
                return "tuple", value
            case Mapping():
                tag = "ordered" if isinstance(value, collections.OrderedDict) else "dict"
                return tag, [list(value), list(value.values())]
            case _ if nest.is_nested(value):
                items, tag = (
                    nest.children(value),
                    "namedtuple" if isinstance(value, tuple) else "dataclass",
                )
                return tag, [type(value).__name__, list(items), list(items.values())]
        return ("ellipsis", []) if value is Ellipsis else self.unplain(value)

    def unplain(self, value: Any) -> tuple[str, Iterable[Any]]:
        names = (holder.type for holder in self.holders if hasattr(holder, "type"))
        stages = [name for name in names if isinstance(name, str)]
        where = " in ".join(
            stages[:-3:-1] if stages and not stages[-1].endswith("Dataset") else stages[-1:]
        )
        held = value.value if isinstance(value, Foreign) else value
        raise NotSavableError(
            f"Cannot save {where or 'this'}: it holds a Python {type(held).__name__}, and "
            "minitf's files hold only data."
        )
