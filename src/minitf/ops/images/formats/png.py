"""PNG, of 8 or 16 bits."""

import struct
import zlib

import numpy as np

from minitf.core.arrays import Array
from minitf.ops.images.formats.checks import check_pixels, damaged
from minitf.ops.images.formats.pillow import opened

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # By the number of channels.
_SRGB_GAMMA = 45_455  # In the file's own unit, 100,000ths.
_GREY_WEIGHTS = np.array([[9797], [19234], [3737]], np.uint32)  # libpng's, in 32768ths.


def decode(data: bytes, channels: int, is_wide: bool) -> Array:
    """With `is_wide`, uint16, whatever the file holds. 0 channels means the file's own."""
    data, gamma = _without_metadata(data)
    with opened("PNG", data) as image:
        check_pixels("PNG", image.height, image.width)
        depth, clear = data[24], image.info.get("transparency")
        if image.mode == "P":
            pixels, clear = np.asarray(image.convert("RGB" if clear is None else "RGBA")), None
        elif depth == 16 and image.mode != "I;16":
            pixels = _wide_colours(data, image.tile[0].args)
        else:
            pixels = np.atleast_3d(image.convert("L") if image.mode == "1" else image)
    if depth in (2, 4) and clear is not None:
        clear *= 255 // (2**depth - 1)  # As Pillow has scaled the pixels.
    if channels == 1 and pixels.shape[-1] > 2:
        pixels = _grey(pixels[..., :3], gamma)
    pixels = _with_channels(pixels, channels or pixels.shape[-1], clear)
    if is_wide == (depth == 16):
        return pixels
    return pixels * np.uint16(257) if is_wide else (pixels >> 8).astype(np.uint8)


def _without_metadata(data: bytes) -> tuple[bytes, float]:
    """The file with only its pixels, and its gamma. Pillow would warn or fail on faulty extras."""
    position, kind, kept, gamma = len(_SIGNATURE), b"", [_SIGNATURE], 0
    while kind != b"IEND":
        kind = data[position + 4 : position + 8]
        end = position + 12 + int.from_bytes(data[position : position + 4])
        if end > len(data):
            raise damaged("PNG", data, "the last chunk is missing.")
        if kind in _PIXEL_CHUNKS:
            chunk = data[position:end]
            if zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]):
                raise damaged("PNG", data, f"the checksum of {kind.decode()} is wrong.")
            kept.append(chunk)
        elif kind == b"sRGB":
            gamma = _SRGB_GAMMA
        elif kind == b"gAMA":
            gamma = gamma or int.from_bytes(data[position + 8 : position + 12])
        position = end
    return b"".join(kept), gamma / 100_000 or 1


def _wide_colours(data: bytes, layout: str) -> Array:
    """Pillow keeps only the high byte of each sample. Told another layout, it keeps the other."""

    def read_as(layout: str) -> Array:
        with opened("PNG", data) as image:
            image.tile = [image.tile[0]._replace(args=layout)]
            return np.asarray(image)

    if layout == "LA;16B":
        return read_as("RGBA").view(">u2").astype(np.uint16)
    return read_as(layout) * np.uint16(256) + read_as(layout.replace("16B", "16L"))


def _grey(rgb: Array, gamma: float) -> Array:
    """As libpng does it: where the file states a gamma, colours are mixed as amounts of light."""
    if 0.95 <= gamma <= 1.05:
        rounding = 2**14 if rgb.dtype == np.uint16 else 0
        return ((rgb @ _GREY_WEIGHTS + rounding) >> 15).astype(rgb.dtype)
    top = np.iinfo(rgb.dtype).max
    levels = np.arange(top + 1) / top
    to_light, from_light = (np.rint(top * levels**p).astype(rgb.dtype) for p in (1 / gamma, gamma))
    mixed = from_light[(to_light[rgb] @ _GREY_WEIGHTS + 2**14) >> 15]
    return np.where((rgb == rgb[..., :1]).all(-1, keepdims=True), rgb[..., :1], mixed)


def _with_channels(pixels: Array, channels: int, clear: object) -> Array:
    """`clear` is the one colour that stands for transparency, if there is one."""
    if pixels.shape[-1] == channels:
        return pixels
    colour = pixels[..., : 1 if pixels.shape[-1] < 3 else 3]
    result = np.full((*pixels.shape[:2], channels), np.iinfo(pixels.dtype).max, pixels.dtype)
    for channel in range(min(channels, 3)):
        result[..., channel] = colour[..., channel % colour.shape[-1]]
    if channels == 4 and pixels.shape[-1] == 2:
        result[..., 3] = pixels[..., 1]
    elif channels == 4 and clear is not None:
        result[(colour == clear).all(-1), 3] = 0
    return result


def encode(pixels: Array, compression: int) -> bytes:
    height, width, channels = pixels.shape
    rows = pixels.astype(pixels.dtype.newbyteorder(">"), "C").reshape(height, -1).view(np.uint8)
    # Each row is stored as its difference from the one above, which is filter number 2.
    lines = np.insert(rows, 0, 2, axis=1)
    lines[1:, 1:] -= rows[:-1]
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, _COLOUR_TYPES[channels])
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(lines.tobytes(), compression), b"IEND"
    return _SIGNATURE + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
