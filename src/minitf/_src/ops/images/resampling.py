"""The arithmetic of resizing: which input pixels make up each output pixel, and in what shares.

Every method treats the two axes apart. Pixel centres lie at the halves, as in TensorFlow.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.folds import in_turn
from minitf._src.runtime.native.scalars import converted
from minitf._src.runtime.native.values import as_index

# Items worked on at a time. More would leave the cache; fewer, and threads queue for the GIL.
_PIECE = 250_000


class Taps(NamedTuple):
    """Output `i` is the sum over `k` of `weights[k, i] * input[places[k, i]]`."""

    places: Array
    weights: Array


def _polynomial(coefficients: list[Any], x: Any) -> Any:
    return functools.reduce(lambda total, coefficient: total * x + coefficient, coefficients)


def _sinc(x: Array) -> Any:
    angle = np.pi * np.maximum(x, 1e-20)
    return np.sin(angle) / angle


def _cubic(b: float, c: float) -> Callable[[Array], Array]:
    """Mitchell and Netravali's family, but for a factor of 6."""
    near = [12 - 9 * b - 6 * c, 12 * b + 6 * c - 18, 0, 6 - 2 * b]
    far = [-b - 6 * c, 6 * b + 30 * c, -12 * b - 48 * c, 8 * b + 24 * c]
    return lambda x: np.where(x < 1, _polynomial(near, x), _polynomial(far, x))


# Each filter's radius, and its weight at a distance within that.
_FILTERS: dict[str, tuple[float, Callable[[Array], Array]]] = {
    "bilinear": (1, lambda x: 1 - x),
    "bicubic": (2, _cubic(0, 1 / 2)),
    "mitchellcubic": (2, _cubic(1 / 3, 1 / 3)),
    "lanczos3": (3, lambda x: _sinc(x) * _sinc(x / 3)),
    "lanczos5": (5, lambda x: _sinc(x) * _sinc(x / 5)),
    "gaussian": (1.5, lambda x: np.exp(-2 * x * x)),
}
METHODS = ("nearest", "area", *_FILTERS)


def taps(method: str, antialias: bool, old: Any, new: Any, b: Builder | None = None) -> Taps:
    """With a builder, the same arithmetic runs in native code, on sizes known only then."""

    def counting(count: Any) -> Any:
        return (
            b.arange(as_index(converted(count, np.int64)), np.float32)
            if b
            else np.arange(count, dtype=np.float32)
        )

    # Places are worked out in float32, as in TensorFlow: rounding decides which pixels take part.
    i, old, new = counting(new), converted(old, np.float32), converted(new, np.float32)
    scale = old / new
    weights: Any
    centres = (i + 0.5) * scale
    if method == "nearest":
        places = np.floor(centres)[None]
        weights = places * 0 + 1
    elif method == "area":
        start, end = i * scale, (i + 1) * scale
        places = np.floor(start) + counting(np.ceil(scale) + 1)[:, None]
        overlap = np.minimum(places + 1, end) - np.maximum(places, start)
        weights = np.where((places < start) & (places + 1 > end), 1, np.maximum(overlap, 0) / scale)
    elif method == "bilinear" and not antialias:
        low, high, is_low = (
            np.floor(centres - 0.5),
            np.ceil(centres - 0.5),
            counting(2)[:, None] == 0,
        )
        share = np.where((low >= 0) & (high < old), centres - 0.5 - low, 0)
        places, weights = np.where(is_low, low, high), np.where(is_low, 1 - share, share)
    else:
        radius, weigh = _FILTERS[method]
        if method == "bicubic" and not antialias:  # TensorFlow looks these weights up in a table.
            centres = np.rint(centres * 1024) / 1024
        else:
            centres = (i + 0.5) * (scale := 1 / (new / old))
        stretch = np.maximum(scale, 1) if antialias else 1
        count = np.floor(2 * radius * stretch) + 1 if antialias else int(2 * radius)
        places = np.ceil(centres - radius * stretch - 0.5) + counting(count)[:, None]
        distances = np.abs(places + 0.5 - centres) * (1 / stretch)
        is_used = (distances < radius) & (places >= 0) & (places < old)
        weights = np.where(is_used, weigh(distances.astype(float)), 0)
        weights = b.stored(weights) if b else weights
        weights /= in_turn(np.add, weights, [0], np.float64(0)) if b else weights.cumsum(0)[-1]
    places = np.minimum(np.maximum(places, 0), old - 1)
    return Taps(places.astype(np.int32).astype(np.intp), weights.astype(np.float32))


def as_matrix(taps: Taps, old: int) -> Array:
    """The same linear map, as a [new, old] matrix."""
    new = taps.places.shape[1]
    matrix = np.zeros((new, old))
    np.add.at(matrix, (np.arange(new), taps.places), taps.weights)
    return matrix


@np.errstate(all="ignore")  # It also restores the buffer size.
def resample(images: Array, method: str, antialias: bool, out: Array) -> None:
    """Resize a stack of images into `out`."""
    count, height, width, channels = images.shape
    across = _for_channels(method, antialias, width, out.shape[2], channels)
    # With its channels laid flat, a row of pixels is one long run for NumPy's loops.
    lines, into = images.reshape(count, height, -1), out.reshape(count, out.shape[1], -1)
    if 256 <= into.shape[2] < 8192:
        # With room for several rows in its buffer, NumPy would copy the weights out for each.
        np.setbufsize(-(-into.shape[2] // 16) * 16)
    together, bands = _pieces(method, antialias, height, *into.shape[1:])
    for band, rows, band_down in bands:
        for first in range(0, count, together):
            piece = lines[first : first + together, rows]
            target = into[first : first + together, band]
            if method == "nearest":
                _take(_take(piece, band_down.places[0], 1), across.places[0], 2, target)
            elif method == "bilinear" and not antialias:
                _bilinear(piece, across, band_down, channels, target)
            else:
                _weighted_sum(_weighted_sum(piece, band_down, 1), across, 2, target)


@functools.lru_cache(maxsize=256)
def _pieces(
    method: str, antialias: bool, old: int, new: int, row_length: int
) -> tuple[int, list[tuple[slice, slice | Array, Taps]]]:
    """How many small images to take at a time, and the bands into which to cut a large one."""
    down = taps(method, antialias, old, new)
    rows_read = min(max(old / new, 1), len(down.places))
    size = max(int(_PIECE / (row_length * rows_read)), 4 * len(down.places))
    bands = (slice(top, top + size) for top in range(0, new, size))
    return max(size // new, 1), [
        (band, *_rows_for(Taps(down.places[:, band], down.weights[:, band]))) for band in bands
    ]


@functools.lru_cache(maxsize=256)
def _for_channels(method: str, antialias: bool, old: int, new: int, channels: int) -> Taps:
    """The taps along a row whose pixels' channels are laid end to end."""
    places, weights = taps(method, antialias, old, new)
    flat = places[..., np.newaxis] * channels + np.arange(channels)
    return Taps(flat.reshape(len(places), -1), weights.repeat(channels, 1))


def _rows_for(band: Taps) -> tuple[slice | Array, Taps]:
    """The input rows that a band of output needs, and its taps among just those."""
    first, last, weights = band.places[0, 0], band.places[-1, -1], band.weights[..., np.newaxis]
    if last - first < band.places.size:
        return slice(first, last + 1), Taps(band.places - first, weights)
    return band.places.ravel(), Taps(np.arange(band.places.size).reshape(len(weights), -1), weights)


def _take(lines: Array, places: Array, axis: int, out: Array | None = None) -> Array:
    return lines.take(places, axis, out, mode="wrap")  # The default would fill a copy of `out`.


def _gathered(lines: Array, places: Array, axis: int) -> Array:
    return _take(lines, places, axis).astype(np.float32, copy=False)


def _bilinear(lines: Array, across: Taps, down: Taps, channels: int, out: Array) -> None:
    """Across and then down, each as `a + (b - a) * share`, which rounds just as TensorFlow does."""
    left, step = _left_and_step(lines, across, channels)
    narrowed = step * across.weights[1]
    narrowed += left
    above = _take(narrowed, down.places[0], 1)
    _take(narrowed, down.places[1], 1, out)
    out -= above
    out *= down.weights[1]
    out += above


def _left_and_step(lines: Array, across: Taps, channels: int) -> tuple[Array, Array]:
    """The pixel to the left of each new one, and what the pixel to the right adds to that."""
    if lines.dtype != np.uint8 or lines.shape[2] > 2 * across.places.shape[1]:
        left, right = (_gathered(lines, places, 2) for places in across.places)
        return left, np.subtract(right, left, out=right)
    # Gathering costs the same for two bytes as for one, so each takes its right neighbour along.
    pairs = lines.astype(np.uint16, "C")
    flat = pairs.reshape(-1)
    flat[:-channels] |= flat[channels:] << 8
    pairs = _take(pairs, across.places[0], 2)
    left = pairs & 255
    pairs >>= 8
    pairs -= left
    return left, pairs.view(np.int16)


def _weighted_sum(lines: Array, taps: Taps, axis: int, out: Array | None = None) -> Array:
    total = _gathered(lines, taps.places[0], axis)
    total = np.multiply(total, taps.weights[0], out=total if out is None else out)
    for places, weights in zip(taps.places[1:], taps.weights[1:], strict=True):
        term = _gathered(lines, places, axis)
        term *= weights
        total += term
    return total
