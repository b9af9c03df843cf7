"""JPEG. simplejpeg decodes, because it offers the fast transform that TensorFlow defaults to."""

import contextlib
import io
import re
import struct
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.missing import import_extra
from minitf._src.formats.images.checks import check_pixels, damaged
from minitf._src.formats.images.pillow import opened

_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # Those of segments, and the image's end.
_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE, _SCAN, _ADOBE, _END = 0xC2, 0xDA, 0xEE, b"\xff\xd9"
_METADATA = set(range(0xE1, 0xFF)) - {_ADOBE}
_COLOUR_SPACES = {1: "GRAY", 3: "RGB", 4: "CMYK"}
_COMPONENTS = {"Gray": 1, "YCbCr": 3}


class Header(NamedTuple):
    height: int
    width: int
    components: int
    is_adobe: bool
    length: int  # In bytes, up to the first scan.
    segments: list[slice]


class Options(NamedTuple):
    channels: int
    ratio: int
    fast_dct: bool
    fancy_upscaling: bool


def read_header(data: bytes) -> Header:
    position, frame, is_adobe, segments = 2, None, False, []
    while (found := _MARKER.search(data, position)) and found.end() + 8 <= len(data):
        marker, position = found[0][1], found.end()
        if marker == _SCAN and frame:
            return Header(frame[0], frame[1], frame[2], is_adobe, found.start(), segments)
        if marker in _FRAME_MARKERS:
            frame = frame or struct.unpack_from(">HHB", data, position + 3)
        is_adobe |= marker == _ADOBE
        position += int.from_bytes(data[position : position + 2])
        segments.append(slice(found.start(), position))
    raise damaged("JPEG", data, "they end within the header.")


def _tidied(data: bytes, header: Header) -> bytes:
    """Without metadata and stray bytes. TensorFlow reads past faults there; simplejpeg stops."""
    segments = [data[each] for each in header.segments if data[each.start + 1] not in _METADATA]
    if segments[0][4:9] == b"JFIF\0":
        segments[0] = segments[0][:9] + b"\1" + segments[0][10:]  # The only version there is.
    return b"".join([data[:2], *segments, memoryview(data)[header.length :]])


def _checked(data: bytes, simplejpeg: Any) -> tuple[bytes, Header]:
    """The file as simplejpeg will take it. Most are so already, and it tells that fastest."""
    with contextlib.suppress(ValueError, KeyError):
        height, width, space, _ = simplejpeg.decode_jpeg_header(data)
        if data.endswith(_END) and space in _COMPONENTS:
            return data, Header(height, width, _COMPONENTS[space], False, 0, [])
    header = read_header(data)
    check_pixels("JPEG", header.height, header.width)
    if data.rfind(_END) < header.length:
        raise damaged("JPEG", data, "the end marker is missing.")
    return _tidied(data, header), header


def decode(data: bytes, channels: int, ratio: int, fast_dct: bool, fancy_upscaling: bool) -> Array:
    simplejpeg = import_extra("simplejpeg", "image")
    tidy, header = _checked(data, simplejpeg)
    check_pixels("JPEG", header.height, header.width)
    channels = channels or min(header.components, 3)
    space = _COLOUR_SPACES[4 if header.components == 4 else channels]
    try:
        pixels = simplejpeg.decode_jpeg(
            tidy,
            space,
            fastdct=fast_dct,
            fastupsample=not fancy_upscaling,
            min_height=-(-header.height // ratio) if ratio > 1 else 0,
            min_width=-(-header.width // ratio) if ratio > 1 else 0,
            min_factor=ratio,
            strict=False,  # Stray bytes among the pixels are let pass too.
        )
    except ValueError as error:
        if "subsampling" not in str(error):
            raise damaged("JPEG", data, error) from None
        pixels = _decode_unusual(tidy, space, ratio)
    return _from_inks(pixels, header.is_adobe, channels) if header.components == 4 else pixels


def decode_cut(data: bytes, options: Options, recovers: bool, least_share: float) -> Array:
    """`decode`, for a file that may be cut short.

    If it `recovers`, what is missing is grey, or in a progressive file blurred. Otherwise
    `least_share` of the rows must be there, and the rest are black.
    """
    header = read_header(data)
    if data.rfind(_END) >= header.length:
        return decode(data, *options)
    data = _whole_segments(data, header.length)
    pixels = decode(data + _END, *options)
    if recovers:
        return pixels
    if any(data[each.start + 1] == _PROGRESSIVE for each in header.segments):
        raise damaged("JPEG", data, "a progressive file needs try_recover_truncated=True.")
    # The decoder does not say how far it got, but only rows that it lacks depend on what follows.
    is_lost = (pixels != decode(data + bytes(range(254, 0, -1)) + _END, *options)).any((1, 2))
    found = int(is_lost.argmax()) if is_lost.any() else len(pixels)
    if found < len(pixels) and options.ratio == 1:
        found -= found % 2  # TensorFlow loses both of the rows that share their colours.
    if found < least_share * len(pixels):
        raise damaged("JPEG", data, f"only {found} of {len(pixels)} rows are there.")
    pixels[found:] = 0
    return pixels


def _whole_segments(data: bytes, position: int) -> bytes:
    """Without a last segment that is cut within its header, as one between two scans may be."""
    while found := _MARKER.search(data, position):
        position = found.end() + max(int.from_bytes(data[found.end() : found.end() + 2]), 2)
        if position > len(data):
            return data[: found.start()]
    return data.rstrip(b"\xff")


def _decode_unusual(data: bytes, space: str, ratio: int) -> Array:
    """Pillow knows the rare kinds of subsampling too, but has only the accurate transform."""
    mode = "L" if space == "GRAY" else space
    with opened("JPEG", data) as image:
        image.draft(mode, [max(side // ratio, 1) for side in image.size])
        pixels = np.atleast_3d(image.convert(mode))
    return 255 - pixels if space == "CMYK" else pixels  # Pillow has inverted the inks.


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
