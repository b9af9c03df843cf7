"""Protobuf messages of the user's own types, found from their descriptors."""

import functools
from collections.abc import Sequence
from typing import Any

from minitf._src.core.missing import import_extra


def _protobuf(module: str) -> Any:
    return import_extra(f"google.protobuf.{module}", "records")


def imported_descriptors(message_type: str) -> bytes:
    """The serialized FileDescriptorSet for a type whose generated module is imported."""
    found = _protobuf("descriptor_pb2").FileDescriptorSet()

    def add(file: Any) -> None:
        if all(file.name != each.name for each in found.file):
            for needed in file.dependencies:
                add(needed)
            file.CopyToProto(found.file.add())

    try:
        add(_protobuf("descriptor_pool").Default().FindMessageTypeByName(message_type).file)
    except KeyError:
        raise ValueError(
            f"No imported module defines {message_type}: import it, or give `descriptor_source`."
        ) from None
    return found.SerializeToString()


@functools.lru_cache(64)
def described_class(descriptors: bytes, message_type: str) -> Any:
    """The class of that type in a serialized FileDescriptorSet."""
    pool = _protobuf("descriptor_pool").DescriptorPool()
    try:
        for file in _protobuf("descriptor_pb2").FileDescriptorSet.FromString(descriptors).file:
            pool.Add(file)
        return _protobuf("message_factory").GetMessageClass(
            pool.FindMessageTypeByName(message_type)
        )
    except (_protobuf("message").DecodeError, KeyError, TypeError) as error:
        raise ValueError(f"The descriptors do not define {message_type}: {error}") from None


def fields_named(kind: Any, names: Sequence[str]) -> list[Any]:
    fields = kind.DESCRIPTOR.fields_by_name
    if unknown := [name for name in names if name not in fields]:
        raise ValueError(f"{kind.DESCRIPTOR.full_name} has no field {unknown[0]!r}.")
    return [fields[name] for name in names]


def field_values(kind: Any, fields: Sequence[Any], data: bytes, is_text: bool) -> list[list[Any]]:
    """What one message holds in each field. Strings and inner messages come as bytes."""
    try:
        message = _protobuf("text_format").Parse(data, kind()) if is_text else kind.FromString(data)
    except (
        _protobuf("message").DecodeError,
        _protobuf("text_format").ParseError,
        UnicodeDecodeError,
        RecursionError,
    ):
        raise ValueError(f"Could not parse {data[:40]!r} as {kind.DESCRIPTOR.full_name}.") from None
    present = dict(message.ListFields())
    return [_items(field, present[field]) if field in present else [] for field in fields]


def _items(field: Any, held: Any) -> list[Any]:
    if field.message_type is not None and field.message_type.GetOptions().map_entry:
        entry = _protobuf("message_factory").GetMessageClass(field.message_type)
        held = [entry(key=key, value=held[key]) for key in sorted(held)]
    is_one = isinstance(held, str | bytes | int | float | _protobuf("message").Message)
    items = [held] if is_one else held
    if field.message_type is not None:
        return [item.SerializePartialToString(deterministic=True) for item in items]
    return [item.encode() if isinstance(item, str) else item for item in items]


def default_of(field: Any) -> Any:
    """What stands where a message has fewer values than another, if the field declares it."""
    value = field.default_value if field.has_default_value else None
    return value.encode() if isinstance(value, str) else value
