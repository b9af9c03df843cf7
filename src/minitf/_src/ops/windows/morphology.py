"""Growing and shrinking the bright parts of images, as is done to masks."""

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import ones_like, reshape, reverse, shape
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.conversion import TensorLike, convert_alike
from minitf._src.ops.math import reduce_max, reduce_prod, where
from minitf._src.ops.windows.patches import Patches
from minitf._src.ops.windows.sliding import Layout, Steps


def dilation2d(
    input: TensorLike,
    filters: TensorLike,
    strides: Steps,
    padding: str,
    data_format: str,
    dilations: Steps,
    name: str | None = None,
) -> Tensor:
    """The largest of `pixel + filter` in each window. Filters are [height, width, channels]."""
    layout = Layout(2, data_format)
    x, filters = convert_alike("dilation2d", [input, filters], dtypes.NUMBERS)
    x, filters = layout.inward(x), with_rank("`filters`", filters, 3)
    x.shape[-1:].assert_is_compatible_with(filters.shape[-1:])
    sizes = convert_sizes("dilation2d", shape(filters)[:2])
    patches = Patches(*layout.geometry(strides, dilations, padding))
    sums = patches(x, sizes) + reshape(filters, [reduce_prod(sizes), shape(x)[-1]])
    is_inside = patches(ones_like(x[..., :1], dtypes.bool), sizes)
    return layout.outward(reduce_max(where(is_inside, sums, x.dtype.min), -2))


def erosion2d(
    value: TensorLike,
    filters: TensorLike,
    strides: Steps,
    padding: str,
    data_format: str,
    dilations: Steps,
    name: str | None = None,
) -> Tensor:
    """The smallest of `pixel - filter` in each window, with the filters turned half round."""
    x, filters = convert_alike("erosion2d", [value, filters], dtypes.NUMBERS)
    return -dilation2d(-x, reverse(filters, [0, 1]), strides, padding, data_format, dilations)
