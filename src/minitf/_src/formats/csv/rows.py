"""The rows of a CSV file. A row is one line, unless it has line breaks inside quotes."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from minitf._src.formats.csv.dialect import QUOTE, Dialect
from minitf._src.formats.files.lines import peek_lines
from minitf._src.formats.files.streams import ByteStream

# A quote that stays open for longer is taken for a mistake, and its line alone fails.
MOST_QUOTED_BYTES = 2**24
_NEITHER_QUOTE_NOR_BREAK = bytes(set(range(256)) - set(b'"\r\n'))


class Rows(NamedTuple):
    texts: list[bytes]
    lines: Sequence[int]  # On which each begins.
    next_line: int


def take_rows(stream: ByteStream, size: int, dialect: Dialect, ending: bytes, line: int) -> Rows:
    """The rows in about `size` bytes, less blank ones. `next_line` moves on, except at the end."""
    text = peek_lines(stream, size, ending)
    texts, used = text.splitlines(), len(text)
    lines: Sequence[int] = range(line, line + len(texts))
    next_line = line + len(texts)
    if dialect.has_quotes and QUOTE in text and _has_open_quotes(text):
        may_go_on = size < MOST_QUOTED_BYTES and len(stream.peek(size)) >= size
        (texts, lines, next_line), used = _joined(
            text, dialect, line, may_go_on or bool(stream.error)
        )
        if not used:
            if not may_go_on:
                raise stream.cut_short()
            return take_rows(stream, min(size * 4, MOST_QUOTED_BYTES), dialect, ending, line)
    stream.advance(used)
    filled = texts
    if b" " in text and dialect.delimiter != b" " and any(map(bytes.isspace, texts)):
        filled = [row.strip(b" ") for row in texts]
    if not all(filled):
        texts, lines = list(compress(texts, filled)), list(compress(lines, filled))
    return Rows(texts, lines, next_line)


def _has_open_quotes(text: bytes) -> bool:
    """Whether any line has an odd number of quotes."""
    marks = text.translate(None, _NEITHER_QUOTE_NOR_BREAK)
    return 2 * marks.count(QUOTE * 2) != marks.count(QUOTE)


def _joined(text: bytes, dialect: Dialect, line: int, may_go_on: bool) -> tuple[Rows, int]:
    """The rows that surely end within the text, and how many bytes they take."""
    texts, lines, start, row_end, grammar = [], [], 0, 0, dialect.grammar
    for whole in text.splitlines(keepends=True):
        if start >= row_end:
            row = whole.rstrip(b"\r\n")
            if row.count(QUOTE) % 2:
                if match := grammar.row.match(text, start):
                    row, row_end = match[0], match.end()
                elif may_go_on and grammar.unfinished_row.match(text, start):
                    break
            texts.append(row)
            lines.append(line)
        start += len(whole)
        line += 1
    return Rows(texts, lines, line), start
