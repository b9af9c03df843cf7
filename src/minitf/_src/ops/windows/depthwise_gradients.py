"""The two gradients of `depthwise_conv2d`, which TensorFlow offers as functions."""

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, ensure_shape, reshape, shape
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.conversion import TensorLike, convert_alike
from minitf._src.ops.math import Assert, equal, reduce_all, reduce_sum
from minitf._src.ops.windows.convolution import operands
from minitf._src.ops.windows.patches import AddPatches, Patches
from minitf._src.ops.windows.sliding import Layout, Padding, Steps
from minitf._src.ops.windows.transposed import lengths_in, require_shape

_NO_GAPS = [1, 1, 1, 1]


def _by_filter(dy: Tensor, filter_shape: Tensor) -> Tensor:
    """As [batch, height, width, 1, channels, filters for each], which broadcasts over taps."""
    return reshape(dy, concat([shape(dy, filter_shape.dtype)[:-1], [1], filter_shape[2:]], 0))


def depthwise_conv2d_backprop_input(
    input_sizes: TensorLike,
    filter: TensorLike,
    out_backprop: TensorLike,
    strides: Steps,
    padding: Padding,
    data_format: str = "NHWC",
    dilations: Steps = _NO_GAPS,
    name: str | None = None,
) -> Tensor:
    """The gradient for an input of `input_sizes`, given that for the result."""
    layout, wanted = Layout(2, data_format), convert_sizes("input_sizes", input_sizes)
    dy, filters = operands(layout, out_backprop, filter)
    dims = shape(filters)
    taps = reshape(filters, [dims[0] * dims[1], dims[2], dims[3]])
    add_back = AddPatches(*layout.geometry(strides, dilations, padding))
    dx = add_back(reduce_sum(_by_filter(dy, dims) * taps, -1), dims[:2], lengths_in(layout, wanted))
    return require_shape(layout.outward(dx), "`input_sizes`", wanted)


def depthwise_conv2d_backprop_filter(
    input: TensorLike,
    filter_sizes: TensorLike,
    out_backprop: TensorLike,
    strides: Steps,
    padding: Padding,
    data_format: str = "NHWC",
    dilations: Steps = _NO_GAPS,
    name: str | None = None,
) -> Tensor:
    """The gradient for a filter of `filter_sizes`, given that for the result."""
    layout, dims = Layout(2, data_format), convert_sizes("filter_sizes", filter_sizes)
    pair = convert_alike("depthwise_conv2d_backprop_filter", [input, out_backprop], dtypes.FLOATS)
    x, dy = (layout.inward(with_rank("An operand", each, 4)) for each in pair)
    dims = ensure_shape(dims, [4])
    patches = Patches(*layout.geometry(strides, dilations, padding))(x, dims[:2])
    windows, given = shape(patches)[:3], shape(dy)[:3]
    Assert(reduce_all(equal(windows, given)), ["`out_backprop` has", given, "windows of", windows])
    return reshape(reduce_sum(patches[..., None] * _by_filter(dy, dims), (0, 1, 2)), dims)
