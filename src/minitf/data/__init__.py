"""`tf.data`: datasets and their iterators."""

import typing as _typing

from minitf._src.core.namespaces import publish
from minitf._src.data.api.base import DatasetSpec as DatasetSpec
from minitf._src.data.api.dataset import Dataset as Dataset
from minitf._src.data.api.iterators import Iterator as Iterator, IteratorSpec as IteratorSpec
from minitf._src.data.api.readers import (
    FixedLengthRecordDataset as FixedLengthRecordDataset,
    TextLineDataset as TextLineDataset,
    TFRecordDataset as TFRecordDataset,
)
from minitf._src.data.bounds import INFINITE as _INFINITE, UNKNOWN as _UNKNOWN
from minitf._src.data.options import Options as Options, ThreadingOptions as ThreadingOptions
from minitf._src.data.reading.streams import NumpyIterator as NumpyIterator
from minitf._src.data.stages.function_stage import AUTOTUNE as AUTOTUNE
from minitf._src.training.keras_hook import let_keras_take_datasets as _let_keras_take_datasets

_let_keras_take_datasets()

INFINITE_CARDINALITY = _INFINITE
UNKNOWN_CARDINALITY = _UNKNOWN

if _typing.TYPE_CHECKING:
    from minitf.data import experimental as experimental

publish(globals())
