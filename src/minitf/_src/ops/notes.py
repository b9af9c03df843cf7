"""Attributes on tensors, which have no room for any."""

import weakref
from typing import Any


class Note:
    """An attribute that only some tensors have. It is kept by the tensor's id while that lives."""

    def __init__(self, if_missing: str) -> None:
        self._if_missing, self._by_id = if_missing, dict[int, Any]()

    def __get__(self, tensor: Any, kind: type | None = None) -> Any:
        if tensor is None:
            return self
        if id(tensor) not in self._by_id:
            raise AttributeError(self._if_missing)
        return self._by_id[id(tensor)]

    def __set__(self, tensor: Any, value: Any) -> None:
        self._by_id[id(tensor)] = value
        weakref.finalize(tensor, self._by_id.pop, id(tensor), None)
