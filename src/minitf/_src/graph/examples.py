"""How an op describes its valid inputs, so that the general checks can generate them.

An example is `(op, *inputs)`. Each input is a TensorSpec (any values), `Within` (numbers in a
range), `OneOf` (listed values), or an array (that value, known while tracing).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType
from minitf._src.core.specs import TensorSpec

Choice = TypeVar("Choice")
Example = tuple[Any, ...]


class Within(NamedTuple):
    """A tensor of numbers from `low` to `high`, inclusive.

    Args:
        spec: Its dtype and shape.
        low: The least value.
        high: The greatest.

    >>> shares = tf.extend.Within(tf.TensorSpec([3]), 0, 1)
    """

    spec: TensorSpec
    low: float
    high: float


class OneOf(NamedTuple):
    """A tensor whose every item is one of `items`.

    Args:
        spec: Its dtype and shape.
        items: The values to choose among.

    >>> signs = tf.extend.OneOf(tf.TensorSpec([3], tf.int32), [-1, 1])
    """

    spec: TensorSpec
    items: Sequence[Any]


class Draw:
    """Random choices, all made from `integer(low, high)`, which includes both ends.

    Args:
        integer: The source of every choice.

    >>> tf.extend.Draw(lambda low, high: high).choice(["first", "last"])
    'last'
    """

    def __init__(self, integer: Callable[[int, int], int]) -> None:
        self.integer = integer

    def choice(self, options: Sequence[Choice]) -> Choice:
        return options[self.integer(0, len(options) - 1)]

    def flag(self) -> bool:
        return bool(self.integer(0, 1))

    def shape(self, min_rank: int = 0, max_rank: int = 3, min_size: int = 0) -> list[int]:
        # One long size, because NumPy sums eight or more items in another order than fewer.
        sizes = [size for size in (1, 2, 3, 4, 0, 9) if size >= min_size]
        return [self.choice(sizes) for _ in range(self.integer(min_rank, max_rank))]

    def spec(
        self,
        among: Sequence[DType] = dtypes.VALUES,
        min_rank: int = 0,
        max_rank: int = 3,
        min_size: int = 0,
    ) -> TensorSpec:
        return TensorSpec(self.shape(min_rank, max_rank, min_size), self.choice(among))

    def axis(self, rank: int) -> int:
        """An axis of a tensor of this rank, counted from either end."""
        return self.integer(-rank, rank - 1)

    def broadcastable(self, shape: Sequence[int]) -> list[int]:
        """A shape that broadcasts to this one."""
        kept = shape[self.integer(0, len(shape)) :]
        return [self.choice([size, size, 1]) for size in kept]
