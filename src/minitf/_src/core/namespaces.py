"""Public namespaces. A namespace's file imports what it offers, and then calls `publish`."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any


def publish(module: dict[str, Any], later: Mapping[str, Callable[[], Any]] | None = None) -> None:
    """Make the module's names public, and refuse any other with an error that says so.

    Namespaces within it load when first used, and so does each name in `later`. A name that
    begins or ends with an underscore is the file's own.
    """
    del module["publish"]
    title, makers = module["__name__"], dict(later or {})
    names = [
        name
        for name, value in module.items()
        if name == name.strip("_") and not isinstance(value, ModuleType)
    ]
    for name in names:
        _name_function(module[name], name)

    def inner_namespaces() -> list[str]:
        found = pkgutil.iter_modules(module.get("__path__", ()))
        return [each.name for each in found if not each.name.startswith("_")]

    def load(name: str) -> Any:
        if name in makers:
            return module.setdefault(name, makers[name]())
        if not name.startswith("_") and name in inner_namespaces():
            return importlib.import_module(f"{title}.{name}")
        spelled = title.replace("minitf", "tf", 1)
        raise AttributeError(
            f"minitf has no {spelled}.{name}. It covers a part of TensorFlow's API; "
            f"dir({spelled}) lists what is here."
        )

    module["__all__"] = [*names, *makers]
    module["__getattr__"] = load
    module["__dir__"] = lambda: [*module["__all__"], *inner_namespaces()]


def _name_function(value: Any, name: str) -> None:
    """One that a factory made, or whose name in the source avoids a builtin's, takes this one."""
    if isinstance(value, FunctionType):
        if "<locals>" in value.__qualname__:
            value.__name__ = value.__qualname__ = name
        elif value.__name__ == f"{name}_":
            value.__name__ = name
