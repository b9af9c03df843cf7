"""Max pooling that also says where each maximum is."""

from typing import NamedTuple

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.graph.scope import bad_type
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import expand_dims, reshape, shape
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.math import equal, not_equal, reduce_min, reduce_prod, where
from minitf._src.ops.windows.patches import Patches
from minitf._src.ops.windows.pooling import MaxPool
from minitf._src.ops.windows.sliding import Layout, Steps


class MaxPoolWithArgmax(NamedTuple):
    output: Tensor
    argmax: Tensor


def max_pool_with_argmax(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: str,
    data_format: str = "NHWC",
    output_dtype: DType = dtypes.int64,
    include_batch_in_index: bool = False,
    name: str | None = None,
) -> MaxPoolWithArgmax:
    """`max_pool2d`, and each window's first maximum as an index into the flat image, or batch."""
    if data_format != "NHWC":
        raise ValueError(f'`data_format` must be "NHWC", not {data_format!r}.')
    if as_dtype(output_dtype) not in (dtypes.int32, dtypes.int64):
        raise bad_type(f"`output_dtype` must be int32 or int64, not {output_dtype!r}.")
    x = with_rank("`input`", convert_one("max_pool_with_argmax", input, dtypes.NUMBERS), 4)
    layout = Layout(2, data_format)
    sizes = convert_sizes("ksize", layout.steps("ksize", ksize))
    geometry = layout.geometry(strides, None, padding)
    largest, patches = MaxPool(*geometry)(x, sizes), Patches(*geometry)
    dims = shape(x, dtypes.int64)[0 if include_batch_in_index else 1 :]
    count = reduce_prod(dims)
    places = patches(reshape(range_(count) + 1, dims), sizes) - 1  # So padding is -1.
    taps = patches(x, sizes)
    wins = (equal(taps, expand_dims(largest, -2)) | not_equal(taps, taps)) & (places >= 0)
    first = reduce_min(where(wins, places, count), -2)
    return MaxPoolWithArgmax(largest, cast(first, output_dtype))
