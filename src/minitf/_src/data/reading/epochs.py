"""Where a random stage gets its key: from its seed, the epoch, and where in it the stage is."""

import threading
from dataclasses import dataclass

from minitf._src.core import keys
from minitf._src.core.arrays import Array
from minitf._src.core.savable import Savable

_counting = threading.Lock()


@dataclass(eq=False)
class Epochs(Savable):
    """Counts the iterators made over one random stage, through whichever later stages.

    The optimizer's copies of the stage share it.
    """

    key: Array  # A pair of words: see `ops/seeds.py`.
    advances: bool = True
    count: int = 0

    def next_key(self, peek: bool = False) -> Array:
        with _counting:
            count = self.count
            self.count += self.advances and not peek
        return keys.fold(self.key, count)
