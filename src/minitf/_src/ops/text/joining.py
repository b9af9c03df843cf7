"""Joining strings: across tensors, and along axes."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array, objects
from minitf._src.core.packed import Packed, plain
from minitf._src.core.shapes import resolve_axes
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.strings import cutting
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.packing import FEW, TakesPacked
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import shifted
from minitf._src.ops.composite import flattening, partitions
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.composite.reductions import reduce_ragged
from minitf._src.ops.conversion import TensorLike, static_ints
from minitf._src.ops.dispatch import composite_dispatch, first_composite, stands_in
from minitf._src.ops.elementwise import broadcasting_specs
from minitf._src.ops.hints import Axes
from minitf._src.ops.text.families import PerItem, as_strings, static_text


@dataclass(frozen=True)
class StringJoin(PerItem, TakesPacked):
    separator: bytes = b""
    packs = True

    def kernel(self, *parts: Array) -> Array:
        alike = np.broadcast_arrays(*parts)
        rows = zip(*(part.ravel().tolist() for part in alike), strict=True)
        return objects(list(map(self.separator.join, rows))).reshape(alike[0].shape)

    def packed_kernel(self, *parts: Array | Packed) -> Any:
        forms = [part.spans if isinstance(part, Packed) else part for part in parts]
        shapes = {form.shape for form in forms} - {()}
        if len(shapes) != 1 or (count := math.prod(shape := shapes.pop())) < FEW:
            return NotImplemented
        pieces: list[Packed | bytes] = [self.separator] * (2 * len(parts) - 1)
        pieces[::2] = [
            Packed.of(part) if form.ndim else plain(part).item()
            for part, form in zip(parts, forms, strict=True)
        ]
        result = cutting.joined(pieces, count)
        return Packed(result.text, result.spans.reshape(shape))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(b", "), *broadcasting_specs(draw, [dtypes.string] * draw.integer(1, 3))


@dataclass(frozen=True)
class ReduceJoin(Op):
    axes: tuple[int, ...] | None  # Joined one after another. None joins all, from the last.
    keepdims: bool = False
    separator: bytes = b""
    can_raise = False
    batches_uneven = True

    def _resolved(self, rank: int) -> Sequence[int]:
        return range(rank)[::-1] if self.axes is None else resolve_axes(self.axes, rank)

    def _result_dims(self, dims: Sequence[Any]) -> list[Any]:
        axes = self._resolved(len(dims))
        kept = (axis for axis in range(len(dims)) if self.keepdims or axis not in axes)
        return [1 if axis in axes else dims[axis] for axis in kept]

    def kernel(self, texts: Array) -> Array:
        axes, dims = self._resolved(texts.ndim), self._result_dims(texts.shape)
        moved = np.moveaxis(texts, axes, range(-1, -1 - len(axes), -1))
        rows = moved.reshape(math.prod(dims), math.prod(texts.shape[axis] for axis in axes))
        return objects(list(map(self.separator.join, rows.tolist()))).reshape(dims)

    def infer(self, texts: Tensor) -> TensorSpec:
        if texts.shape.dims is None:
            return TensorSpec(() if self.axes is None and not self.keepdims else None, texts.dtype)
        return TensorSpec(self._result_dims(texts.shape.dims), texts.dtype)

    def batch(self, batched: Batched, column: Tensor) -> Any:
        row = column.shape[1:]
        if row.is_fully_defined():
            axes = tuple(map(shifted, self._resolved(len(row))))
            return ReduceJoin(axes, self.keepdims, self.separator)(column)
        if row.rank != 1 or not self._resolved(1):
            return NotImplemented
        joined = JoinRaggedRows(self.separator)(*flattening.as_ragged_rows(column))
        return joined[:, None] if self.keepdims else joined

    @classmethod
    def example(cls, draw: Draw) -> Example:
        texts = draw.spec([dtypes.string], 1)
        axes = draw.choice([None, (), (draw.axis(len(texts.shape)),), (*range(len(texts.shape)),)])
        return cls(axes, draw.flag(), b"-"), texts


@dataclass(frozen=True)
class JoinRaggedRows(Op):
    separator: bytes = b""
    can_raise = False

    def kernel(self, values: Array, splits: Array) -> Array:
        width = math.prod(values.shape[1:])
        lanes = values.reshape(len(values), width).T.tolist()
        joined = [
            row for lane in lanes for row in map(self.separator.join, runs.each_row(lane, splits))
        ]
        count = len(splits) - 1
        return objects(joined).reshape(width, count).T.reshape(count, *values.shape[1:])

    def infer(self, values: Tensor, splits: Tensor) -> TensorSpec:
        return values.spec.unstacked().stacked(partitions.row_count(splits))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        splits = partitions.example_splits(draw)
        return cls(b"-"), TensorSpec([splits[-1], *draw.shape(0, 1)], dtypes.string), splits


def join(inputs: Iterable[TensorLike], separator: str | bytes = "", name: str | None = None) -> Any:
    """The inputs joined item by item. They have one shape, or are scalars.

    Args:
        inputs: A list of string tensors.
        separator: What goes between them.
        name: Has no effect.

    >>> tf.strings.join([["a", "b"], "txt"], ".").numpy().tolist()
    [b'a.txt', b'b.txt']
    """
    inputs = list(inputs)
    if (found := first_composite(inputs)) is not None:
        return found.map_values(lambda *flat: join(flat, separator), inputs)
    parts = [as_strings("StringJoin", part) for part in inputs or [b""]]
    shapes = [part.shape for part in parts if part.shape.rank]
    if not all(shape.is_compatible_with(shapes[0]) for shape in shapes):
        listed = ", ".join(map(str, shapes))
        raise bad_value(f"The strings to join must have one shape or be scalars, not {listed}.")
    return StringJoin(static_text(separator, "separator"))(*parts)


@composite_dispatch
def reduce_join(
    inputs: TensorLike,
    axis: Axes | None = None,
    keepdims: bool = False,
    separator: str | bytes = "",
    name: str | None = None,
) -> Any:
    """The strings joined along the axes, or all of them."""
    axes = None if axis is None else tuple(static_ints(axis, "axis"))
    op = ReduceJoin(axes, bool(keepdims), static_text(separator, "separator"))
    return op(as_strings("ReduceJoin", inputs))


@stands_in(RaggedTensor, reduce_join)
def _reduce_join_ragged(
    inputs: RaggedTensor,
    axis: Any = None,
    keepdims: bool = False,
    separator: str | bytes = "",
    name: str | None = None,
) -> Any:
    as_strings("ReduceJoin", inputs.flat_values)
    between = static_text(separator, "separator")
    dense = functools.partial(reduce_join, separator=between)
    return reduce_ragged(inputs, axis, keepdims, dense, JoinRaggedRows(between))
