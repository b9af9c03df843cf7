"""A window of one size from each image of a batch, each at its own place."""

from minitf._src.core import dtypes
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import ensure_shape, gather, reshape, shape, unstack
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.images.layout import size_of
from minitf._src.ops.math import Assert, clip_by_value, equal, reduce_max, reduce_min, where
from minitf._src.ops.math.statistics import moments
from minitf._src.ops.random.stateful import normal, uniform


def _noise(kind: str, images: Tensor, dims: Tensor) -> TensorLike:
    if kind == "zero":
        return 0.0
    if kind == "uniform":
        low, high = (extreme(images, (1, 2, 3), True) for extreme in (reduce_min, reduce_max))
        return low + (high - low) * uniform(dims)
    mean, variance = moments(images, (1, 2), keepdims=True)
    low, high = (extreme(images, (1, 2), True) for extreme in (reduce_min, reduce_max))
    return clip_by_value(mean + variance**0.5 * normal(dims), low, high)


def extract_glimpse(
    input: TensorLike,
    size: TensorLike,
    offsets: TensorLike,
    centered: bool = True,
    normalized: bool = True,
    noise: str = "uniform",
    name: str | None = None,
) -> Tensor:
    """A window of `size` from each float image, with its top left corner at that image's offset.

    Offsets are [down, across], in pixels or, if `normalized`, in shares of the image. If `centered`
    they start from the image's centre. With both, they run from -1 to 1 and place the window's
    centre. What lies outside is "zero", or "uniform" or "gaussian" noise in the image's range.
    """
    if noise not in ("uniform", "gaussian", "zero"):
        raise bad_value(f'`noise` must be "uniform", "gaussian" or "zero", not {noise!r}.')
    images = with_rank("`input`", convert_to_tensor(input, dtypes.float32), 4)
    size = ensure_shape(cast(convert_sizes("extract_glimpse", size), dtypes.int32), [2])
    starts = ensure_shape(convert_to_tensor(offsets, dtypes.float32), [None, 2])
    count, height, width, channels = unstack(shape(images), 4)
    Assert(equal(shape(starts)[0], count), ["Each image needs one of `offsets`:", shape(starts)])
    sides = cast(size_of(images), dtypes.float32)
    if normalized and centered:
        starts = starts * sides / 2 + sides / 2 - cast(size, dtypes.float32) / 2
    elif normalized:
        starts = starts * sides
    elif centered:
        starts = starts + sides / 2
    top, left = unstack(cast(starts, dtypes.int32)[:, None, None], 2, axis=-1)
    rows, columns = top + range_(size[0])[:, None], left + range_(size[1])
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    pixels = reshape(images, [count, height * width, channels])
    seen = gather(pixels, where(is_inside, rows * width + columns, 0), batch_dims=1)
    return where(is_inside[..., None], seen, _noise(noise, images, shape(seen)))
