"""Resizing in native code, a line of the result at a time, with `resampling`'s arithmetic."""

from typing import Any

import numpy as np

from minitf._src.ops.images.resampling import Taps, taps
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import CHANNELS, Builder
from minitf._src.runtime.native.folds import in_turn
from minitf._src.runtime.native.scalars import Index, Item
from minitf._src.runtime.native.values import Stored, Value, as_index, is_known

_LONGEST_SIDE = 2**24  # float32 counts exactly up to here.


def resized(b: Builder, images: Value, size: Value, method: str, antialias: bool) -> Value:
    images, sizes = b.shared(images), size.with_shape([2]).indices()
    down, across = (
        _taps(b, method, antialias, *pair) for pair in zip(images.shape[-3:-1], sizes, strict=True)
    )
    if method == "nearest":
        rows = views.along(
            images, images.ndim - 3, sizes[0], lambda y: as_index(down.places.at(0, y))
        )
        return views.along(
            rows, images.ndim - 2, sizes[1], lambda x: as_index(across.places.at(0, x))
        )

    def write(line: Stored, *index: Index) -> None:
        image, y = views.part(images, index[:-1]).astype(np.float32), index[-1]
        rows = views.along(image, 0, down.places.shape[0], lambda k: as_index(down.places.at(k, y)))
        if is_bilinear := method == "bilinear" and not antialias:
            sources = [b.copy(rows[0]), b.copy(rows[1])]
        else:
            sources = [
                b.copy(
                    in_turn(np.add, rows * down.weights[:, y, None, None], [0], np.float32(-0.0))
                )
            ]
        # A pixel's channels go side by side. Lanes that it does not fill spill into the next.
        own, share = b.allocate(line.shape, np.float32), down.weights.at(1, y) if is_bilinear else 0
        for x, group in b.indices([sizes[1], -(-line.shape[1] // CHANNELS)]):
            channel, blend = group * CHANNELS, _between if is_bilinear else _weighted
            above, *below = (blend(b, source, across, x, channel) for source in sources)
            own.store([x, channel], (below[0] - above) * share + above if below else above)
        b.fill(line, own)

    return b.by_lines([*images.shape[:-3], *sizes, images.shape[-1]], np.float32, 2, write)


def _taps(b: Builder, method: str, antialias: bool, old: Index, new: Index) -> Any:
    b.require((old > 0) & (old <= _LONGEST_SIDE) & (new > 0) & (new <= _LONGEST_SIDE))
    if is_known(old) and is_known(new):
        return Taps(*map(b.constant, taps(method, antialias, old, new)))  # type: ignore[arg-type]
    return Taps(*map(b.stored, taps(method, antialias, old, new, b)))  # type: ignore[arg-type]


def _between(b: Builder, line: Stored, across: Any, x: Index, channel: Index) -> Item:
    left, right = (
        line.load(as_index(across.places.at(k, x)), channel, lanes=CHANNELS) for k in (0, 1)
    )
    return (right - left) * across.weights.at(1, x) + left


def _weighted(b: Builder, line: Stored, across: Any, x: Index, channel: Index) -> Item:
    def term(k: Index) -> Item:
        pixel = line.load(as_index(across.places.at(k, x)), channel, lanes=CHANNELS)
        return pixel * across.weights.at(k, x)

    total, others = b.cell(term(0)), across.places.shape[0] - 1
    for k in range(others) if is_known(others) and others < 12 else b.range(others):
        total.value += term(k + 1)
    return total.value
