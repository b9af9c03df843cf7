"""The ops that parse Examples and SequenceExamples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.packed import Heap, Packed, plain
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.records.messages import message_class
from minitf._src.formats.records.wire import find_lists, find_spans, find_steps
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Batched
from minitf._src.graph.packing import FEW, TakesPacked
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.records import layouts
from minitf._src.ops.records.layouts import Layout, Leading, StepsLayout


@dataclass(frozen=True)
class ParseExample(TakesPacked):
    """Takes the records and a default for each layout, and gives each layout's outputs in turn.

    Layouts of steps read a SequenceExample's feature lists, and the others read its context.
    """

    layouts: tuple[Layout, ...]
    rank: int  # Of the records: 0 or 1.
    batches_uneven = True
    packs = True

    def kernel(self, serialized: Array, *defaults: Array) -> list[Array]:
        if serialized.ndim != self.rank:
            wanted = "a vector" if self.rank else "a scalar"
            raise ValueError(f"`serialized` must be {wanted}, not of shape {serialized.shape}.")
        return self.laid_out(self.find(serialized), defaults)

    def packed_kernel(self, serialized: Any, *defaults: Any) -> Any:
        records = plain(serialized)
        if records.ndim != self.rank:
            return NotImplemented
        return self.as_spans(records, defaults, ParseExample.laid_out)

    def as_spans(self, records: Array, defaults: Sequence[Any], lay_out: Callable[..., Any]) -> Any:
        """Parse with strings left packed: to the layouts, their spans are lists of integers."""
        if records.size < FEW or any(isinstance(each, StepsLayout) for each in self.layouts):
            return NotImplemented
        heap, wanted = Heap(), [(layout.key, layout.dtype) for layout in self.layouts]
        if (found := find_spans(records.tolist(), wanted, heap)) is None:
            return NotImplemented
        as_ints = [
            replace(x, dtype=dtypes.int64) if x.dtype is dtypes.string else x for x in self.layouts
        ]
        pairs = zip(self.layouts, defaults, strict=True)
        fills = [heap.add(x) if layout.dtype is dtypes.string else x for layout, x in pairs]
        try:
            made = lay_out(ParseExample(tuple(as_ints), self.rank), found, fills)
        except ValueError:  # The kernel words it with the true dtype.
            return NotImplemented
        text, outputs = heap.text(), zip(made, self.specs((None,) * self.rank), strict=True)
        return [Packed(text, y) if spec.dtype is dtypes.string else y for y, spec in outputs]

    def laid_out(self, all_found: Sequence[Any], defaults: Sequence[Array]) -> list[Array]:
        parts = zip(self.layouts, all_found, defaults, strict=True)
        if self.rank:
            return [y for layout, found, default in parts for y in layout.stacked(found, default)]
        made = (y for layout, found, default in parts for y in layout.alone(found, default))
        return [columns.row(column, 0) for column in made]

    def find(self, serialized: Array) -> list[Any]:
        records, found = serialized.ravel().tolist(), dict[Layout, Any]()
        for has_steps in (False, True):
            if own := [each for each in self.layouts if isinstance(each, StepsLayout) == has_steps]:
                wanted = [(layout.key, layout.dtype) for layout in own]
                lists = find_steps(records, wanted) if has_steps else find_lists(records, wanted)
                found.update(zip(own, lists, strict=True))
        return [found[layout] for layout in self.layouts]

    def infer(self, serialized: Tensor, *defaults: Tensor) -> list[TensorSpec]:
        return self.specs(tuple(serialized.shape.with_rank(self.rank)))

    def specs(self, leading: Leading) -> list[TensorSpec]:
        return [spec for layout in self.layouts for spec in layout.specs(leading)]

    def batch(self, batched: Batched, serialized: Tensor, *defaults: Tensor) -> Any:
        # The results may be uneven, which an eager tensor cannot be.
        is_eager = isinstance(serialized, EagerTensor)
        if any(batched[1:]) or is_eager or serialized.shape.rank != self.rank + 1:
            return NotImplemented
        return ParseExampleColumns(self).apply(serialized, *defaults)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        shape = draw.shape(max_rank=1)
        choices: list[Layout] = [
            layouts.FixedLayout("pair", dtypes.float32, (2,)),
            layouts.PaddedLayout("ids", dtypes.int64, ()),
            layouts.SparseLayout("words", dtypes.string),
            layouts.RaggedLayout("ids", dtypes.int64, dtypes.int32),
            layouts.PaddedStepsLayout("firsts", dtypes.int64, (), True),
            layouts.SparseStepsLayout("runs", dtypes.int64),
            layouts.RaggedStepsLayout("runs", dtypes.int64, dtypes.int64),
        ]
        chosen = (draw.choice(choices), draw.choice(choices))
        defaults = [np.ones(2 * (each.key == "pair"), each.dtype.storage) for each in chosen]
        records = OneOf(TensorSpec(shape, dtypes.string), list(map(_sample_record, range(4))))
        return cls(chosen, len(shape)), records, *defaults


def _sample_record(size: int) -> bytes:
    record, ids = message_class("SequenceExample")(), [-1, 300, 5][:size]
    record.context.feature["ids"].int64_list.value.extend(ids)
    record.context.feature["words"].bytes_list.value.extend([b"word"] * size)
    for number in ids:
        record.context.feature["pair"].float_list.value[:] = [number, 0.5]
        record.feature_lists.feature_list["firsts"].feature.add().int64_list.value.append(number)
        record.feature_lists.feature_list["runs"].feature.add().int64_list.value.extend(ids)
    return record.SerializeToString(deterministic=True)


@dataclass(frozen=True)
class ParseExampleColumns(TakesPacked):
    """ParseExample for a column of records or of batches, which are all searched at once."""

    parse: ParseExample
    packs = True

    def kernel(self, serialized: Array, *defaults: Array) -> list[Array]:
        records, lay_out = self._records(serialized)
        return lay_out(self.parse, self.parse.find(records), defaults)

    def packed_kernel(self, serialized: Any, *defaults: Any) -> Any:
        records, lay_out = self._records(plain(serialized))
        return self.parse.as_spans(records, defaults, lay_out)

    def _records(self, column: Array) -> tuple[Array, Callable[..., list[Array]]]:
        """A vector of all the records, and what makes the outputs of the lists found in them."""
        records, sizes = runs.column_as_runs(column) if self.parse.rank else (column, None)

        def lay_out(parse: ParseExample, found: Any, defaults: Sequence[Array]) -> list[Array]:
            parts = zip(parse.layouts, found, defaults, strict=True)
            if sizes is None:
                return [y for layout, own, fill in parts for y in layout.alone(own, fill)]
            return [y for layout, own, fill in parts for y in layout.in_batches(own, fill, sizes)]

        return records, lay_out

    def infer(self, serialized: Tensor, *defaults: Tensor) -> Sequence[TensorSpec]:
        rows, *leading = serialized.shape
        return [spec.stacked(rows) for spec in self.parse.specs(tuple(leading))]
