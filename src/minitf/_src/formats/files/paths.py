"""File names and patterns, and the operating system's errors as TensorFlow's."""

import contextlib
import errno
import glob
import os
import re
from collections.abc import Iterator
from typing import Any

from minitf._src.core.errors import (
    InvalidArgumentError,
    OpError,
    ResourceExhaustedError,
    UnimplementedError,
    as_op_error,
)

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9.]*)://")
_ESCAPE_OR_SET = re.compile(r"\\(.)|\[[!^]?.[^]]*\]")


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


def file_error(name: str, error: OSError) -> OpError:
    """The `tf.errors` counterpart of an OSError, with the file's name."""
    is_exhausted = error.errno in (errno.ENOSPC, errno.EMFILE, errno.EDQUOT)
    kind = ResourceExhaustedError if is_exhausted else type(as_op_error(error))
    return kind(f"{name}; {error.strerror or error}")


@contextlib.contextmanager
def file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise file_error(name, error) from None


def matches(pattern: Any) -> list[str]:
    """The sorted names that fit a pattern of `*`, `?`, `[a-z]`, `[^a-z]` and backslash escapes."""
    name = local_path(pattern)
    if os.sep == "/":
        name = _ESCAPE_OR_SET.sub(_in_python_dialect, name)
    return sorted(glob.glob(name, include_hidden=True), key=os.fsencode)


def _in_python_dialect(match: re.Match[str]) -> str:
    return glob.escape(match[1]) if match[1] else re.sub(r"^\[\^", "[!", match[0])
