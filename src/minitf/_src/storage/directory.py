"""The list of a folder's checkpoints, which says in what order they were saved."""

import os
import re
from pathlib import Path

from minitf._src.archive.container import Reader, writing
from minitf._src.core.errors import DataLossError

SUFFIX = ".mtf"
_KIND, _FILE = "list of checkpoints", "checkpoints.list"


class Listing:
    def __init__(self, folder: str) -> None:
        self.folder, self.path = folder, os.path.join(folder, _FILE)

    def _names(self) -> list[str]:
        if not os.path.exists(self.path):
            return []
        with Reader(self.path, _KIND) as reader:
            names = reader.read()
        # These files get deleted, so the list must not be able to point outside its folder.
        if not all(isinstance(name, str) and name == os.path.basename(name) for name in names):
            raise DataLossError(f"{reader.name} is altered: it names a file in another folder.")
        return [name for name in names if os.path.exists(os.path.join(self.folder, name + SUFFIX))]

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


def _series_of(name: str) -> str:
    return re.sub(r"--?\d+$", "", name)
