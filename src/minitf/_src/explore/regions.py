"""What of a function becomes machine code, as text."""

from collections.abc import Callable
from typing import Any

from minitf._src.explore.stepping import prepared_call
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.function import Function
from minitf._src.transforms.simplify import simplify


def native_code(function: Callable[..., Any], *args: object, **kwargs: object) -> str:
    """The function's native regions, each with its loops in LLVM's text, and what cut them.

    Args:
        function: A ConcreteFunction, or any function.
        *args: The arguments to trace it on, unless it is concrete.
        **kwargs: Those that go by keyword.

    >>> "fmul" in tf.explore.native_code(lambda x: x * x + 1, tf.ones([100]))
    True
    """
    if isinstance(function, Function):
        function = function.get_concrete_function(*args, **kwargs)
    elif not isinstance(function, ConcreteFunction):
        function = prepared_call(function, args, kwargs)[0]
    from minitf._src.runtime.native.regions import fuse  # Writing the text needs no llvmlite.

    fused = fuse(simplify(function.function_def).run.body, is_eager=True)
    notes = (f"; {line}" for line in fused.notes())
    sources = (f"\n; Region {n}\n{x.program.source}" for n, x in enumerate(fused.regions, 1))
    return "\n".join([*notes, *sources])
