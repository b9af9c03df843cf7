"""The `tf.nn` convolutions. As in TensorFlow, filters are not flipped.

Filters are [*window, input channels, output channels].
"""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, repeat, reshape, shape, split
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor
from minitf._src.ops.math import matmul, reduce_prod
from minitf._src.ops.windows.depthwise import DepthwiseConv
from minitf._src.ops.windows.patches import Patches, merge_last_axes
from minitf._src.ops.windows.sliding import Layout, Padding, Steps

_FEW = 9  # Pairs of an input and an output channel. With more, a matrix product is faster.


def operands(layout: Layout, x: TensorLike, filters: TensorLike) -> tuple[Tensor, Tensor]:
    """A convolution's input, with its channels last, and its filters."""
    x, filters = convert_alike("A convolution", [x, filters], [*dtypes.FLOATS, dtypes.int32])
    return layout.inward(x), with_rank("The filters", filters, layout.rank + 2)


def _depthwise(x: Tensor, filters: Tensor, geometry: Any) -> Tensor:
    """Output channel `c * outputs + k` is input channel `c` under its filter `k`."""
    if None not in (x.shape[-1], filters.shape[-2]) and x.shape[-1] != filters.shape[-2]:
        raise bad_value(f"The input {x.shape} and the filters {filters.shape} differ in channels.")
    if filters.shape[-1] != 1:
        x = repeat(x, filters.shape[-1] or shape(filters)[-1], axis=-1)
    return DepthwiseConv(*geometry)(x, merge_last_axes(filters))


def _dense(x: Tensor, filters: Tensor, geometry: Any) -> Tensor:
    channels, inputs, outputs = x.shape[-1], filters.shape[-2], filters.shape[-1]
    if channels and inputs and channels != inputs:  # Each group of channels has its own outputs.
        groups = channels // inputs
        if channels % inputs or (outputs or 0) % groups:
            raise bad_value(f"The filters {filters.shape} do not suit {channels} input channels.")
        pairs = zip(split(x, groups, -1), split(filters, groups, -1), strict=True)
        return concat([_dense(*pair, geometry) for pair in pairs], -1)
    if inputs and outputs and inputs * outputs <= _FEW:
        each = _depthwise(x, filters, geometry)
        return each if inputs == 1 else functools.reduce(operator.add, split(each, inputs, -1))
    dims = shape(filters)
    patches = Patches(*geometry)(x, convert_sizes("A convolution", dims[:-2]))
    return matmul(merge_last_axes(patches), reshape(filters, [reduce_prod(dims[:-1]), dims[-1]]))


def _convolve(layout: Layout, x: TensorLike, filters: TensorLike, *geometry: Any) -> Tensor:
    return layout.outward(_dense(*operands(layout, x, filters), layout.geometry(*geometry)))


def conv1d(
    input: TensorLike,
    filters: TensorLike,
    stride: Steps,
    padding: Padding,
    data_format: str = "NWC",
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """Filters of [width, in, out], slid along [batch, width, in]."""
    return _convolve(Layout(1, data_format), input, filters, stride, dilations, padding)


def conv2d(
    input: TensorLike,
    filters: TensorLike,
    strides: Steps,
    padding: Padding,
    data_format: str = "NHWC",
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """Filters of [height, width, in, out], slid over [batch, height, width, in].

    `padding` is "VALID" for none, "SAME" for enough zeros to keep the size at a stride of 1, or a
    pair of widths for each of the four axes.
    """
    return _convolve(Layout(2, data_format), input, filters, strides, dilations, padding)


def conv3d(
    input: TensorLike,
    filters: TensorLike,
    strides: Steps,
    padding: Padding,
    data_format: str = "NDHWC",
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """`conv2d` for three spatial axes."""
    return _convolve(Layout(3, data_format), input, filters, strides, dilations, padding)


def convolution(
    input: TensorLike,
    filters: TensorLike,
    strides: Steps = None,
    padding: Padding = "VALID",
    data_format: str | None = None,
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, whichever suits the filters' rank."""
    rank = convert_to_tensor(filters).shape.rank or convert_to_tensor(input).shape.rank
    if rank is None:
        raise ValueError("The rank of the input or of the filters must be known while tracing.")
    return _convolve(Layout(rank - 2, data_format), input, filters, strides, dilations, padding)


def conv(
    input: TensorLike,
    filter: TensorLike,
    strides: Steps,
    padding: str,
    explicit_paddings: Sequence[int] = [],
    data_format: str = "CHANNELS_LAST",
    dilations: Sequence[int] = [],
    batch_dims: int = 1,
    groups: int = 1,
    name: str | None = None,
) -> Tensor:
    """`convolution`, with the arguments of TensorFlow's op."""
    x, filters = convert_alike("Conv", [input, filter])
    axes = "DHW"[batch_dims + 1 - len(x.shape) :]
    formats = {"CHANNELS_LAST": f"N{axes}C", "CHANNELS_FIRST": f"NC{axes}"}
    if data_format not in formats:
        raise bad_value(f"`data_format` must be one of {list(formats)}, not {data_format!r}.")
    refuse_arguments("tf.conv", batch_dims=batch_dims != 1)
    channels, inputs = x.shape[-1 if data_format == "CHANNELS_LAST" else 1], filters.shape[-2]
    if channels and inputs and channels != groups * inputs:
        raise bad_value(f"{channels} channels are not {groups} groups of {inputs}.")
    pairs = list(zip(explicit_paddings[::2], explicit_paddings[1::2], strict=True))
    widths = pairs if padding == "EXPLICIT" else padding
    return convolution(x, filters, strides, widths, formats[data_format], dilations or None)


def atrous_conv2d(
    value: TensorLike, filters: TensorLike, rate: int, padding: str, name: str | None = None
) -> Tensor:
    """`conv2d` at a stride of 1, with the filters' taps `rate` apart."""
    return conv2d(value, filters, 1, padding, dilations=rate)


def depthwise_conv2d(
    input: TensorLike,
    filter: TensorLike,
    strides: Steps,
    padding: Padding,
    data_format: str | None = None,
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """Each channel convolved alone. A filter of [height, width, in, k] gives `in * k` channels."""
    layout = Layout(2, data_format)
    geometry = layout.geometry(strides, dilations, padding)
    return layout.outward(_depthwise(*operands(layout, input, filter), geometry))


def separable_conv2d(
    input: TensorLike,
    depthwise_filter: TensorLike,
    pointwise_filter: TensorLike,
    strides: Steps,
    padding: Padding,
    data_format: str | None = None,
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1 x 1 `conv2d` that mixes the channels."""
    each = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    mixer = convert_to_tensor(pointwise_filter, each.dtype)
    mixer.shape.assert_is_compatible_with([1, 1, None, None])
    return conv2d(each, mixer, 1, "VALID", data_format or "NHWC")
