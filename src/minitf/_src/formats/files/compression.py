"""GZIP and ZLIB: naming them, recognising them, and undoing them a piece at a time."""

import contextlib
import re
import zlib
from collections.abc import Iterator
from typing import Any

from minitf._src.core.errors import BadArgumentError

# What zlib's `wbits` adds to the window size to choose each format.
FORMAT_BITS = {"GZIP": 16, "ZLIB": 0}
HEAD_BYTES = 4096  # How much of a file tells its format.
_PIECE_BYTES = 2**18
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def compression_named(name: Any) -> str:
    """A `compression_type` argument as "GZIP", "ZLIB" or the empty string."""
    text = name.decode(errors="replace") if isinstance(name, bytes) else name
    if text not in (None, "", *FORMAT_BITS):
        raise BadArgumentError(f'`compression_type` must be "GZIP", "ZLIB" or "", not {text!r}.')
    return text or ""


def compression_of(head: bytes) -> str:
    """The compression of a file that begins with these bytes, or the empty string."""
    if head.startswith(b"\x1f\x8b\x08"):
        return "GZIP"
    trial = zlib.decompressobj()
    try:
        trial.decompress(head[:HEAD_BYTES])
    except zlib.error:
        return ""
    if trial.eof:  # The checksum was right.
        return "ZLIB"
    # Text that repeats can inflate without end, but lacks the control bytes of compressed data.
    return "ZLIB" if len(head) >= HEAD_BYTES and _CONTROL_BYTE.search(head, 0, HEAD_BYTES) else ""


def inflated(pieces: Iterator[bytes], compression: str) -> Iterator[bytes]:
    """The plain bytes in pieces of bounded size. Raises zlib.error after the last good byte."""
    inflater = None
    for piece in pieces:
        while piece:
            inflater = inflater or zlib.decompressobj(zlib.MAX_WBITS + FORMAT_BITS[compression])
            before = inflater.copy()
            try:
                yield inflater.decompress(piece, _PIECE_BYTES)
            except zlib.error:
                yield _salvaged(before, piece)
                raise
            piece = inflater.unconsumed_tail
            if inflater.eof:  # Another member may follow, as after `cat a.gz b.gz`.
                piece, inflater = inflater.unused_data, None
    if inflater:
        yield inflater.flush()
        if not inflater.eof:
            raise zlib.error("the file is cut short")


def _salvaged(inflater: Any, piece: bytes) -> bytes:
    """What comes before the damage, which a call that fails does not return."""
    parts = []
    with contextlib.suppress(zlib.error):
        for index in range(len(piece)):
            parts.append(inflater.decompress(piece[index : index + 1]))
    return b"".join(parts)
