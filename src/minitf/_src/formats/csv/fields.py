"""Where the fields of many rows are, found for all of them at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.formats.csv.dialect import QUOTE, Dialect

_NEWLINE, _RETURN = b"\n\r"


class Fields(NamedTuple):
    """Spans of `text`, without outer quotes. Row i has `counts[i]` of them, from `firsts[i]` on."""

    text: bytes
    starts: Array
    stops: Array
    firsts: Array
    counts: Array


def find_fields(rows: Sequence[bytes], dialect: Dialect) -> Fields | None:
    """The fields of at least one row, or None if any row breaks the grammar."""
    text = b"\n".join([*rows, b""])
    codes, delimiter = np.frombuffer(text, np.uint8), dialect.delimiter[0]
    is_break = (codes == delimiter) | (codes == _NEWLINE)
    if has_returns := b"\r" in text:
        is_break |= codes == _RETURN
    stops = np.flatnonzero(is_break)
    if has_quotes := dialect.has_quotes and QUOTE in text:
        quotes = np.flatnonzero(is_quote := codes == QUOTE[0])
        # A quote opens after a break or closes before one, unless it is half of a doubled quote.
        is_break |= is_quote
        if len(quotes) % 2 or not is_break[quotes + np.resize([-1, 1], len(quotes))].all():
            return None
        stops = stops[~np.logical_xor.accumulate(is_quote)[stops]]

    marks = codes[stops]
    lasts = np.flatnonzero(marks != delimiter)
    if len(lasts) != len(rows) or (has_returns and _RETURN in marks):
        return None
    starts = np.concatenate([[0], stops[:-1] + 1])
    if has_quotes:
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        if not np.array_equal(stops[lasts] + 1, np.cumsum(sizes + 1)):
            return None
        is_quoted = is_quote[starts]
        starts, stops = starts + is_quoted, stops - is_quoted
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    return Fields(text, starts, stops, firsts, lasts + 1 - firsts)
