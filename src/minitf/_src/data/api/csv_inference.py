"""What `make_csv_dataset` learns by reading ahead: the columns' names and dtypes."""

import contextlib
import itertools
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from minitf._src.core import dtypes
from minitf._src.core.arrays import as_array
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import BadArgumentError, OpError
from minitf._src.formats.csv.advice import TITLE_ADVICE, delimiter_advice, explained, value_advice
from minitf._src.formats.csv.column_types import ColumnTally
from minitf._src.formats.csv.dialect import Dialect
from minitf._src.formats.csv.rows import take_rows
from minitf._src.formats.csv.table import Table
from minitf._src.formats.files.lines import begin_text
from minitf._src.formats.files.streams import ByteStream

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

    def name_warning(self, names: Sequence[str], columns: Sequence[int]) -> str:
        """About the first of these columns whose name is not what its reader will expect."""
        for column in columns:
            if not (name := names[column])[:1].strip():
                where, _ = next(
                    itertools.islice(self.rows(self.paths[0]), self.header_rows - 1, None)
                )
                problem = "starts with a space" if name else "is empty"
                return (
                    f"{where}, column {column + 1}: the name {name!r} {problem}, and is kept as it "
                    "is. Give `column_names`, or leave the column out with `select_columns`."
                )
        return ""

    def column_types(
        self, table: Table, names: Sequence[str], most_rows: int | None, ignore_errors: bool
    ) -> tuple[list[DType], str]:
        """Each column's narrowest dtype, and any warning. One with no values is of strings."""
        width = len(names)
        every = Table.of(self.dialect, width, None)
        tallies = {column: ColumnTally() for column in table.columns}
        rows = itertools.islice(self._data_rows(ignore_errors), most_rows)
        while block := list(itertools.islice(rows, _ROWS_AT_ONCE)):
            places, texts = zip(*block, strict=True)
            columns, problems = every.parse(texts, [as_array(b"")] * width)
            if problems and not ignore_errors:
                index, problem = min(problems.items())
                why = explained(every, texts[index], problem, _NAMES_ADVICE * (index < 3))
                raise BadArgumentError(f"{places[index]}, column {problem.column + 1}: {why}")
            for column, tally in tallies.items():
                tally.add(places, columns[column].tolist())
        found = [tally.dtype or dtypes.string for tally in tallies.values()]
        return found, _stray_warning(tallies, names)

    def _data_rows(self, ignore_errors: bool) -> Iterator[Row]:
        for path in self.paths:
            with contextlib.suppress(*[OpError] * ignore_errors):
                yield from itertools.islice(self.rows(path), self.header_rows, None)


def _stray_warning(tallies: dict[int, ColumnTally], names: Sequence[str]) -> str:
    found = []
    for column, tally in tallies.items():
        if tally.stray:
            where, value = tally.stray
            found.append(
                f"{where}, column {column + 1}: {names[column]!r} holds numbers, but is read as "
                f"text because of {reprlib.repr(value.decode(errors='replace'))}."
                + value_advice(value)
            )
    return "\n".join([*found, "Give `column_defaults` to choose the dtypes."]) if found else ""
