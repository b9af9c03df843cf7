"""Many short runs of one text, each given by where it starts and stops."""

import numpy as np

from minitf._src.core.arrays import Array, objects

_SHORT = 32  # A slice in Python costs about as much as NumPy moving this many bytes by index.
_MANY = 128


def cut(text: bytes, starts: Array, stops: Array) -> Array:
    """A vector of the runs as strings."""
    sizes = stops - starts
    width = int(sizes.max()) if len(sizes) >= _MANY else 0
    if width and (sizes == width).all():
        return windows(text, f"V{width}")[starts].astype(object)
    if width > _SHORT and 4 * np.count_nonzero(is_long := sizes > _SHORT) < len(sizes):
        strings = cut(text, starts, np.where(is_long, starts, stops))
        strings[is_long] = cut(text, starts[is_long], stops[is_long])
        return strings
    if 0 < width <= _SHORT:
        source = text if starts.max() + width <= len(text) else text + bytes(width)
        padded = windows(source, f"V{width}")[starts].view(np.uint8)
        padded *= np.tri(width + 1, width, -1, np.uint8).take(sizes, 0).ravel()
        # Strings of dtype S drop the zeros at their ends, so the runs must have none of their own.
        if np.count_nonzero(padded) == sizes.sum():
            return padded.view(f"S{width}").astype(object)
    pairs = zip(starts.tolist(), stops.tolist(), strict=True)
    return objects([text[start:stop] for start, stop in pairs])


def windows(text: bytes | Array, dtype: str) -> Array:
    """A view with an item at every byte, so that one index fetches several bytes."""
    return np.ndarray(len(text) - np.dtype(dtype).itemsize + 1, dtype, text, strides=(1,))


def joined(text: bytes, starts: Array, stops: Array) -> Array:
    """The bytes of the runs, end to end."""
    sizes = stops - starts
    total = int(sizes.sum())
    if total and (sizes == sizes[0]).all():
        return windows(text, f"V{sizes[0]}")[starts].view(np.uint8)
    if total > _SHORT * len(sizes):
        return np.frombuffer(b"".join(cut(text, starts, stops).tolist()), np.uint8)
    shifts = np.repeat(stops - np.cumsum(sizes), sizes)
    return np.frombuffer(text, np.uint8).take(np.arange(total) + shifts)
