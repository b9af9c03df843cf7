"""The TFRecord format. A record is its length, a checksum of that, its bytes, and theirs."""

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import spans
from minitf._src.core.missing import import_extra
from minitf._src.formats.files.streams import ByteStream

MOST_RECORD_BYTES = 2**30
_LENGTH, _CHECKSUM = struct.Struct("<Q"), struct.Struct("<I")
HEADER_BYTES = _LENGTH.size + _CHECKSUM.size
FRAME_BYTES = HEADER_BYTES + _CHECKSUM.size
BAD_CHECKSUM = "corrupted record: its bytes do not match their checksum."


def bad_length(offset: int) -> str:
    doubt = "" if offset else " Is this a TFRecord file?"
    return f"corrupted record: its length does not match its checksum.{doubt}"


@functools.cache
def crc32c() -> Callable[[bytes], int]:
    return import_extra("google_crc32c", "records").value


def masked(crc: Any) -> Any:
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def header_of(length: int) -> bytes:
    packed = _LENGTH.pack(length)
    return packed + _CHECKSUM.pack(masked(crc32c()(packed)))


def framed(record: bytes) -> bytes:
    return b"".join([header_of(len(record)), record, _CHECKSUM.pack(masked(crc32c()(record)))])


def take_records(stream: ByteStream, size: int) -> list[bytes]:
    """The sound records in about `size` bytes, or none at the end. Raises if the next is bad."""
    if not stream.peek(1):
        stream.check()
        return []
    first_size = FRAME_BYTES + _checked_length(stream)
    size = max(size // first_size, 1) * first_size  # If they are alike, none is cut and copied.
    data = stream.peek(size)
    if len(data) < first_size:
        raise stream.cut_short()

    records, offset, last = [], 0, min(len(data), size) - FRAME_BYTES
    length_at = _LENGTH.unpack_from
    while offset <= last and (end := offset + length_at(data, offset)[0]) <= last:
        records.append(data[offset + HEADER_BYTES : end + HEADER_BYTES])
        offset = end + FRAME_BYTES

    count, crc = len(records), crc32c()
    lengths = np.fromiter(map(len, records), "<i8", count)
    ends = np.cumsum(lengths + FRAME_BYTES)
    distinct, which = np.unique(lengths, return_inverse=True)
    of_lengths = np.fromiter(map(crc, distinct.view("V8").tolist()), np.uint32)[which]
    of_records = np.fromiter(map(crc, records), np.uint32, count)
    stored = spans.windows(data, "<u4")
    is_sound = (stored[ends - lengths - 2 * _CHECKSUM.size] == masked(of_lengths)) & (
        stored[ends - _CHECKSUM.size] == masked(of_records)
    )
    if not is_sound.all():
        del records[is_sound.argmin() :]
    if not records:
        raise stream.damage(BAD_CHECKSUM)
    stream.advance(int(ends[len(records) - 1]))
    return records


def _checked_length(stream: ByteStream) -> int:
    """The length of the next record, once it is safe to read that much."""
    header = stream.peek(HEADER_BYTES)[:HEADER_BYTES]
    length = int.from_bytes(header[: _LENGTH.size], "little")
    if header != header_of(length):
        if not stream.offset:
            stream.check_is_plain()
        if len(header) < HEADER_BYTES:
            raise stream.cut_short()
        raise stream.damage(bad_length(stream.offset))
    if len(stream.peek(0)) < length + FRAME_BYTES:
        on_disk = stream.size_on_disk()
        if on_disk is not None and stream.offset + length + FRAME_BYTES > on_disk:
            raise stream.cut_short()
        if length > MOST_RECORD_BYTES:
            raise stream.damage(f"a record of {length:,} bytes is over the limit of 1 GiB.")
    return length
