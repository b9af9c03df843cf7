"""File names as users give them: strings, path objects or tensors."""

import os
from collections.abc import Iterator
from typing import Any

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.conversion import convert_to_tensor


def as_names(names: Any, argument: str) -> Tensor:
    """A string tensor of one file name or many, any of which may be a Path."""
    tensor = convert_to_tensor(_without_paths(names), dtype_hint=dtypes.string)
    if tensor.dtype is not dtypes.string:
        raise TypeError(f"`{argument}` must be file names, not of dtype {tensor.dtype.name}.")
    return tensor


def _without_paths(names: Any) -> Any:
    if isinstance(names, str | os.PathLike):
        return os.fsencode(names)
    if isinstance(names, list | tuple | Iterator):  # `Path.glob` gives an iterator.
        return list(map(_without_paths, names))
    return names


def as_path(path: Any) -> str:
    """A path that Python itself needs, from a string, a path object or a known tensor."""
    if isinstance(path, Tensor):
        if (known := static_value(path)) is None:
            raise NotImplementedError("minitf needs this path while tracing: pass it as a string.")
        path = known.item()
    return os.fsdecode(path)
