"""Context managers that have little to do here: there is one device, and ops run in order."""

import contextlib
from collections.abc import Iterator
from typing import Any

from minitf._src.ops.variables import NAME_PREFIX


@contextlib.contextmanager
def device(device_name: str | None) -> Iterator[None]:
    """Accepted for any device. Everything runs on the CPU."""
    yield


class name_scope:
    """Prefixes the names of the Variables made in its block. Ops are named by their types."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._outer: list[str] = []

    def __enter__(self) -> str:
        self._outer.append(outer := NAME_PREFIX.get())
        is_whole = not self.name or self.name.endswith("/")
        NAME_PREFIX.set(self.name if is_whole else f"{outer}{self.name}/")
        return NAME_PREFIX.get()

    def __exit__(self, *error: object) -> None:
        NAME_PREFIX.set(self._outer.pop())


def get_current_name_scope() -> str:
    """The names of the enclosing `name_scope` blocks, joined by slashes."""
    return NAME_PREFIX.get().removesuffix("/")


@contextlib.contextmanager
def control_dependencies(control_inputs: Any) -> Iterator[None]:
    """Accepted. Effects always happen in program order."""
    yield
