"""`tf.compat`'s conversions of Python values."""

import os
from typing import Any

from minitf._src.core.shapes import TensorShape
from minitf._src.ops.hints import FileName


def as_bytes(bytes_or_text: str | bytes | bytearray, encoding: str = "utf-8") -> bytes:
    """The text encoded, or the bytes as they are."""
    if isinstance(bytes_or_text, bytes | bytearray):
        return bytes(bytes_or_text)
    return as_text(bytes_or_text).encode(encoding)


def as_text(bytes_or_text: str | bytes, encoding: str = "utf-8") -> str:
    """The bytes decoded, or the text as it is."""
    if not isinstance(bytes_or_text, str | bytes):
        raise TypeError(f"Expected text or bytes, not {bytes_or_text!r}.")
    return bytes_or_text if isinstance(bytes_or_text, str) else bytes_or_text.decode(encoding)


def as_str_any(value: object, encoding: str = "utf-8") -> str:
    """`str(value)`, except that bytes are decoded."""
    return value.decode(encoding) if isinstance(value, bytes) else str(value)


def path_to_str(path: FileName) -> Any:
    """A path object as text, and anything else as it is."""
    return as_str_any(os.fspath(path)) if isinstance(path, os.PathLike) else path


def dimension_value(dimension: int | None) -> int | None:
    """The size as it is. TensorFlow 1 wrapped each in an object."""
    return dimension


def dimension_at_index(shape: TensorShape, index: int) -> int | None:
    """One size of the shape, or None if that is unknown."""
    return None if shape.rank is None else shape[index]


def forward_compatible(year: int, month: int, day: int) -> bool:
    """True: there are no older runtimes whose graphs must be kept to."""
    return True
