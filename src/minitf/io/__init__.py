"""`tf.io`: files, records, tables and image codecs."""

import typing as _typing

from minitf._src.core.namespaces import publish
from minitf._src.ops.files.contents import (
    matching_files as matching_files,
    read_file as read_file,
    write_file as write_file,
)
from minitf._src.ops.files.listing import match_filenames_once as match_filenames_once
from minitf._src.ops.images.decoding import (
    decode_and_crop_jpeg as decode_and_crop_jpeg,
    decode_bmp as decode_bmp,
    decode_gif as decode_gif,
    decode_image as decode_image,
    decode_jpeg as decode_jpeg,
    decode_png as decode_png,
    decode_webp as decode_webp,
    extract_jpeg_shape as extract_jpeg_shape,
    is_jpeg as is_jpeg,
)
from minitf._src.ops.images.encoding import encode_jpeg as encode_jpeg, encode_png as encode_png
from minitf._src.ops.records.csv import decode_csv as decode_csv
from minitf._src.ops.records.features import (
    FixedLenFeature as FixedLenFeature,
    FixedLenSequenceFeature as FixedLenSequenceFeature,
    RaggedFeature as RaggedFeature,
    SparseFeature as SparseFeature,
    VarLenFeature as VarLenFeature,
)
from minitf._src.ops.records.json_examples import decode_json_example as decode_json_example
from minitf._src.ops.records.parsing import (
    parse_example as parse_example,
    parse_sequence_example as parse_sequence_example,
    parse_single_example as parse_single_example,
    parse_single_sequence_example as parse_single_sequence_example,
)
from minitf._src.ops.records.protos import decode_proto as decode_proto
from minitf._src.ops.records.raw import decode_raw as decode_raw
from minitf._src.ops.records.sparse_tensors import (
    deserialize_many_sparse as deserialize_many_sparse,
    serialize_many_sparse as serialize_many_sparse,
    serialize_sparse as serialize_sparse,
)
from minitf._src.ops.records.tensors import (
    parse_tensor as parse_tensor,
    serialize_tensor as serialize_tensor,
)
from minitf._src.ops.records.writer import (
    TFRecordOptions as TFRecordOptions,
    TFRecordWriter as TFRecordWriter,
)
from minitf._src.ops.text.codecs import (
    decode_base64 as decode_base64,
    decode_compressed as decode_compressed,
    encode_base64 as encode_base64,
)

if _typing.TYPE_CHECKING:
    from minitf.io import gfile as gfile

publish(globals())
