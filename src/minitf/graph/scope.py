"""Where this thread's ops go: into the graph being traced, or, with none, straight to NumPy."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from minitf.core.errors import InvalidArgumentError

if TYPE_CHECKING:
    from minitf.graph.func_graph import FuncGraph


class _Scope(threading.local):
    graph: FuncGraph | None = None
    tapes: tuple[Any, ...] = ()  # The gradient tapes that are recording in this graph.


scope = _Scope()


@contextlib.contextmanager
def entered(graph: FuncGraph | None, tapes: tuple[Any, ...] = ()) -> Iterator[None]:
    before = scope.graph, scope.tapes
    scope.graph, scope.tapes = graph, tapes
    try:
        yield
    finally:
        scope.graph, scope.tapes = before


def init_scope() -> contextlib.AbstractContextManager[None]:
    """A block that runs eagerly, even in the middle of a trace."""
    return entered(None)


def executing_eagerly() -> bool:
    """False while this thread is tracing a function."""
    return scope.graph is None


def bad_type(message: str) -> Exception:
    """TensorFlow's error for a wrong dtype, whose class depends on the mode."""
    return InvalidArgumentError(message) if executing_eagerly() else TypeError(message)


def bad_value(message: str) -> Exception:
    """TensorFlow's error for a wrong shape or argument, whose class depends on the mode."""
    return InvalidArgumentError(message) if executing_eagerly() else ValueError(message)
