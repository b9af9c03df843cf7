"""Copying out every window, and its transpose. Convolutions and gradients are made of these."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.arrays import concat, reshape, shape
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.windows.sliding import Layout, Sliding, example_window


class Patches(Sliding):
    """Takes an input and the window's sizes, and gives [..., *windows, taps, channels]."""

    allocates = True

    def kernel(self, x: Array, sizes: Array) -> Array:
        window = sizes.tolist()
        dims = self.slid_shape(TensorShape(x.shape), window, [math.prod(window), x.shape[-1]])
        if not dims.num_elements():
            return np.empty(dims.as_list(), x.dtype)
        x = self.padded(x, window)
        steps = np.array(x.strides[self.spatial])
        strides = *x.strides[: self.spatial.start], *steps * self.strides, *steps * self.dilations
        view = as_strided(x, [*dims[:-2], *window, x.shape[-1]], [*strides, x.strides[-1]])
        return view.copy().reshape(dims.as_list())

    def infer(self, x: Tensor, sizes: Tensor) -> TensorSpec:
        window = static_shape(sizes)
        taps = None if window is None or None in window else math.prod(window)
        return TensorSpec(self.slid_shape(x.shape, window, [taps, x.shape[-1]]), x.dtype)

    def batch(self, batched: Batched, x: Tensor, sizes: Tensor) -> Any:
        return NotImplemented if batched[1] else self(x, sizes)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, sizes: Tensor) -> Gradients:
        return AddPatches(*self.geometry)(dy, sizes, self.lengths_of(x)), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        geometry, x, sizes = example_window(draw, dtypes.NUMBERS)
        return cls(*geometry), x, np.array(sizes, np.int32)


class AddPatches(Sliding):
    """Takes patches, the window's sizes and spatial lengths. Adds each tap back, onto zeros."""

    def kernel(self, patches: Array, sizes: Array, lengths: Array) -> Array:
        window, first = sizes.tolist(), self.spatial.start - 1
        wanted = (*self.counts(lengths.tolist(), window), math.prod(window))
        if patches.shape[first:-1] != wanted:
            raise ValueError(
                f"Sliding over {lengths.tolist()} makes {list(wanted[:-1])} windows, "
                f"not {list(patches.shape[first:-2])}."
            )
        dims = (*patches.shape[:first], *lengths.tolist(), patches.shape[-1])
        padded, inside = self.frame(dims, window)
        total = np.zeros(padded, patches.dtype)
        for tap, index in enumerate(self.taps(dims, window)):
            total[index] += patches[..., tap, :]
        return total[inside]

    def infer(self, patches: Tensor, sizes: Tensor, lengths: Tensor) -> TensorSpec:
        spatial = static_shape(lengths) or [None] * len(self.strides)
        batch = patches.shape[: self.spatial.start - 1]
        return TensorSpec(batch + spatial + patches.shape[-1:], patches.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        return NotImplemented if any(batched[1:]) else self(*inputs)

    def gradient(self, dy: Tensor, y: Tensor, _: Tensor, sizes: Tensor, __: Tensor) -> Gradients:
        return Patches(*self.geometry)(dy, sizes), None, None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        geometry, x, sizes = example_window(draw)
        op, lengths = cls(*geometry), [draw.integer(5, 7) for _ in sizes]
        patches = TensorSpec([x.shape[0], *op.counts(lengths, sizes), math.prod(sizes), 2], x.dtype)
        return op, patches, np.array(sizes, np.int32), np.array(lengths, np.int32)


def merge_last_axes(x: Tensor) -> Tensor:
    """x with its last two axes as one."""
    dims = shape(x)
    return reshape(x, concat([dims[:-2], [dims[-2] * dims[-1]]], 0))


def _extract(rank: int, x: TensorLike, sizes: Sequence[int], *geometry: Any) -> Tensor:
    layout = Layout(rank, None)
    x = with_rank("The input", convert_one("Patches", x, [*dtypes.NUMBERS, dtypes.bool]), rank + 2)
    window = convert_sizes("Patches", layout.steps("sizes", sizes))
    return merge_last_axes(Patches(*layout.geometry(*geometry))(x, window))


def extract_patches(
    images: TensorLike,
    sizes: Sequence[int],
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """Every window of a batch of images, flattened into the last axis. `rates` space its pixels.

    `sizes`, `strides` and `rates` are each [1, down, across, 1].
    """
    return _extract(2, images, sizes, strides, rates, padding)


def extract_volume_patches(
    input: TensorLike,
    ksizes: Sequence[int],
    strides: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """`extract_patches` for three spatial axes."""
    return _extract(3, input, ksizes, strides, None, padding)
