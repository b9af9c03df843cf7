"""Deciding which functions to convert, and caching the result by code object."""

import ast
import dis
import functools
import re
import sysconfig
import types
from collections.abc import Callable
from typing import Any

from minitf._src.functions.autograph import expressions, source, state, statements
from minitf._src.functions.autograph.iterables import BUILTINS, finite
from minitf._src.functions.autograph.rewriting import for_reading, rewrite
from minitf._src.functions.carried import Blank
from minitf._src.graph.scope import scope

_STANDARD_LIBRARY = (sysconfig.get_path("stdlib"), "<frozen ")
_LIBRARIES = re.compile(
    r"(minitf|numpy|scipy|pandas|PIL|matplotlib|sklearn|hypothesis|_pytest"
    r"|keras|jax|optree|etils|tensorflow_datasets\.core)(\.|$)"
)
_MAY_NEED_CONVERTING = {
    code for name, code in dis.opmap.items() if re.search("JUMP|FOR_|CALL|NOT", name)
}
_BUILTINS_BY_ID = {id(builtin): ours for builtin, ours in BUILTINS.items()}


def converted(function: Any) -> Any:
    """The callable with its control flow made traceable. What needs nothing comes back as it is."""
    if scope.graph is None:
        return function
    if isinstance(function, types.FunctionType):
        return _converted_function(function)
    if isinstance(function, types.MethodType):
        return types.MethodType(converted(function.__func__), function.__self__)
    if type(function) is functools.partial:
        return functools.partial(converted(function.func), *function.args, **function.keywords)
    if isinstance(call := _own_call(function), types.FunctionType):
        return types.MethodType(_converted_function(call), function)
    return _BUILTINS_BY_ID.get(id(function), function)


def _own_call(function: Any) -> Any:
    """The `__call__` that its class defines, without binding it."""
    classes = map(vars, type(function).__mro__)
    return next((members["__call__"] for members in classes if "__call__" in members), None)


def _converted_function(function: types.FunctionType) -> Callable[..., Any]:
    original = function.__code__
    if _LIBRARIES.match(str(function.__globals__.get("__name__"))) or not _needs_converting(
        original
    ):
        return function
    assert scope.graph is not None
    if (code := _converted_code(original, original.co_filename)) is None:
        scope.graph.unconverted = (
            f"AutoGraph could not convert {function.__qualname__}, because its source is not to "
            "be found, or has changed since it was imported."
        )
        return function
    scope.graph.converted.append(original)
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells.get(name, _RUNTIME) for name in code.co_freevars)
    new = types.FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    new.__kwdefaults__ = function.__kwdefaults__
    return new


def _needs_converting(code: types.CodeType) -> bool:
    file = code.co_filename
    is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
    is_converted = source.RUNTIME in code.co_freevars
    return not (is_standard or is_converted or _MAY_NEED_CONVERTING.isdisjoint(code.co_code[::2]))


@functools.lru_cache(maxsize=4096)
def _converted_code(code: types.CodeType, file: str) -> types.CodeType | None:
    """Equal code objects may come from different files, so the file is part of the key."""
    definition = source.find(code)
    return None if definition is None else source.compiled(rewrite(definition), code)


def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    """The source of a function as AutoGraph converts it."""
    function = getattr(entity, "python_function", entity)
    if (definition := source.find(function.__code__)) is None:
        raise ValueError(f"The source of {function.__qualname__} is not to be found.")
    return ast.unparse(for_reading(definition))


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    """A decorator for a function that is to be traced as it is, with all that it calls."""
    if func is None:
        return do_not_convert
    return functools.wraps(func)(lambda *args, **kwargs: func(*args, **kwargs))


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """As a loop's first statement, sets its `[(variable, shape), ...]` invariants or its limit."""


# All that converted code refers to.
_RUNTIME = types.CellType(
    types.SimpleNamespace(
        converted=converted,
        finite=finite,
        Blank=Blank,
        State=state.State,
        Attribute=state.Attribute,
        Item=state.Item,
        Contents=state.Contents,
        if_stmt=statements.if_stmt,
        while_stmt=statements.while_stmt,
        for_stmt=statements.for_stmt,
        if_exp=expressions.if_exp,
        and_=expressions.and_,
        or_=expressions.or_,
        not_=expressions.not_,
        chain=expressions.chain,
        assert_=expressions.assert_,
    )
)
