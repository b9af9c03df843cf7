"""What `make_csv_dataset` learns by reading ahead: the columns' names and dtypes."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import as_array
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import BadArgumentError, OpError
from minitf._src.formats.csv.advice import TITLE_ADVICE, delimiter_advice, explained
from minitf._src.formats.csv.dialect import Dialect
from minitf._src.formats.csv.rows import take_rows
from minitf._src.formats.csv.table import COLUMN_TYPES, Table
from minitf._src.formats.files.lines import begin_text
from minitf._src.formats.files.streams import ByteStream
from minitf._src.formats.numbers import NotANumberError, parse_numbers

_BLOCK_BYTES = 2**14
_ROWS_AT_ONCE = 4096
_NAMES_ADVICE = " If there is a title above the header, set header=2 or more."
Row = tuple[str, bytes]  # Where it is, and its text.


@dataclass(frozen=True)
class Survey:
    paths: Sequence[str]
    compression: str
    dialect: Dialect
    header_rows: int

    def rows(self, path: str) -> Iterator[Row]:
        with contextlib.closing(ByteStream(path, self.compression)) as stream:
            ending, line = begin_text(stream), 1
            while True:
                texts, lines, end = take_rows(stream, _BLOCK_BYTES, self.dialect, ending, line)
                if end == line:
                    return
                yield from zip((f"{path}, line {number}" for number in lines), texts, strict=True)
                line = end

    def column_names(self, encoding: str, doubts_header: bool) -> list[str]:
        headers = [self._header(path, doubts_header) for path in self.paths]
        for path, header in zip(self.paths, headers, strict=True):
            if header != headers[0]:
                raise ValueError(f"{path} and {self.paths[0]} have different column names.")
        try:
            return [name.decode(encoding) for name in headers[0]]
        except UnicodeDecodeError:
            raise ValueError(
                f"The header of {self.paths[0]} is not {encoding}. Set `encoding`, perhaps to "
                '"cp1252".'
            ) from None

    def _header(self, path: str, doubts_header: bool) -> list[bytes]:
        head = list(itertools.islice(self.rows(path), self.header_rows - 1, self.header_rows + 2))
        if not head:
            raise ValueError(f"Failed when reading the header of {path}. Is it an empty file?")
        (where, header), *following = head
        names, problem = self.dialect.values(header), self.dialect.split(header)[1]
        other = delimiter_advice(header, self.dialect, lambda count: count > len(names))
        if problem:
            raise ValueError(f"{where}: {problem.description}{other}")
        if not any(names[1:]):
            is_wider = any(len(self.dialect.values(row)) > 1 for _, row in following)
            if other and not header.startswith(b"sep=") and len(names) == 1:
                raise ValueError(
                    f"{where}: the header has only one name.{other} If there is only one column, "
                    "give `column_names`."
                )
            if doubts_header and (is_wider or header.startswith(b"sep=")):
                raise ValueError(f"{where}: the first row has only one name.{TITLE_ADVICE}")
        if doubts_header and names.count(b"") > 1:
            raise ValueError(f"{where}: the first row has several empty names.{TITLE_ADVICE}")
        return names

    def column_types(
        self, table: Table, width: int, most_rows: int | None, ignore_errors: bool
    ) -> list[DType]:
        """The narrowest dtype that holds each column's values. A column with none is of strings."""
        every = Table.of(self.dialect, width, None)
        found: list[DType | None] = [None] * len(table.columns)
        rows = itertools.islice(self._data_rows(ignore_errors), most_rows)
        while block := list(itertools.islice(rows, _ROWS_AT_ONCE)):
            texts = [text for _, text in block]
            columns, problems = every.parse(texts, [as_array(b"")] * width)
            if problems and not ignore_errors:
                index, problem = min(problems.items())
                why = explained(every, texts[index], problem, _NAMES_ADVICE * (index < 3))
                raise BadArgumentError(f"{block[index][0]}, column {problem.column + 1}: {why}")
            found = [
                _widened(dtype, filter(None, columns[column].tolist()))
                for dtype, column in zip(found, table.columns, strict=True)
            ]
        return [dtype or dtypes.string for dtype in found]

    def _data_rows(self, ignore_errors: bool) -> Iterator[Row]:
        for path in self.paths:
            with contextlib.suppress(*[OpError] * ignore_errors):
                yield from itertools.islice(self.rows(path), self.header_rows, None)


def _widened(dtype: DType | None, values: Iterable[bytes]) -> DType | None:
    if not (texts := list(values)):
        return dtype
    for candidate in COLUMN_TYPES[COLUMN_TYPES.index(dtype or dtypes.int32) : -1]:
        with contextlib.suppress(NotANumberError):
            if (parse_numbers(texts, candidate) < np.inf).all():
                return candidate
    return dtypes.string
