"""BMP."""

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.formats.images.checks import check_pixels
from minitf._src.formats.images.pillow import opened

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def decode(data: bytes, channels: int) -> Array:
    """0 channels means the file's own. A palette is looked up, where TensorFlow gives indices."""
    with opened("BMP", data) as image:
        check_pixels("BMP", image.height, image.width)
        tile = image.tile[0]
        if tile.args[0] == "BGRX":  # Pillow would drop the fourth byte, which is alpha here.
            image.tile, image._mode = [tile._replace(args=("BGRA", *tile.args[1:]))], "RGBA"
        own = {"1": 1, "L": 1, "RGBA": 4}.get(image.mode, 3)
        return np.atleast_3d(image.convert(_MODES[channels or own]))
