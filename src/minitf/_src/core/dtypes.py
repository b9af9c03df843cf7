"""Element types, each tied to the one NumPy dtype that stores it."""

import builtins
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core.missing import NamesMissingMethods, import_extra, refuse_arguments


class _ByStorage(dict[np.dtype[Any], "DType"]):
    def __missing__(self, storage: np.dtype[Any]) -> "DType":
        if storage.name != "bfloat16":
            raise KeyError(storage)
        return self.setdefault(storage, bfloat16)


_BY_NAME: dict[str, "DType"] = {}
BY_NUMBER: dict[int, "DType"] = {}
BY_STORAGE = _ByStorage()


class DType(NamesMissingMethods):
    """The type of a tensor's elements. There is one instance of each, so `is` compares them."""

    is_quantized = False
    storage: np.dtype[Any]

    def __new__(cls, type_enum: Any, handle_data: None = None) -> "DType":
        """The dtype with that number in TensorFlow's protocol buffers."""
        refuse_arguments("tf.DType", handle_data=handle_data is not None)
        return as_dtype(type_enum)

    def _describe(self, name: str, number: int, kind: str, size: int) -> None:
        self.name, self.size = name, size
        self.as_datatype_enum = number  # What stands for it in TensorFlow's protocol buffers.
        self.is_floating = kind == "f"
        self.is_complex = kind == "c"
        self.is_integer = kind in "iu"
        self.is_unsigned = kind == "u"
        self.is_bool = kind == "b"
        self.is_numeric = kind in "fciu"
        self.is_inexact = kind in "fc"
        self.is_opaque = kind == "V"
        self.is_numpy_compatible = not self.is_opaque
        _BY_NAME[name] = BY_NUMBER[number] = self

    @property
    def real_dtype(self) -> "DType":
        """The dtype of a complex number's parts. Any other dtype is its own."""
        return self if not self.is_complex else float32 if self is complex64 else float64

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

    @property
    def limits(self) -> tuple[Any, Any]:
        """The intensities of black and white in an image of this dtype."""
        if self.is_bool:
            return False, True
        greatest = self.max
        return 0, 1 if self.is_floating else greatest

    def _limits(self) -> Any:
        if not (self.is_floating or self.is_integer):
            raise TypeError(f"{self!r} has no least or greatest value.")
        return np.finfo(self.storage) if self.is_floating else np.iinfo(self.storage)

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is (other if isinstance(other, DType) else as_dtype(other))
        except TypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


class _Bfloat16(DType):
    """NumPy has no such dtype, so ml_dtypes is imported when the first array is needed.

    Its arrays are of NumPy's kind "V", like boxes, but hold no objects. Ops move them as they
    are, and compute on them in float32: see `ops/elementwise.py`.
    """

    def __new__(cls) -> "_Bfloat16":
        dtype = object.__new__(cls)
        dtype._describe("bfloat16", 14, "f", 2)
        return dtype

    @cached_property
    def storage(self) -> np.dtype[Any]:  # type: ignore[override]
        return np.dtype(import_extra("ml_dtypes", "bfloat16").bfloat16)

    def _limits(self) -> Any:
        return import_extra("ml_dtypes", "bfloat16").finfo(self.storage)


def as_dtype(type_value: Any) -> DType:
    """The DType for a DType, its name or number, or a NumPy or Python type."""
    if isinstance(type_value, DType):
        return type_value
    if isinstance(type_value, str) and type_value in _BY_NAME:
        return _BY_NAME[type_value]
    if type(type_value) is int and type_value in BY_NUMBER:
        return BY_NUMBER[type_value]
    if type_value is float or (isinstance(type_value, str) and type_value == "float"):
        return float32
    if isinstance(type_value, str | type | np.dtype):
        storage = np.dtype(type_value)
        if storage.kind in "SUT":
            return string
        if found := BY_STORAGE.get(storage.newbyteorder("=")):
            return found
        if storage.name == "bfloat16":
            return bfloat16
    raise TypeError(f"Cannot convert {type_value!r} to one of minitf's dtypes: {[*_BY_NAME]}.")


def _defined(name: str, number: int, storage: Any = None) -> DType:
    dtype = object.__new__(DType)
    dtype.storage = np.dtype(storage or name)
    dtype._describe(name, number, dtype.storage.kind, dtype.storage.itemsize)
    BY_STORAGE[dtype.storage] = dtype
    return dtype


bool = _defined("bool", 10)
int8 = _defined("int8", 6)
int16 = _defined("int16", 5)
int32 = _defined("int32", 3)
int64 = _defined("int64", 9)
uint8 = _defined("uint8", 4)
uint16 = _defined("uint16", 17)
uint32 = _defined("uint32", 22)
uint64 = _defined("uint64", 23)
float16 = _defined("float16", 19)
float32 = _defined("float32", 1)
float64 = _defined("float64", 2)
bfloat16: DType = _Bfloat16()
complex64 = _defined("complex64", 8)
complex128 = _defined("complex128", 18)
string = _defined("string", 7, object)  # Of `bytes`: NumPy's own strings drop trailing NULs.
# These hold any Python object. A one-field record tells their arrays from those of strings.
variant = _defined("variant", 21, [("variant", object)])
resource = _defined("resource", 20, [("resource", object)])

# The sets of dtypes that ops accept, commonest first.
FLOATS = (float32, float64, float16)
SIGNED_INTEGERS = (int32, int64, int8, int16)
INTEGERS = (*SIGNED_INTEGERS, uint8, uint16, uint32, uint64)
INDICES = (int32, int64)
SIGNED = FLOATS + SIGNED_INTEGERS
NUMBERS = FLOATS + INTEGERS
VALUES = (*NUMBERS, bool, string)
# None of those has bfloat16 or the complex dtypes, which most kernels are not written for.
COMPLEX = (complex64, complex128)
INEXACT = FLOATS + COMPLEX
SUMMABLE = NUMBERS + COMPLEX
