"""Many short runs of one text, each given by where it starts and stops."""

import numpy as np

from minitf.core.arrays import Array


def cut(text: bytes, starts: Array, stops: Array) -> list[bytes]:
    return [text[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]


def windows(text: bytes, dtype: str) -> Array:
    """A view with an item at every byte, so that one index fetches several bytes."""
    return np.ndarray(len(text) - np.dtype(dtype).itemsize + 1, dtype, text, strides=(1,))


def joined(text: bytes, starts: Array, stops: Array) -> Array:
    """The bytes of the runs, end to end."""
    sizes = stops - starts
    total = int(sizes.sum())
    if total and (sizes == sizes[0]).all():
        return windows(text, f"V{sizes[0]}")[starts].view(np.uint8)
    if total > 32 * len(sizes):  # A slice costs about as much as indexing 32 bytes.
        return np.frombuffer(b"".join(cut(text, starts, stops)), np.uint8)
    shifts = np.repeat(stops - np.cumsum(sizes), sizes)
    return np.frombuffer(text, np.uint8).take(np.arange(total) + shifts)
