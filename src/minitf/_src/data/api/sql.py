"""Reading a dataset from an SQLite query."""

import contextlib
import pathlib
from collections.abc import Iterator
from typing import Any

from minitf._src.core import dtypes, nest
from minitf._src.core.errors import InvalidArgumentError
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.dataset import Dataset
from minitf._src.ops.files.names import as_names, as_path


class SqlDataset(Dataset):
    """The rows of a query, which may only read. `driver_name` must be "sqlite".

    As in TensorFlow, NULL reads as zero or as the empty string.
    """

    def __init__(self, driver_name: Any, data_source_name: Any, query: Any, output_types: Any):
        types = tuple(output_types) if isinstance(output_types, list) else output_types
        specs = nest.map_leaves(lambda dtype: TensorSpec((), dtype), types)
        wanted = [spec.dtype for spec in nest.flatten(specs)]

        def elements(driver: bytes, file: bytes, text: bytes) -> Iterator[Any]:
            if driver != b"sqlite":
                raise InvalidArgumentError(f"The only `driver_name` is 'sqlite', not {driver!r}.")
            for row in _rows(as_path(file), text.decode()):
                if len(row) != len(wanted):
                    raise InvalidArgumentError(
                        f"The query gives {len(row)} columns, but `output_types` has {len(wanted)}."
                    )
                yield nest.pack_sequence_as(specs, list(map(_field, row, wanted)))

        arguments = driver_name, as_names(data_source_name, "data_source_name"), query
        made = Dataset.from_generator(elements, args=arguments, output_signature=specs)
        super().__init__(made._handle, made._structure)


def _rows(path: str, query: str) -> Iterator[tuple[Any, ...]]:
    import sqlite3  # Slow to load, and some builds of Python lack it.

    address = f"{pathlib.Path(path).absolute().as_uri()}?mode=ro"
    try:
        # Any thread may take the next element, though never two at once.
        database = sqlite3.connect(address, uri=True, check_same_thread=False)
        with contextlib.closing(database):
            database.text_factory = bytes
            yield from database.execute(query)
    except sqlite3.Error as error:
        raise InvalidArgumentError(f"The query failed on {path}: {error}") from None


def _field(value: Any, dtype: dtypes.DType) -> Any:
    if dtype is dtypes.string:
        return b"" if value is None else value if isinstance(value, bytes) else str(value)
    number = float if dtype.is_floating else int
    return dtype.storage.type(number(0 if value is None else value))
