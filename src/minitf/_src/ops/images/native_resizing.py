"""Resizing in native code, a line of the result at a time, with `resampling`'s arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.ops.images.resampling import Taps, taps
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import CHANNELS, Builder
from minitf._src.runtime.native.folds import in_turn
from minitf._src.runtime.native.scalars import Index, Item
from minitf._src.runtime.native.values import (
    Shape,
    Stored,
    Value,
    are_same,
    as_index,
    flat_index,
    is_known,
)

_LONGEST_SIDE = 2**24  # float32 counts exactly up to here.
_WRITTEN_OUT = 12  # Taps, which are added up with no loop.


def resized(b: Builder, images: Value, size: Value, method: str, antialias: bool) -> Value:
    images, sizes = b.shared(images), size.with_shape([2]).indices()
    sides = zip(images.shape[-3:-1], sizes, strict=True)
    down, across = (_taps(b, method, antialias, old, new) for old, new in sides)
    if method == "nearest":
        for axis, each in enumerate((down, across), images.ndim - 3):
            images = views.along(images, axis, each.places.shape[1], each.places[0].at)
        return images
    writer = _bilinear if method == "bilinear" and not antialias else _filtered
    return _lazily(b, writer, images.astype(np.float32), down, across)


def _taps(b: Builder, method: str, antialias: bool, old: Index, new: Index) -> Any:
    b.require((old > 0) & (old <= _LONGEST_SIDE) & (new > 0) & (new <= _LONGEST_SIDE))
    if is_known(old) and is_known(new):
        return Taps._make(b.constant(x) for x in taps(method, antialias, old, new))
    return Taps._make(b.stored(x) for x in taps(method, antialias, old, new, b))


def _lazily(b: Builder, writer: Any, images: Value, down: Any, across: Any) -> Value:
    *batch, _, _, channels = images.shape
    shape = [*batch, down.places.shape[1], across.places.shape[1], channels]
    offsets = across._replace(places=b.stored(across.places * channels))
    value = b.by_lines(shape, np.float32, 2, writer(b, images, down, offsets))

    def crop(starts: Shape, sizes: Shape) -> Value | None:
        """What is cropped away need never be worked out."""
        if not are_same([*batch, channels], [*sizes[:-3], sizes[-1]]):
            return None
        axes = ((down, -3), (across, -2))
        kept = (Taps._make(views.span(x, 1, starts[a], sizes[a]) for x in each) for each, a in axes)
        return _lazily(b, writer, images, *kept)

    value.crop = crop
    return value


def _across(b: Builder, source: Stored, out: Stored, across: Any, blend: Any) -> None:
    """A pixel's channels go side by side. Lanes that it does not fill spill into the next pixel."""
    for x, group in b.indices([out.shape[0], -(-out.shape[1] // CHANNELS)]):

        def pixel(k: Index, x: Index = x, first: Index = group * CHANNELS) -> Item:
            return source.load(as_index(across.places.at(k, x)) + first, lanes=CHANNELS)

        out.store([x, group * CHANNELS], blend(pixel, lambda k, x=x: across.weights.at(k, x)))


def _bilinear(b: Builder, images: Value, down: Any, across: Any) -> Callable[..., None]:
    """Across and then down. The last two lines that were narrowed are kept for the next."""
    line_shape = [across.places.shape[1], images.shape[-1]]
    kept = b.allocate([2, line_shape[0] * line_shape[1] + CHANNELS], np.float32)
    owners = b.copy(b.full([2], np.int64(-1)))

    def between(pixel: Any, weight: Any) -> Item:
        return (pixel(1) - (left := pixel(0))) * weight(1) + left

    def write(line: Stored, *index: Index) -> None:
        *batch, y = index
        for k in b.range(2):
            row = as_index(down.places.at(k, y))
            owner = flat_index(images.shape[:-2], [*batch, row])
            with b.when(owners.load(row & 1) != owner):
                owners.store([row & 1], owner)
                source = b.copy(views.part(images, [*batch, row]))
                _across(b, source, kept.part(row & 1).reshaped(line_shape), across, between)
        above, below = (
            kept.part(as_index(down.places.at(k, y)) & 1).reshaped(line_shape) for k in (0, 1)
        )
        b.fill(line, (below - above) * down.weights.at(1, y) + above)

    return write


def _filtered(b: Builder, images: Value, down: Any, across: Any) -> Callable[..., None]:
    """Down and then across, each as a weighted sum."""

    def weighted(pixel: Any, weight: Any) -> Item:
        total, others = b.cell(pixel(0) * weight(0)), across.places.shape[0] - 1
        for k in range(others) if is_known(others) and others < _WRITTEN_OUT else b.range(others):
            total.value += pixel(k + 1) * weight(k + 1)
        return total.value

    def write(line: Stored, *index: Index) -> None:
        *batch, y = index
        rows = views.along(views.part(images, batch), 0, down.places.shape[0], down.places[:, y].at)
        source = b.copy(
            in_turn(np.add, rows * down.weights[:, y, None, None], [0], np.float32(-0.0))
        )
        _across(b, source, roomy := b.allocate(line.shape, np.float32), across, weighted)
        b.fill(line, roomy)

    return write
