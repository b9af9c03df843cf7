"""File names and patterns."""

import contextlib
import contextvars
import fnmatch
import glob
import os
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from minitf._src.core.errors import InvalidArgumentError, UnimplementedError
from minitf._src.core.files import is_url
from minitf._src.formats.files import remote

_SET = re.compile(r"\[[!^]?.[^]]*\]")
# Not for Windows, whose paths have backslashes.
_ESCAPE_OR_SET = re.compile(rf"\\(.)|{_SET.pattern}")
_folder = contextvars.ContextVar("folder", default="")


def file_name(path: Any) -> str:
    """The name of a local file, or a URL, from a str, bytes, Path or eager string tensor."""
    name = os.fsdecode(path.numpy() if hasattr(path, "numpy") else path)
    if "\0" in name:
        raise InvalidArgumentError(f"{name[:80]!r} is not a file name: it holds a zero byte.")
    return name.removeprefix("file://")


def local_path(path: Any) -> str:
    """For what relies on atomic renames and on locks."""
    if is_url(name := file_name(path)):
        raise UnimplementedError(
            f"Caches, checkpoints and saved files are written only to local folders, not {name}. "
            "Write there, and copy with tf.io.gfile.copy."
        )
    return name


def joined(first: str, *others: str) -> str:
    return (posixpath if is_url(first) else os.path).join(first, *others)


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
    name = (_ESCAPE_OR_SET if os.sep == "/" else _SET).sub(_in_python_dialect, file_name(pattern))
    if is_url(name):
        return sorted(_remote_matches(name), key=os.fsencode)
    found = glob.glob(name, root_dir=_folder.get() or None, include_hidden=True)
    return sorted(found, key=os.fsencode)


def _remote_matches(pattern: str) -> list[str]:
    """Folder by folder, since fsspec's own glob takes a listing that fails for an empty one."""
    scheme, _, path = pattern.partition("://")
    first, *rest = path.split("/")
    found = [f"{scheme}://{first}"]
    for place, part in enumerate(rest, 1):
        if not glob.has_magic(part):
            found = [f"{folder}/{part}" for folder in found]
            continue
        found = [
            f"{folder}/{name}"
            for folder in found
            for name, is_folder in remote.entries(f"{folder}/").items()
            if fnmatch.fnmatchcase(name, part) and (is_folder or place == len(rest))
        ]
    return found if rest and glob.has_magic(rest[-1]) else list(filter(remote.details, found))


def _in_python_dialect(match: re.Match[str]) -> str:
    return glob.escape(match[1]) if match.lastindex else re.sub(r"^\[\^", "[!", match[0])
