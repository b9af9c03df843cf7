"""The lists of values in many serialized Examples at once, read from the wire format by NumPy.

All records advance together, one field at a time, so Python's cost does not grow with their
number. Only the layout that protobuf's own writers produce is understood here. Anything else,
valid or not, sends the chunk to `lists.py`.
"""

import contextlib
from collections.abc import Sequence

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.formats.files import spans
from minitf._src.formats.records.lists import Lists, Wanted, feature_lists, step_lists

_FEW = 32  # Below this many records, protobuf is quicker.
# The tags of fields 1, 2 and 3 when a length follows them.
_FIRST, _SECOND, _THIRD = 0x0A, 0x12, 0x1A
_LIST_TAGS = {dtypes.string: _FIRST, dtypes.float32: _SECOND, dtypes.int64: _THIRD}
_MORE = 0x80  # Set in each byte of a varint but its last.


class UnusualLayoutError(Exception):
    """The records are for protobuf to read."""


def find_lists(records: Sequence[bytes], wanted: Wanted) -> list[Lists]:
    """`lists.feature_lists`, by the quickest way."""
    if len(records) >= _FEW:
        with contextlib.suppress(UnusualLayoutError):
            return Wire(records).feature_lists(wanted)
    return feature_lists(records, wanted)


def find_steps(records: Sequence[bytes], wanted: Wanted) -> list[tuple[Lists, Lists]]:
    """`lists.step_lists`, by the quickest way."""
    if len(records) >= _FEW // 4:
        with contextlib.suppress(UnusualLayoutError):
            return Wire(records).step_lists(wanted)
    return step_lists(records, wanted)


def _all(condition: Array) -> bool:
    return np.count_nonzero(condition) == len(condition)  # A fifth of the cost of `.all()`.


def _require(condition: Array) -> None:
    if not _all(condition):
        raise UnusualLayoutError


class Wire:
    """Records end to end. Messages, and fields' payloads, are two arrays: starts and stops."""

    def __init__(self, records: Sequence[bytes]) -> None:
        self.text, self.count = b"".join(records) or b"\0", len(records)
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
        found = zip(wanted, self.look_up(_FIRST, wanted), strict=True)
        return [self.feature(dtype, starts, stops) for (_, dtype), (starts, stops) in found]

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

        keys = list(dict.fromkeys(key for key, _ in wanted))
        # Other keys go in a spare last row. Of a repeated key the last wins, as in protobuf.
        places = np.zeros((2, len(keys) + 1, self.count), np.int64)
        cells = self.key_numbers(keys, key_starts, key_stops) * self.count + owners[maps]
        places[0].ravel()[cells], places[1].ravel()[cells] = starts, stops
        return [places[:, keys.index(key)] for key, _ in wanted]

    def field(self, tag: int, starts: Array, limits: Array) -> tuple[Array, Array]:
        """The payloads of the fields that begin at `starts`."""
        if not len(starts):
            return starts, limits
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

    def key_numbers(self, keys: Sequence[str], starts: Array, stops: Array) -> Array:
        """The index in `keys` of each entry's key, or -1."""
        encoded, sizes = [key.encode() for key in keys], stops - starts
        numbers = np.full(len(starts), -1)
        for size in set(map(len, encoded)):
            entries = (sizes == size).nonzero()[0]
            known = sorted((key, number) for number, key in enumerate(encoded) if len(key) == size)
            if not size:
                numbers[entries] = known[0][1]
            elif len(entries):
                names, their_numbers = map(np.array, zip(*known, strict=True))
                found = spans.windows(self.text, f"S{size}")[starts[entries]]
                nearest = names[:-1].searchsorted(found)
                numbers[entries] = np.where(names[nearest] == found, their_numbers[nearest], -1)
        return numbers

    def feature(self, dtype: DType, starts: Array, stops: Array) -> Lists:
        is_present, counts = starts < stops, np.zeros(len(starts), np.int64)
        records = is_present.nonzero()[0]
        starts, stops = self.last_field(_LIST_TAGS[dtype], starts[records], stops[records])
        if dtype is dtypes.string:
            counts[records], starts, stops = self.items_in_order(starts, stops)
            return Lists(spans.cut(self.text, starts, stops), counts, is_present)
        has_values = starts < stops
        starts, stops = self.last_field(_FIRST, starts[has_values], stops[has_values])
        decode = _floats if dtype is dtypes.float32 else _varints
        packed = spans.joined(self.text, starts, stops)
        values, counts[records[has_values]] = decode(packed, stops - starts)
        return Lists(values, counts, is_present)


def _floats(packed: Array, sizes: Array) -> tuple[Array, Array]:
    _require(sizes % 4 == 0)
    return packed.view("<f4").astype(np.float32, copy=False), sizes // 4


def _varints(packed: Array, sizes: Array) -> tuple[Array, Array]:
    if _all(is_last := packed < _MORE):
        return packed.astype(np.int64), sizes
    splits = runs.splits_of(sizes)
    _require(is_last[splits[1:][sizes > 0] - 1])
    lasts = np.flatnonzero(is_last)
    widths = np.diff(lasts, prepend=-1)
    _require((widths < 10) | ((widths == 10) & (packed[lasts] <= 1)))
    values = packed[lasts].astype(np.int64)
    longer, back = np.flatnonzero(widths > 1), 1
    while len(longer):  # The last byte is the most significant.
        values[longer] = values[longer] << 7 | packed[lasts[longer] - back] & (_MORE - 1)
        back += 1
        longer = longer[widths[longer] > back]
    return values, np.diff(lasts.searchsorted(splits))
