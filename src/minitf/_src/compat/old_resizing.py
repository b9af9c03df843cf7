"""TensorFlow 1's resizing, which puts pixels at whole coordinates and not at the halves.

The result is shifted against `tf.image.resize`'s, and models were trained on that shift.
"""

from collections.abc import Callable
from typing import Any

import minitf as tf
from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.conversion import TensorLike


class ResizeMethod:
    """The numbers that `resize_images` takes as its method."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


_METHODS = ["bilinear", "nearest", "bicubic", "area"]


def _along(images: Tensor, axis: int, size: Tensor, method: str, align_corners: bool) -> Tensor:
    last = tf.shape(images)[axis] - 1
    old, new = tf.cast(last + 1, tf.float32), tf.cast(size, tf.float32)
    scale = tf.where(size > 1, (old - 1) / (new - 1), old) if align_corners else old / new
    places = tf.cast(tf.range(size), tf.float32) * scale
    left = tf.floor(places + 0.5 if align_corners and method == "nearest" else places)

    def pixels(offset: int) -> Any:
        indices = tf.clip_by_value(tf.cast(left, tf.int32) + offset, 0, last)
        taken = tf.gather(images, indices, axis=axis)
        return taken if method == "nearest" else tf.cast(taken, tf.float32)

    if method == "nearest":
        return pixels(0)
    share = tf.reshape(places - left, [-1] + [1] * (3 - axis))
    if method == "bilinear":
        return (first := pixels(0)) + (pixels(1) - first) * share
    share = tf.round(share * 1024) / 1024  # TensorFlow looks the weights up in a table.
    weights = _far(1 + share), _near(share), _near(1 - share), _far(2 - share)
    return tf.add_n([pixels(offset) * weight for offset, weight in enumerate(weights, -1)])


def _near(x: Tensor) -> Tensor:
    """Keys's cubic with a = -0.75, within one pixel."""
    return (1.25 * x - 2.25) * x * x + 1


def _far(x: Tensor) -> Tensor:
    return ((-0.75 * x + 3.75) * x - 6) * x + 3


def resizing_by(method: str) -> Callable[..., Tensor]:
    """Makes `resize_bilinear` and its kin, which take batches."""

    def resize(
        images: TensorLike,
        size: TensorLike,
        align_corners: bool = False,
        name: str | None = None,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        if half_pixel_centers or method == "area":
            refuse_arguments(f"resize_{method}", align_corners=align_corners)
            return tf.image.resize(images, size, method)
        batch = tf.ensure_shape(images, [None] * 4)
        size = tf.ensure_shape(tf.cast(size, tf.int32), [2])
        tf.debugging.assert_positive(size, message="The size must be positive.")
        narrowed = _along(batch, 2, size[1], method, align_corners)
        resized = _along(narrowed, 1, size[0], method, align_corners)
        sizes = static_shape(size) or [None, None]
        return tf.ensure_shape(resized, [batch.shape[0], *sizes, batch.shape[3]])

    return resize


def resize_images(
    images: TensorLike,
    size: TensorLike,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """An image or a batch at a new size. If that is known to be its own, it keeps its dtype."""
    method = _METHODS[method] if method in range(len(_METHODS)) else method
    if method not in _METHODS:
        raise ValueError(f"`method` must be one of ResizeMethod's, not {method!r}.")
    images, size = tf.convert_to_tensor(images), tf.cast(size, tf.int32)
    if images.shape.rank not in (3, 4):
        raise ValueError(f"`images` must be known to have 3 or 4 axes, not {images.shape}.")
    if preserve_aspect_ratio:
        old = tf.cast(tf.shape(images)[-3:-1], tf.float32)
        size = tf.cast(tf.round(tf.reduce_min(tf.cast(size, tf.float32) / old) * old), tf.int32)
    if None not in (known := images.shape[-3:-1].as_list()) and known == static_shape(size):
        return images
    if images.shape.rank == 4:
        return resizing_by(method)(images, size, align_corners)
    return resizing_by(method)(images[tf.newaxis], size, align_corners)[0]
