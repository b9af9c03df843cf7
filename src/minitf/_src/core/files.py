"""Writing a file so that readers see all of it or none."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PathLike = str | bytes | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    return Path(os.fsdecode(path))


@contextlib.contextmanager
def replacing(path: PathLike, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error.

    A `durable` one also survives a power cut, for the price of a wait on the disk.
    """
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must stay one.
        with open(path, "wb") as file:
            yield file
        return
    target = as_path(path).resolve()
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):  # The user has never heard of that name.
            raise type(error)(error.errno, error.strerror, os.fsdecode(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
