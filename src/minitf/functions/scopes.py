"""Context managers that have nothing to do here: there is one device, and ops run in order."""

import contextlib
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def device(device_name: str | None) -> Iterator[None]:
    """Accepted for any device. Everything runs on the CPU."""
    yield


@contextlib.contextmanager
def name_scope(name: str) -> Iterator[str]:
    """Accepted. Ops are named by their types."""
    yield f"{name}/"


@contextlib.contextmanager
def control_dependencies(control_inputs: Any) -> Iterator[None]:
    """Accepted. Effects always happen in program order."""
    yield
