"""What the image ops share: an image is [height, width, channels], after any batch axes."""

from collections.abc import Callable, Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, ensure_shape, ones, rank, reshape, shape
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.runtime.threads import map_on_threads

_PIECE = 300_000  # Items. On fewer, threads only queue for the GIL.


def check_rank(dims: Sequence[int | None] | None) -> None:
    if dims is not None and len(dims) < 3:
        raise ValueError(
            f"An image has the axes [height, width, channels], but this has shape {list(dims)}. "
            "Give a grey image its channel axis with image[..., tf.newaxis]."
        )


def as_images(value: Any, any_batch_axes: bool = False) -> Tensor:
    """One image or a batch of them, as a tensor."""
    images = convert_to_tensor(value)
    dims = images.shape.dims
    check_rank(dims)
    if dims is not None and len(dims) > 4 and not any_batch_axes:
        raise ValueError(f"Expected an image or one batch of them, but got the shape {list(dims)}.")
    return images


def as_ranked_images(value: Any) -> Tensor:
    """`as_images`, but what has no known rank must be one image, as TensorFlow's crops assume."""
    images = as_images(value)
    return ensure_shape(images, [None] * 3) if images.shape.rank is None else images


def size_of(images: Tensor) -> Tensor:
    """[height, width], as a constant if tracing knows them."""
    static = images.shape[-3:-1]
    return convert_to_tensor(static) if static.is_fully_defined() else shape(images)[-3:-1]


def on_first_axes(x: Tensor, images: Tensor) -> Tensor:
    """x, whose axes are the images' first, shaped so that it broadcasts to them."""
    if x.shape.rank == 0:
        return x
    return reshape(x, concat([shape(x), ones([rank(images) - rank(x)], dtypes.int32)], 0))


def pair(down: Any, across: Any) -> Tensor:
    """Two sizes or offsets as an int32 vector."""
    if type(down) is int and type(across) is int:
        return convert_sizes("An image op", [down, across])
    both = [cast(convert_sizes("An image op", each), dtypes.int32) for each in (down, across)]
    return convert_sizes("An image op", both)


def with_size(images: Tensor, size: Sequence[int | None]) -> TensorShape:
    """The static shape of the images at another height and width."""
    check_rank(images.shape.dims)
    return images.shape[:-3] + size + images.shape[-1:]


def fill_by_pieces(fill: Callable[[slice], None], count: int, items_each: int) -> None:
    """Call `fill` on threads, for runs of the `count` images that fit in the cache."""
    together = max(_PIECE // max(items_each, 1), 1)
    map_on_threads(fill, [slice(first, first + together) for first in range(0, count, together)])


def example_images(draw: Draw, among: Sequence[DType] = dtypes.NUMBERS) -> TensorSpec:
    batch = draw.shape(max_rank=1)
    return TensorSpec([*batch, *draw.shape(2, 2, 1), draw.choice([3, 1, 5])], draw.choice(among))
