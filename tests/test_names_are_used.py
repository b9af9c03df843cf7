"""Every public name is used by some test."""

import re
from pathlib import Path

from public import public_names

TESTS = Path(__file__).parent
_DOTTED = re.compile(r"\b(?:minitf|tf)((?:\.\w+)+)")
_LOOKED_UP = re.compile(r"getattr\((?:minitf|tf)((?:\.\w+)+),")
_IMPORT = re.compile(r"^\s*from minitf((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


def used_in(source):
    """The names that are written out, in code or in a table of expressions, or imported."""
    source = re.sub(r"(?m)(^|  )#.*", "", source)
    paths = _DOTTED.findall(source)
    for space, listed in _IMPORT.findall(source):
        for name in re.findall(r"\w+", listed):
            inner = re.findall(rf"(?<![\w.]){name}((?:\.\w+)*)", source)
            paths += [f"{space}.{name}{rest}" for rest in inner]
    for space in set(_LOOKED_UP.findall(source)):  # The names are in a list in the same file.
        paths += [f"{space}.{word}" for word in set(re.findall(r"\w+", source))]
    parts = (f"tf{path}".split(".") for path in paths)
    return {".".join(each[:end]) for each in parts for end in range(2, len(each) + 1)}


def test_only_the_whole_name_counts_and_not_in_a_comment():
    source = "from minitf import extend\nextend.A()\ntf.math.one_two(x).three  # tf.four\n"
    found = used_in(source)
    assert {"tf.extend.A", "tf.math.one_two"} <= found
    assert not {"tf.math.one", "tf.one_two", "tf.four"} & found


def test_every_public_name_is_used_by_some_test():
    """Two names of the very same function or class count as one."""
    files = (path for path in TESTS.rglob("*.py") if path != Path(__file__))
    used = set().union(*(used_in(path.read_text("utf-8")) for path in files))
    values = {f"{at}.{x}": value for at, own in public_names().items() for x, value in own.items()}
    tested = {id(values[name]) for name in used & values.keys() if callable(values[name])}
    unused = [name for name in values.keys() - used if id(values[name]) not in tested]
    assert not unused, " ".join(sorted(unused))
