"""The likely cause of a row that does not parse, and the argument that would mend it."""

import dataclasses
import re
from collections.abc import Callable

from minitf._src.formats.csv.dialect import Dialect, Problem
from minitf._src.formats.csv.table import Table

TITLE_ADVICE = (
    " If it is a title above the header, set `header` to the number of rows down to and including "
    "the header, such as header=2, not counting blank lines. If it is the header, set header=1."
)
_DELIMITERS = [b",", b";", b"\t", b"|"]
_MISSING = re.compile(rb"n/?a|nan|#n/a|null|none|nil|missing|\\N|[-?.]+", re.IGNORECASE)
_LOCAL_NUMBER = re.compile(rb"\W*\d[\d.]*(?:[,' ]\d[\d.]*)+\W*")
_NUMBER = re.compile(rb"\s*[-+]?\.?\d[\d.]*(?:e[-+]?\d+)?\s*", re.IGNORECASE)


def delimiter_advice(row: bytes, dialect: Dialect, fits: Callable[[int], bool]) -> str:
    """Names another delimiter, if that would give the row a number of fields that fits."""
    for other in _DELIMITERS:
        if other != dialect.delimiter and other in row:
            fields, problem = dataclasses.replace(dialect, delimiter=other).split(row)
            if not problem and fits(len(fields)):
                shown = repr(other.decode())
                return f" The fields seem to be separated by {shown}: set field_delim={shown}."
    return ""


def value_advice(value: bytes) -> str:
    """For a value that stands for a number, or for the lack of one, but cannot be read as such."""
    if _MISSING.fullmatch(value.strip()):
        return f" If it marks a missing value, set na_value={value.decode()!r}."
    if _LOCAL_NUMBER.fullmatch(value):
        return " Numbers need a decimal point and no grouping. Or read the column as strings."
    return ""


def explained(table: Table, row: bytes, problem: Problem, header_advice: str) -> str:
    """The problem with its likely cause. `header_advice` is empty where no header could be."""
    return problem.description + _advice(table, row, problem.column, header_advice)


def _advice(table: Table, row: bytes, column: int, header_advice: str) -> str:
    dialect = table.dialect
    values = dialect.values(row)
    if not row:
        return " The line is blank: filter such lines out."
    if dialect.split(row)[1]:
        return delimiter_advice(row, dialect, table.fits)
    if not table.fits(len(values)):
        if advice := delimiter_advice(row, dialect, table.fits):
            return advice
        if len(values) > table.columns[-1] and not values[-1]:
            return " The row ends in a separator, which makes an empty column: select the others."
        return "" if any(map(_NUMBER.fullmatch, values)) else header_advice
    value = values[column]
    if value in (b"", dialect.na_value):
        return " Give the column a default if it may be empty."
    if _MISSING.fullmatch(value.strip()):
        return value_advice(value)
    if advice := delimiter_advice(row, dialect, lambda count: count >= max(len(values), 2)):
        return advice
    if advice := value_advice(value):
        return advice
    if _NUMBER.fullmatch(value):
        return " Give the column a default of a wider dtype, such as float64."
    return "" if any(map(_NUMBER.fullmatch, values)) else header_advice
