"""The datasets of records in files, under TensorFlow's names."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.api.sources import known_names
from minitf._src.data.stages import files as stages
from minitf._src.data.stages.indexed_records import IndexedTFRecordDataset, index_arguments
from minitf._src.data.variants import integer
from minitf._src.formats.files.compression import compression_named
from minitf._src.formats.records.index import UNPACK_ADVICE
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays
from minitf._src.ops.conversion import convert_one
from minitf._src.ops.files.names import as_names
from minitf._src.ops.hints import FileNames, IntLike

_STRING = TensorSpec((), dtypes.string)


class FileReader(Dataset):
    """What the readers share. Their `buffer_size` changes nothing: blocks are sized as needed."""

    def __init__(
        self,
        kind: type[stages.FileStage],
        filenames: Any,
        compression_type: Any,
        num_parallel_reads: Any = None,
        structure: Any = _STRING,
        **arguments: Any,
    ) -> None:
        arguments["compression_type"] = compression_tensor(compression_type)

        def read(names: Any) -> Dataset:
            names = as_names(names, "filenames")
            return Dataset.from_op(kind, structure, filenames=names, **arguments)

        if isinstance(filenames, Dataset):
            _check_names(filenames.element_spec)
        elif num_parallel_reads is not None:
            names = arrays.reshape(as_names(filenames, "filenames"), [-1])
            filenames = Dataset.from_tensor_slices(names)
        if not isinstance(filenames, Dataset):
            made = read(filenames)
        elif num_parallel_reads is None:
            made = filenames.flat_map(read)
        else:
            made = filenames.interleave(read, cycle_length=num_parallel_reads)
        super().__init__(made._handle, made._structure)


def compression_tensor(name: Any) -> Tensor:
    if not isinstance(name, Tensor):
        name = compression_named(name)
    tensor = convert_one("compression_type", name, [dtypes.string])
    if (known := static_value(tensor)) is not None:
        compression_named(known.tolist())
    return tensor


def _check_names(spec: Any) -> None:
    if not isinstance(spec, TensorSpec) or not spec.is_compatible_with(_STRING):
        raise TypeError(f"A dataset of `filenames` must have scalar strings, not {spec!r}.")


class TextLineDataset(FileReader):
    r"""The lines of text files, without their endings.

    Args:
        filenames: A name, a list of them, or a dataset of them.
        compression_type: "GZIP", "ZLIB", or None if they are not compressed.
        buffer_size: Has no effect.
        num_parallel_reads: How many files to take lines from by turns.
        name: Has no effect.

    >>> tf.io.write_file("words.txt", "one\ntwo\n")
    >>> list(tf.data.TextLineDataset("words.txt").as_numpy_iterator())
    [b'one', b'two']
    """

    def __init__(
        self,
        filenames: FileNames | Dataset,
        compression_type: str | Tensor | None = None,
        buffer_size: IntLike | None = None,
        num_parallel_reads: IntLike | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(stages.TextLineDataset, filenames, compression_type, num_parallel_reads)


class TFRecordDataset(FileReader):
    """The records of TFRecord files, with their checksums verified.

    Args:
        filenames: A name, a list of them, or a dataset of them.
        compression_type: "GZIP", "ZLIB", or None if they are not compressed.
        buffer_size: Has no effect.
        num_parallel_reads: How many files to take records from by turns.
        name: Has no effect.
        random_access: Whether to index the files at once, which gives a length and a global
            shuffle.

    >>> with tf.io.TFRecordWriter("data.tfrecord") as writer:
    ...     writer.write(b"first")
    >>> list(tf.data.TFRecordDataset("data.tfrecord").as_numpy_iterator())
    [b'first']
    """

    def __init__(
        self,
        filenames: FileNames | Dataset,
        compression_type: str | Tensor | None = None,
        buffer_size: IntLike | None = None,
        num_parallel_reads: IntLike | None = None,
        name: str | None = None,
        random_access: bool = False,
    ) -> None:
        if not random_access:
            super().__init__(
                stages.TFRecordDataset, filenames, compression_type, num_parallel_reads
            )
            return
        names = known_names(filenames, "filenames", "With `random_access`, TFRecordDataset")
        if (known := static_value(compression_tensor(compression_type))) is None or known.item():
            raise BadArgumentError(f"`compression_type` is set for {names}. {UNPACK_ADVICE}")
        if num_parallel_reads not in (None, 1):
            raise ValueError(
                "`num_parallel_reads` interleaves files, but `random_access` keeps their order. "
                "Leave it out, and use global_shuffle."
            )
        made = Dataset.from_op(IndexedTFRecordDataset, _STRING, **index_arguments(names))
        Dataset.__init__(self, made._handle, made._structure)


class FixedLengthRecordDataset(FileReader):
    """The records of `record_bytes` each between the header and the footer of binary files."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            stages.FixedLengthRecordDataset,
            filenames,
            compression_type,
            num_parallel_reads,
            record_bytes=integer(record_bytes, "record_bytes"),
            header_bytes=0 if header_bytes is None else integer(header_bytes, "header_bytes"),
            footer_bytes=0 if footer_bytes is None else integer(footer_bytes, "footer_bytes"),
        )
