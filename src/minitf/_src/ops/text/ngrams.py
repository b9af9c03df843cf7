"""`tf.strings.ngrams`."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.packed import Packed
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.strings.ngrams import packed_ngrams
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched
from minitf._src.graph.packing import FEW, TakesPacked
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.composite import flattening, partitions
from minitf._src.ops.composite.ragged import RaggedTensor, as_ragged
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, static_int, static_ints
from minitf._src.ops.dispatch import composite_dispatch, stands_in
from minitf._src.ops.text.families import as_strings, ragged_strings, static_text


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


def ngrams(
    data: TensorLike,
    ngram_width: Any,
    separator: str | bytes = " ",
    pad_values: TensorLike | None = None,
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
