"""What a Python callback is made of, for a fingerprint: its code, and the data that it holds."""

import contextlib
import dis
import functools
import hashlib
import itertools
import os
import pickle
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core.savable import Savable
from minitf._src.ops.variables import Variable

Describe = Callable[[Any], str]
_INSTALLED = ("site-packages", "dist-packages", os.path.dirname(os.__file__), "<frozen")
_NAMED = (type, types.ModuleType, types.BuiltinFunctionType, np.ufunc)


class Foreign:
    """Any Python object that a stage holds. No file can, even if it is a list or an array."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Held(NamedTuple):
    code: list[Any]  # With the numbers, strings and callbacks that it is bound to.
    data: list[Any]  # Empty if there is nothing else.


def made_of(callback: Any) -> Held:
    others: list[Any] = []
    match callback:
        case types.FunctionType(__code__=function, __defaults__=defaults, __closure__=cells):
            held = [*(defaults or ()), *(callback.__kwdefaults__ or {}).values()]
            held += map(_contents, cells or ())
            others = [] if _is_installed(callback) else list(_globals_of(callback))
        case functools.partial(func=function, args=args, keywords=named):
            held = [*args, *itertools.chain(*named.items())]
        case types.MethodType(__func__=function, __self__=owner):
            held = list(getattr(owner, "__dict__", {}).values())
            others = [] if hasattr(owner, "__dict__") else [owner]
        case _ if isinstance(function := type(callback).__call__, types.FunctionType):
            held = list(getattr(callback, "__dict__", {}).values())
            others = [] if hasattr(callback, "__dict__") else [_reduced(callback)]
        case _:
            owner = getattr(callback, "__self__", callback)
            data = [] if owner is None or isinstance(owner, _NAMED) else [_reduced(owner)]
            return Held([getattr(callback, "__name__", None)], data)
    has_data = others or not all(_is_plain(x) or isinstance(x, _NAMED) or x is None for x in held)
    is_counted = has_data and not _is_ours(function)
    return Held([function, *filter(_is_plain, held)], [*held, *others] if is_counted else [])


def _is_plain(value: Any) -> bool:
    return callable(value) or isinstance(value, int | float | str | bytes)


def _contents(cell: types.CellType) -> Any:
    return None if cell == types.CellType() else cell.cell_contents


def _is_ours(function: Any) -> bool:
    """minitf's own wrappers hold only the user's function, and what the graph says anyway."""
    name = getattr(function, "__code__", function)
    package = os.path.dirname(os.path.dirname(__file__))
    return isinstance(name, types.CodeType) and name.co_filename.startswith(package)


def _is_installed(value: Any) -> bool:
    """Whether a function or a class is a library's, and not the user's own."""
    if isinstance(value, types.FunctionType):
        return _is_ours(value) or any(part in value.__code__.co_filename for part in _INSTALLED)
    module = getattr(value, "__module__", None) or "builtins"
    if module.partition(".")[0] in (*sys.stdlib_module_names, "minitf"):
        return True
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return any(part in file for part in _INSTALLED)


def _globals_of(function: types.FunctionType) -> Iterator[Any]:
    """The values of the globals that its code names, but for libraries' code."""
    codes = [function.__code__]
    for code in codes:
        codes += (each for each in code.co_consts if isinstance(each, types.CodeType))
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__:
                value = function.__globals__[step.argval]
                if isinstance(value, type | types.FunctionType):
                    yield from () if _is_installed(value) else (value,)
                elif not isinstance(value, _NAMED):
                    yield value


def _reduced(value: Any) -> Any:
    """What the value is made of. For a lock or an open file, that is only its kind."""
    if isinstance(value, set | frozenset):
        return value
    with contextlib.suppress(Exception):
        parts = value.__reduce_ex__(4)
        if isinstance(parts, str):
            return parts
        return [list(part) if isinstance(part, Iterator) else part for part in parts]
    return type(value).__name__


def data_digest(data: Any, describe: Describe) -> str:
    """`describe` gives the digest of a function, or of one of minitf's own objects."""
    digest = hashlib.sha256()
    _Walker(types.SimpleNamespace(write=digest.update), describe).dump(data)
    return digest.hexdigest()


class _Walker(pickle.Pickler):
    """Pickle knows how to take any object apart. What it writes here is only ever hashed."""

    def __init__(self, file: Any, describe: Describe) -> None:
        super().__init__(file, 5)
        self.describe = describe

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):  # Their order differs from process to process.
            is_text = all(type(item) is str for item in value)
            return sorted(value if is_text else (data_digest(x, self.describe) for x in value))
        return None

    def reducer_override(self, value: Any) -> Any:
        if value is str:
            return NotImplemented
        # As a state, the parts may refer to the value itself.
        return str, (), [self._parts(value)]

    def _parts(self, value: Any) -> Any:
        if isinstance(value, type) and not _is_installed(value):
            kept = {k: x for k, x in vars(value).items() if not k.startswith("__") or callable(x)}
            return value.__name__, value.__bases__, kept
        if isinstance(value, type | types.ModuleType):
            return value.__name__
        if isinstance(value, types.FunctionType) and _is_installed(value) and not value.__closure__:
            return value.__qualname__
        if isinstance(value, types.FunctionType | Savable):
            return self.describe(value)
        if isinstance(value, Variable):
            return self.describe(value.cell)
        if isinstance(value, property):
            return value.fget
        if isinstance(value, staticmethod | classmethod):
            return value.__func__
        if hasattr(type(value), "__dlpack__") and type(value).__module__.startswith("torch"):
            return value.numpy(force=True)  # Its pickle holds an address.
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            flat = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
            return str(value.dtype), value.shape, hashlib.sha256(flat.data).digest()
        return _reduced(value)
