"""The values that kernels see: NumPy arrays, never NumPy scalars or bare bytes."""

import ctypes
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType
from minitf._src.core.ragged_column import RaggedColumn
from minitf._src.core.specs import TensorSpec

Array: TypeAlias = np.ndarray[Any, Any]


def address(array: Array) -> int:
    """Where its first item is. This is ten times as quick as `array.ctypes.data`."""
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


def as_array(value: Any) -> Array:
    """Undo NumPy's habit of unwrapping 0-d results."""
    if type(value) is RaggedColumn:
        return value  # type: ignore[return-value]
    return np.array(value, object) if isinstance(value, bytes) else np.asarray(value)


def objects(items: Sequence[Any]) -> Array:
    """A vector of the items themselves, even where they look like sequences to NumPy."""
    return np.fromiter(items, object, len(items))


def box_all(items: Sequence[Any], storage: np.dtype[Any] = dtypes.variant.storage) -> Array:
    """A vector of an opaque dtype that holds the Python objects."""
    boxes = np.empty(len(items), storage)
    contents(boxes)[:] = objects(items)
    return boxes


def box(item: Any, dtype: DType = dtypes.variant) -> Array:
    """A variant or resource scalar that holds the Python object."""
    scalar = np.empty((), dtype.storage)
    contents(scalar)[()] = item
    return scalar


def unbox(scalar: Array) -> Any:
    return scalar.item()[0]


def contents(boxes: Array) -> Array:
    """The objects in an opaque array, as a view."""
    return boxes[boxes.dtype.names[0]]


def zeros(shape: Sequence[int], dtype: DType) -> Array:
    """Zeros, empty strings or empty boxes."""
    if dtype is dtypes.string:
        return np.full(shape, as_array(b""), object)
    return np.empty(shape, dtype.storage) if dtype.is_opaque else np.zeros(shape, dtype.storage)


def filler(spec: TensorSpec) -> Array:
    """The smallest array that fits the spec, for a place that needs one but is never read."""
    return zeros([size or 0 for size in spec.shape.dims or ()], spec.dtype)


def only_item(array: Array, argument: str) -> Any:
    """In a kernel, the value of an argument that must be a scalar."""
    if array.ndim:
        raise ValueError(f"`{argument}` must be a scalar, but has the shape {array.shape}.")
    return array.item()
