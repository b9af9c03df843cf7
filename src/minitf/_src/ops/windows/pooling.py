"""The largest or the mean of each window."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.arrays import expand_dims, ones, ones_like, shape
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.math import cumsum, equal, where
from minitf._src.ops.windows.depthwise import DepthwiseConv
from minitf._src.ops.windows.patches import AddPatches, Patches
from minitf._src.ops.windows.sliding import Layout, Padding, Sliding, Steps, example_window


class MaxPool(Sliding):
    """Takes an input and the window's sizes. `maximum` is applied to the taps in row-major order.

    Padding is the dtype's lowest value, which for floats is minus infinity.
    """

    allocates = True

    def kernel(self, x: Array, sizes: Array) -> Array:
        self.counts(x.shape[self.spatial], sizes.tolist())
        lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
        views = self.views(x, sizes.tolist(), lowest)
        largest = next(views).copy()
        for view in views:
            np.maximum(largest, view, out=largest)
        return largest

    def infer(self, x: Tensor, sizes: Tensor) -> TensorSpec:
        return TensorSpec(self.slid_shape(x.shape, static_shape(sizes), [x.shape[-1]]), x.dtype)

    def batch(self, batched: Batched, x: Tensor, sizes: Tensor) -> Any:
        return NotImplemented if batched[1] else self(x, sizes)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, sizes: Tensor) -> Gradients:
        """Of taps that tie, the first takes it all."""
        patches = Patches(*self.geometry)
        ties = equal(patches(x, sizes), expand_dims(y, -2)) & (patches(ones_like(x), sizes) > 0)
        is_first = ties & equal(cumsum(cast(ties, dtypes.int32), -2), 1)
        shares = where(is_first, expand_dims(dy, -2), 0)
        return AddPatches(*self.geometry)(shares, sizes, self.lengths_of(x)), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        geometry, x, sizes = example_window(draw, dtypes.NUMBERS)
        return cls(*geometry), x, np.array(sizes, np.int32)


def _largest(x: Tensor, sizes: Sequence[int], geometry: Any) -> Tensor:
    x = convert_one("max_pool", x, dtypes.NUMBERS)
    return MaxPool(*geometry)(x, convert_sizes("max_pool", sizes))


def _mean(x: Tensor, sizes: Sequence[int], geometry: Any) -> Tensor:
    """The sum of a window, over the number of its taps that are not padding."""
    wide = cast(convert_one("avg_pool", x, dtypes.FLOATS), _working(x))
    add_up = DepthwiseConv(*geometry)
    sums = add_up(wide, ones([*sizes, shape(x)[-1]], wide.dtype))
    lengths = [shape(x)[axis] for axis in range(-1 - len(sizes), -1)]
    counts = add_up(ones([*lengths, 1], wide.dtype), ones([*sizes, 1], wide.dtype))
    return cast(sums / counts, x.dtype)


def _working(x: Tensor) -> dtypes.DType:
    return dtypes.float64 if x.dtype is dtypes.float64 else dtypes.float32


def _pool(
    combine: Callable[..., Tensor],
    rank: int | None,
    x: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: Padding,
    data_format: str | None,
    dilations: Steps = None,
) -> Tensor:
    x = convert_to_tensor(x)
    if rank is None:
        if not (axes := x.shape.rank or len(data_format or "")):
            raise ValueError("The input's rank is unknown while tracing: give a `data_format`.")
        rank = axes - 2
    if combine is _mean and not isinstance(padding, str):
        raise ValueError(f'For a mean, `padding` must be "SAME" or "VALID", not {padding}.')
    layout = Layout(rank, data_format)
    geometry = layout.geometry(strides, dilations, padding)
    return layout.outward(combine(layout.inward(x), layout.steps("ksize", ksize), geometry))


def pool(
    input: TensorLike,
    window_shape: Sequence[int],
    pooling_type: str,
    strides: Steps = None,
    padding: str = "VALID",
    data_format: str | None = None,
    dilations: Steps = None,
    name: str | None = None,
) -> Tensor:
    """The "MAX" or the "AVG" of each window, whose taps are `dilations` apart."""
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f'`pooling_type` must be "MAX" or "AVG", not {pooling_type!r}.')
    combine, rank = _largest if pooling_type == "MAX" else _mean, len(window_shape)
    return _pool(combine, rank, input, window_shape, strides, padding, data_format, dilations)


def max_pool(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: Padding,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The largest of each window, channel by channel, over 1 to 3 spatial axes."""
    return _pool(_largest, None, input, ksize, strides, padding, data_format)


def max_pool1d(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: Padding,
    data_format: str = "NWC",
    name: str | None = None,
) -> Tensor:
    """`max_pool` of [batch, width, channels]."""
    return _pool(_largest, 1, input, ksize, strides, padding, data_format)


def max_pool2d(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: Padding,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """`max_pool` of [batch, height, width, channels]."""
    return _pool(_largest, 2, input, ksize, strides, padding, data_format)


def max_pool3d(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: Padding,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """`max_pool` of [batch, depth, height, width, channels]."""
    return _pool(_largest, 3, input, ksize, strides, padding, data_format)


def avg_pool(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The mean of each window, over 1 to 3 spatial axes. Padding is not counted."""
    return _pool(_mean, None, input, ksize, strides, padding, data_format)


def avg_pool1d(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: str,
    data_format: str = "NWC",
    name: str | None = None,
) -> Tensor:
    """`avg_pool` of [batch, width, channels]."""
    return _pool(_mean, 1, input, ksize, strides, padding, data_format)


def avg_pool2d(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """`avg_pool` of [batch, height, width, channels]."""
    return _pool(_mean, 2, input, ksize, strides, padding, data_format)


def avg_pool3d(
    input: TensorLike,
    ksize: Steps,
    strides: Steps,
    padding: str,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """`avg_pool` of [batch, depth, height, width, channels]."""
    return _pool(_mean, 3, input, ksize, strides, padding, data_format)
