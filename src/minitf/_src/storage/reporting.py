"""Holders that tell a restored checkpoint of what is put in them later, as a Module does."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any, Self

from minitf._src.functions.module import AWAITED, Module


def _report(holder: Any, key: Any, value: Any) -> None:
    if (restore := AWAITED.get(id(holder))) is not None:
        restore(key, value)


class ReportingObject:
    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        _report(self, name, value)


class ReportingList(list[Any]):
    def append(self, value: Any) -> None:
        super().append(value)
        _report(self, len(self) - 1, value)

    def extend(self, values: Iterable[Any]) -> None:
        for value in values:
            self.append(value)

    def __iadd__(self, values: Iterable[Any]) -> Self:  # type: ignore[misc]
        self.extend(list(values))
        return self

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value)
        if not isinstance(index, slice):
            _report(self, index % len(self), value)


ReportingList.__name__ = "list"  # Nests compare containers by name, and it stands in for one.


class ReportingDict(dict[Any, Any]):
    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        _report(self, key, value)

    def update(self, *others: Any, **named: Any) -> None:
        for key, value in dict(*others, **named).items():
            self[key] = value

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        self.update(other)
        return self

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]


class ReportingOrderedDict(ReportingDict, OrderedDict[Any, Any]):
    pass


class ReportingDefaultDict(ReportingDict, defaultdict[Any, Any]):
    pass


REPORTING = Module | ReportingObject | ReportingList | ReportingDict
_REPLACEMENTS: dict[type, type] = {
    list: ReportingList,
    dict: ReportingDict,
    OrderedDict: ReportingOrderedDict,
    defaultdict: ReportingDefaultDict,
}


def items_of(holder: Any) -> Any:
    return holder if isinstance(holder, list | dict) else vars(holder)


def make_reporting(holder: Any, key: Any) -> None:
    """Replace a plain list or dict in the holder by one that reports, without reporting that."""
    items = items_of(holder)
    if kind := _REPLACEMENTS.get(type(old := items[key])):
        new = kind(old.default_factory, old) if isinstance(old, defaultdict) else kind(old)
        plain: Any = list if isinstance(items, list) else dict
        plain.__setitem__(items, key, new)
