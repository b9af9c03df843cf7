"""The types of arguments that stand for a dtype or a static shape, and how `help` shows them."""

import inspect
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import TensorShape


class _Spelled:
    """Stands for a type in annotations, and prints as it is written in the source."""

    def __init__(self, template: str, *parts: Any) -> None:
        self._template, self._parts = template, parts

    def __or__(self, other: Any) -> "_Spelled":
        return _Spelled("{} | {}", self, other)

    def __ror__(self, other: Any) -> "_Spelled":
        return _Spelled("{} | {}", other, self)

    def __getitem__(self, item: Any) -> "_Spelled":
        return _Spelled("{}[{}]", self, item)

    def __repr__(self) -> str:
        return self._template.format(*map(inspect.formatannotation, self._parts))


def show_by_name(module: dict[str, Any], names: str) -> None:
    """Keep `help` from writing these aliases out. Type checkers still see what they mean."""
    module.update({name: _Spelled(name) for name in names.split()})


# Whatever `as_dtype` takes.
DTypeLike: TypeAlias = DType | np.dtype[Any] | type | str | int
# Whatever `as_shape` takes. None is a size, or a whole shape, that is not known.
ShapeLike: TypeAlias = TensorShape | Iterable[SupportsIndex | None] | int | None
show_by_name(globals(), "DTypeLike ShapeLike")
