"""JPEG. simplejpeg decodes, because it offers the fast transform that TensorFlow defaults to."""

import io
import re
import struct
from typing import Any, NamedTuple

import numpy as np

from minitf.core.arrays import Array
from minitf.core.missing import import_extra
from minitf.ops.images.formats.checks import check_pixels, damaged

_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # Those of segments, and the image's end.
_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SCAN, _ADOBE, _END = 0xDA, 0xEE, b"\xff\xd9"
_COLOUR_SPACES = {1: "GRAY", 3: "RGB", 4: "CMYK"}


class Header(NamedTuple):
    height: int
    width: int
    components: int
    is_adobe: bool
    length: int


def read_header(data: bytes) -> Header:
    position, frame, is_adobe = 2, None, False
    while (found := _MARKER.search(data, position)) and found.end() + 8 <= len(data):
        marker, position = found[0][1], found.end()
        if marker == _SCAN and frame:
            return Header(frame[0], frame[1], frame[2], is_adobe, position)
        if marker in _FRAME_MARKERS:
            frame = frame or struct.unpack_from(">HHB", data, position + 3)
        is_adobe |= marker == _ADOBE
        position += int.from_bytes(data[position : position + 2])
    raise damaged("JPEG", data, "they end within the header.")


def decode(data: bytes, channels: int, ratio: int, fast_dct: bool, fancy_upscaling: bool) -> Array:
    header = read_header(data)
    check_pixels("JPEG", header.height, header.width)
    if data.rfind(_END) < header.length:
        raise damaged("JPEG", data, "the end marker is missing.")
    channels = channels or min(header.components, 3)
    try:
        pixels = import_extra("simplejpeg", "image").decode_jpeg(
            data,
            _COLOUR_SPACES[4 if header.components == 4 else channels],
            fastdct=fast_dct,
            fastupsample=not fancy_upscaling,
            min_height=-(-header.height // ratio) if ratio > 1 else 0,
            min_width=-(-header.width // ratio) if ratio > 1 else 0,
            min_factor=ratio,
            strict=False,  # Real data sets hold files with stray bytes, which TensorFlow reads.
        )
    except ValueError as error:
        raise damaged("JPEG", data, error) from None
    return _from_inks(pixels, header.is_adobe, channels) if header.components == 4 else pixels


def _from_inks(cmyk: Array, is_inverted: bool, channels: int) -> Array:
    light = (cmyk if is_inverted else 255 - cmyk).astype(np.uint16)
    rgb = light[..., :3] * light[..., 3:] // 255
    if channels == 1:
        return np.rint(rgb @ np.array([[0.299], [0.587], [0.114]], np.float32)).astype(np.uint8)
    return rgb.astype(np.uint8)


def encode(pixels: Array, **options: Any) -> bytes:
    """A grey or RGB image as a file. The options are Pillow's."""
    file = io.BytesIO()
    plain = pixels[..., 0] if pixels.shape[-1] == 1 else pixels
    import_extra("PIL.Image", "image").fromarray(plain).save(file, "JPEG", **options)
    return file.getvalue()
