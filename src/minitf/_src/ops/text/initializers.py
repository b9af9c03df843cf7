"""Where a table's pairs come from: two tensors, or the lines of a file."""

import codecs
import itertools
import os
import reprlib
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.dtypes import BY_STORAGE, DType, as_dtype
from minitf._src.core.errors import InvalidArgumentError, OutOfRangeError
from minitf._src.core.hints import DTypeLike
from minitf._src.formats.files.lines import check_is_text
from minitf._src.formats.files.opening import read_whole
from minitf._src.formats.files.paths import file_name
from minitf._src.formats.numbers import PARSED, NotANumberError, parse_numbers
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import SymbolicTensor, static_value
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, static_int
from minitf._src.ops.hints import FileName
from minitf._src.ops.text.families import static_text


class TableInitializer:
    key_dtype: DType
    value_dtype: DType

    def read(self) -> tuple[Array, Array]:
        """A vector of keys, and one of values."""
        raise NotImplementedError


def known_array(value: Any, dtype: Any, argument: str) -> Array:
    """The argument's value, which a table needs at once, even while a function is traced."""
    if not isinstance(value, SymbolicTensor):
        with init_scope():
            return convert_to_tensor(value, dtype).array
    known = static_value(convert_to_tensor(value, dtype))
    if known is None:
        raise NotImplementedError(
            f"minitf needs a table's `{argument}` to be known while tracing. Build the table "
            "outside the function, or under tf.init_scope()."
        )
    return known


class KeyValueTensorInitializer(TableInitializer):
    """Pairs each key with the value in its place."""

    def __init__(
        self,
        keys: TensorLike,
        values: TensorLike,
        key_dtype: DTypeLike | None = None,
        value_dtype: DTypeLike | None = None,
        name: str | None = None,
    ) -> None:
        self._keys = known_array(keys, key_dtype, "keys")
        self._values = known_array(values, value_dtype, "values")
        self.key_dtype = BY_STORAGE[self._keys.dtype]
        self.value_dtype = BY_STORAGE[self._values.dtype]

    def read(self) -> tuple[Array, Array]:
        if self._keys.shape != self._values.shape:
            raise InvalidArgumentError(
                f"Each key needs one value, but the keys have shape {self._keys.shape} and the "
                f"values {self._values.shape}."
            )
        return self._keys.ravel(), self._values.ravel()


class TextFileIndex:
    """What a TextFileInitializer can take from a line, besides a column by its number."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


class TextFileInitializer(TableInitializer):
    """Takes a key and a value from each line: a column, the whole line, or its number from 0."""

    def __init__(
        self,
        filename: FileName,
        key_dtype: DTypeLike,
        key_index: int,
        value_dtype: DTypeLike,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        self.key_dtype, self.value_dtype = as_dtype(key_dtype), as_dtype(value_dtype)
        self._sources = (key_index, self.key_dtype), (value_index, self.value_dtype)
        for role, (index, dtype) in zip(("key", "value"), self._sources, strict=True):
            if index < TextFileIndex.WHOLE_LINE:
                raise ValueError(f"`{role}_index` must be a column or a TextFileIndex: {index}.")
            is_counted = index == TextFileIndex.LINE_NUMBER
            allowed = [dtypes.int64] if is_counted else [dtypes.string, *PARSED]
            if dtype not in allowed:
                raise ValueError(f"With this `{role}_index`, `{role}_dtype` must be in {allowed}.")
        self._count = None if vocab_size is None else static_int(vocab_size, "vocab_size")
        if self._count is not None and self._count < 1:
            raise ValueError(f"`vocab_size` must be at least 1, not {vocab_size}.")
        self._path = os.fsdecode(static_text(filename, "filename"))
        self._delimiter, self._offset = static_text(delimiter, "delimiter"), value_index_offset

    def read(self) -> tuple[Array, Array]:
        if len(self._delimiter) != 1:
            raise InvalidArgumentError(f"`delimiter` must be one byte, not {self._delimiter!r}.")
        numbered = enumerate(read_lines(self._path), 1)
        is_counted = any(index == TextFileIndex.LINE_NUMBER for index, _ in self._sources)
        kept = ((number, line) for number, line in numbered if is_counted or line.strip())
        lines = dict(itertools.islice(kept, self._count))
        if empty := next((number for number, line in lines.items() if not line), None):
            raise self._bad_line(empty, "it is empty, and would shift the ids after it. Remove it.")
        if self._count not in (None, len(lines)):
            raise InvalidArgumentError(
                f"`vocab_size` is {self._count}, but {self._path} has only {len(lines)} lines."
            )
        keys, values = (self._column(lines, index, dtype) for index, dtype in self._sources)
        return keys, values

    def _column(self, lines: dict[int, bytes], index: int, dtype: DType) -> Array:
        if index == TextFileIndex.LINE_NUMBER:
            return np.arange(len(lines), dtype=np.int64) + self._offset
        fields = [self._field(number, line, index) for number, line in lines.items()]
        if dtype is dtypes.string:
            return objects(fields)
        try:
            numbers = parse_numbers(fields, dtype)
        except NotANumberError as error:
            hint = "" if error.index else " If this line is a header, remove it."
            raise self._bad_line(list(lines)[error.index], f"{error}{hint}") from None
        # TensorFlow shifts int32 columns as it does line numbers, and no others.
        return numbers + self._offset if dtype is dtypes.int32 else numbers

    def _field(self, number: int, line: bytes, index: int) -> bytes:
        if index == TextFileIndex.WHOLE_LINE:
            return line
        fields = line.split(self._delimiter)
        if index >= len(fields):
            text, delimiter = (each.decode(errors="replace") for each in (line, self._delimiter))
            raise self._bad_line(
                number,
                f"{reprlib.repr(text)} has no column {index} when split at {delimiter!r}. Set "
                "`delimiter` to the file's separator, and remove any title.",
            )
        return fields[index]

    def _bad_line(self, number: int, problem: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"{self._path}, line {number}: {problem}")


def read_lines(path: str) -> list[bytes]:
    """The lines, without what editors add: a byte order mark, CRs, and blank lines at the end."""
    text = read_whole(file_name(path))
    check_is_text(path, text, "Save it as plain UTF-8 text")
    text = text.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
    if not text:
        raise OutOfRangeError(f"{path} is empty, and a table needs at least one key.")
    # A lone CR can be part of a token, so it ends lines only in a file that has no other ends.
    return text.replace(b"\r\n", b"\n").split(b"\n" if b"\n" in text else b"\r")
