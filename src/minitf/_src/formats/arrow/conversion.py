"""From Arrow's columns to minitf's, by their buffers. Only strings become Python objects."""

from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.formats.arrow.fields import Field, is_list, item_type, pyarrow


def converted(batch: Any, field: Field) -> tuple[list[Array], Array]:
    """A column for each of the field's components, and the rows that have a null in it."""
    pa, names = pyarrow(), iter(field.path)
    array = batch.column(next(names))
    levels: list[Array] = []  # For each level of lists, the length of each.
    nulls = [np.empty(0, np.int64)]
    is_whole = isinstance(field.default, list)
    item_default = None if is_whole else field.default

    def note_nulls() -> None:
        places = np.flatnonzero(array.is_null().to_numpy(zero_copy_only=False))
        for lengths in reversed(levels):
            places = np.searchsorted(np.cumsum(lengths), places, "right")
        nulls.append(places)

    while True:
        kind = array.type
        if isinstance(kind, pa.BaseExtensionType):
            array = array.storage
        elif pa.types.is_dictionary(kind):
            array = array.dictionary_decode()
        elif pa.types.is_struct(kind):
            array = pa.compute.struct_field(array, kind.get_field_index(next(names)))
        elif is_list(kind):
            size = getattr(kind, "list_size", None)
            if array.null_count and is_whole and not levels and field.default:
                array = array.fill_null(_as_list(field.default, kind))
            if array.null_count and item_default is None and (levels or not is_whole):
                note_nulls()
            if array.null_count and size is not None:  # A null must still take up its places.
                array = array.fill_null(pa.scalar([None] * size, kind))
            levels.append(_lengths(array, size))
            array = array.flatten()
        else:
            break
    array = array.cast(item_type(field))
    if array.null_count:
        if item_default is None:
            note_nulls()
            item_default = b"" if field.dtype is dtypes.string else field.dtype.storage.type(0)
        array = array.fill_null(pa.scalar(item_default, array.type))
    values = array.to_numpy(zero_copy_only=False)
    return _components(values, levels, field, len(batch)), np.unique(np.concatenate(nulls))


def _lengths(lists: Any, size: int | None) -> Array:
    if size is not None:
        return np.broadcast_to(size, len(lists))
    return pyarrow().compute.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def _as_list(default: list[Any], kind: Any) -> Any:
    is_flat_tensor = getattr(kind, "list_size", None) is not None and not is_list(kind.value_type)
    return pyarrow().scalar(np.ravel(default).tolist() if is_flat_tensor else default, kind)


def _components(values: Array, levels: list[Array], field: Field, count: int) -> list[Array]:
    dims: Any = field.dims
    if None not in dims:
        return [values.reshape(count, *dims)]
    lengths, splits = levels[0], []
    for inner in levels[1 : field.ragged_rank + 1]:
        # A row's splits are a run of those of all the rows, counted from its own first.
        edges, firsts = np.append(0, np.cumsum(inner)), np.cumsum(lengths) - lengths
        owners = np.repeat(np.arange(count), lengths + 1)
        own = edges[np.arange(len(owners)) - owners] - edges[firsts][owners]
        splits.append(columns.from_lengths(own, lengths + 1))
        lengths = edges[firsts + lengths] - edges[firsts]
    items = values.reshape(int(lengths.sum()), *dims[field.ragged_rank + 1 :])
    return [columns.from_lengths(items, lengths), *splits]
