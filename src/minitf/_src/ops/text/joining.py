"""Joining strings: across tensors, along axes, and into n-grams."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array, objects
from minitf._src.core.packed import Packed, plain
from minitf._src.core.shapes import resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.strings import cutting
from minitf._src.formats.strings.ngrams import packed_ngrams
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.packing import FEW, TakesPacked
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import shifted
from minitf._src.ops.composite import flattening, partitions
from minitf._src.ops.composite.ragged import RaggedTensor, as_ragged
from minitf._src.ops.composite.reductions import reduce_ragged
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, static_int, static_ints
from minitf._src.ops.dispatch import composite_dispatch, first_composite, stands_in
from minitf._src.ops.elementwise import broadcasting_specs
from minitf._src.ops.text.families import PerItem, as_strings, ragged_strings, static_text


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

    def _resolved(self, rank: int) -> list[int]:
        if self.axes is None:
            return list(reversed(range(rank)))
        axes = [resolve_axis(axis, rank) for axis in self.axes]
        if len(set(axes)) < len(axes):
            raise ValueError(f"The axes {list(self.axes)} name one axis twice.")
        return axes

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


@dataclass(frozen=True)
class StringNGrams(TakesPacked):
    """The n-grams along the last axis or, given row splits too, those of ragged rows."""

    widths: tuple[int, ...]
    separator: bytes = b" "
    pads: tuple[bytes, bytes] = (b"", b"")
    pad_width: int = 0  # -1 for as much as each width can use.
    preserve_short_sequences: bool = False
    # TensorFlow pads an empty row only if another row of the same tensor has words.
    pads_empty_rows: bool = False
    can_raise = False
    batches_uneven = True
    packs = True

    def _usable_pad(self, width: int) -> int:
        return width - 1 if self.pad_width < 0 else min(self.pad_width, width - 1)

    def _padded(self, words: list[bytes], count: int) -> list[bytes]:
        return [self.pads[0]] * count + words + [self.pads[1]] * count if count else words

    def _of_row(self, words: list[bytes]) -> list[bytes]:
        grams: list[bytes] = []
        for width in self.widths if words or self.pads_empty_rows else ():
            padded = self._padded(words, self._usable_pad(width))
            shifts = [padded[start:] for start in range(width)]
            grams += map(self.separator.join, zip(*shifts, strict=False))
        if self.preserve_short_sequences and words and not grams:
            return [self.separator.join(self._padded(words, self.pad_width))]
        return grams

    def _count(self, length: int) -> int:
        return len(self._of_row([b""] * length))

    def kernel(self, words: Array, splits: Array | None = None) -> Any:
        if splits is not None:
            ragged = runs.each_row(words.tolist(), splits)
            return ragged_strings(map(self._of_row, ragged) if words.size else ragged)
        *outer, length = words.shape
        rows = words.reshape(math.prod(outer), length).tolist()
        grams, _ = ragged_strings(map(self._of_row, rows))
        return grams.reshape(*outer, -1 if grams.size else self._count(length))

    def packed_kernel(self, words: Array | Packed, splits: Array | None = None) -> Any:
        strings = Packed.of(words)
        if strings.count < FEW or self.preserve_short_sequences or not self.widths:
            return NotImplemented
        *outer, length = strings.spans.shape
        grams, made_splits = packed_ngrams(
            strings,
            np.arange(0, strings.count + 1, length) if splits is None else splits.astype(np.int64),
            [(width, self._usable_pad(width)) for width in self.widths],
            self.separator,
            self.pads,
            self.pads_empty_rows,
        )
        if splits is None:
            return Packed(grams.text, grams.spans.reshape(*outer, made_splits[1]))
        return grams, made_splits

    def infer(self, words: Tensor, splits: Tensor | None = None) -> Any:
        if splits is not None:
            count = partitions.row_count(splits)
            return [TensorSpec([None], dtypes.string), partitions.splits_spec(count)]
        if words.shape.dims is None:
            return words.spec
        *outer, length = words.shape.dims
        return TensorSpec([*outer, None if length is None else self._count(length)], dtypes.string)

    def batch(self, batched: Batched, column: Tensor, splits: Tensor | None = None) -> Any:
        if splits is None and column.shape[1:].is_fully_defined():
            return self(column)
        if splits is None and column.shape.rank == 2:
            return flattening.RaggedToColumn()(*self.apply(*flattening.as_ragged_rows(column)))
        return NotImplemented

    @classmethod
    def example(cls, draw: Draw) -> Example:
        widths = tuple(draw.integer(1, 4) for _ in range(draw.integer(1, 2)))
        op = cls(widths, b" ", (b"<", b">"), draw.integer(-1, 2), draw.flag())
        if draw.flag():
            return op, draw.spec([dtypes.string], 1)
        splits = partitions.example_splits(draw)
        return op, TensorSpec([splits[-1]], dtypes.string), splits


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
    inputs: Any,
    axis: Any = None,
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


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: str | bytes = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Any:
    """Each run of `ngram_width` neighbours along the last axis, joined. Widths may be a list."""
    widths = static_ints(ngram_width, "ngram_width")
    if min(widths, default=1) < 1:
        raise ValueError(f"Every `ngram_width` must be at least 1, not {ngram_width}.")
    if padding_width is not None and (pad_values is None or padding_width < 1):
        raise ValueError("`padding_width` must be at least 1, and needs `pad_values`.")
    left, right = pad_values if isinstance(pad_values, list | tuple) else [pad_values or b""] * 2
    op = StringNGrams(
        tuple(widths),
        static_text(separator, "separator"),
        (static_text(left, "pad_values"), static_text(right, "pad_values")),
        0 if pad_values is None else static_int(padding_width or -1, "padding_width"),
        bool(preserve_short_sequences),
        pads_empty_rows=False,
    )
    return _ngrams(data, op)


@composite_dispatch
def _ngrams(data: Any, op: StringNGrams) -> Any:
    words = convert_to_tensor(data, dtypes.string)
    words.shape.with_rank_at_least(1)
    return op(words)


@stands_in(RaggedTensor, _ngrams)
def _ragged_ngrams(data: RaggedTensor, op: StringNGrams) -> RaggedTensor:
    if len(data.shape) > 2:
        return data.with_values(_ragged_ngrams(as_ragged(data.values), op))
    op = dataclasses.replace(op, pads_empty_rows=True)
    return RaggedTensor(*op.apply(as_strings(op.type, data.values), data.row_splits))
