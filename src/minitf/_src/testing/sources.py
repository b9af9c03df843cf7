"""Generated examples are Python source first, so that one that fails can be pasted and run."""

import hashlib
import importlib
import linecache
from types import ModuleType
from typing import Any


def evaluate(source: str, name: str, tf: ModuleType | None = None) -> Any:
    """What the source defines under a name. AutoGraph can find it, as if it were in a file."""
    file = f"<generated {hashlib.sha256(source.encode()).hexdigest()[:12]}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    namespace = {"tf": tf or importlib.import_module("minitf"), "__name__": "generated"}
    exec(compile(source, file, "exec"), namespace)
    return namespace[name]
