"""Lookup tables that are filled from datasets."""

from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, zeros
from minitf._src.core.dtypes import DType
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.api.experimental import assert_cardinality
from minitf._src.graph.scope import init_scope
from minitf._src.ops.text.initializers import TableInitializer
from minitf._src.ops.text.tables import StaticHashTable, StaticVocabularyTable

Table = StaticHashTable | StaticVocabularyTable


class HasherSpec(NamedTuple):
    """How a key that is not in a table finds its bucket."""

    hasher: str
    key: Any


_FAST_HASH = HasherSpec("fasthash", None)


class DatasetInitializer(TableInitializer):
    """Takes a table's pairs from a dataset of scalar `(key, value)` elements."""

    def __init__(self, dataset: Dataset) -> None:
        pair = dataset.element_spec
        is_pair = isinstance(pair, tuple) and len(pair) == 2
        if not is_pair or not all(isinstance(x, TensorSpec) and x.shape.rank == 0 for x in pair):
            raise ValueError(f"A table needs elements that are pairs of scalars, not {pair!r}.")
        self.dataset, self.key_dtype, self.value_dtype = dataset, pair[0].dtype, pair[1].dtype

    def read(self) -> tuple[Array, Array]:
        none = zeros([0], self.key_dtype), zeros([0], self.value_dtype)
        with init_scope():
            keys, values = zip(none, *self.dataset.batch(2**14).as_numpy_iterator(), strict=True)
        return np.concatenate(keys), np.concatenate(values)


def table_from_dataset(
    dataset: Dataset | None = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = None,
    hasher_spec: HasherSpec | None = _FAST_HASH,
    key_dtype: DType = dtypes.string,
    name: str | None = None,
) -> Table:
    """A table of the dataset's `(key, value)` pairs, or of its first `vocab_size`."""
    refuse_arguments("table_from_dataset", hasher_spec=hasher_spec not in (None, _FAST_HASH))
    if dataset is None:
        raise ValueError("A table needs a `dataset`.")
    if vocab_size is not None:
        if vocab_size < 1:
            raise ValueError(f"`vocab_size` must be at least 1, not {vocab_size}.")
        dataset = dataset.take(vocab_size).apply(assert_cardinality(vocab_size))
    initializer = DatasetInitializer(dataset)
    if num_oov_buckets:
        return StaticVocabularyTable(initializer, num_oov_buckets)
    values = initializer.value_dtype
    if default_value is None and not (values.is_integer or values.is_floating):
        raise ValueError(f"A table of {values.name} values needs a `default_value`.")
    return StaticHashTable(initializer, -1 if default_value is None else default_value)


def index_table_from_dataset(
    dataset: Dataset | None = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: HasherSpec | None = _FAST_HASH,
    key_dtype: DType = dtypes.string,
    name: str | None = None,
) -> Table:
    """A table from each of the dataset's elements to its index."""
    pairs = dataset and Dataset.zip(dataset, Dataset.counter())
    return table_from_dataset(pairs, num_oov_buckets, vocab_size, default_value, hasher_spec)
