"""From JSON back to objects. It builds only Savable classes that are already defined."""

import collections
import dataclasses
import functools
import importlib
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from minitf._src.archive.entries import entry_named
from minitf._src.archive.verifying import verify
from minitf._src.core import columns, dtypes, errors
from minitf._src.core.arrays import Array, box_all, objects
from minitf._src.core.errors import FailedPreconditionError
from minitf._src.core.ragged_column import RaggedColumn
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph import registry
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Node, Origin
from minitf._src.graph.tensor import EagerTensor

MOST_NESTING = 100  # Of containers, and of functions within functions.
# Counting an object again for each reference to it, as inlining or reading would.
MOST_OBJECTS = 5 * 10**7
_BOXES = (dtypes.variant.storage, dtypes.resource.storage)
_STORAGE = {name: each for each in _BOXES for name in each.names or ()}


class Decoder:
    def __init__(self, load: Callable[[str], Array], known: Mapping[str, Any] | None) -> None:
        self.load = functools.cache(load)
        self.table: dict[Any, Any] = dict(known or {})
        self.weights: dict[int | str, int] = {}
        self.weight = 0
        self.registered: list[str] = []

    def decode(self, entries: Sequence[Any], root: Any) -> Any:
        for number, entry in enumerate([*entries, root]):
            self.weight = 1
            self.table[number] = self.value(entry, 0)
            self.weights[number] = self.weight
        return self.table[len(entries)]

    def unregister(self) -> None:
        """Free the names of the functions that it has built, which will not be used."""
        for name in self.registered:
            registry.FUNCTIONS.pop(name, None)

    def value(self, data: Any, depth: int) -> Any:
        if depth > 2 * MOST_NESTING:
            raise ValueError(f"it nests more than {MOST_NESTING} deep")
        if isinstance(data, list):
            return [self.value(item, depth + 1) for item in data]
        if not isinstance(data, dict):
            return data
        ((tag, content),) = data.items()
        if tag == "ref":
            return self._referred(content)
        if tag == "array":
            return self.load(content)
        if tag == "strings":
            return _strings(*map(self.load, content))
        if tag == "object":
            name, fields = content
            built = _object(name, {key: self.value(x, depth + 1) for key, x in fields.items()})
            if isinstance(built, FunctionDef):
                self.registered.append(built.name)
                verify(built, MOST_NESTING)
            return built
        return _BUILDERS[tag](*self.value(content, depth))

    def _referred(self, reference: int | str) -> Any:
        if reference not in self.table:
            raise ValueError("an object refers to itself, or to one that does not come before it")
        self.weight += self.weights.get(reference, 1)
        if self.weight > MOST_OBJECTS:
            raise ValueError(f"it unfolds to more than {MOST_OBJECTS} objects")
        return self.table[reference]


def _object(name: str, fields: dict[str, Any]) -> Any:
    if (entry := entry_named(name) or _define_all_classes() or entry_named(name)) is None:
        raise FailedPreconditionError(
            f"it uses {name!r}, which is unknown here. If that is an op of your own, import its "
            "module first."
        )
    if name == "FunctionDef" and fields["name"] in registry.FUNCTIONS:
        fields["name"] = registry.unique_name(re.sub(r"_\d+$", "", fields["name"]))
    return entry.build(fields)


def _define_all_classes() -> Any:
    """Most namespaces load only when used, and their ops with them."""
    for layer in ("ops", "data"):
        package = importlib.import_module(f"minitf._src.{layer}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def _strings(lengths: Array, data: Array) -> Array:
    if lengths.min(initial=0) < 0 or lengths.sum() != data.size:
        raise ValueError("its strings do not have the lengths that it claims")
    text, ends = data.tobytes(), np.cumsum(lengths).tolist()
    return objects([text[a:b] for a, b in zip([0, *ends], ends, strict=False)]).reshape(
        lengths.shape
    )


def _rows(shapes: Array, values: Array) -> Any:
    if not shapes.size:
        shapes = np.empty((min(len(shapes), len(values)), 0), np.int64)
    if shapes.min(initial=0) < 0 or shapes.astype(float).prod(1).sum() != len(values):
        raise ValueError("its rows do not have the shapes that it claims")
    return RaggedColumn.of_values(values.reshape(len(values)), shapes.astype(np.int64))


def _boxes(kind: str | None, shape: Sequence[int], items: Sequence[Any]) -> Array:
    if kind == "row":
        return columns.uneven(items)
    return (objects(items) if kind is None else box_all(items, _STORAGE[kind])).reshape(shape)


def _error(name: str, message: str, is_located: bool) -> errors.OpError:
    kind = getattr(errors, name)
    if not issubclass(kind, errors.OpError):
        raise ValueError(f"{name} is not an error")
    error = kind(message)
    error.is_located = is_located
    return error


@functools.lru_cache(maxsize=256)
def _record_type(is_tuple: bool, name: str, fields: tuple[str, ...]) -> Any:
    """A class like the author's. Both makers refuse any name that is not an identifier."""
    return (
        collections.namedtuple(name, fields)
        if is_tuple
        else dataclasses.make_dataclass(name, fields)
    )


_BUILDERS: dict[str, Callable[..., Any]] = {
    "scalar": lambda array: array[()],
    "bfloat16": lambda bits: bits.view(dtypes.as_dtype("bfloat16").storage),
    "float": float.fromhex,
    "bytes": bytes.fromhex,
    "dtype": dtypes.as_dtype,
    "shape": TensorShape,
    "spec": TensorSpec,
    "tensor": EagerTensor,
    "node": lambda op, inputs, outputs, file, line, label: Node(
        op, tuple(inputs), tuple(outputs), Origin(f"<{file.strip('<>')}>", int(line)), label
    ),
    "error": _error,
    "slice": slice,
    "ellipsis": lambda: Ellipsis,
    "tuple": lambda *items: items,
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "ordered": lambda keys, values: collections.OrderedDict(zip(keys, values, strict=True)),
    "namedtuple": lambda name, keys, values: _record_type(True, name, tuple(keys))(*values),
    "dataclass": lambda name, keys, values: _record_type(False, name, tuple(keys))(*values),
    "rows": _rows,
    "boxes": _boxes,
}
