"""The grammar of a CSV row, which is RFC 4180's, and the arguments that adjust it."""

import functools
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from minitf._src.core.errors import BadArgumentError
from minitf._src.core.savable import Savable

QUOTE = b'"'
_OPEN_QUOTED = rb'"[^"]*+(?:""[^"]*+)*'


class Problem(NamedTuple):
    """What is wrong with a row, and in which column, counted from 0."""

    column: int
    description: str


class Grammar(NamedTuple):
    field: re.Pattern[bytes]
    row: re.Pattern[bytes]  # Up to its line ending.
    unfinished_row: re.Pattern[bytes]  # The text ends inside its quotes.


@dataclass(frozen=True)
class Dialect(Savable):
    delimiter: bytes = b","
    has_quotes: bool = True
    na_value: bytes = b""

    @staticmethod
    def of(field_delim: Any, use_quote_delim: Any, na_value: Any) -> "Dialect":
        delimiter, missing = (
            text.encode() if isinstance(text, str) else text for text in (field_delim, na_value)
        )
        if not isinstance(missing, bytes):
            raise TypeError(f"`na_value` must be a string, not {na_value!r}.")
        reserved = b"\r\n" + QUOTE * bool(use_quote_delim)
        if not isinstance(delimiter, bytes) or len(delimiter) != 1 or delimiter in reserved:
            raise BadArgumentError(
                "`field_delim` must be one ASCII character other than a quote or a line ending, "
                f"not {field_delim!r}."
            )
        return Dialect(delimiter, bool(use_quote_delim), missing)

    @property
    def grammar(self) -> Grammar:
        return _grammar(self.delimiter, self.has_quotes)

    def split(self, row: bytes) -> tuple[list[bytes], Problem | None]:
        """A row's fields as they are written, as far as they are well formed."""
        fields: list[bytes] = []
        start, pattern = 0, self.grammar.field
        while True:
            field = pattern.match(row, start)[0]  # type: ignore[index]
            start += len(field) + 1
            if (after := row[start - 1 : start]) not in (self.delimiter, b""):
                return fields, Problem(len(fields), _describe(field, after))
            fields.append(field)
            if not after:
                return fields, None

    def values(self, row: bytes) -> list[bytes]:
        """A row's well-formed fields, without their quotes."""
        return [
            field[1:-1].replace(QUOTE * 2, QUOTE)
            if self.has_quotes and field[:1] == QUOTE
            else field
            for field in self.split(row)[0]
        ]


@functools.cache
def _grammar(delimiter: bytes, has_quotes: bool) -> Grammar:
    comma = re.escape(delimiter)
    if has_quotes:
        field = rb'(?:%b"(?!")|[^%b"\r\n]*+)' % (_OPEN_QUOTED, comma)
    else:
        field = rb"[^%b\r\n]*+" % comma
    earlier = rb"(?:%b%b)*" % (field, comma)
    patterns = field, earlier + field + rb"(?![^\r\n])", earlier + _OPEN_QUOTED + rb"\Z"
    return Grammar(*map(re.compile, patterns))


def _describe(field: bytes, after: bytes) -> str:
    if after in b"\r\n":
        return "a line break inside a field needs quotes around the field."
    if after != QUOTE:
        problem = "a quote inside a quoted field has to be doubled"
    elif field:
        problem = "an unquoted field cannot have a quote inside"
    else:
        problem = "a quote is opened and never closed"
    return f"{problem}. If quotes are ordinary characters here, set use_quote_delim=False."
