"""PNG. Pillow inflates and unfilters the pixels. Its own reader is slower, and loses 16 bits."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.missing import import_extra
from minitf._src.formats.images.checks import check_pixels, damaged

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # By the number of channels.
_PALETTE = 3
_SAMPLES = {kind: count for count, kind in _COLOUR_TYPES.items()} | {_PALETTE: 1}
_DEPTHS = {0: (1, 2, 4, 8, 16), _PALETTE: (1, 2, 4, 8), 2: (8, 16), 4: (8, 16), 6: (8, 16)}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_GREY_WEIGHTS = np.array([[9797], [19234], [3737]], np.uint32)  # libpng's, in 32768ths.


class Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    is_interlaced: bool


def decode(data: bytes, channels: int, is_wide: bool) -> Array:
    """With `is_wide`, uint16, whatever the file holds. 0 channels means the file's own."""
    chunks = _chunks(data)
    try:
        header = Header(*struct.unpack(">IIBBxx?", chunks[b"IHDR"]))
    except (KeyError, struct.error):
        raise damaged("PNG", data, "the header is missing.") from None
    if 0 in header[:2] or header.depth not in _DEPTHS.get(header.colour_type, ()):
        raise damaged("PNG", data, f"no image has this {header}.")
    check_pixels("PNG", header.height, header.width)
    try:
        pixels, clear = _colours(_samples(header, chunks[b"IDAT"]), header, chunks)
    except KeyError as error:
        raise damaged("PNG", data, f"the chunk {error} is missing.") from None
    except ValueError as error:
        raise damaged("PNG", data, error) from None
    if channels == 1 and pixels.shape[-1] > 2:
        stated = int.from_bytes(chunks.get(b"gAMA", b"")[:4]) / 100_000
        pixels = _grey(pixels[..., :3], 0.45455 if b"sRGB" in chunks else stated or 1)
    pixels = _with_channels(pixels, channels or pixels.shape[-1], clear)
    if is_wide == (header.depth == 16):
        return pixels
    return pixels * np.uint16(257) if is_wide else (pixels >> 8).astype(np.uint8)


def _chunks(data: bytes) -> dict[bytes, bytes]:
    """The contents of each kind of chunk, joined. Only those with a capital are essential."""
    position, kind, view = len(_SIGNATURE), b"", memoryview(data)
    parts: dict[bytes, list[memoryview]] = {}
    while kind != b"IEND":
        kind = data[position + 4 : position + 8]
        end = position + 8 + int.from_bytes(data[position : position + 4])
        if end + 4 > len(data):
            raise damaged("PNG", data, "the last chunk is missing.")
        if zlib.crc32(view[position + 4 : end]) == int.from_bytes(data[end : end + 4]):
            parts.setdefault(kind, []).append(view[position + 8 : end])
        elif not kind[:1].islower():
            raise damaged("PNG", data, f"the checksum of the chunk {kind!r} is wrong.")
        position = end + 4
    return {kind: b"".join(each) for kind, each in parts.items()}


def _samples(header: Header, compressed: bytes) -> Array:
    """The numbers that the file holds, as [height, width, samples]."""

    def read(mode: str, layout: str) -> Array:
        frombytes = import_extra("PIL.Image", "image").frombytes
        image = frombytes(mode, header[:2], compressed, "zip", layout, header.is_interlaced)
        return np.frombuffer(image.tobytes(), np.uint8).reshape(header.height, header.width, -1)

    count = _SAMPLES[header.colour_type]
    mode = _MODES[count]
    if header.depth <= 8:
        return read(mode, mode) if header.depth == 8 else read("P", f"P;{header.depth}")
    # Pillow has no 16-bit colours. It can read each byte as a channel, or one byte of each pair.
    if count <= 2:
        return read(_MODES[2 * count], _MODES[2 * count]).view(">u2").astype(np.uint16)
    return read(mode, f"{mode};16B") * np.uint16(256) + read(mode, f"{mode};16L")


def _colours(
    samples: Array, header: Header, chunks: dict[bytes, bytes]
) -> tuple[Array, Array | None]:
    """The pixels, and the one colour that stands for transparency, if there is one."""
    transparency = chunks.get(b"tRNS", b"")
    if header.colour_type == _PALETTE:
        palette = np.frombuffer(chunks[b"PLTE"][:768].ljust(768, b"\0"), np.uint8).reshape(256, 3)
        if transparency:
            alpha = np.frombuffer(transparency[:256].ljust(256, b"\xff"), np.uint8)
            palette = np.column_stack([palette, alpha])
        return palette.take(samples[..., 0], 0), None
    has_clear = len(transparency) == 2 * samples.shape[-1]
    clear = np.frombuffer(transparency, ">u2") if has_clear else None
    if header.depth >= 8:
        return samples, clear
    step = 255 // (2**header.depth - 1)
    return samples * np.uint8(step), None if clear is None else clear * step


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


def _with_channels(pixels: Array, channels: int, clear: Array | None) -> Array:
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
