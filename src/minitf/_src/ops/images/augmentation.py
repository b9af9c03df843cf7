"""Random changes to images. Each is written once, on a key, and offered with both kinds of seed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import shape
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.batching import on_whole_columns
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, get_static_value
from minitf._src.ops.hints import IntLike
from minitf._src.ops.images import colours
from minitf._src.ops.images.cropping import ExtractWindow
from minitf._src.ops.images.encoding import adjust_jpeg_quality
from minitf._src.ops.images.layout import as_images
from minitf._src.ops.images.orientation import HEIGHT, WIDTH, FlipImages
from minitf._src.ops.random import keyed, sampling
from minitf._src.ops.random.primitives import WORD, random_words
from minitf._src.ops.random.stateless import seed_key
from minitf._src.ops.seeds import op_key
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


class RandomCropStart(Op):
    """Takes a key, a shape and the size of a crop, and picks where the crop starts on each axis."""

    def kernel(self, key: Array, whole: Array, size: Array) -> Array:
        if size.shape != whole.shape or ((size < 0) | (size > whole)).any():
            raise ValueError(
                f"Cannot crop {size.tolist()} out of {whole.tolist()}. The size needs an entry for "
                "every axis, channels too, and none may be larger than that axis."
            )
        choices = (whole - size).astype(np.uint64) + 1
        return sampling.below(keys.bits(key, whole.shape[-1]), choices).astype(whole.dtype)

    def infer(self, key: Tensor, whole: Tensor, size: Tensor) -> TensorSpec:
        if not size.shape.is_compatible_with(whole.shape):
            raise ValueError(
                f"The size needs an entry for each of the {whole.shape[-1]} axes, channels too, "
                f"but has shape {size.shape}."
            )
        return whole.spec

    batch = on_whole_columns

    @classmethod
    def example(cls, draw: Draw) -> Example:
        sizes = TensorSpec([draw.integer(0, 4)], dtypes.int32)
        return cls(), WORD, Within(sizes, 4, 9), Within(sizes, 0, draw.choice([4, 5]))

    def native(self, b: Builder, key: Value, whole: Any, size: Any) -> Any:
        size = size.with_shape([whole.size])
        b.require_all((size >= 0) & (size <= whole))
        choices = (whole - size).astype(np.uint64) + 1
        return sampling.below(random_words(b, key, size.shape), choices).astype(whole.dtype)


def _crop(key: Tensor, value: Any, size: Any) -> Tensor:
    value, size = convert_to_tensor(value), cast(convert_sizes("random_crop", size), dtypes.int32)
    start = RandomCropStart()(key, shape(value), size)
    return ExtractWindow("crop", kept_axes=0)(value, start, size)


def _flip(key: Tensor, image: Any, axis: int) -> Tensor:
    image = as_images(image)
    batch: Any = [] if image.shape.rank == 3 else convert_sizes("A flip", shape(image)[:-3])
    return FlipImages(axis)(image, keyed.uniform(key, batch, 0, 1, dtypes.float32) < 0.5)


def _check_within(name: str, value: Any, low: float, high: float = np.inf) -> None:
    if (known := get_static_value(value)) is not None and not low <= known <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {known}.")


def _check_order(lower: Any, upper: Any) -> None:
    low, high = get_static_value(lower), get_static_value(upper)
    if low is not None and high is not None and low >= high:
        raise ValueError(f"The lower bound must be below the upper, but they are {low} and {high}.")


def _brightness(key: Tensor, image: Any, max_delta: Any) -> Tensor:
    _check_within("`max_delta`", max_delta, 0)
    return colours.adjust_brightness(
        image, keyed.uniform(key, [], -max_delta, max_delta, dtypes.float32)
    )


def _hue(key: Tensor, image: Any, max_delta: Any) -> Tensor:
    _check_within("`max_delta`", max_delta, 0, 0.5)
    return colours.adjust_hue(image, keyed.uniform(key, [], -max_delta, max_delta, dtypes.float32))


def _scale(
    key: Tensor, adjust: Callable[[Any, Any], Tensor], image: Any, lower: Any, upper: Any
) -> Tensor:
    _check_within("`lower`", lower, 0)
    _check_order(lower, upper)
    return adjust(image, keyed.uniform(key, [], lower, upper, dtypes.float32))


def _jpeg_quality(key: Tensor, image: Any, lower: Any, upper: Any) -> Tensor:
    _check_within("`min_jpeg_quality`", lower, 0, 100)
    _check_within("`max_jpeg_quality`", upper, 0, 100)
    _check_order(lower, upper)
    return adjust_jpeg_quality(image, keyed.uniform(key, [], lower, upper, dtypes.int32))


def random_crop(
    value: TensorLike, size: TensorLike, seed: IntLike | None = None, name: str | None = None
) -> Tensor:
    """A part of the given size, which has an entry for every axis, from a random place."""
    return _crop(op_key(seed), value, size)


def stateless_random_crop(
    value: TensorLike, size: TensorLike, seed: TensorLike, name: str | None = None
) -> Tensor:
    """`random_crop`, settled by a seed of two integers."""
    return _crop(seed_key(seed), value, size)


def random_flip_left_right(image: TensorLike, seed: IntLike | None = None) -> Tensor:
    """Mirror each image, or not, with even chances."""
    return _flip(op_key(seed), image, WIDTH)


def stateless_random_flip_left_right(image: TensorLike, seed: TensorLike) -> Tensor:
    """`random_flip_left_right`, settled by a seed of two integers."""
    return _flip(seed_key(seed), image, WIDTH)


def random_flip_up_down(image: TensorLike, seed: IntLike | None = None) -> Tensor:
    """Reverse each image's rows, or not, with even chances."""
    return _flip(op_key(seed), image, HEIGHT)


def stateless_random_flip_up_down(image: TensorLike, seed: TensorLike) -> Tensor:
    """`random_flip_up_down`, settled by a seed of two integers."""
    return _flip(seed_key(seed), image, HEIGHT)


def random_brightness(image: TensorLike, max_delta: Any, seed: IntLike | None = None) -> Tensor:
    """`adjust_brightness` by one amount from [-max_delta, max_delta), shared by a whole batch."""
    return _brightness(op_key(seed), image, max_delta)


def stateless_random_brightness(image: TensorLike, max_delta: Any, seed: TensorLike) -> Tensor:
    """`random_brightness`, settled by a seed of two integers."""
    return _brightness(seed_key(seed), image, max_delta)


def random_contrast(
    image: TensorLike, lower: TensorLike, upper: TensorLike, seed: IntLike | None = None
) -> Tensor:
    """`adjust_contrast` by one factor from [lower, upper)."""
    return _scale(op_key(seed), colours.adjust_contrast, image, lower, upper)


def stateless_random_contrast(
    image: TensorLike, lower: TensorLike, upper: TensorLike, seed: TensorLike
) -> Tensor:
    """`random_contrast`, settled by a seed of two integers."""
    return _scale(seed_key(seed), colours.adjust_contrast, image, lower, upper)


def random_saturation(
    image: TensorLike, lower: TensorLike, upper: TensorLike, seed: IntLike | None = None
) -> Tensor:
    """`adjust_saturation` by one factor from [lower, upper)."""
    return _scale(op_key(seed), colours.adjust_saturation, image, lower, upper)


def stateless_random_saturation(
    image: TensorLike, lower: TensorLike, upper: TensorLike, seed: TensorLike | None = None
) -> Tensor:
    """`random_saturation`, settled by a seed of two integers."""
    return _scale(seed_key(seed), colours.adjust_saturation, image, lower, upper)


def random_hue(image: TensorLike, max_delta: Any, seed: IntLike | None = None) -> Tensor:
    """`adjust_hue` by one amount from [-max_delta, max_delta)."""
    return _hue(op_key(seed), image, max_delta)


def stateless_random_hue(image: TensorLike, max_delta: Any, seed: TensorLike) -> Tensor:
    """`random_hue`, settled by a seed of two integers."""
    return _hue(seed_key(seed), image, max_delta)


def random_jpeg_quality(
    image: TensorLike,
    min_jpeg_quality: TensorLike,
    max_jpeg_quality: TensorLike,
    seed: IntLike | None = None,
) -> Tensor:
    """`adjust_jpeg_quality` at a quality from the lower bound to just below the upper."""
    return _jpeg_quality(op_key(seed), image, min_jpeg_quality, max_jpeg_quality)


def stateless_random_jpeg_quality(
    image: TensorLike, min_jpeg_quality: TensorLike, max_jpeg_quality: TensorLike, seed: TensorLike
) -> Tensor:
    """`random_jpeg_quality`, settled by a seed of two integers."""
    return _jpeg_quality(seed_key(seed), image, min_jpeg_quality, max_jpeg_quality)
