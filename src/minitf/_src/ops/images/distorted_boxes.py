"""The random crop that ImageNet models train on: a window of random area and aspect ratio."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import ensure_shape
from minitf._src.ops.batching import all_batched
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor
from minitf._src.ops.random.primitives import WORD
from minitf._src.ops.random.stateless import seed_key
from minitf._src.ops.seeds import op_key
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import Index, Item, converted
from minitf._src.runtime.native.values import Value, is_known

Box = Sequence[int]  # Top, left, bottom and right, in pixels.
_WORDS = 16  # Drawn at a time: enough for four attempts, and most images need one.


@dataclass(frozen=True)
class SampleDistortedBoundingBox(Op):
    """Takes a key, an image's shape, its objects' boxes, and the share of one to be covered.

    Attempt `i` uses the key's words from `4 * i`: for the aspect ratio, height, top and left.
    An attempt is a few sums on scalars, which plain Python does faster than NumPy.
    """

    aspect_ratios: tuple[float, float]
    areas: tuple[float, float]
    max_attempts: int
    allows_no_boxes: bool

    def kernel(self, key: Array, shape: Array, boxes: Array, covered: Array) -> tuple[Array, ...]:
        _check_shapes(key.ndim, TensorShape(shape.shape), TensorShape(boxes.shape))
        count, flat_keys = key.size, key.reshape(-1)
        rows = zip(
            keys.bits(flat_keys, _WORDS).tolist(),
            shape.reshape(count, 3).tolist(),
            boxes.reshape(count, boxes.size // (4 * count), 4).tolist(),
            covered.reshape(count).tolist(),
            strict=True,
        )
        places, shares = [], []
        for row, (words, (height, width, _), objects, least) in enumerate(rows):
            if not (0 <= height < 2**31 and 0 <= width < 2**31):
                raise ValueError(f"{height} x {width} is not the size of an image.")
            if not least >= 0:
                raise ValueError(f"`min_object_covered` cannot be negative, but is {least}.")
            stream = itertools.chain(words, _later_words(flat_keys[row, ...]))
            pixels = self._in_pixels(objects, height, width)
            top, left, bottom, right = self._choose(stream, height, width, pixels, least)
            places.append((top, left, 0, bottom - top, right - left, -1))
            down, across = height or math.nan, width or math.nan
            shares.append((top / down, left / across, bottom / down, right / across))
        both = np.array(places).astype(shape.dtype).reshape(*key.shape, 6)
        return both[..., :3], both[..., 3:], np.array(shares, "f").reshape(*key.shape, 1, 1, 4)

    def native(self, b: Builder, key: Value, shape: Value, boxes: Value, covered: Value) -> Any:
        """For at most one box, which is the whole image."""
        if not (is_known(boxes.size, 4) or (is_known(boxes.size, 0) and self.allows_no_boxes)):
            return NotImplemented
        for edge, whole in zip(boxes.items(), [0, 0, 1, 1], strict=False):
            b.require(edge == whole)
        height, width, _ = shape.with_shape([3]).indices()
        least, word = converted(covered.with_shape([]).at(), float), key.with_shape([]).at()
        b.require((height > 0) & (height < 2**24) & (width > 0) & (width < 2**24) & (least >= 0))
        crop, attempt = [b.cell(each) for each in (0, 0, height, width)], b.cell(0)
        with b.repeat() as go_on_if:
            go_on_if(attempt.value < self.max_attempts)
            words = [keys.word(word, 4 * attempt.value + place) for place in range(4)]
            narrowest, widest = self.aspect_ratios
            ratio = narrowest + (widest - narrowest) * (converted(words[0], float) / 2.0**64)
            down, across, fits = self._native_size(words[1], ratio, height, width)
            attempt.value += 1
            with b.when(fits & (converted(down * across, float) / (height * width) >= least)):
                top, left = _below(words[2], height - down), _below(words[3], width - across)
                for cell, edge in zip(crop, (top, left, top + down, left + across), strict=True):
                    cell.value = edge
                attempt.value = self.max_attempts
        top, left, bottom, right = (cell.value for cell in crop)
        return (
            b.vector([top, left, 0], shape.dtype),
            b.vector([bottom - top, right - left, -1], shape.dtype),
            b.few(
                [1, 1, 4], np.float32, [top / height, left / width, bottom / height, right / width]
            ),
        )

    def _native_size(self, word: Item, ratio: Item, height: Index, width: Index) -> Any:
        """As `_size`, and whether it fits."""

        def whole(x: Item) -> Index:
            return converted(np.rint(x), np.int64)

        smallest, largest = (area * converted(height, float) * width for area in self.areas)
        tallest = np.minimum(
            whole(np.sqrt(largest / ratio)), whole(np.ceil((width + 0.5) / ratio)) - 1
        )
        tallest = np.minimum(tallest, height)
        shortest = np.minimum(whole(np.sqrt(smallest / ratio)), tallest)
        down = shortest + _below(word, tallest - shortest + 1)
        down += down * whole(down * ratio) < smallest
        down -= down * whole(down * ratio) > largest
        across = whole(down * ratio)
        fits = (down > 0) & (down <= height) & (across > 0) & (across <= width)
        return down, across, fits & (down * across >= smallest) & (down * across <= largest)

    def _in_pixels(self, boxes: list[list[float]], height: int, width: int) -> list[Box]:
        if not boxes and not self.allows_no_boxes:
            raise ValueError("There are no boxes: pass use_image_if_no_bounding_boxes=True.")
        if not boxes or boxes == [[0, 0, 1, 1]]:
            return [(0, 0, height, width)]
        for box in boxes:
            if not all(0 <= edge <= 1 for edge in box):
                raise ValueError(f"A box's edges must be from 0 to 1, but one box is {box}.")
        return (np.array(boxes, "f") * np.array([height, width] * 2, "f")).astype(int).tolist()

    def _choose(
        self, words: Iterator[int], height: int, width: int, objects: list[Box], least: float
    ) -> Box:
        narrowest, widest = self.aspect_ratios
        for _ in range(self.max_attempts):
            for_ratio, for_height, for_top, for_left = itertools.islice(words, 4)
            ratio = narrowest + (widest - narrowest) * (for_ratio / 2**64)
            if size := self._size(for_height, ratio, height, width):
                # As in TensorFlow, the last offset that would fit is never drawn.
                top = for_top % max(height - size[0], 1)
                left = for_left % max(width - size[1], 1)
                crop = top, left, top + size[0], left + size[1]
                if any(_covers(crop, each, least) for each in objects):
                    return crop
        return 0, 0, height, width

    def _size(self, word: int, ratio: float, height: int, width: int) -> tuple[int, int] | None:
        """A size of this ratio, whose height is uniform among those that the areas allow."""
        smallest, largest = self.areas[0] * height * width, self.areas[1] * height * width
        tallest = min(round(math.sqrt(largest / ratio)), math.ceil((width + 0.5) / ratio) - 1)
        tallest = min(tallest, height)
        shortest = min(round(math.sqrt(smallest / ratio)), tallest)
        down = shortest + word % (tallest - shortest + 1)
        # Rounding can put the area just out of its range.
        down += down * round(down * ratio) < smallest
        down -= down * round(down * ratio) > largest
        across = round(down * ratio)
        fits = 0 < down <= height and 0 < across <= width
        return (down, across) if fits and smallest <= down * across <= largest else None

    def infer(
        self, key: Tensor, shape: Tensor, boxes: Tensor, covered: Tensor
    ) -> tuple[TensorSpec, ...]:
        rows = key.shape.dims or ()
        _check_shapes(len(rows), shape.shape, boxes.shape)
        vector = TensorSpec([*rows, 3], shape.dtype)
        return vector, vector, TensorSpec([*rows, 1, 1, 4])

    def batch(self, batched: Batched, *inputs: Tensor) -> Sequence[Tensor]:
        return self.apply(*all_batched(batched, inputs))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op = cls((0.5, 2.0), (0.1, draw.choice([1.0, 0.3])), draw.integer(1, 9), draw.flag())
        shape = Within(TensorSpec([3], draw.choice(dtypes.INDICES)), 0, 40)
        boxes = Within(TensorSpec([1, draw.integer(0, 3), 4]), 0, 1)
        return op, WORD, shape, boxes, Within(TensorSpec(()), 0, 1)


def _check_shapes(batch_dims: int, shape: TensorShape, boxes: TensorShape) -> None:
    if shape.dims is not None and shape.dims[batch_dims:] not in ((3,), (None,)):
        raise ValueError(f"`image_size` must be [height, width, channels], but has shape {shape}.")
    if boxes.dims is not None and boxes.dims[batch_dims + 2 :] not in ((4,), (None,)):
        raise ValueError(f"`bounding_boxes` must have the shape [batch, boxes, 4], not {boxes}.")


def _below(word: Item, limit: Index) -> Index:
    return converted(word % converted(np.maximum(limit, 1), np.uint64), np.int64)


def _later_words(key: Array) -> Iterator[int]:
    for start in itertools.count(_WORDS, 4 * _WORDS):
        yield from keys.bits(key, 4 * _WORDS, start).tolist()


def _covers(crop: Box, box: Box, least: float) -> bool:
    area = (box[2] - box[0]) * (box[3] - box[1])
    down = max(min(crop[2], box[2]) - max(crop[0], box[0]), 0)
    across = max(min(crop[3], box[3]) - max(crop[1], box[1]), 0)
    return area > 0 and down * across / area >= least


def _range(name: str, ends: Sequence[float], most: float) -> tuple[float, float]:
    if len(ends) != 2 or not all(0 < end <= most for end in ends):
        raise bad_value(f"`{name}` must be two numbers above 0 and up to {most:g}, not {ends}.")
    return float(ends[0]), float(ends[1])


def _sample(
    key: Tensor,
    image_size: TensorLike,
    boxes: TensorLike,
    covered: TensorLike,
    ratios: Sequence[float] | None,
    areas: Sequence[float] | None,
    attempts: int | None,
    allows_no_boxes: bool | None,
) -> tuple[Tensor, ...]:
    if attempts is not None and attempts < 1:
        raise bad_value(f"`max_attempts` must be positive, not {attempts}.")
    op = SampleDistortedBoundingBox(
        _range("aspect_ratio_range", (0.75, 1.33) if ratios is None else ratios, 2**31),
        _range("area_range", (0.05, 1.0) if areas is None else areas, 1),
        int(attempts or 100),
        bool(allows_no_boxes),
    )
    boxes, covered = (convert_to_tensor(x, dtypes.float32) for x in (boxes, covered))
    covered = covered if covered.shape.rank == 0 else ensure_shape(covered, ())
    return tuple(op.apply(key, convert_indices(op.type, image_size), boxes, covered))


def sample_distorted_bounding_box(
    image_size: TensorLike,
    bounding_boxes: TensorLike,
    seed: int | None = 0,
    min_object_covered: TensorLike = 0.1,
    aspect_ratio_range: Sequence[float] | None = None,
    area_range: Sequence[float] | None = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """A random window: its `begin` and `size` for `tf.slice`, and its box, of shape [1, 1, 4].

    By default it has 0.05 to 1 of the image's area, is 0.75 to 1.33 times as wide as high, and
    covers a tenth of some box. After `max_attempts` (100) it is the whole image. Seed 0 is none.
    """
    limits = min_object_covered, aspect_ratio_range, area_range, max_attempts
    key = op_key(seed or None)
    return _sample(key, image_size, bounding_boxes, *limits, use_image_if_no_bounding_boxes)


def stateless_sample_distorted_bounding_box(
    image_size: TensorLike,
    bounding_boxes: TensorLike,
    seed: TensorLike,
    min_object_covered: TensorLike = 0.1,
    aspect_ratio_range: Sequence[float] | None = None,
    area_range: Sequence[float] | None = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> tuple[Tensor, ...]:
    """`sample_distorted_bounding_box`, settled by a seed of two integers."""
    limits = min_object_covered, aspect_ratio_range, area_range, max_attempts
    key = seed_key(seed)
    return _sample(key, image_size, bounding_boxes, *limits, use_image_if_no_bounding_boxes)
