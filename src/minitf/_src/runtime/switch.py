"""Whether functions are compiled: at once, never, or when they have run long enough."""

import contextlib
import contextvars
import functools
import importlib
import os
from collections.abc import Iterator
from typing import Any

ALWAYS, NEVER, WHEN_HOT = "always", "never", "when hot"
chosen: contextvars.ContextVar[str | None] = contextvars.ContextVar("native", default=None)


@contextlib.contextmanager
def choosing(mode: str | None) -> Iterator[None]:
    token = chosen.set(mode or chosen.get())
    try:
        yield
    finally:
        chosen.reset(token)


def from_environment() -> str:
    mode = os.environ.get("MINITF_NATIVE", "")
    if mode not in (ALWAYS, NEVER, ""):
        raise ValueError(f"MINITF_NATIVE is {mode!r}. Set it to 'always' or 'never', or unset it.")
    return mode or WHEN_HOT


def compiler(mode: str) -> Any:
    """The module that makes regions, or None if there is no back end that can be trusted."""
    if problem():
        if mode == ALWAYS:
            raise ImportError(f"Native code was asked for, but {problem()}.")
        return None
    return importlib.import_module("minitf._src.runtime.native.regions")


@functools.cache
def problem() -> str | None:
    """Why native code cannot be used here, if it cannot."""
    return importlib.import_module("minitf._src.runtime.native.self_test").problem()
