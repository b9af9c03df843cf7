"""Where this thread's ops go: into the graph being traced, or, with none, straight to NumPy."""

from __future__ import annotations

import contextlib
import threading
from typing import TYPE_CHECKING, Any

from minitf._src.core.errors import InvalidArgumentError

if TYPE_CHECKING:
    from minitf._src.graph.func_graph import FuncGraph


class _Scope(threading.local):
    graph: FuncGraph | None = None
    tapes: tuple[Any, ...] = ()  # The gradient tapes that are recording in this graph.


scope = _Scope()


class entered:
    """Not a generator: one that a stack overflow left open would restore a stale graph later."""

    def __init__(self, graph: FuncGraph | None, tapes: tuple[Any, ...] = ()) -> None:
        self._inside = graph, tapes

    def __enter__(self) -> Any:
        self._before = scope.graph, scope.tapes
        scope.graph, scope.tapes = self._inside
        return scope.graph

    def __exit__(self, *error: object) -> None:
        scope.graph, scope.tapes = self._before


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
