"""Modules that have no file: other names for a namespace, and views of one with a few changes."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Makers = Mapping[str, Callable[[], Any]]


class _Finder:
    def __init__(self, package: str, find: Callable[[str], ModuleType | None]) -> None:
        self.prefix, self.find = f"{package}.", find

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(self.prefix):
            return None
        if (found := self.find(name.removeprefix(self.prefix))) is None:
            # Python would go on to search the parent's folder, and load a file a second time.
            raise ModuleNotFoundError(f"minitf has no module {name}.", name=name)
        return ModuleSpec(name, self, loader_state=found)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        """Python takes whatever is left in `sys.modules`, so the real module keeps its own name."""
        sys.modules[module.__name__] = module.__spec__.loader_state


def serve_modules(package: str, find: Callable[[str], ModuleType | None]) -> None:
    """From now on, `import package.a.b` gives `find("a.b")`."""
    sys.meta_path.insert(0, _Finder(package, find))


def module_or_none(name: str) -> ModuleType | None:
    """The module, if there is one. A library that it needs and lacks is still an error."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        return None


def mirror(
    module: ModuleType, original: ModuleType | None, changes: Makers, advice: str = ""
) -> ModuleType:
    """Give the module the original's names, and `changes` in their place. Each loads on first use.

    `advice` is added to the error for any other name.
    """
    own = vars(module)

    def load(name: str) -> Any:
        if name in changes:
            return own.setdefault(name, changes[name]())
        if name == "__all__":
            return getattr(original, name, [*changes])
        if original is not None and not name.startswith("_") and hasattr(original, name):
            return own.setdefault(name, getattr(original, name))
        spelled = "tf." + module.__name__.partition(".")[2]
        raise AttributeError(f"minitf has no {spelled.rstrip('.')}.{name}. {advice}".rstrip())

    own["__getattr__"] = load
    own["__dir__"] = lambda: [*{*changes, *(dir(original) if original else ())}]
    own["__path__"] = []  # Only a package may have modules inside it.
    return module


def empty_module(name: str) -> ModuleType:
    """It has a spec, without which `importlib.util.find_spec` would raise."""
    return importlib.util.module_from_spec(ModuleSpec(name, None))
