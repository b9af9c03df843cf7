"""Writing a whole dataset to a TFRecord file."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.dataset import Dataset
from minitf._src.functions.python_calls import py_function
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.files.names import as_names, as_path
from minitf._src.ops.records import writer


class TFRecordWriter:
    """Writes a whole dataset of strings as the records of one file."""

    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._arguments = as_names(filename, "filename"), compression_type or ""

    def write(self, dataset: Dataset) -> None:
        """Replace the file with the dataset's elements, now or when the traced function runs."""
        spec = getattr(dataset, "element_spec", dataset)
        if not isinstance(dataset, Dataset) or spec != TensorSpec((), dtypes.string):
            raise TypeError(f"This needs a dataset of scalar strings, not {spec!r}.")
        py_function(_write_records, [dataset, *self._arguments], [])


def _write_records(dataset: Dataset, filename: Tensor, compression: Tensor) -> None:
    with writer.TFRecordWriter(as_path(filename), compression.numpy().decode()) as file:
        for record in dataset.as_numpy_iterator():
            file.write(record)
