"""How users describe the features to parse."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from minitf._src.core import dtypes
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.ops.conversion import TensorLike


class FixedLenFeature(NamedTuple):
    """A feature that is a dense tensor of one shape.

    Args:
        shape: Its shape in one record. `[]` is a scalar.
        dtype: `tf.int64`, `tf.float32` or `tf.string`.
        default_value: Stands in where a record lacks the feature, which is otherwise an error.

    >>> features = {"age": tf.io.FixedLenFeature([], tf.int64, default_value=-1)}
    >>> int(tf.io.parse_single_example(b"", features)["age"])
    -1
    """

    shape: ShapeLike
    dtype: DTypeLike
    default_value: TensorLike | None = None


class FixedLenSequenceFeature(NamedTuple):
    """Any number of items of one shape. A batch is padded with `default_value`, or zeros."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """A list of any length, as a SparseTensor."""

    dtype: Any


class RowSplits(NamedTuple):
    """A partition whose row splits are the int64 feature `key`."""

    key: str


class RowLengths(NamedTuple):
    """A partition whose row lengths are the int64 feature `key`."""

    key: str


class RowStarts(NamedTuple):
    """A partition whose row starts are the int64 feature `key`."""

    key: str


class RowLimits(NamedTuple):
    """A partition whose row limits are the int64 feature `key`."""

    key: str


class ValueRowIds(NamedTuple):
    """A partition with the row of each value in the int64 feature `key`."""

    key: str


class UniformRowLength(NamedTuple):
    """A partition into rows of one length."""

    length: int


class RaggedFeature(NamedTuple):
    """A list of any length: a vector for one record, and a RaggedTensor for a batch.

    Each of `partitions`, outermost first, cuts it into rows again. They are always checked.
    """

    dtype: Any
    value_key: str | None = None
    partitions: Sequence[Any] = ()
    row_splits_dtype: Any = dtypes.int32
    validate: bool = False


PARTITIONS = RowSplits, RowLengths, RowStarts, RowLimits, ValueRowIds, UniformRowLength
for _kind in PARTITIONS:  # The body of a NamedTuple cannot hold them.
    setattr(RaggedFeature, _kind.__name__, _kind)


class SparseFeature(NamedTuple):
    """A SparseTensor of shape `size`, from a feature of values and one of indices for each axis."""

    index_key: str | Sequence[str]
    value_key: str
    dtype: Any
    size: int | Sequence[int]
    already_sorted: bool = False
