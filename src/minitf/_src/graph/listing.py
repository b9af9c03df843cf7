"""A function as text, one line for each op."""

from __future__ import annotations

import dataclasses
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.node import Operation
from minitf._src.graph.op import Op
from minitf._src.graph.primitives import Placeholder

if TYPE_CHECKING:
    from minitf._src.graph.function_def import FunctionDef

_WIDEST_VALUE = 48
_LAST_NUMBER = re.compile(r"-?(\d[\d.e+-]{0,24})?$")


def listing(function: FunctionDef) -> str:
    operations = function.get_operations()
    names = {
        value: name
        for op in operations
        for value, name in zip(op.node.outputs, op.output_names, strict=True)
    }
    parameters = ", ".join(f"{names[i]}: {function.specs[i].brief}" for i in function.inputs)
    results = ", ".join(spec.brief for spec in function.output_specs) or "()"
    body = [_line(op) for op in operations if not isinstance(op.node.op, Placeholder)]
    body.append(f"return {', '.join(names[value] for value in function.outputs)}".rstrip())
    return "\n    ".join([f"def {function.name}({parameters}) -> {results}:", *body])


def _line(op: Operation) -> str:
    call = f"{op.type}({', '.join([*op.input_names, *shown_attributes(op)])})"
    if not op.output_specs:
        return call
    return f"{op.name}: {', '.join(spec.brief for spec in op.output_specs)} = {call}"


def shown_attributes(op: Operation) -> list[str]:
    """`name=value` for each attribute that is not at its default."""
    defaults = {field.name: field.default for field in dataclasses.fields(op.node.op)}
    return [
        f"{name}={brief(op.get_attr(name))}"
        for name, value in op.node.op.attributes.items()
        if name not in defaults or value is not defaults[name]
    ]


def brief(value: Any, width: int = _WIDEST_VALUE) -> str:
    """An attribute or an array on one short line."""
    if isinstance(value, TensorSpec):
        return value.brief
    if isinstance(value, DType):
        return value.name
    if isinstance(value, Op):
        return value.type
    if type(value) is tuple:
        return f"({', '.join(map(brief, value))})"
    if columns.is_uneven(value):
        value = columns.to_rows(value[:width])
        return shortened(f"[{', '.join(map(brief, value))}]", width)
    return shortened(_items(value) if isinstance(value, np.ndarray) else repr(value), width)


def shortened(text: str, width: int) -> str:
    """The text or its start. It never ends within a number, which would read as another."""
    return text if len(text) <= width else f"{_LAST_NUMBER.sub('', text[: width - 3])}..."


def _items(array: Array) -> str:
    if array.dtype.names:
        return "<opaque>"
    text = " ".join(np.array2string(array, separator=", ", threshold=8, edgeitems=2).split())
    return text if array.dtype.hasobject else text.replace("[ ", "[")
