"""Transposed convolutions, which spread each item over a window: the gradient of a convolution."""

from typing import Any

from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, reshape, shape
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.math import Assert, equal, matmul, reduce_all, reduce_prod
from minitf._src.ops.windows.convolution import operands
from minitf._src.ops.windows.patches import AddPatches
from minitf._src.ops.windows.sliding import Layout, Padding, Steps


def lengths_in(layout: Layout, dims: Tensor) -> Tensor:
    """The spatial part of a shape."""
    return dims[2:] if layout.is_channels_first else dims[1:-1]


def require_shape(y: Tensor, argument: str, wanted: Tensor) -> Tensor:
    fits = reduce_all(equal(shape(y, wanted.dtype), wanted))
    Assert(fits, ["The operands give", shape(y), f"but {argument} is", wanted], summarize=5)
    return y


def _spread(layout: Layout, x: Any, filters: Any, output_shape: Any, *geometry: Any) -> Tensor:
    x, filters = operands(layout, x, filters)
    dims, wanted = shape(filters), convert_sizes("output_shape", output_shape)
    flat = matmul(x, reshape(filters, [reduce_prod(dims[:-1]), dims[-1]]), transpose_b=True)
    patches = reshape(flat, concat([shape(x)[:-1], [reduce_prod(dims[:-2]), dims[-2]]], 0))
    y = AddPatches(*layout.geometry(*geometry))(patches, dims[:-2], lengths_in(layout, wanted))
    return require_shape(layout.outward(y), "`output_shape`", wanted)


def conv_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: Steps,
    padding: Padding = "SAME",
    data_format: str | None = None,
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `convolution` on an input of `output_shape`. Filters are [..., out, in]."""
    rank = convert_to_tensor(output_shape).shape.num_elements()
    if rank is None:
        raise ValueError("The length of `output_shape` must be known while tracing.")
    layout = Layout(rank - 2, data_format)
    return _spread(layout, input, filters, output_shape, strides, dilations, padding)


def conv1d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: Steps,
    padding: Padding = "SAME",
    data_format: str = "NWC",
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv1d`: see `conv_transpose`."""
    layout = Layout(1, data_format)
    return _spread(layout, input, filters, output_shape, strides, dilations, padding)


def conv2d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: Steps,
    padding: Padding = "SAME",
    data_format: str = "NHWC",
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv2d`: see `conv_transpose`."""
    layout = Layout(2, data_format)
    return _spread(layout, input, filters, output_shape, strides, dilations, padding)


def conv3d_transpose(
    input: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    strides: Steps,
    padding: Padding = "SAME",
    data_format: str = "NDHWC",
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv3d`: see `conv_transpose`."""
    layout = Layout(3, data_format)
    return _spread(layout, input, filters, output_shape, strides, dilations, padding)


def atrous_conv2d_transpose(
    value: TensorLike,
    filters: TensorLike,
    output_shape: TensorLike,
    rate: int,
    padding: str,
    name: str | None = None,
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    return conv2d_transpose(value, filters, output_shape, 1, padding, dilations=rate)
