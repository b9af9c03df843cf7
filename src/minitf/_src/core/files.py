"""Writing a file so that readers see all of it or none, and what to raise when that fails."""

import contextlib
import errno
import io
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from minitf._src.core.drafts import Draft, sweep, sweep_once
from minitf._src.core.errors import (
    NO_FAULT_OF_THE_DATA,
    AbortedError,
    FailedPreconditionError,
    OpError,
    ResourceExhaustedError,
    as_op_error,
)

PathLike = str | bytes | os.PathLike[str]
_URL = re.compile(r"([a-zA-Z]\w*::)*[a-zA-Z][a-zA-Z0-9.+-]+://")
_EXHAUSTED = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.ENOMEM}


class DiskFullError(ResourceExhaustedError, OSError):
    """A write found no room. Handlers of either class get it."""


class ChangedFileError(FailedPreconditionError):
    """A file is no longer the one that an offset was taken from."""


class StaleIndexError(ChangedFileError, AbortedError):
    """A file is no longer the one that was indexed. That is no element's fault."""

    @staticmethod
    def of(name: str) -> "StaleIndexError":
        return StaleIndexError(
            f"{name} has changed since the dataset was made from it. Put the file back as it was, "
            "or make the dataset again."
        )

    @staticmethod
    def of_touched(name: str) -> "StaleIndexError":
        return StaleIndexError(
            f"{name} has changed, or was touched, since the dataset was made from it. Make the "
            "dataset again. If the data is the same, a saved state will still fit."
        )


def is_passing(error: OpError) -> bool:
    """Whether the same read may well succeed later, as after a lost connection."""
    return isinstance(error, NO_FAULT_OF_THE_DATA) and not isinstance(error, StaleIndexError)


def is_url(name: str) -> bool:
    return "://" in name and bool(_URL.match(name))


def as_path(path: PathLike) -> Path:
    return Path(os.fsdecode(path))


def file_error(name: str, error: OSError) -> OpError:
    """The `tf.errors` counterpart of an OSError, with the file's name."""
    if isinstance(error, OpError):
        return ResourceExhaustedError(str(error))
    kind = ResourceExhaustedError if error.errno in _EXHAUSTED else type(as_op_error(error))
    return kind(f"{name}; {error.strerror or error}")


@contextlib.contextmanager
def file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise file_error(name, error) from None


@contextlib.contextmanager
def _writing_errors(path: PathLike, draft: Path | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _EXHAUSTED and not isinstance(error, OpError):
            full = DiskFullError(f"{os.fsdecode(path)}; {error.strerror}")
            full.errno = error.errno
            raise full from None
        if error.filename == str(draft):  # The user has never heard of that name.
            raise type(error)(error.errno, error.strerror, os.fsdecode(path)) from None
        raise


def make_folder(path: PathLike) -> None:
    """Make a folder and those above it, so that they survive a power cut."""
    folder = as_path(path).absolute()
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    with _writing_errors(path):
        os.makedirs(folder, exist_ok=True)
    for each in missing:
        _sync(each.parent)


@contextlib.contextmanager
def replacing(path: PathLike, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    A `durable` one also survives a power cut, for the price of a wait on the disk.
    """
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must stay one.
        with _writing_errors(path), open(path, "wb") as device:
            yield device
        return
    target = as_path(path).resolve()
    (sweep if durable else sweep_once)(target.parent)  # Quick writes come in thousands.
    with _writing_errors(path, name := Draft.path_for(target)):
        draft = Draft(name)
        try:
            with io.BufferedWriter(draft) as file:
                with contextlib.suppress(FileNotFoundError):
                    shutil.copymode(target, name)
                yield file
                if draft.is_mine:
                    file.flush()
                    _commit(draft, target, durable)
        finally:
            if draft.is_mine:
                name.unlink(missing_ok=True)


def _commit(draft: Draft, target: Path, durable: bool) -> None:
    if durable:
        os.fsync(draft.fileno())
    if sys.platform == "win32":  # It cannot rename an open file. Elsewhere the lock stays on.
        draft.close()
    draft.path.replace(target)
    if durable:
        _sync(target.parent)


def _sync(folder: Path) -> None:
    """A new name is on the disk only once its folder is. Not every system can say so."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
