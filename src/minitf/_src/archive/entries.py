"""What an entry of `schema.py` says, and how it turns an object into fields and back."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

from minitf._src.core.savable import CLASSES, Savable, class_name, is_ours

ENTRIES: dict[str, "Entry"] = {}  # By the name in files.
_BY_CLASS_NAME: dict[str, "Entry"] = {}


class Built:
    """A default that is itself a stored object."""

    def __init__(self, name: str, **fields: Any) -> None:
        self.name, self.fields = name, fields


class Many(NamedTuple):
    """In the form of a state: a list of any length."""

    item: Any


class Either(NamedTuple):
    """In the form of a state: one or the other."""

    one: Any
    other: Any


class Entry:
    def __init__(self, name: str, fields: str, defaults: Mapping[str, Any]) -> None:
        self.name = self.class_name = name
        self.fields, self._defaults = fields.split(), defaults
        self.also()

    def also(
        self,
        now: str | None = None,
        renamed: Mapping[str, str] | None = None,
        unhashed: str = "",
        has_identity: bool = False,
        state: Any = None,
        state_of: str | None = None,
    ) -> Self:
        """Say more of the entry.

        `now` and `renamed` give today's names of the class and of its fields. Fingerprints leave
        out the `unhashed` fields, and tell equal objects apart if they have identity. `state` is
        the form of a stage's cursor state: None, a type, a stored name, `Many`, `Either`, a list
        or tuple of forms, or `{key form: value form}`. `state_of` is the field that holds the
        stage whose state this object keeps.
        """
        self.class_name = now or self.name
        self.attributes = {field: (renamed or {}).get(field, field) for field in self.fields}
        self.unhashed, self.has_identity = unhashed.split(), has_identity
        self.state, self.state_of = state, state_of
        if now:
            _BY_CLASS_NAME[now] = self
        return self

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {
            field: ENTRIES[value.name].build(value.fields) if isinstance(value, Built) else value
            for field, value in self._defaults.items()
        }

    def values(self, stored_object: Savable) -> Iterator[tuple[str, Any, bool]]:
        """Each field, its value, and whether that is the default, which files leave out."""
        self._check_state(stored_object)
        for field, attribute in self.attributes.items():
            value = getattr(stored_object, attribute)
            yield field, value, field in self.defaults and _is_same(value, self.defaults[field])

    def build(self, fields: Mapping[str, Any]) -> Any:
        given = {f: x.copy() if type(x) in (list, dict) else x for f, x in self.defaults.items()}
        given.update(fields)
        if odd := given.keys() ^ self.attributes.keys():
            raise ValueError(f"its {self.name} has, or lacks, the field {min(odd)!r}")
        built = CLASSES[self.class_name](**{self.attributes[f]: x for f, x in given.items()})
        self._check_state(built)
        return built

    def _check_state(self, holder: Any) -> None:
        if self.state_of and is_ours(kind := type(getattr(holder, self.state_of))):
            stage = entry_of(kind)
            if stage is None or not _has_form(holder.state, stage.state):
                raise ValueError(f"{holder.state!r:.80} is not the state of a {kind.__name__}")


def stored(name: str, fields: str = "", /, **defaults: Any) -> Entry:
    ENTRIES[name] = _BY_CLASS_NAME[name] = Entry(name, fields, defaults)
    return ENTRIES[name]


def entry_of(kind: type) -> Entry | None:
    """None for a class of minitf's that no file holds. A user's own is stored as it is defined."""
    if is_ours(kind):
        return _BY_CLASS_NAME.get(kind.__name__)
    fields = [field for field in dataclasses.fields(kind) if field.init]
    defaults = {f.name: f.default for f in fields if f.default is not dataclasses.MISSING}
    entry = Entry(class_name(kind), " ".join(field.name for field in fields), defaults)
    return entry.also(unhashed=" ".join(field.name for field in fields if not field.compare))


def entry_named(name: str) -> Entry | None:
    """None unless its class has been defined."""
    if name in ENTRIES:
        return ENTRIES[name] if ENTRIES[name].class_name in CLASSES else None
    return entry_of(CLASSES[name]) if name in CLASSES and "." in name else None


def _is_same(value: Any, default: Any) -> bool:
    if value is default or type(value) is not type(default):
        return value is default
    is_comparable = not isinstance(value, tuple | list | dict) or len(value) == len(default)
    return is_comparable and repr(value) == repr(default)  # Unlike ==, it tells 1 from True.


def _has_form(value: Any, form: Any) -> bool:
    match form:
        case None:
            return value is None
        case str():
            return type(value).__name__ == ENTRIES[form].class_name
        case Either(one, other):
            return _has_form(value, one) or _has_form(value, other)
        case Many(item):
            return isinstance(value, list) and all(_has_form(each, item) for each in value)
        case list() | tuple():
            is_alike = type(value) is type(form) and len(value) == len(form)
            return is_alike and all(map(_has_form, value, form))
        case dict():
            pair = tuple(*form.items())
            return isinstance(value, dict) and all(_has_form(each, pair) for each in value.items())
    return isinstance(value, form)
