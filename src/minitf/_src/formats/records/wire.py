"""The lists of values in many serialized Examples at once, read from the wire format by NumPy.

All records advance together, one field at a time, so Python's cost does not grow with their
number. Only the layout that protobuf's own writers produce is understood here. Anything else,
valid or not, sends the chunk to `lists.py`.
"""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs, spans
from minitf._src.core.arrays import Array, objects
from minitf._src.core.dtypes import DType
from minitf._src.core.loops import byte_at, loop
from minitf._src.core.packed import PADDING, Heap, Packed, TooLongToPackError
from minitf._src.formats.records.lists import Lists, Wanted, feature_lists, step_lists
from minitf._src.formats.records.varints import read_varints
from minitf._src.formats.strings.index import StringIndex

_FEW = 32  # Below this many records, protobuf is quicker.
_LARGE = 2**20  # Bytes, above which it is not, since it copies them four times.
# The tags of fields 1, 2 and 3 when a length follows them.
_FIRST, _SECOND, _THIRD = 0x0A, 0x12, 0x1A
_LIST_TAGS = {dtypes.string: _FIRST, dtypes.float32: _SECOND, dtypes.int64: _THIRD}


class UnusualLayoutError(Exception):
    """The records are for protobuf to read."""


def find_lists(records: Sequence[bytes], wanted: Wanted) -> list[Lists]:
    """`lists.feature_lists`, by the quickest way."""
    if len(records) >= _FEW or sum(map(len, records)) > _LARGE:
        with contextlib.suppress(UnusualLayoutError, TooLongToPackError):
            return Wire(records).feature_lists(wanted)
    return feature_lists(records, wanted)


def find_spans(records: Sequence[bytes], wanted: Wanted, heap: Heap) -> list[Lists] | None:
    """`find_lists`, with strings as spans in the heap. None if the records are for protobuf."""
    with contextlib.suppress(UnusualLayoutError):
        return Wire(records, heap).feature_lists(wanted)
    return None


def find_steps(records: Sequence[bytes], wanted: Wanted) -> list[tuple[Lists, Lists]]:
    """`lists.step_lists`, by the quickest way."""
    if len(records) >= _FEW // 4:
        with contextlib.suppress(UnusualLayoutError, TooLongToPackError):
            return Wire(records).step_lists(wanted)
    return step_lists(records, wanted)


def _all(condition: Array) -> bool:
    return np.count_nonzero(condition) == len(condition)  # A fifth of the cost of `.all()`.


def _require(condition: Array) -> None:
    if not _all(condition):
        raise UnusualLayoutError


class Wire:
    """Records end to end. Messages, and fields' payloads, are two arrays: starts and stops."""

    def __init__(self, records: Sequence[bytes], heap: Heap | None = None) -> None:
        self.text, self.count, self.heap = b"".join([*records, PADDING]), len(records), heap
        self.bytes = np.frombuffer(self.text, np.uint8)
        sizes = np.fromiter(map(len, records), np.int64, len(records))
        ends = sizes.cumsum()
        # For fields 1 and 2, which records have it, and where. Only a SequenceExample has both.
        self.maps, starts = {}, ends - sizes
        for tag in (_FIRST, _SECOND):
            owners = ((starts < ends) & (self.bytes.take(starts, mode="clip") == tag)).nonzero()[0]
            payloads, stops = self.field(tag, starts[owners], ends[owners])
            self.maps[tag], starts[owners] = (owners, payloads, stops), stops
        _require(starts == ends)

    def feature_lists(self, wanted: Wanted) -> list[Lists]:
        """Features of one dtype are read together, as if one feature of more records."""
        places, found = self.look_up(_FIRST, wanted), dict[int, Lists]()
        for dtype in {dtype for _, dtype in wanted}:
            group = [index for index, (_, own) in enumerate(wanted) if own is dtype]
            values, *rest = self.feature(dtype, *np.hstack([places[index] for index in group]))
            counts, is_present = (each.reshape(len(group), self.count) for each in rest)
            parts = runs.cut(values, runs.splits_of(counts.sum(1)))
            found.update(zip(group, map(Lists, parts, counts, is_present), strict=True))
        return [found[index] for index in range(len(wanted))]

    def step_lists(self, wanted: Wanted) -> list[tuple[Lists, Lists]]:
        found = []
        for (_, dtype), (starts, stops) in zip(wanted, self.look_up(_SECOND, wanted), strict=True):
            lengths, *features = self.items_in_order(starts, stops)
            steps = self.feature(dtype, *features)
            found.append((steps, Lists(steps.counts, lengths, stops > 0)))
        return found

    def look_up(self, tag: int, wanted: Wanted) -> list[Array]:
        """Where the map of each record has each key's value, or zeros if it has none."""
        owners, starts, stops = self.maps[tag]
        maps, starts, stops = self.repeated_field(starts, stops)
        key_starts, key_stops = self.field(_FIRST, starts, stops)
        starts, stops = self.last_field(_SECOND, key_stops, stops)

        keys = tuple(dict.fromkeys(key for key, _ in wanted))
        # Other keys go in a spare last row. Of a repeated key the last wins, as in protobuf.
        places = np.zeros((2, len(keys) + 1, self.count), np.int64)
        numbers = _index(keys).find(Packed.at(self.text, key_starts, key_stops - key_starts))
        cells = numbers * self.count + owners[maps]
        places[0].ravel()[cells], places[1].ravel()[cells] = starts, stops
        return [places[:, keys.index(key)] for key, _ in wanted]

    def field(self, tag: int, starts: Array, limits: Array) -> tuple[Array, Array]:
        """The payloads of the fields that begin at `starts`."""
        if not len(starts):
            return starts, limits
        if _read_fields.pays(len(starts)):
            found = np.array([starts, limits], np.int64)
            if _read_fields(self.bytes, tag, len(starts), found):
                raise UnusualLayoutError
            return found[0], found[1]
        _require(self.bytes.take(starts, mode="clip") == tag)
        sizes = self.bytes.take(starts + 1, mode="clip").astype(np.int64)
        starts, shift = starts + 2, 7
        while np.count_nonzero(goes_on := sizes >> shift):
            if shift == 28:
                raise UnusualLayoutError
            # The next byte takes the place of the bit that announced it.
            following = self.bytes.take(starts, mode="clip")
            sizes += (goes_on * following - goes_on) << shift
            starts += goes_on
            shift += 7
        stops = starts + sizes
        _require(stops <= limits)
        return starts, stops

    def last_field(self, tag: int, starts: Array, limits: Array) -> tuple[Array, Array]:
        starts, stops = self.field(tag, starts, limits)
        _require(stops == limits)
        return starts, stops

    def repeated_field(self, starts: Array, limits: Array) -> tuple[Array, Array, Array]:
        """Which message each item of field 1 is in, and its payload. First items come first."""
        items: list[tuple[Array, Array, Array]] = []
        messages, count = np.arange(len(starts)), 0
        while True:
            if not _all(has_more := starts < limits):
                messages, starts, limits = messages[has_more], starts[has_more], limits[has_more]
            if len(items) == 1 and not len(messages):
                return items[0]
            if items and not len(messages):
                owners, starts, stops = map(np.concatenate, zip(*items, strict=True))
                return owners, starts, stops
            payloads, starts = self.field(_FIRST, starts, limits)
            items.append((messages, payloads, starts))
            count += len(messages)
            if len(items) > 2 * _FEW + count // 8:  # A few long records hold up the rest.
                raise UnusualLayoutError

    def items_in_order(self, starts: Array, limits: Array) -> tuple[Array, Array, Array]:
        """How many items of field 1 each message has, and their payloads, message by message."""
        messages, payloads, stops = self.repeated_field(starts, limits)
        order = messages.argsort(kind="stable")
        return np.bincount(messages, minlength=len(starts)), payloads[order], stops[order]

    def feature(self, dtype: DType, starts: Array, stops: Array) -> Lists:
        is_present, counts = starts < stops, np.zeros(len(starts), np.int64)
        records = is_present.nonzero()[0]
        starts, stops = self.last_field(_LIST_TAGS[dtype], starts[records], stops[records])
        if dtype is dtypes.string:
            counts[records], starts, stops = self.items_in_order(starts, stops)
            strings = Packed.at(self.text, starts, stops - starts)
            values = self.heap.add(strings) if self.heap else strings.unpacked
            return Lists(values, counts, is_present)
        has_values = starts < stops
        starts, stops = self.last_field(_FIRST, starts[has_values], stops[has_values])
        read = _read_floats if dtype is dtypes.float32 else read_varints
        if (found := read(self.text, starts, stops)) is None:
            raise UnusualLayoutError
        values, counts[records[has_values]] = found
        return Lists(values, counts, is_present)


@loop(40)
def _read_fields(b: Any, text: Any, tag: Any, count: Any, edges: Any) -> Any:
    """`Wire.field`, from a row of starts and one of limits to one of payloads and one of stops."""
    is_bad = b.cell(False)
    for i in b.range(count):
        start, limit = b.load(edges, i), b.load(edges, count + i)
        place, size, shift = b.cell(start + 1), b.cell(0), b.cell(0)
        with b.repeat() as go_on_if:  # The text's padding is longer than any length.
            code = byte_at(b, text + place.value).astype(np.int64)
            size.value |= (code & 0x7F) << shift.value
            place.value, shift.value = place.value + 1, shift.value + 7
            go_on_if((code > 0x7F) & (shift.value < 35))
        stop = place.value + size.value
        is_bad.value |= (byte_at(b, text + start) != tag) | (shift.value > 28) | (stop > limit)
        b.store(edges, i, place.value)
        b.store(edges, count + i, stop)
    return is_bad.value.astype(np.int64)


@functools.lru_cache(64)
def _index(keys: tuple[str, ...]) -> StringIndex:
    return StringIndex(objects([key.encode() for key in keys]))


def _read_floats(text: bytes, starts: Array, stops: Array) -> tuple[Array, Array] | None:
    counts, spare = np.divmod(stops - starts, 4)
    if spare.any():
        return None
    return spans.joined(text, starts, stops).view("<f4").astype(np.float32, copy=False), counts
