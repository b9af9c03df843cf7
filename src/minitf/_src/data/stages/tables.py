"""Rows of Arrow tables and of Parquet files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.archive.callbacks import Foreign
from minitf._src.core import nest
from minitf._src.core.arrays import Array
from minitf._src.core.errors import BadArgumentError, DataLossError, InvalidArgumentError
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.data.reading.chunks import Chunk, Failure
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.blocks import BlockSource
from minitf._src.data.stages.indexed import IndexedSource
from minitf._src.data.stages.parts import edges_of, part_at
from minitf._src.formats.arrow.ahead import one_ahead
from minitf._src.formats.arrow.conversion import converted
from minitf._src.formats.arrow.fields import Field, fields_of
from minitf._src.formats.arrow.parquet import ParquetFile
from minitf._src.formats.files.stamps import Versions
from minitf._src.functions.structure import flat_specs
from minitf._src.ops.composite import RaggedTensorSpec
from minitf._src.runtime.threads import are_cores_taken

THE_TABLE = "the table"


def structure_of_fields(fields: Any) -> Any:
    def spec(each: Field) -> TypeSpec:
        if not (rank := each.ragged_rank):
            return TensorSpec(each.dims, each.dtype)
        return RaggedTensorSpec([None] * (rank + 1) + [*each.dims[rank + 1 :]], each.dtype, rank)

    return nest.pack_sequence_as(fields, list(map(spec, nest.flatten(fields))))


def _as_chunk(batch: Any, fields: Sequence[Field], where: str, numbers: Any) -> Chunk:
    made: list[Array] = []
    failures: Any = None
    for each in fields:
        components, nulls = converted(batch, each)
        made += components
        failures = np.full(len(batch), None) if failures is None and len(nulls) else failures
        for row in nulls.tolist():
            message = (
                f"Row {numbers[row]} of {where} has a null in column {each.name!r}. Give that a "
                "value in `defaults`, or drop such rows with ignore_errors()."
            )
            failures[row] = failures[row] or Failure(InvalidArgumentError(message))
    return Chunk(made, len(batch), failures)


class ArrowDataset(IndexedSource):
    """Each record batch is a part."""

    table: Foreign = field(repr=False)
    defaults: dict[str, Any] = field(repr=False)
    length: int  # type: ignore[misc]

    @cached_property
    def fields(self) -> Any:
        return fields_of(self.table.value.schema, None, self.defaults, THE_TABLE)

    @cached_property
    def _batches(self) -> list[Any]:
        return self.table.value.to_batches()

    @cached_property
    def edges(self) -> Array:
        return edges_of(list(map(len, self._batches)))

    def infer_specs(self) -> Sequence[TensorSpec]:
        return flat_specs(structure_of_fields(self.fields))

    def rows(self, cursor: Cursor, part: int, rows: Array) -> Chunk:
        batch, is_run = self._batches[part], (np.diff(rows) == 1).all()
        batch = batch.slice(rows[0], len(rows)) if is_run else batch.take(rows)
        return _as_chunk(batch, nest.flatten(self.fields), THE_TABLE, rows + self.edges[part])


class ParquetDataset(BlockSource):
    """Each row group is a part."""

    filenames: tuple[str, ...]
    columns: tuple[str, ...]
    defaults: dict[str, Any] = field(repr=False)
    output_specs: tuple[TensorSpec, ...] = field(repr=False)
    file_stamps: tuple[int, ...] = field(repr=False)
    first_groups: Array = field(repr=False)  # Of each file, among those of all.
    group_lengths: Array = field(repr=False)
    versions: Versions = field(repr=False)

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    @cached_property
    def edges(self) -> Array:
        return edges_of(self.group_lengths)

    @property
    def stamps(self) -> list[tuple[str, int]]:
        return list(zip(self.filenames, self.file_stamps, strict=True))

    def file_of(self, parts: Any) -> Any:
        return part_at(self.first_groups, parts)

    def open(self, file: int) -> ParquetFile:
        return ParquetFile(self.filenames[file], self.versions, self.file_stamps[file])

    def blocks(self, opened: ParquetFile, part: int) -> Iterator[Chunk]:
        first = int(self.first_groups[self.file_of(part)])
        fields = nest.flatten(fields_of(opened.schema, self.columns, self.defaults, opened.name))
        row, end = (int(self.edges[n] - self.edges[first]) for n in (part, part + 1))
        batches = opened.batches(part - first, self.columns)
        for batch in filter(len, batches if are_cores_taken() else one_ahead(batches)):
            if row + len(batch) > end:
                break
            yield _as_chunk(batch, fields, opened.name, range(row, end))
            row += len(batch)
        raise DataLossError(f"{opened.name}, row group {part - first}, is not as long as it says.")


def parquet_arguments(
    filenames: Sequence[str], columns: Sequence[str] | None, defaults: Mapping[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """The structure of the files' rows, and the arguments of their ParquetDataset."""
    stamps, lengths, fields, versions = [], [], dict[str, Any](), Versions()
    for name in filenames:
        file = ParquetFile(name, versions)
        theirs = fields_of(file.schema, columns, defaults, name)
        fields = fields or theirs
        one, other = ({str(each) for each in nest.flatten(x)} for x in (fields, theirs))
        if one != other:
            raise BadArgumentError(
                f"The files' schemas disagree: only {filenames[0]} has {_listed(one - other)}, "
                f"and only {name} has {_listed(other - one)}. Choose `columns` that they share."
            )
        stamps.append(file.stamp)
        lengths.append(file.group_lengths())
    structure = structure_of_fields(fields)
    return structure, {
        "filenames": tuple(filenames),
        "columns": tuple(fields),
        "defaults": dict(defaults),
        "output_specs": flat_specs(structure),
        "file_stamps": tuple(stamps),
        "first_groups": edges_of(list(map(len, lengths))),
        "group_lengths": np.array([length for each in lengths for length in each], np.int64),
        "versions": versions,
    }


def _listed(columns: set[str]) -> str:
    return f"column {', '.join(sorted(columns))}" if columns else "no column of its own"
