"""`Scalar`: a number that the compiled code will have. NumPy's functions work on it.

`np.maximum(x, 0) * 2` computes nothing, and emits the instructions that would give NumPy's bits.
Numbers that are known already stay Python's or NumPy's own, so constants fold by themselves.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from minitf._src.runtime.native.builder import Builder

Item: TypeAlias = Any  # A Scalar, or a NumPy scalar.
Index: TypeAlias = Any  # A Scalar of int64, or a Python int.
BOOL, INDEX = np.dtype(bool), np.dtype(np.int64)


def llvm_type(dtype: np.dtype[Any], lanes: int = 1) -> str:
    if not is_supported(dtype):
        raise NotImplementedError(f"{dtype} has no native form")
    name = {"b": "i1", "f": "float" if dtype.itemsize == 4 else "double"}.get(dtype.kind)
    name = name or f"i{8 * dtype.itemsize}"
    return name if lanes == 1 else f"<{lanes} x {name}>"


def is_supported(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biuf" and dtype != np.float16


def ref(x: Item, dtype: np.dtype[Any] = INDEX) -> str:
    """How an instruction names an operand."""
    if type(x) is Scalar:
        return x.name
    if dtype.kind == "f":
        return "0x" + struct.pack(">d", dtype.type(x)).hex()
    return str(bool(x)).lower() if dtype.kind == "b" else str(int(x))


def converted(x: Item, dtype: Any) -> Item:
    if isinstance(x, Symbolic):
        return x.astype(dtype)  # type: ignore[attr-defined]
    dtype, x = np.dtype(dtype), x[()] if type(x) is np.ndarray else x
    if dtype.kind in "iu" and isinstance(x, np.floating):
        if not (0 if dtype == np.uint64 else -(2**31)) <= float(x) < 2**31:
            raise NotImplementedError("it casts a constant that may not fit")
        x = x.astype(np.int64)
    return x.astype(dtype) if isinstance(x, np.generic) else dtype.type(x)


def select(condition: Item, x: Any, y: Any) -> Any:
    """`np.where` for single items, which keeps Python's ints as they are."""
    if type(condition) is not Scalar:
        return x if condition else y
    dtype = common_dtype((x, y))
    one, other = (f"{llvm_type(dtype)} {ref(converted(each, dtype), dtype)}" for each in (x, y))
    return condition.b.pure(f"select i1 {condition.name}, {one}, {other}", dtype)


def _forwards(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda self, *other: ufunc(self, *other)


def _both_ways(ufunc: np.ufunc) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _forwards(ufunc), lambda self, other: ufunc(other, self)


class Symbolic:
    """What scalars and lazy arrays share: Python's operators mean NumPy's ufuncs."""

    b: Builder
    dtype: np.dtype[Any]

    __add__, __radd__ = _both_ways(np.add)
    __sub__, __rsub__ = _both_ways(np.subtract)
    __mul__, __rmul__ = _both_ways(np.multiply)
    __truediv__, __rtruediv__ = _both_ways(np.divide)
    __floordiv__, __rfloordiv__ = _both_ways(np.floor_divide)
    __mod__, __rmod__ = _both_ways(np.remainder)
    __and__, __rand__ = _both_ways(np.bitwise_and)
    __or__, __ror__ = _both_ways(np.bitwise_or)
    __xor__, __rxor__ = _both_ways(np.bitwise_xor)
    __rshift__, __lshift__ = _forwards(np.right_shift), _forwards(np.left_shift)
    __lt__, __le__ = _forwards(np.less), _forwards(np.less_equal)
    __gt__, __ge__ = _forwards(np.greater), _forwards(np.greater_equal)
    __eq__, __ne__ = _forwards(np.equal), _forwards(np.not_equal)
    __neg__, __abs__, __invert__ = _forwards(np.negative), _forwards(np.abs), _forwards(np.invert)
    __hash__ = object.__hash__

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    def __bool__(self) -> NoReturn:
        raise NotImplementedError("its rule needs a value that is known only as it runs")

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise NotImplementedError("its rule needs a value that is known only as it runs")


class Scalar(Symbolic):
    """With several `lanes`, it is that many floats, such as the channels of a pixel."""

    ndim = 0

    def __init__(self, b: Builder, name: str, dtype: np.dtype[Any], lanes: int = 1) -> None:
        self.b, self.name, self.dtype, self.lanes = b, name, dtype, lanes

    def __str__(self) -> str:
        return f"{llvm_type(self.dtype, self.lanes)} {self.name}"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None) -> Any:
        if any(isinstance(x, Symbolic) and type(x) is not Scalar for x in operands):
            return NotImplemented
        return self.b.compute(ufunc, *operands)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        is_mine = function is np.where and all(kind is Scalar for kind in types)
        return select(*args) if is_mine else NotImplemented

    def view(self, dtype: Any) -> Scalar:
        """The same bits as another dtype of the same size."""
        return self.b.pure(f"bitcast {self} to {llvm_type(np.dtype(dtype))}", np.dtype(dtype))

    def astype(self, dtype: Any, copy: bool = False) -> Scalar:
        old, new = self.dtype, np.dtype(dtype)
        if new == old:
            return self
        if new.kind == "b":
            return self != 0
        text = f"{self} to {llvm_type(new)}"
        if old.kind == "f" and new.kind == "f":
            how = "fpext" if new.itemsize > old.itemsize else "fptrunc"
        elif old.kind == "f":
            return self._as_integer(new)
        elif new.kind == "f":
            how = "sitofp" if old.kind == "i" else "uitofp"
        elif old.kind == "b" or new.itemsize > old.itemsize:
            how = "sext" if old.kind == "i" else "zext"
        else:
            how = "trunc" if new.itemsize < old.itemsize else "bitcast"
        return self.b.pure(f"{how} {text}", new)

    def _as_integer(self, dtype: np.dtype[Any]) -> Scalar:
        """What comes of a float that does not fit depends on the machine: NumPy is to say."""
        wide = np.dtype(np.int32 if dtype.itemsize < 4 or dtype == np.int32 else np.int64)
        fits = abs(self) < 2.0 ** (8 * wide.itemsize - 1)
        self.b.suspect(~(fits & (self >= 0) if dtype == np.uint64 else fits))
        cut = self.b.pure(f"fptosi {self} to {llvm_type(wide)}", wide)
        return self.b.pure(f"freeze {cut}", wide).astype(dtype)


def common_dtype(operands: Any) -> np.dtype[Any]:
    """Python's numbers take the dtype of the others, as in NumPy."""
    return np.result_type(*(getattr(x, "dtype", x) for x in operands))


@functools.cache
def loop_dtypes(ufunc: np.ufunc, given: np.dtype[Any]) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The dtype to which NumPy would bring such operands, and that of its result."""
    *operands, result = ufunc.resolve_dtypes((*[given] * ufunc.nin, None))
    if len(set(operands)) > 1 or (ufunc.__name__.startswith("logical") and given != BOOL):
        raise NotImplementedError(f"{ufunc.__name__} of {given} has no native form")
    return operands[0], result
