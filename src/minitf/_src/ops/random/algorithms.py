"""TensorFlow's names for its generators. minitf has one, which stands in for each of them."""

import enum
from typing import Any


class Algorithm(enum.Enum):
    """What `alg` may be, besides these names in lower case and their numbers."""

    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def as_algorithm(alg: Any) -> Algorithm:
    for each in Algorithm:
        if alg in (each, each.value, each.name.lower()):
            return each
    raise ValueError(f"`alg` must be 'auto_select', 'philox' or 'threefry', not {alg!r}.")
