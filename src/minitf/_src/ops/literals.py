"""Python and NumPy values as arrays, by TensorFlow's dtype rules instead of NumPy's."""

import contextlib
import os
import reprlib
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.shapes import TensorShape

_TEXT = (bytes, str, os.PathLike)
_ROWS = (list, tuple, np.ndarray)
_REAL = (int, float, np.integer, np.floating, np.bool_)


@np.errstate(all="ignore")
def to_array(value: Any, dtype: DType | None = None) -> Array:
    """A copy of the value. Integers may become floats, but floats never become integers."""
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"The shape {value} is not fully known. Use tf.shape(x) instead.")
        return np.array(value.dims, (dtype or dtypes.int32).storage)
    is_typed, array = _has_own_dtype(value), _natural_array(value)
    if array.dtype.kind == "O":
        if hasattr(value, "__array__") and array.size and isinstance(array.flat[0], _ROWS):
            return to_array(array.tolist(), dtype)  # A table's column of lists.
        array = _numbers_in(array, dtype)
    elif isinstance(value, list | tuple) and array.size > 1:
        array, is_typed = _unwidened(value, array, is_typed, dtype)
    if array.dtype.kind in "OSUT":
        found = dtypes.string
    elif is_typed:
        found = as_dtype(array.dtype)
    else:
        found = _python_dtype(array)
    if dtype is None:
        dtype = found
    elif dtype is not found and array.size and not _may_become(found, dtype):
        raise TypeError(
            f"Cannot convert {reprlib.repr(value)} to a tensor of dtype {dtype.name}: it is "
            f"{found.name}. Use tf.cast to bring the two to one dtype."
        )
    if dtype is dtypes.string:
        return objects([_encoded(item) for item in array.ravel().tolist()]).reshape(array.shape)
    converted = array.astype(dtype.storage, order="C")
    is_narrowed = not is_typed and dtype.is_integer and dtype.size >= dtypes.int32.size
    if is_narrowed and not np.array_equal(converted, array):
        raise ValueError(f"{reprlib.repr(value)} is out of range for {dtype.name}.")
    return converted


def _first_item(value: Any) -> Any:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value


def _has_own_dtype(value: Any) -> bool:
    return hasattr(_first_item(value), "__array__")


def _natural_array(value: Any) -> Array:
    try:
        array = np.asarray(value, object if isinstance(_first_item(value), _TEXT) else None)
        if array.dtype.kind in "SU" and not hasattr(value, "__array__"):
            array = np.asarray(value, object)  # NumPy has turned numbers into text.
    except ValueError:
        raise ValueError(
            f"Cannot convert the non-rectangular sequence {reprlib.repr(value)} to a tensor. "
            "Pad its rows, or use tf.ragged.constant."
        ) from None
    return array


def _numbers_in(array: Array, dtype: DType | None) -> Array:
    """An array of objects as floats, if floats are wanted and it holds only numbers."""
    if dtype is not None and dtype.is_floating and holds_numbers(array):
        with contextlib.suppress(OverflowError):
            return array.astype(np.float64)
    return array


def holds_numbers(array: Array) -> bool:
    return all(issubclass(kind, _REAL) for kind in set(map(type, array.flat)))


def _unwidened(value: Any, array: Array, is_typed: bool, dtype: DType | None) -> tuple[Array, bool]:
    """Undo NumPy's promotion of a list's items. Also tells whether the result's dtype stands."""
    if array.dtype.kind not in "if" or (not is_typed and type(_first_item(value)) is float):
        return array, is_typed
    if array.dtype.kind == "i" and not is_typed:
        return array, False
    typed, plain = _kinds_in(value)
    if len(typed) + len(plain) == 1 and (is_typed or float in plain):
        return array, is_typed
    if float not in plain and all(each.kind in "iub" for each in typed):
        if array.dtype.kind == "i" or (dtype is not None and dtype.is_inexact):
            return array, False
        return _exact_integers(value), False  # NumPy holds uint64 beside int64 as float64.
    if is_typed and dtype is None:
        first = np.asarray(_first_item(value)).dtype
        floats = [first] if first.kind == "f" else [each for each in typed if each.kind == "f"]
        return (array.astype(np.result_type(*floats)), True) if floats else (array, False)
    return array, is_typed


def _kinds_in(items: Any) -> tuple[set[np.dtype[Any]], set[type]]:
    """The dtypes of a nested list's NumPy items, and the types of the rest."""
    typed: set[np.dtype[Any]] = set()
    plain: set[type] = set()
    for kind in set(map(type, items)):
        if issubclass(kind, np.generic):
            typed.add(np.dtype(kind))
        elif issubclass(kind, int | float):
            plain.add(float if issubclass(kind, float) else int)
        elif issubclass(kind, list | tuple):
            for inner in (_kinds_in(item) for item in items if type(item) is kind):
                typed |= inner[0]
                plain |= inner[1]
        else:
            typed.update(np.asarray(item).dtype for item in items if type(item) is kind)
    return typed, plain


def _exact_integers(value: Any) -> Array:
    items = np.asarray(value, object)
    integers = [int(item) for item in items.flat]
    if max(integers) >= 2**63 and min(integers) < 0:
        raise ValueError(f"No integer dtype holds all of {reprlib.repr(value)}.")
    return np.array(integers, np.uint64 if max(integers) >= 2**63 else np.int64).reshape(
        items.shape
    )


def _python_dtype(array: Array) -> DType:
    if array.dtype.kind == "f":
        return dtypes.float32
    if array.dtype.kind == "i" and array.size:
        fits = array.min() >= -(2**31) and array.max() < 2**31
        return dtypes.int32 if fits else dtypes.int64
    return as_dtype(array.dtype)


def _may_become(found: DType, wanted: DType) -> bool:
    if wanted.is_inexact:
        return (found.is_numeric or found.is_bool) and wanted.is_complex >= found.is_complex
    return wanted.is_integer and (found.is_integer or found.is_bool)


def _encoded(item: Any) -> bytes:
    if isinstance(item, bytes):
        return bytes(item)
    if isinstance(item, str):
        return item.encode(errors="surrogateescape")
    if isinstance(item, os.PathLike):
        return os.fsencode(item)
    raise ValueError(
        f"Cannot convert {reprlib.repr(item)} ({type(item).__name__}) to a tensor. A tensor holds "
        "numbers of up to 64 bits, or strings, but not both, in rows of equal length."
    )
