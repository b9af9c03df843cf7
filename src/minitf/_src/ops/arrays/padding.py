"""Adding a border to a tensor."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.runs import places_in_runs
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.cropping import slice_
from minitf._src.ops.arrays.filling import zero
from minitf._src.ops.arrays.gathering import send_back
from minitf._src.ops.arrays.measuring import convert_sizes, shape
from minitf._src.ops.arrays.varying import Varying, shared_row
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor
from minitf._src.ops.movement import Movement
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import Index
from minitf._src.runtime.native.values import Value, is_known


class Padding(Varying, Movement):
    """An op whose second input has a row for each axis: how much to add before it, and after."""

    def infer(self, x: Tensor, paddings: Tensor, *value: Tensor) -> TensorSpec:
        rank = paddings.shape.merge_with([x.shape.rank, 2])[0]
        if rank is None or paddings.known is None:
            return TensorSpec(None if rank is None else [None] * rank, x.dtype)
        return TensorSpec(_padded(x.shape.with_rank(rank), paddings.known.tolist()), x.dtype)


def _pairs(paddings: Array, rank: int) -> list[list[int]]:
    if paddings.shape != (rank, 2):
        raise ValueError(f"The paddings must have the shape ({rank}, 2), not {paddings.shape}.")
    return paddings.tolist()


def _native_pairs(b: Builder, x: Value, paddings: Value) -> list[list[Index]]:
    pairs = [paddings.with_shape([x.ndim, 2])[axis].indices() for axis in range(x.ndim)]
    for pair in pairs:
        for width in pair:
            b.check_shape([width])
    return pairs


def _padded(dims: Any, pairs: list[list[Any]]) -> list[Any]:
    if any(width is not None and width < 0 for pair in pairs for width in pair):
        raise ValueError(f"Paddings cannot be negative, but they are {pairs}.")
    parts = ([size, *pair] for size, pair in zip(dims, pairs, strict=True))
    return [None if None in part else sum(part) for part in parts]


def _batch_pairs(x: Array, paddings: Array) -> list[list[int]] | None:
    """The pairs that pad a whole column, if its rows all have the same."""
    if (shared := shared_row(paddings)) is None:
        return None
    pairs = [[0, 0], *_pairs(shared, x.ndim - 1)]
    check_budget(len(x), math.prod(_padded(x.shape, pairs)) * x.itemsize)
    return pairs


class PadV2(Padding):
    allocates = True

    def kernel(self, x: Array, paddings: Array, value: Array) -> Array:
        if value.ndim:
            raise ValueError(f"constant_values must be a scalar, but has the shape {value.shape}.")
        return _bordered(x, _pairs(paddings, x.ndim), value)

    def stacked_kernel(self, x: Array, paddings: Array, value: Array) -> Any:
        if value.ndim != 1 or (pairs := _batch_pairs(x, paddings)) is None:
            return NotImplemented
        is_shared = value.strides[0] == 0
        return _bordered(
            x, pairs, value[0, ...] if is_shared else value.reshape(-1, *[1] * (x.ndim - 1))
        )

    def uneven_kernel(self, *inputs: Array) -> Array:
        """Sequences, each with its own paddings, are written into place all at once."""
        x, paddings, value = inputs
        rows = columns.to_rows(x)
        is_plain = (
            paddings.shape[1:] == (1, 2) and value.shape[1:] == () and value.dtype.kind != "V"
        )
        if not is_plain or any(row.ndim != 1 for row in rows) or (paddings < 0).any():
            return super().uneven_kernel(*inputs)
        lengths = np.array([len(row) for row in rows])
        before, after = paddings[:, 0].T.astype(np.int64)
        totals = before + lengths + after
        check_budget(len(rows), int(totals.sum()) * value.itemsize)
        flat = np.repeat(value, totals)
        starts = np.cumsum(totals) - totals + before
        flat[np.repeat(starts, lengths) + places_in_runs(lengths)] = np.concatenate(rows)
        return columns.from_lengths(flat, totals)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, paddings: Tensor, value: Tensor) -> Any:
        return slice_(dy, paddings[:, 0], shape(x)), None, None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec()
        return cls(), x, _some_paddings(draw, x, 2), TensorSpec((), x.dtype)

    def native(self, b: Builder, x: Value, paddings: Value, value: Value) -> Value:
        pairs = _native_pairs(b, x, paddings)
        shape = [size + sum(pair) for size, pair in zip(x.shape, pairs, strict=True)]
        return views.padded(x, [pair[0] for pair in pairs], shape, value.with_shape([]).at())


def _bordered(x: Array, pairs: list[list[int]], value: Array) -> Array:
    padded = np.full(_padded(x.shape, pairs), value, x.dtype)
    inside: Any = [slice(pair[0], pair[0] + n) for pair, n in zip(pairs, x.shape, strict=True)]
    padded[(*inside, ...)] = x
    return padded


@dataclass(frozen=True)
class MirrorPad(Padding):
    repeats_edge: bool

    def kernel(self, x: Array, paddings: Array) -> Array:
        return self._mirrored(x, _pairs(paddings, x.ndim))

    def _mirrored(self, x: Array, pairs: list[list[int]]) -> Array:
        for size, pair in zip(x.shape, pairs, strict=True):
            most = size if self.repeats_edge else max(size - 1, 0)
            if min(pair) < 0 or max(pair) > most:
                raise ValueError(f"An axis of size {size} mirrors 0 to {most} items, not {pair}.")
        return np.pad(x, pairs, "symmetric" if self.repeats_edge else "reflect") if pairs else x

    def stacked_kernel(self, x: Array, paddings: Array) -> Any:
        pairs = _batch_pairs(x, paddings)
        return NotImplemented if pairs is None else self._mirrored(x, pairs)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, paddings: Tensor) -> Gradients:
        return send_back(self, dy, x, paddings)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec()
        op = cls(draw.flag())
        has_room = all(size > (not op.repeats_edge) for size in x.shape)
        return op, x, _some_paddings(draw, x, int(has_room))

    def native(self, b: Builder, x: Value, paddings: Value) -> Value:
        skipped = int(not self.repeats_edge)
        for axis, (before, after) in enumerate(_native_pairs(b, x, paddings)):
            if not (is_known(before, 0) and is_known(after, 0)):
                x, size = b.shared(x), x.shape[axis]
                b.require(np.maximum(before, after) <= np.maximum(size - skipped, 0))
                head = views.span(x, axis, skipped, before)
                tail = views.span(x, axis, size - skipped - after, after)
                x = views.joined([views.flipped(head, axis), x, views.flipped(tail, axis)], axis)
        return x


def _some_paddings(draw: Draw, x: TensorSpec, most: int) -> Any:
    dims = len(x.shape), 2
    fixed = np.array([draw.integer(0, most) for _ in range(math.prod(dims))], np.int32)
    return draw.choice([fixed.reshape(dims), Within(TensorSpec(dims, dtypes.int32), 0, most)])


def pad(
    tensor: TensorLike,
    paddings: TensorLike,
    mode: str = "CONSTANT",
    constant_values: TensorLike = 0,
    name: str | None = None,
) -> Tensor:
    """The tensor with items added before and after each axis.

    Args:
        tensor: Any tensor.
        paddings: A pair of counts, `[before, after]`, for each axis.
        mode: "CONSTANT", or a mirror image: "SYMMETRIC" repeats the edge, and "REFLECT" does not.
        constant_values: The scalar that "CONSTANT" adds.
        name: Has no effect.

    >>> tf.pad([1, 2, 3], [[1, 2]]).numpy().tolist()
    [0, 1, 2, 3, 0, 0]
    """
    x, widths = convert_to_tensor(tensor), convert_sizes("Pad", paddings)
    match mode.upper():
        case "CONSTANT":
            is_zero = isinstance(constant_values, int | float) and constant_values == 0
            value = zero(x.dtype) if is_zero else convert_alike("Pad", (x, constant_values))[1]
            return PadV2()(x, widths, value)
        case "REFLECT" | "SYMMETRIC" as kind:
            return MirrorPad(repeats_edge=kind == "SYMMETRIC")(x, widths)
    raise ValueError(f"The mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}.")
