"""WebP, still or animated."""

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.formats.images.checks import check_pixels
from minitf._src.formats.images.pillow import opened


def decode(data: bytes, channels: int, is_first_enough: bool) -> tuple[Array, int]:
    """The frames, or just the first, and how many there are. Animations have alpha by default."""
    if data[12:16] == b"VP8X":  # Only this header can claim too much, and opening allocates it.
        width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
        check_pixels("WebP", height, width)
    with opened("WebP", data) as image:
        count = 1 if is_first_enough else image.n_frames
        check_pixels("WebP", image.height, image.width, count)
        channels = channels or (4 if image.is_animated else len(image.mode))
        pixels = np.empty((count, image.height, image.width, channels), np.uint8)
        for index, frame in enumerate(pixels):
            image.seek(index)
            frame[...] = image.convert("RGBA"[:channels])
        return pixels, image.n_frames
