"""Where each record of a TFRecord file is, and reading records from there."""

import array
import struct
from collections.abc import Sequence

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.errors import BadArgumentError, DataLossError, OpError
from minitf._src.core.files import StaleIndexError
from minitf._src.formats.files.compression import HEAD_BYTES, compression_of
from minitf._src.formats.files.opening import Readable
from minitf._src.formats.files.streams import TRUNCATED
from minitf._src.formats.records.framing import (
    BAD_CHECKSUM,
    FRAME_BYTES,
    HEADER_BYTES,
    MOST_RECORD_BYTES,
    bad_length,
    crc32c,
    header_of,
    masked,
)

UNPACK_ADVICE = "A compressed file has no random access: unpack it, or leave out `random_access`."
_JOINT = struct.Struct("<I12s")  # One record's checksum, and the next one's header.
_BLOCK_BYTES = 2**20
_WORTH_A_READ, _WORTH_A_REQUEST = 2**12, 2**21  # Bytes. Shorter records are read, not hopped over.


def index_of(file: Readable) -> tuple[Array, Array]:
    """The offset after each record, and its stored checksum."""
    ends, checksums = array.array("q"), array.array("I")
    size, start, block, lengths = file.size, 0, b"", dict[bytes, int]()
    offset, header = 0, file.read_at(0, HEADER_BYTES)
    worth_hopping = _WORTH_A_REQUEST if file.is_remote else _WORTH_A_READ
    while offset < size:
        if (length := lengths.get(header)) is None:
            length = _checked_length(file, header, offset, len(ends))
            lengths = lengths if len(lengths) < 2**16 else {}
            lengths[header] = length
        if (end := offset + FRAME_BYTES + length) > size:
            raise _damage(file, len(ends), offset, TRUNCATED)
        if end + HEADER_BYTES > start + len(block):
            count = _JOINT.size if length > worth_hopping else _BLOCK_BYTES
            start, block = end - 4, file.read_at(end - 4, count)
            block += bytes(_JOINT.size * (len(block) < count))
        checksum, header = _JOINT.unpack_from(block, end - 4 - start)
        ends.append(offset := end)
        checksums.append(checksum)
    return np.array(ends, np.int64), np.array(checksums, np.uint32)


def _checked_length(file: Readable, header: bytes, offset: int, number: int) -> int:
    length = int.from_bytes(header[:8], "little")
    if header == header_of(length):
        if length > MOST_RECORD_BYTES:
            raise _damage(file, number, offset, f"{length:,} bytes is over the limit of 1 GiB.")
        return length
    if not offset and (found := compression_of(file.read_at(0, HEAD_BYTES))):
        raise BadArgumentError(f"{file.name} is {found} data. {UNPACK_ADVICE}")
    if file.size - offset < HEADER_BYTES:
        raise _damage(file, number, offset, TRUNCATED)
    raise _damage(file, number, offset, bad_length(offset))


def _damage(file: Readable, number: int, offset: int, problem: str) -> DataLossError:
    return DataLossError(f"{file.name}, record {number} at offset {offset}: {problem}")


def read_run(file: Readable, starts: list[int], stops: list[int]) -> list[bytes]:
    """The bytes of neighbouring records, unchecked. The offsets are those of their frames."""
    first = starts[0] + HEADER_BYTES
    data = file.read_at(first, stops[-1] - 4 - first)
    if len(starts) == 1:
        return [data]
    pairs = zip(starts, stops, strict=True)
    return [data[start - starts[0] : stop - 4 - first] for start, stop in pairs]


def checksums_of(records: Sequence[bytes]) -> Array:
    return masked(np.fromiter(map(crc32c(), records), np.uint32, len(records)))


def why_unlike(file: Readable, number: int, start: int, stop: int, checksum: int) -> OpError:
    """The error for a record whose bytes do not have the checksum that was indexed."""
    if file.read_at(stop - 4, 4) != checksum.to_bytes(4, "little"):
        return StaleIndexError.of(f"{file.name}, at record {number},")
    return _damage(file, number, start, BAD_CHECKSUM)
