"""The convolution of each channel with a filter of its own."""

import functools
import math

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import expand_dims, reshape, shape
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.batching import all_batched
from minitf._src.ops.broadcasting import unbroadcast
from minitf._src.ops.images.layout import fill_by_pieces
from minitf._src.ops.math import reduce_prod
from minitf._src.ops.windows.patches import AddPatches, Patches
from minitf._src.ops.windows.sliding import Sliding, example_window
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value


class DepthwiseConv(Sliding):
    """Takes an input, and filters of shape [*window, channels].

    A result starts as the first tap's `x * weight`, and each other tap's product is added in
    row-major order. Padding counts as zeros, which are multiplied too. Each step rounds to the
    input's dtype, but float16 is worked in float32. Once vectorised, filters may have an axis of
    rows first.
    """

    allocates = True
    is_heavy = True

    def kernel(self, x: Array, filters: Array) -> Array:
        dims = self._shape(TensorShape(x.shape), TensorShape(filters.shape)).as_list()
        first, window = self.spatial.start, filters.shape[self.spatial]
        working = np.float32 if x.dtype == np.float16 else x.dtype
        count, rows = math.prod(x.shape[:first]), math.prod(filters.shape[:first])
        out = np.empty((count, *dims[first:]), working)
        stack = x.reshape(count, *x.shape[first:])
        taps = filters.reshape(rows, math.prod(window), *[1] * len(window), dims[-1])
        taps = taps.astype(working).repeat(count // rows, 0)

        @np.errstate(all="ignore")
        def fill(run: slice) -> None:
            total, term = out[run], np.empty_like(out[run])
            for tap, view in enumerate(self.views(stack[run].astype(working, copy=False), window)):
                weights = taps[run, tap]
                if 1 < dims[-1] < 16:  # Or NumPy would start a loop for every pixel.
                    weights = weights.repeat(dims[-2], -2)
                np.multiply(view, weights, out=term if tap else total)
                if tap:
                    total += term

        if out.size:
            fill_by_pieces(fill, count, 4 * out.size // count)
        return out.reshape(dims).astype(x.dtype, copy=False)

    def native(self, b: Builder, x: Value, filters: Value) -> Value:
        window = filters.shape[self.spatial]
        taps = b.stored(filters.with_shape([*window, x.shape[-1]])).reshaped(
            [math.prod(window), x.shape[-1]]
        )
        moved = self.native_views(x, window, x.dtype.type(0))
        return functools.reduce(np.add, (view * taps[tap] for tap, view in enumerate(moved)))

    def _shape(self, x: TensorShape, filters: TensorShape) -> TensorShape:
        if not x[-1:].is_compatible_with(filters[-1:]):
            raise ValueError(f"The input has {x[-1]} channels, but the filters {filters[-1]}.")
        channels = filters[-1] if x[-1] is None else x[-1]
        return self.slid_shape(x, filters[self.spatial].dims, [channels])

    def infer(self, x: Tensor, filters: Tensor) -> TensorSpec:
        return TensorSpec(self._shape(x.shape, filters.shape), x.dtype)

    def batch(self, batched: Batched, x: Tensor, filters: Tensor) -> Tensor:
        return self(*all_batched(batched, (x, filters))) if batched[1] else self(x, filters)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, filters: Tensor) -> Gradients:
        sizes, each = convert_sizes(self.type, shape(filters)[:-1]), expand_dims(dy, -2)
        taps = reshape(filters, [reduce_prod(sizes), shape(filters)[-1]])
        dx = AddPatches(*self.geometry)(each * taps, sizes, self.lengths_of(x))
        dtaps = unbroadcast(each * Patches(*self.geometry)(x, sizes), taps)
        return dx, reshape(dtaps, shape(filters))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        geometry, x, sizes = example_window(draw)
        return cls(*geometry), x, TensorSpec([*sizes, x.shape[-1]], x.dtype)
