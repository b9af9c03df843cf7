"""`CsvDataset` and `make_csv_dataset`."""

import collections
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core.arrays import zeros
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.csv_inference import Survey
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.api.readers import FileReader
from minitf._src.data.stages.csv import CSVDataset
from minitf._src.formats.csv.dialect import Dialect
from minitf._src.formats.csv.table import Table
from minitf._src.formats.files.compression import compression_named
from minitf._src.formats.files.paths import matches
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.files.names import as_names
from minitf._src.ops.records.csv import as_columns, as_defaults


class CsvDataset(FileReader):
    """A tuple of scalars for each row. `header` is True, or the number of rows to pass over."""

    def __init__(
        self,
        filenames: Any,
        record_defaults: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        header: Any = False,
        field_delim: Any = ",",
        use_quote_delim: Any = True,
        na_value: Any = "",
        select_cols: Any = None,
        exclude_cols: Any = None,
    ) -> None:
        defaults, header = as_defaults(record_defaults), _known(header, "header")
        dialect = _dialect(field_delim, use_quote_delim, na_value)
        super().__init__(
            CSVDataset,
            filenames,
            compression_type,
            structure=tuple(TensorSpec((), default.dtype) for default in defaults),
            table=Table.of(
                dialect,
                len(defaults),
                as_columns(select_cols, "select_cols"),
                as_columns(exclude_cols, "exclude_cols"),
            ),
            defaults=defaults,
            header_rows=_header_rows(header),
            doubts_header=header is True,
        )


def make_csv_dataset(
    file_pattern: Any,
    batch_size: Any,
    column_names: Sequence[str] | None = None,
    column_defaults: Any = None,
    label_name: str | None = None,
    select_columns: Sequence[str | int] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool | int = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    num_parallel_reads: Any = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: Any = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Dataset:
    """Shuffled, repeated batches of a dict of columns, named and typed by reading ahead."""
    paths, dialect = _paths(file_pattern), _dialect(field_delim, use_quote_delim, na_value)
    compression = compression_named(_known(compression_type, "compression_type"))
    survey = Survey(paths, compression, dialect, _header_rows(header))
    reads_names = column_names is None
    if column_names is None:
        if not header:
            raise ValueError("Without a header, `column_names` must be given.")
        column_names = survey.column_names(encoding, doubts_header=header is True)
    names = list(column_names)
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise ValueError(f"The column names must differ, but {repeated} are duplicates.")

    selected = None if select_columns is None else _column_numbers(select_columns, names)
    table = Table.of(dialect, len(names if selected is None else selected), selected)
    kept = [names[column] for column in table.columns]
    if label_name is not None and label_name not in kept:
        raise ValueError(f"`label_name` must be one of the columns {kept}, not {label_name!r}.")
    if reads_names and (warning := survey.name_warning(names, table.columns)):
        warnings.warn(warning, stacklevel=2)
    if column_defaults is None:
        found, warning = survey.column_types(table, names, num_rows_for_inference, ignore_errors)
        if warning:
            warnings.warn(warning, stacklevel=2)
        column_defaults = [zeros([], dtype) for dtype in found]
    if len(column_defaults) != len(kept):
        raise ValueError(f"`column_defaults` has {len(column_defaults)} items for columns {kept}.")

    def read(path: Tensor) -> Dataset:
        arguments = field_delim, use_quote_delim, na_value, selected
        rows = CsvDataset(path, column_defaults, compression, None, header, *arguments)
        return rows.ignore_errors() if ignore_errors else rows

    def named(*columns: Tensor) -> Any:
        features = collections.OrderedDict(zip(kept, columns, strict=True))
        return features if label_name is None else (features, features.pop(label_name))

    files = Dataset.from_tensor_slices(as_names(paths, "file_pattern"))
    files = files.shuffle(len(paths), shuffle_seed) if shuffle else files
    if num_parallel_reads in (None, 1):
        rows = files.flat_map(read)
    else:
        rows = files.interleave(read, cycle_length=num_parallel_reads)
    rows = rows.shuffle(shuffle_buffer_size, shuffle_seed) if shuffle else rows
    rows = rows if num_epochs == 1 else rows.repeat(num_epochs)
    batches = rows.batch(batch_size, drop_remainder=num_epochs is None).map(named)
    return batches.prefetch(prefetch_buffer_size) if prefetch_buffer_size else batches


def _known(value: Any, argument: str) -> Any:
    if not isinstance(value, Tensor):
        return value.item() if isinstance(value, np.generic) else value
    if (known := static_value(value)) is None:
        raise NotImplementedError(f"minitf needs `{argument}` to be known while tracing.")
    return known.tolist()


def _dialect(field_delim: Any, use_quote_delim: Any, na_value: Any) -> Dialect:
    return Dialect.of(
        _known(field_delim, "field_delim"),
        _known(use_quote_delim, "use_quote_delim"),
        _known(na_value, "na_value"),
    )


def _header_rows(header: Any) -> int:
    if not hasattr(header, "__index__") or header < 0:
        raise ValueError(f"`header` must be True, False or a number of rows, not {header!r}.")
    return int(header)


def _paths(file_pattern: Any) -> list[str]:
    with init_scope():
        patterns = as_names(file_pattern, "file_pattern").array.ravel().tolist()
    if paths := [path for pattern in patterns for path in matches(pattern)]:
        return paths
    raise ValueError(f"No files match `file_pattern`: {', '.join(map(os.fsdecode, patterns))}")


def _column_numbers(select_columns: Sequence[str | int], names: list[str]) -> list[int]:
    numbers = []
    for column in select_columns:
        if column not in (names if isinstance(column, str) else range(len(names))):
            raise ValueError(f"{column!r} in `select_columns` is none of the columns {names}.")
        numbers.append(names.index(column) if isinstance(column, str) else int(column))
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"`select_columns` has duplicates: {list(select_columns)}.")
    return sorted(numbers)
