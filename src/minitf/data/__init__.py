"""`tf.data`: dataset ops, the optimizer, iterators, and `Dataset` as their facade."""

from minitf.core.missing import missing_names
from minitf.data import experimental
from minitf.data.base import DatasetSpec
from minitf.data.bounds import INFINITE as INFINITE_CARDINALITY, UNKNOWN as UNKNOWN_CARDINALITY
from minitf.data.dataset import Dataset
from minitf.data.files.readers import (
    FixedLengthRecordDataset,
    TextLineDataset,
    TFRecordDataset,
)
from minitf.data.iterators import Iterator, IteratorSpec
from minitf.data.options import Options, ThreadingOptions
from minitf.data.stages.applying import AUTOTUNE
from minitf.data.streams import NumpyIterator

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Dataset",
    "DatasetSpec",
    "FixedLengthRecordDataset",
    "Iterator",
    "IteratorSpec",
    "NumpyIterator",
    "Options",
    "TFRecordDataset",
    "TextLineDataset",
    "ThreadingOptions",
    "experimental",
]
__getattr__ = missing_names(__name__)
