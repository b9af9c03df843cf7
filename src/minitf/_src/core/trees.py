"""A mapping from indices whose changed copy shares all but a few small nodes with it."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

Value = TypeVar("Value")
_BITS = 5
_LAST = 2**_BITS - 1


class Tree(Mapping[int, Value]):
    """Dicts within dicts, each keyed by one digit of the index. No value is None."""

    __slots__ = ("_count", "_root", "_shift")

    def __init__(self, root: dict[int, Any] | None = None, shift: int = 0, count: int = 0) -> None:
        self._root, self._count = root or {}, count
        self._shift = shift  # How many bits of an index are left below the root's digit.

    def get(self, index: int, default: Any = None) -> Any:
        node = self._root.get(index >> self._shift)
        for shift in range(self._shift - _BITS, -1, -_BITS):
            node = node and node.get(index >> shift & _LAST)
        return default if node is None else node

    def with_item(self, index: int, value: Value) -> "Tree[Value]":
        root, top = self._root, self._shift
        while index >> top > _LAST:
            root, top = {0: root} if root else {}, top + _BITS
        root = node = dict(root)
        for shift in range(top, 0, -_BITS):
            child = dict(node.get(digit := index >> shift & _LAST, ()))
            node[digit], node = child, child
        is_new = index & _LAST not in node
        node[index & _LAST] = value
        return Tree(root, top, self._count + is_new)

    def __getitem__(self, index: int) -> Value:
        if (value := self.get(index)) is None:
            raise KeyError(index)
        return value

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        level = list(self._root.items())
        for _ in range(self._shift // _BITS):
            level = [(high << _BITS | low, x) for high, node in level for low, x in node.items()]
        return (index for index, _ in level)
