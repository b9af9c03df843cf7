"""The list of a folder's checkpoints, which says in what order they were saved."""

import contextlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

from minitf._src.archive.container import Reader, writing
from minitf._src.core.errors import DataLossError, OpError
from minitf._src.formats.files.paths import local_path

SUFFIX = ".mtf"
_KIND, _FILE = "list of checkpoints", "checkpoints.list"
_NUMBER = re.compile(r"-(-?\d+)$")


class Listing:
    def __init__(self, folder: str) -> None:
        self.folder = local_path(folder)
        self.path = os.path.join(self.folder, _FILE)

    def _names(self) -> list[str]:
        if not os.path.exists(self.path):
            return []
        try:
            with Reader(self.path, _KIND) as reader:
                names = reader.read(check=_check_names)
        except DataLossError as error:
            warnings.warn(f"{error}. Going by the times of the files instead.", stacklevel=2)
            return self._names_by_time()
        return [name for name in names if os.path.exists(os.path.join(self.folder, name + SUFFIX))]

    def _names_by_time(self) -> list[str]:
        """The folder's numbered checkpoints that can be opened."""
        found = []
        for path in Path(self.folder).glob(f"*{SUFFIX}"):
            if number := _NUMBER.search(path.stem):
                with contextlib.suppress(OpError, OSError), Reader(path, "checkpoint"):
                    found.append((path.stat().st_mtime_ns, int(number[1]), path.stem))
        return [name for *_, name in sorted(found)]

    def prefixes(self, series: str | None = None) -> list[str]:
        """All, oldest first, or only those named `<series>-<number>`."""
        names = (name for name in self._names() if series in (None, _series_of(name)))
        return [os.path.join(self.folder, name) for name in names]

    def add(self, prefix: str, most: int | None = None) -> None:
        """List a checkpoint that is complete, and only then delete the oldest of its series."""
        new = os.path.basename(prefix)
        names = [*(name for name in self._names() if name != new), new]
        surplus = [name for name in names if _series_of(name) == _series_of(new)][: -(most or 0)]
        with writing(self.path, _KIND) as writer:
            writer.add([name for name in names if name not in surplus])
        for name in surplus:
            Path(self.folder, name + SUFFIX).unlink(missing_ok=True)


def _check_names(names: Any) -> None:
    """These files get deleted, so the list must not be able to point outside its folder."""
    if not isinstance(names, list) or any(name != os.path.basename(name) for name in names):
        raise ValueError("it names a file in another folder")


def _series_of(name: str) -> str:
    return _NUMBER.sub("", name)
