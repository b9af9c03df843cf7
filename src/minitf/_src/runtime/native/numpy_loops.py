"""Calling NumPy's own inner loops, where only they have its bits: `exp`, `sin`, float sums."""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.runtime.native.code import Code
from minitf._src.runtime.native.scalars import Index, ref


@functools.cache
def _loop(ufunc: Any, dtype: np.dtype[Any]) -> tuple[Any, Sequence[int]]:
    """A capsule that keeps the loop alive, and the addresses of its code, context and data."""
    _, capsule = ufunc._resolve_dtypes_and_context((dtype,) * ufunc.nargs)
    ufunc._get_strided_loop(capsule)
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    contents = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    address = contents(capsule, b"numpy_1.24_ufunc_call_info")
    return capsule, list((ctypes.c_int64 * 3).from_address(address))


def call_loop(
    code: Code, ufunc: np.ufunc, dtype: Any, count: Index, operands: Sequence[tuple[Index, int]]
) -> None:
    """Each operand, and then the result, is an address and a step in bytes."""
    if dtype.kind != "f":  # A loop on integers may raise, for which it needs Python.
        raise NotImplementedError(f"{ufunc.__name__} of {dtype} has no native form")
    function, context, data = map(code.pointer, _loop(ufunc, dtype)[1])
    code.numpy_calls += 1
    lists = []
    for words in ([address for address, _ in operands], [count], [step for _, step in operands]):
        lists.append(name := code.fresh("%list"))
        code.preamble.append(f"  {name} = alloca i64, i32 {len(words)}")
        for place, word in enumerate(words):
            code.emit(f"{name}.{place} = getelementptr i64, ptr {name}, i64 {place}")
            code.emit(f"store i64 {ref(word)}, ptr {name}.{place}")
    arguments = ", ".join(f"ptr {each}" for each in (context, *lists, data))
    code.emit(f"call i32 {function}({arguments})")
