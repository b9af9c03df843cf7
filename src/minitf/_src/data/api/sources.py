"""The Dataset methods that index data where it is kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from minitf._src.archive.callbacks import Foreign
from minitf._src.core import nest
from minitf._src.core.errors import NotFoundError
from minitf._src.core.maps import map_behind
from minitf._src.core.specs import TypeSpec
from minitf._src.data.api.base import DatasetBase
from minitf._src.data.api.elements import as_element
from minitf._src.data.stages import tables
from minitf._src.data.stages.items import ItemDataset, item_of
from minitf._src.formats.arrow.fields import fields_of, pyarrow
from minitf._src.formats.files.paths import file_name, matches
from minitf._src.functions.structure import structure_of
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import EagerTensor, static_value
from minitf._src.ops.files.names import as_names
from minitf._src.ops.hints import FileNames, SpecNest

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class Indexable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


def from_source(source: Indexable, element_spec: SpecNest | None = None) -> Dataset:
    """The items of anything with `__len__` and `__getitem__`, each read only when it is needed.

    The spec is the first item's, unless it is given.

    Args:
        source: The items, such as a list or a PyTorch dataset.
        element_spec: The spec of every item. Give it if their shapes vary.

    >>> ds = tf.data.Dataset.from_source([10, 20, 30])
    >>> len(ds), int(ds[2])
    (3, 30)
    """
    if not (hasattr(source, "__len__") and hasattr(source, "__getitem__")):
        raise TypeError(
            f"from_source needs `__len__` and `__getitem__`, which {source!r:.80} lacks."
        )
    length = len(source)
    if element_spec is None:
        if not length:
            raise ValueError("The source is empty, so from_source needs an `element_spec`.")
        with init_scope():
            first = item_of(source, 0)
            try:
                element_spec = structure_of(as_element(first))
            except (TypeError, ValueError) as error:
                raise TypeError(f"Item 0 of the source is not made of tensors: {error}") from None
    if not all(isinstance(x, TypeSpec | None) for x in nest.flatten(element_spec)):
        raise TypeError(f"`element_spec` must be a nest of specs, not {element_spec!r}.")
    return DatasetBase.from_op(
        ItemDataset, element_spec, items=Foreign(source), length=length, signature=element_spec
    )


def from_parquet(
    files: FileNames,
    columns: Sequence[str] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Dataset:
    """The rows of Parquet files, as dicts. A null fails its row, unless its column has a default.

    A name with `*` in it stands for the files that match.

    Args:
        files: A name or a list of them.
        columns: The columns to read, or None for all.
        defaults: What stands in for a null, by column name.

    >>> import pyarrow.parquet
    >>> pyarrow.parquet.write_table(pyarrow.table({"age": [31, None]}), "people.parquet")
    >>> ds = tf.data.Dataset.from_parquet("people.parquet", defaults={"age": -1})
    >>> [int(row["age"]) for row in ds]
    [31, -1]
    """
    names: list[str] = []
    for name in known_names(files, "files", "from_parquet"):
        if not (found := matches(name) if "*" in name else [name]):
            raise NotFoundError(f"No files match {name}.")
        names += found
    if not names:
        raise ValueError("from_parquet needs at least one file.")
    structure, arguments = tables.parquet_arguments(names, _columns(columns), _defaults(defaults))
    return DatasetBase.from_op(tables.ParquetDataset, structure, **arguments)


def from_arrow(
    table: object, columns: Sequence[str] | None = None, defaults: Mapping[str, Any] | None = None
) -> Dataset:
    """Like `from_parquet`, for a table or whatever `pyarrow.table` takes. Nothing is copied.

    Args:
        table: An Arrow table, a pandas DataFrame or a dict of columns.
        columns: The columns to read, or None for all.
        defaults: What stands in for a null, by column name.

    >>> [int(row["age"]) for row in tf.data.Dataset.from_arrow({"age": [31, 45]})]
    [31, 45]
    """
    pa, given = pyarrow(), _defaults(defaults)
    table = table if isinstance(table, pa.Table) else pa.table(table)
    fields = fields_of(table.schema, _columns(columns), given, tables.THE_TABLE)
    return DatasetBase.from_op(
        tables.ArrowDataset,
        tables.structure_of_fields(fields),
        table=Foreign(table.select(list(fields))),
        defaults={name: value for name, value in given.items() if name in fields},
        length=len(table),
    )


def _columns(columns: Any) -> list[str] | None:
    if isinstance(columns, str | bytes):
        raise TypeError(f"`columns` must be a list of names, not the one string {columns!r}.")
    return None if columns is None else list(columns)


def _defaults(defaults: Any) -> dict[str, Any]:
    """As plain Python, which a file can hold."""
    if not isinstance(defaults, Mapping | None):
        raise TypeError(f"`defaults` must be a dict by column name, not {defaults!r}.")

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return _defaults(value)
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return np.asarray(value).tolist() if hasattr(value, "__array__") else value

    return {name: plain(value) for name, value in (defaults or {}).items()}


def known_names(files: Any, argument: str, reader: str) -> list[str]:
    """Indexing opens the files as the dataset is made, so their names cannot wait."""
    names = None if isinstance(files, DatasetBase) else static_value(as_names(files, argument))
    if names is None:
        raise TypeError(
            f"{reader} indexes its files at once, so `{argument}` cannot be a dataset or a "
            "symbolic tensor. Pass all the names in a list, such as tf.io.gfile.glob gives."
        )
    return list(map(file_name, names.ravel().tolist()))


def with_maps_in_place(value: Any) -> Any:
    """The element with each read-only memory map as a tensor that is a view of it."""
    if not isinstance(value, list) and nest.is_nested(value):
        return nest.map_children(with_maps_in_place, value)
    if map_behind(value) is not None and value.dtype.isnative and value.dtype.kind in "biufc":
        return EagerTensor(np.asarray(value))
    return value
