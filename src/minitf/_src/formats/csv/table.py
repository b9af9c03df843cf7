"""Rows of CSV into typed columns, with what is wrong with each row that does not fit."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, spans
from minitf._src.core.arrays import Array, objects, zeros
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.packed import Heap, Packed
from minitf._src.core.savable import Savable
from minitf._src.formats.csv.decimals import read_decimals
from minitf._src.formats.csv.dialect import QUOTE, Dialect, Problem
from minitf._src.formats.csv.fields import Fields, find_fields
from minitf._src.formats.numbers import NotANumberError, parse_numbers

COLUMN_TYPES = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string)
Problems = dict[int, Problem]  # By row.
_FEW = 256  # Below this many numbers, Python reads them more quickly.
_FIELDS_AT_ONCE = 2**15  # So that the temporaries stay in cache.


@dataclass(frozen=True)
class Table(Savable):
    """Which columns to read. A row may have fields past the last of them, up to `most_fields`."""

    dialect: Dialect
    columns: tuple[int, ...]
    most_fields: int | None

    @staticmethod
    def of(dialect: Dialect, count: int, select_cols: Any, exclude_cols: Any = None) -> "Table":
        if not count:
            raise BadArgumentError("`record_defaults` needs an item for at least one column.")
        if select_cols is None:
            excluded = () if exclude_cols is None else _ascending(exclude_cols, "exclude_cols")
            kept = (column for column in itertools.count() if column not in excluded)
            return Table(dialect, tuple(itertools.islice(kept, count)), next(kept))
        if exclude_cols is not None:
            raise BadArgumentError("Give `select_cols` or `exclude_cols`, not both.")
        selected = _ascending(select_cols, "select_cols")
        if len(selected) != count:
            raise BadArgumentError(
                f"`select_cols` has {len(selected)} columns, but `record_defaults` has {count}."
            )
        return Table(dialect, selected, None)

    def fits(self, field_count: Any) -> Any:
        return (field_count > self.columns[-1]) & (field_count <= (self.most_fields or np.inf))

    def parse(
        self,
        rows: Sequence[bytes],
        defaults: Sequence[Array],
        checks_all: bool = True,
        heap: Heap | None = None,
    ) -> tuple[list[Array], Problems]:
        """A vector for each column, with filler in the rows that have problems.

        A column has its default's dtype, and is required if that is empty. Without `checks_all`,
        whatever follows the last selected column may be malformed. Given a heap, columns of
        strings are spans in it.
        """
        for default in defaults:
            if default.size > 1:
                raise BadArgumentError(f"A column may have only one default, not {default.size}.")
        step = max(_FEW, _FIELDS_AT_ONCE // (self.columns[-1] + 1))
        parts, problems = [[default.ravel()[:0] for default in defaults]], {}
        for start in range(0, len(rows), step):
            found: Problems = {}
            fields = self._fields(rows[start : start + step], found, checks_all)
            parts.append(self._columns(fields, defaults, found, heap))
            problems.update({start + row: problem for row, problem in found.items()})
        if len(parts) == 2:
            return parts[1], problems
        return list(map(np.concatenate, zip(*(parts[1:] or parts), strict=True))), problems

    def _fields(self, rows: Sequence[bytes], problems: Problems, checks_all: bool) -> Fields:
        fields = find_fields(rows, self.dialect)
        if fields is None:
            rows, is_well_formed = list(rows), self.dialect.grammar.row.fullmatch
            for index, row in enumerate(rows):
                if not is_well_formed(row):
                    sound, problem = self.dialect.split(row)
                    rows[index] = self.dialect.delimiter.join(sound)
                    if problem and (checks_all or self.most_fields or not self.fits(len(sound))):
                        problems[index] = problem
            fields = find_fields(rows, self.dialect)
            assert fields is not None
        counts = fields.counts
        if b"" in rows:
            counts = counts * np.fromiter(map(bool, rows), bool, len(rows))
        for index in np.flatnonzero(~self.fits(counts)).tolist():
            problems.setdefault(index, self._miscount(int(counts[index])))
        return fields

    def _miscount(self, count: int) -> Problem:
        least, most = self.columns[-1] + 1, self.most_fields
        expected = least if least == most else f"at least {least}" if count < least else most
        return Problem(min(count, most or count), f"expect {expected} fields but have {count}.")

    def _columns(
        self, fields: Fields, defaults: Sequence[Array], problems: Problems, heap: Heap | None
    ) -> list[Any]:
        """Columns of one dtype are read together, as one long vector."""
        count, made, unfit = len(fields.firsts), dict[int, Array](), list(problems)
        mistakes: list[tuple[int, Problem]] = []
        for storage in {default.dtype for default in defaults}:
            group = [index for index, default in enumerate(defaults) if default.dtype == storage]
            columns = [self.columns[index] for index in group]
            places = np.add.outer(columns, fields.firsts).ravel()
            starts, stops = (edge.take(places, mode="clip") for edge in fields[1:3])
            is_blank = self._are_blank(fields.text, starts, stops)
            is_blank.reshape(-1, count)[:, unfit] = True

            dtype = dtypes.as_dtype(storage)
            bad: list[tuple[int, str]] = []
            if dtype is dtypes.string:
                values = self._strings(fields.text, starts, stops, heap)
            else:
                values, bad = self._numbers(fields.text, starts, stops, is_blank, dtype)
            mistakes += [(at % count, Problem(columns[at // count], why)) for at, why in bad]
            values, is_blank = values.reshape(-1, count), is_blank.reshape(-1, count)
            made.update(zip(group, values, strict=True))
            for place in np.flatnonzero(is_blank.any(1)).tolist():
                if (default := defaults[group[place]]).size:
                    fill = heap.add(default) if heap and dtype is dtypes.string else default
                    values[place, is_blank[place]] = fill.ravel()
                else:
                    missing = Problem(columns[place], "the field is required but missing.")
                    mistakes += [(row, missing) for row in np.flatnonzero(is_blank[place]).tolist()]
        for row, problem in sorted(mistakes):
            problems.setdefault(row, problem)
        return [made[index] for index in range(len(defaults))]

    def _are_blank(self, text: bytes, starts: Array, stops: Array) -> Array:
        is_blank, marker = starts == stops, self.dialect.na_value
        if self.dialect.has_quotes:
            marker = marker.replace(QUOTE, QUOTE * 2)
        if marker and marker in text:
            alike = np.flatnonzero(stops - starts == len(marker))
            is_blank[alike] = spans.windows(text, f"S{len(marker)}")[starts[alike]] == marker
        return is_blank

    def _strings(self, text: bytes, starts: Array, stops: Array, heap: Heap | None) -> Array:
        has_escapes = self.dialect.has_quotes and QUOTE in text and QUOTE * 2 in text
        if heap and not has_escapes:
            return heap.add(Packed.at(text, starts, stops - starts))
        strings = spans.cut(text, starts, stops)
        if has_escapes:
            strings = objects([each.replace(QUOTE * 2, QUOTE) for each in strings.tolist()])
        return heap.add(strings) if heap else strings

    def _numbers(
        self, text: bytes, starts: Array, stops: Array, is_blank: Array, dtype: DType
    ) -> tuple[Array, list[tuple[int, str]]]:
        if len(starts) < _FEW:
            values, is_read = zeros([len(starts)], dtype), np.zeros(len(starts), bool)
        else:
            values, is_read = read_decimals(text, starts, stops - starts, dtype)
        rest, bad = np.flatnonzero(~(is_read | is_blank)), []
        texts = spans.cut(text, starts[rest], stops[rest]).tolist()
        try:
            if texts:
                values[rest] = parse_numbers(texts, dtype)
        except NotANumberError:
            for place, number in zip(rest.tolist(), texts, strict=True):
                try:
                    values[place] = parse_numbers([number], dtype)[0]
                except NotANumberError as error:
                    bad.append((place, str(error)))
        return values, bad


def _ascending(columns: Sequence[int], argument: str) -> tuple[int, ...]:
    listed = list(columns)
    if listed != sorted(set(listed)) or min(listed, default=0) < 0:
        raise BadArgumentError(f"`{argument}` must be strictly increasing from 0 on, not {listed}.")
    return tuple(listed)
