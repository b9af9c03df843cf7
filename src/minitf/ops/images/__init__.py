"""Ops on images, whose last three axes are height, width and channels."""

# The codecs, which `tf.io` and `tf.image` both offer.
from minitf.ops.images.decoding import (
    decode_and_crop_jpeg as decode_and_crop_jpeg,
    decode_bmp as decode_bmp,
    decode_gif as decode_gif,
    decode_image as decode_image,
    decode_jpeg as decode_jpeg,
    decode_png as decode_png,
    extract_jpeg_shape as extract_jpeg_shape,
    is_jpeg as is_jpeg,
)
from minitf.ops.images.encoding import encode_jpeg as encode_jpeg, encode_png as encode_png
