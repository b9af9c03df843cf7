"""Where a random stage gets its key: from its seed, the epoch, and where in it the stage is."""

import threading
from dataclasses import dataclass, field

from minitf.core import keys
from minitf.core.arrays import Array
from minitf.core.plain import Plain

_counting = threading.Lock()


@dataclass(eq=False)
class Epochs(Plain):
    """Counts the iterators made over one random stage, through whichever later stages.

    The optimizer's copies of the stage share it.
    """

    key: Array = field(compare=False)  # A pair of words: see `ops/seeds.py`.
    advances: bool = True
    count: int = field(default=0, compare=False)
    has_identity = True

    def next_key(self, peek: bool = False) -> Array:
        with _counting:
            count = self.count
            self.count += self.advances and not peek
        return keys.fold(self.key, count)
