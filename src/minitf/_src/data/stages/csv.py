"""The stage that reads CSV files."""

import functools
import warnings
from collections.abc import Sequence

import numpy as np

from minitf._src.core.errors import InvalidArgumentError
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.reading.chunks import END, Chunk, Failure
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.files import FilePlace, FileStage
from minitf._src.formats.csv.advice import TITLE_ADVICE, delimiter_advice, explained
from minitf._src.formats.csv.dialect import QUOTE
from minitf._src.formats.csv.rows import take_rows
from minitf._src.formats.csv.table import Problems, Table
from minitf._src.formats.files.lines import begin_text
from minitf._src.formats.files.streams import ByteStream
from minitf._src.graph.tensor import Tensor

_MOST_HEADER_ROWS = 10  # Further down, a row of words is not taken for a header.
_warned_of: set[tuple[str, int | None]] = set()  # By name and size: each epoch has a new stage.


class CSVDataset(FileStage):
    table: Table
    defaults: tuple[Tensor, ...]
    header_rows: int
    doubts_header: bool  # The user said that there is one, but not that it is the first row.

    def infer_specs(self) -> Sequence[TensorSpec]:
        return [TensorSpec((), default.dtype) for default in self.defaults]

    def take(self, stream: ByteStream, place: FilePlace, size: int, unwanted: int = 0) -> Chunk:
        """If there are no more than `unwanted` rows, they are only counted."""
        if not stream.offset:
            place.ending = begin_text(stream)
        rows, lines, end = take_rows(stream, size, self.table.dialect, place.ending, place.line)
        if end == place.line:
            if place.rows < self.header_rows:
                raise InvalidArgumentError(f"Can't read the header of {stream.name}: it ends.")
            return END
        if rows and not place.rows:
            self._check_first_rows(stream.name, rows[:3])
        headers = min(len(rows), max(0, self.header_rows - place.rows))
        first, place.line, place.rows = place.rows + headers, end, place.rows + len(rows)
        rows, lines = rows[headers:], lines[headers:]
        if len(rows) <= unwanted:
            return Chunk((), len(rows))

        columns, problems = self.table.parse(rows, [default.array for default in self.defaults])
        self._note_bare_row(stream, rows, lines, problems)
        failures = np.full(len(rows), None) if problems else None
        for index, problem in problems.items():
            why = explained(self.table, rows[index], problem, _header_advice(first + index))
            where = f"{stream.name}, line {lines[index]}, column {problem.column + 1}"
            failures[index] = Failure(InvalidArgumentError(f"{where}: {why}"))  # type: ignore[index]
        return Chunk(columns, len(rows), failures)

    def _note_bare_row(
        self, stream: ByteStream, rows: list[bytes], lines: Sequence[int], problems: Problems
    ) -> None:
        """Spreadsheets write rows of only separators, which would pass for data."""
        dialect = self.table.dialect
        width = self.table.most_fields or len(dialect.values(rows[0]))
        is_quoted = dialect.has_quotes and rows[0].startswith(QUOTE)
        for blank in [b"", QUOTE * 2][: 1 + is_quoted] if width > 1 else ():
            if (bare := dialect.delimiter.join([blank] * width)) in rows:
                index, file = rows.index(bare), (stream.name, stream.size_on_disk())
                if index not in problems and file not in _warned_of:
                    _warned_of.add(file)
                    warnings.warn(
                        f"{stream.name}, line {lines[index]}: the row is only separators, so every "
                        "column gets its default. Delete such rows, or filter them out.",
                        stacklevel=1,
                    )

    def _check_first_rows(self, name: str, rows: Sequence[bytes]) -> None:
        """Refuse a title or another separator where the columns, all strings, would hide it."""
        table, dialect = self.table, self.table.dialect
        first, *following = map(dialect.values, rows)
        takes_anything = all(default.dtype.storage.hasobject for default in self.defaults)
        if not takes_anything or table.most_fields == 1 or any(first[1:]) or rows[0][:1] == b"#":
            return
        if self.doubts_header and any(any(values[1:]) for values in following):
            advice = TITLE_ADVICE
        elif table.fits(1) and len(first) == 1:
            advice = delimiter_advice(rows[0], dialect, lambda count: count > 1)
        else:
            return
        if advice:
            raise InvalidArgumentError(f"The first row of {name} has only one field.{advice}")

    def skip(self, cursor: Cursor, count: int) -> Task[int]:
        skipped = 0
        while skipped < count and not cursor.pending:
            take = functools.partial(self.take, unwanted=count - skipped)
            if (chunk := (yield from self.on_file(cursor, take))) is END:
                break
            passed = min(len(chunk), count - skipped, *chunk.faults())
            skipped += passed
            cursor.unread(chunk[passed:])
            cursor.position += len(chunk) - passed
        return skipped


def _header_advice(row: int) -> str:
    if row >= _MOST_HEADER_ROWS:
        return ""
    if row:
        return (
            f" If the data starts below this row, after a title and header, set header={row + 1}."
        )
    return " If this is the header, set header=True; if it is a title above one, header=2."
