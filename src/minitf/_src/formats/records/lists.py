"""The lists of values in serialized Examples, found by protobuf one record at a time.

This is the reference. It reads whatever `wire.py` passes up, and words every error.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.dtypes import DType
from minitf._src.formats.records.messages import parse_message

LIST_FIELDS = {
    dtypes.string: "bytes_list",
    dtypes.float32: "float_list",
    dtypes.int64: "int64_list",
}
Wanted = Sequence[tuple[str, DType]]


class Lists(NamedTuple):
    """One feature of many records: all its values end to end, and how many each record has."""

    values: Array
    counts: Array
    is_present: Array


def feature_lists(records: Sequence[bytes], wanted: Wanted) -> list[Lists]:
    """Each wanted feature of the Examples, or of the contexts of SequenceExamples."""
    maps = [parse_message("ShallowExample", r, "an Example").features.entries for r in records]
    return [
        _lists([_parsed("Feature", entries, key) for entries in maps], key, dtype)
        for key, dtype in wanted
    ]


def step_lists(records: Sequence[bytes], wanted: Wanted) -> list[tuple[Lists, Lists]]:
    """For each wanted feature list, a list for each step, and the steps of each record."""
    messages = (parse_message("ShallowSequenceExample", r, "a SequenceExample") for r in records)
    maps, found = [message.features.entries for message in messages], []
    for key, dtype in wanted:
        held = [_parsed("FeatureList", entries, key) for entries in maps]
        steps = _lists([step for each in held if each for step in each.feature], key, dtype)
        lengths = np.array([len(each.feature) if each else 0 for each in held], np.int64)
        found.append((steps, Lists(steps.counts, lengths, _are_given(held))))
    return found


def _parsed(kind: str, entries: Any, key: str) -> Any:
    return parse_message(kind, entries[key], f"the feature {key!r}") if key in entries else None


def _are_given(items: Sequence[Any]) -> Array:
    return np.array([item is not None for item in items], bool)


def _lists(features: Sequence[Any], key: str, dtype: DType) -> Lists:
    expected = LIST_FIELDS[dtype]
    held: list[Any] = []
    for feature in features:
        kind = feature and feature.WhichOneof("kind")
        if kind not in (None, expected):
            found = next(each for each, field in LIST_FIELDS.items() if field == kind)
            raise ValueError(
                f"Key: {key}. Data types don't match: the record has {found.name}, but "
                f"{dtype.name} was asked for."
            )
        held.append(kind and getattr(feature, kind))
    counts = np.array([len(each.value) if each else 0 for each in held], np.int64)
    given = [each for each in held if each]
    if dtype is dtypes.float32:
        values = np.frombuffer(b"".join(map(_float_bytes, given)), "<f4").astype(np.float32)
    else:
        items = [item for each in given for item in each.value[:]]
        values = objects(items) if dtype is dtypes.string else np.array(items, np.int64)
    return Lists(values, counts, _are_given(held))


def _float_bytes(float_list: Any) -> bytes:
    """The packed values, which is quicker than a Python float for each and keeps NaNs' bits."""
    float_list.DiscardUnknownFields()
    packed = float_list.SerializeToString()
    return packed[len(packed) - 4 * len(float_list.value) :]
