"""File names and patterns."""

import contextlib
import contextvars
import glob
import os
import re
from collections.abc import Iterator
from typing import Any

from minitf._src.core.errors import InvalidArgumentError, UnimplementedError

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9.]*)://")
_SET = re.compile(r"\[[!^]?.[^]]*\]")
_ESCAPE_OR_SET = re.compile(
    rf"\\(.)|{_SET.pattern}"
)  # Not on Windows, whose paths have backslashes.
_folder = contextvars.ContextVar("folder", default="")


def local_path(path: Any) -> str:
    """The name of a local file, from a str, bytes, Path or eager string tensor."""
    name = os.fsdecode(path.numpy() if hasattr(path, "numpy") else path)
    if "\0" in name:
        raise InvalidArgumentError(f"{name[:80]!r} is not a file name: it holds a zero byte.")
    if scheme := _SCHEME.match(name):
        if scheme[1] != "file":
            raise UnimplementedError(f"minitf has only local files, not {scheme[0]} ({name}).")
        return name[scheme.end() :]
    return name


@contextlib.contextmanager
def relative_to(folder: str) -> Iterator[None]:
    """A block in which this thread reads relative names as if it worked in the folder."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


def resolved(name: str) -> str:
    """What to tell the operating system, for the name of a local file."""
    return os.path.join(_folder.get(), name)


def matches(pattern: Any) -> list[str]:
    """The sorted names that fit a pattern of `*`, `?`, `[a-z]`, `[^a-z]` and backslash escapes."""
    name = (_ESCAPE_OR_SET if os.sep == "/" else _SET).sub(_in_python_dialect, local_path(pattern))
    found = glob.glob(name, root_dir=_folder.get() or None, include_hidden=True)
    return sorted(found, key=os.fsencode)


def _in_python_dialect(match: re.Match[str]) -> str:
    return glob.escape(match[1]) if match.lastindex else re.sub(r"^\[\^", "[!", match[0])
