"""Element types, each tied to the one NumPy dtype that stores it."""

import builtins
from typing import Any

import numpy as np

_BY_NAME: dict[str, "DType"] = {}
BY_STORAGE: dict[np.dtype[Any], "DType"] = {}


class DType:
    """The type of a tensor's elements. There is one instance of each, so `is` compares them."""

    def __init__(self, name: str, storage: Any = None) -> None:
        self.name = name
        self.storage: np.dtype[Any] = np.dtype(storage or name)
        self.is_floating = self.storage.kind == "f"
        self.is_integer = self.storage.kind in "iu"
        self.is_unsigned = self.storage.kind == "u"
        self.is_bool = self.storage.kind == "b"
        self.is_numeric = self.is_floating or self.is_integer
        self.is_opaque = self.storage.kind == "V"
        self.size = self.storage.itemsize
        _BY_NAME[name] = BY_STORAGE[self.storage] = self

    @property
    def as_numpy_dtype(self) -> Any:
        return self.storage.type

    @property
    def base_dtype(self) -> "DType":
        return self

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    def _limits(self) -> Any:
        if not self.is_numeric:
            raise TypeError(f"{self!r} has no least or greatest value.")
        return np.finfo(self.storage) if self.is_floating else np.iinfo(self.storage)

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


def as_dtype(type_value: Any) -> DType:
    """The DType for a DType, its name, or a NumPy or Python type."""
    if isinstance(type_value, DType):
        return type_value
    if isinstance(type_value, str) and type_value in _BY_NAME:
        return _BY_NAME[type_value]
    if type_value is float or (isinstance(type_value, str) and type_value == "float"):
        return float32
    if isinstance(type_value, str | type | np.dtype):
        storage = np.dtype(type_value)
        if storage.kind in "SUT":
            return string
        if found := BY_STORAGE.get(storage.newbyteorder("=")):
            return found
    raise TypeError(f"Cannot convert {type_value!r} to one of minitf's dtypes: {[*_BY_NAME]}.")


bool = DType("bool")
int8 = DType("int8")
int16 = DType("int16")
int32 = DType("int32")
int64 = DType("int64")
uint8 = DType("uint8")
uint16 = DType("uint16")
uint32 = DType("uint32")
uint64 = DType("uint64")
float16 = DType("float16")
float32 = DType("float32")
float64 = DType("float64")
string = DType("string", object)  # Objects are `bytes`: NumPy's own strings drop trailing NULs.
# These hold any Python object. A one-field record tells their arrays from those of strings.
variant = DType("variant", [("variant", object)])
resource = DType("resource", [("resource", object)])

# The sets of dtypes that ops accept, commonest first.
FLOATS = (float32, float64, float16)
SIGNED_INTEGERS = (int32, int64, int8, int16)
INTEGERS = (*SIGNED_INTEGERS, uint8, uint16, uint32, uint64)
INDICES = (int32, int64)
SIGNED = FLOATS + SIGNED_INTEGERS
NUMBERS = FLOATS + INTEGERS
VALUES = (*NUMBERS, bool, string)
