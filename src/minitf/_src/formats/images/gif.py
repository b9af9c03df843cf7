"""GIF, still or animated."""

import struct

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.formats.images.checks import check_pixels, damaged
from minitf._src.formats.images.pillow import opened

_FRAME, _EXTENSION, _END = b",!;"
_MOST_FRAME_PIXELS = 2**26  # From a little above this, Pillow warns.


def measure(data: bytes) -> tuple[int, int, int]:
    """The number of frames, and the height and width that hold them all, without decoding any."""
    try:
        width, height, flags = struct.unpack_from("<HHB", data, 6)
        position, frames = 13 + _palette_bytes(flags), 0
        while position < len(data) and (block := data[position]) != _END:
            position += 1
            if block == _FRAME:
                left, top, across, down, flags = struct.unpack_from("<4HB", data, position)
                frames, height, width = (
                    frames + 1,
                    max(height, top + down),
                    max(width, left + across),
                )
                position += 9 + _palette_bytes(flags)
            if block in (_FRAME, _EXTENSION):
                position += 1
                while data[position]:
                    position += data[position] + 1
                position += 1
    except (IndexError, struct.error):
        raise damaged("GIF", data, "they end within a block.") from None
    if not frames:
        raise damaged("GIF", data, "there is no frame.")
    return frames, height, width


def _palette_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def decode(data: bytes, frames: int, height: int, width: int) -> Array:
    """The first frames, in RGB. What is transparent is black."""
    check_pixels("GIF", height, width, frames)
    if height * width > _MOST_FRAME_PIXELS:
        raise ValueError(
            f"The GIF has {height} x {width} pixels. The limit is {_MOST_FRAME_PIXELS:,} a frame."
        )
    pixels = np.zeros((frames, height, width, 3), np.uint8)
    with opened("GIF", data) as image:
        for index, frame in enumerate(pixels):
            image.seek(index)
            rgba = np.asarray(image.convert("RGBA"))
            frame[: image.height, : image.width] = rgba[..., :3] * (rgba[..., 3:] > 0)
    return pixels
