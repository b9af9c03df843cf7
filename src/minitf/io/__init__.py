"""`tf.io`: files, records, tables and image codecs."""

from minitf.core.missing import missing_names
from minitf.ops.files.contents import matching_files, read_file, write_file
from minitf.ops.images import (
    decode_and_crop_jpeg,
    decode_bmp,
    decode_gif,
    decode_image,
    decode_jpeg,
    decode_png,
    encode_jpeg,
    encode_png,
    extract_jpeg_shape,
    is_jpeg,
)

__all__ = [
    "decode_and_crop_jpeg",
    "decode_bmp",
    "decode_gif",
    "decode_image",
    "decode_jpeg",
    "decode_png",
    "encode_jpeg",
    "encode_png",
    "extract_jpeg_shape",
    "is_jpeg",
    "matching_files",
    "read_file",
    "write_file",
]
__getattr__ = missing_names(__name__)
