"""A pytest plugin for a release's own tests, which skips those that use its private names."""

import importlib.util
import inspect
import re
import sys
import types
from pathlib import Path

import pytest
from exceptions import CHANGED_TESTS, NOT_RUN

_NEEDS_KERAS = "minitf._src.training.keras_feed"
_IMPORT = re.compile(r"^\s*from (minitf\.[\w.]+) import", re.MULTILINE)
_PRIVATE_ATTRIBUTE = re.compile(r'[\w)]\._[a-z]|setattr\("minitf\.')


class Private:
    """Stands for what a test file imports from a private module."""

    def __init__(self, name):
        vars(self)["_name"] = name

    def _skip(self, *args, **kwargs):
        pytest.skip(f"{self._name} is private", allow_module_level=True)

    __call__ = __iter__ = __getitem__ = __setattr__ = __mro_entries__ = __subclasses__ = _skip
    __index__ = __add__ = __radd__ = __mul__ = __rmul__ = __lt__ = __gt__ = __format__ = _skip

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # Collection looks at every global.
            raise AttributeError(name)
        self._skip()


class PrivateModule(types.ModuleType):
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Private(f"{self.__name__}.{name}")


def pytest_configure(config):
    tests = config.rootpath / "tests"
    names = (tests / "public_names.txt").read_text("utf-8").split()
    public = {"mini" + name.rpartition(".")[0] for name in names}
    for file in tests.rglob("*.py"):
        for name in set(_IMPORT.findall(file.read_text("utf-8"))) - public:
            sys.modules[name] = PrivateModule(name)
    if not importlib.util.find_spec("keras"):  # Some tests import every module of the package.
        sys.modules[_NEEDS_KERAS] = PrivateModule(_NEEDS_KERAS)


def pytest_ignore_collect(collection_path, config):
    return Path(collection_path).relative_to(config.rootpath).as_posix() in NOT_RUN or None


def _looks_private(item):
    """One that reaches a `Private` through a helper is skipped when it gets there."""
    source = inspect.getsource(item.function)
    named = map(vars(item.module).get, re.findall(r"(?<![\w.])\w+", source))
    return _PRIVATE_ATTRIBUTE.search(source) or any(isinstance(each, Private) for each in named)


def pytest_collection_modifyitems(items):
    for item in items:
        names = item.nodeid, item.nodeid.partition("[")[0]
        if _looks_private(item):
            item.add_marker(pytest.mark.skip("It uses a private name"))
        for name in NOT_RUN.keys() & names:
            item.add_marker(pytest.mark.skip(NOT_RUN[name]))
        for name in CHANGED_TESTS.keys() & names:
            item.add_marker(pytest.mark.xfail(reason=CHANGED_TESTS[name], strict=True))
