"""The public surface is deliberate, tidy and tested."""

import functools
import importlib
import inspect
from pathlib import Path

import pytest
from public import METHODS, public_names

import minitf

ROOT = Path(__file__).parents[1]
NAMES = public_names()


def test_no_public_name_goes_away_or_appears_by_accident():
    """Add a new name to the list on purpose. None may be taken off it."""
    listed = (ROOT / "tests/public_names.txt").read_text("utf-8").split()
    assert {f"{space}.{x}" for space, names in public_names().items() for x in names} == set(listed)


@pytest.mark.parametrize("space", NAMES)
def test_dir_shows_public_names_only(space):
    module = importlib.import_module(space.replace("tf", "minitf", 1))
    others = set(dir(module)) - set(NAMES[space])
    assert all(inspect.ismodule(getattr(module, name)) for name in others)
    assert not others & {"typing", "pkgutil", "core", "ops", "graph", "_src"}


def test_each_function_goes_by_one_of_its_public_names():
    known = {}
    for values in NAMES.values():
        for name, value in values.items():
            if inspect.isfunction(value) and "." not in value.__qualname__:
                known.setdefault(value, set()).add(name)
            assert "<locals>" not in getattr(value, "__qualname__", "")
    assert [names for function, names in known.items() if function.__name__ not in names] == []


def test_every_promised_method_exists():
    for method in METHODS:
        *path, name = method.split(".")[1:]
        assert name in dir(functools.reduce(getattr, path, minitf)), method
