"""Text files: how they begin, and their whole lines."""

import codecs

from minitf._src.core.errors import InvalidArgumentError
from minitf._src.formats.files.streams import ByteStream

MOST_LINE_BYTES = 2**27
_FIRST_LINE_BYTES = 2**16

_NOT_TEXT = {
    codecs.BOM_UTF16_LE: ("UTF-16", "Save it as UTF-8"),
    codecs.BOM_UTF16_BE: ("UTF-16", "Save it as UTF-8"),
    b"PK\x03\x04": ("a ZIP archive or a spreadsheet workbook", "Unpack it, or export it as CSV"),
    b"\xd0\xcf\x11\xe0": ("an Office document", "Export it as CSV"),
    b"\x1f\x8b\x08": ("compressed with gzip", "Unpack it first"),
    b"\xfd7zXZ\x00": ("compressed with xz", "Unpack it first"),
    b"\x28\xb5\x2f\xfd": ("compressed with zstd", "Unpack it first"),
    b"BZh91AY&SY": ("compressed with bzip2", "Unpack it first"),
}


def check_is_text(name: str, head: bytes, advice: str = "") -> None:
    """Refuse a file whose first bytes show that it would read as nonsense."""
    for start, (kind, usual_advice) in _NOT_TEXT.items():
        if head.startswith(start):
            raise InvalidArgumentError(f"{name} is {kind}. {advice or usual_advice}.")


def begin_text(stream: ByteStream) -> bytes:
    """Pass a byte order mark, refuse a file that is no text, and say how lines end.

    They end in LF, unless the first ones end in CR alone, as some Mac spreadsheets write them.
    """
    stream.check_is_plain()
    head = stream.peek(_FIRST_LINE_BYTES)[:_FIRST_LINE_BYTES]
    check_is_text(stream.name, head)
    if head.startswith(codecs.BOM_UTF8):
        stream.advance(len(codecs.BOM_UTF8))
    return b"\r" if b"\n" not in head and b"\r" in head[:-1] else b"\n"


def peek_lines(stream: ByteStream, size: int, ending: bytes) -> bytes:
    """About `size` bytes of whole lines with their endings, at least one. Empty at the end."""
    while True:
        data = stream.peek(size)
        if len(data) < size and not stream.error:
            return data
        if end := data.rfind(ending, 0, size) + 1:
            return data[:end]
        if len(data) < size:
            raise stream.cut_short()
        if size >= MOST_LINE_BYTES:
            raise stream.damage(f"a line is longer than the limit of {MOST_LINE_BYTES:,} bytes.")
        size = min(size * 4, MOST_LINE_BYTES)
