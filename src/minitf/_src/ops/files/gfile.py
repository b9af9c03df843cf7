"""`tf.io.gfile`, for local files and URLs. Whatever fails raises one of `tf.errors`."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from stat import S_ISDIR
from typing import Any, NamedTuple

from minitf._src.core import errors
from minitf._src.core.files import PathLike, file_error, file_errors, is_url, replacing
from minitf._src.formats.files import remote
from minitf._src.formats.files.opening import open_to_read, open_to_write
from minitf._src.formats.files.paths import file_name, joined, matches


class FileStatistics(NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def _act_on(path: Any, action: Callable[[str], Any], method: str, **options: Any) -> Any:
    """Do the action to a local file, or call this method of a URL's file system."""
    if is_url(name := file_name(path)):
        with remote.filesystem(name) as (system, there):
            return getattr(system, method)(there, **options)
    with file_errors(name):
        return action(name)


def exists(path: PathLike) -> bool:
    """Whether there is a file or a folder of this name.

    Args:
        path: A path or a URL.

    >>> tf.io.gfile.exists("missing.txt")
    False
    """
    name = file_name(path)
    return remote.details(name) is not None if is_url(name) else os.path.exists(name)


def isdir(path: PathLike) -> bool:
    """Whether there is a folder of this name."""
    name = file_name(path)
    return exists(name) and stat(name).is_directory if is_url(name) else os.path.isdir(name)


def stat(path: PathLike) -> FileStatistics:
    """The file's `length`, `mtime_nsec` and `is_directory`."""
    found = _act_on(path, os.stat, "info")
    if not isinstance(found, dict):
        return FileStatistics(found.st_size, found.st_mtime_ns, S_ISDIR(found.st_mode))
    time: Any = found.get("mtime") or found.get("LastModified") or found.get("created")
    seconds = time.timestamp() if hasattr(time, "timestamp") else time
    nanoseconds = int(seconds * 1e9) if isinstance(seconds, int | float) else 0
    return FileStatistics(found["size"] or 0, nanoseconds, found["type"] == "directory")


def glob(pattern: PathLike | Sequence[PathLike]) -> list[str]:
    """The names that match a pattern, or each of a list of them.

    Args:
        pattern: A name with `*`, `?` or `[...]` in it.

    >>> tf.io.write_file("data/a.txt", "")
    >>> len(tf.io.gfile.glob("data/*.txt"))
    1
    """
    patterns = pattern if isinstance(pattern, list | tuple) else [pattern]
    return [name for each in patterns for name in matches(each)]


def listdir(path: PathLike) -> list[str]:
    """The sorted names of what is in a folder.

    Args:
        path: A path or a URL.

    >>> tf.io.gfile.makedirs("runs/first")
    >>> tf.io.gfile.listdir("runs")
    ['first']
    """
    if not isdir(path):
        raise errors.NotFoundError(f"Could not find the directory {file_name(path)}.")
    with file_errors(name := file_name(path)):
        return sorted(remote.entries(name) if is_url(name) else os.listdir(name))


def walk(
    top: PathLike, topdown: bool = True, onerror: Callable[[errors.OpError], Any] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """`(folder, its folders, its files)` for a folder and each one below it."""
    if is_url(file_name(top)):
        yield from _walk_url(file_name(top), topdown, onerror)
        return

    def report(error: OSError) -> None:
        if onerror:
            onerror(file_error(error.filename, error))

    for folder, folders, files in os.walk(file_name(top), topdown, report, followlinks=True):
        folders.sort()
        yield folder, folders, sorted(files)


def _walk_url(
    top: str, topdown: bool, onerror: Callable[[errors.OpError], Any] | None
) -> Iterator[tuple[str, list[str], list[str]]]:
    if not (found := remote.entries(top)) and not isdir(top):
        if onerror:
            onerror(errors.NotFoundError(f"Could not find the directory {top}."))
        return
    folders = sorted(name for name, is_folder in found.items() if is_folder)
    here = top, folders, sorted(found.keys() - folders)
    yield from [here] * topdown
    for folder in folders:
        yield from _walk_url(joined(top, folder), topdown, onerror)
    yield from [here] * (not topdown)


def join(path: PathLike, *paths: Any) -> str:
    """The parts as one path."""
    return joined(*map(os.fsdecode, (path, *paths)))


def mkdir(path: PathLike) -> None:
    """Make a folder inside one that exists, unless it is there already."""
    if not isdir(path):
        _act_on(path, os.mkdir, "makedirs", exist_ok=True)


def makedirs(path: PathLike) -> None:
    """Make a folder and those above it, unless they are there already.

    Args:
        path: A path or a URL.

    >>> tf.io.gfile.makedirs("runs/first")
    >>> tf.io.gfile.isdir("runs")
    True
    """
    _act_on(path, lambda name: os.makedirs(name or ".", exist_ok=True), "makedirs", exist_ok=True)


def remove(path: PathLike) -> None:
    """Delete a file."""
    if is_url(name := file_name(path)) and stat(name).is_directory:
        raise errors.FailedPreconditionError(f"{name} is a folder: use rmtree.")
    _act_on(name, os.remove, "rm_file")


def rmtree(path: PathLike) -> None:
    """Delete a folder with all that is in it, or a file."""
    is_tree = isdir(path) and not os.path.islink(file_name(path))
    _act_on(path, shutil.rmtree if is_tree else os.remove, "rm", recursive=True)


def copy(src: PathLike, dst: PathLike, overwrite: bool = False) -> None:
    """Copy a file."""
    source, target = _ends(src, dst, overwrite)
    with file_errors(f"{source} to {target}"):
        if not (is_url(source) or is_url(target)):
            shutil.copyfile(source, target)
            return
        with open_to_read(source) as file, _writing(target) as made:
            shutil.copyfileobj(file, made, 2**23)


def _writing(name: str) -> Any:
    return open_to_write(name, "wb") if is_url(name) else replacing(name)


def rename(src: PathLike, dst: PathLike, overwrite: bool = False) -> None:
    """Move a file or a folder. To or from a URL, that is a copy and then a deletion."""
    source, target = _ends(src, dst, overwrite)
    if not (is_url(source) or is_url(target)):
        with file_errors(f"{source} to {target}"):
            os.replace(source, target)
    elif source == target:
        stat(source)
    elif isdir(source):
        names = listdir(source)
        makedirs(target)
        for name in names:
            rename(joined(source, name), joined(target, name), overwrite)
        if exists(source):
            rmtree(source)
    else:
        copy(source, target, overwrite)
        remove(source)


def _ends(src: Any, dst: Any, overwrite: bool) -> tuple[str, str]:
    if not overwrite and exists(dst):
        raise errors.AlreadyExistsError(f"{file_name(dst)} exists already. Set overwrite=True.")
    return file_name(src), file_name(dst)
