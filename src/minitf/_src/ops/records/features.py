"""How users describe the features to parse."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from minitf._src.core import dtypes


class FixedLenFeature(NamedTuple):
    """A dense tensor of one shape. Without `default_value`, every record must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """Any number of items of one shape. A batch is padded with `default_value`, or zeros."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A list of any length, as a SparseTensor."""

    dtype: Any


class RaggedFeature(NamedTuple):
    """A list of any length: a vector for one record, and a RaggedTensor for a batch."""

    dtype: Any
    value_key: str | None = None
    partitions: Sequence[Any] = ()
    row_splits_dtype: Any = dtypes.int32
    validate: bool = False


class SparseFeature(NamedTuple):
    """A SparseTensor of shape `size`, from a feature of values and one of indices for each axis."""

    index_key: str | Sequence[str]
    value_key: str
    dtype: Any
    size: int | Sequence[int]
    already_sorted: bool = False
