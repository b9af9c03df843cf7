"""The ops that parse Examples and SequenceExamples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.records.messages import message_class
from minitf._src.formats.records.wire import find_lists, find_steps
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.records import layouts
from minitf._src.ops.records.layouts import Layout, Leading, StepsLayout


@dataclass(frozen=True)
class ParseExample(Op):
    """Takes the records and a default for each layout, and gives each layout's outputs in turn.

    Layouts of steps read a SequenceExample's feature lists, and the others read its context.
    """

    layouts: tuple[Layout, ...]
    rank: int  # Of the records: 0 or 1.
    batches_uneven = True

    def kernel(self, serialized: Array, *defaults: Array) -> list[Array]:
        if serialized.ndim != self.rank:
            wanted = "a vector" if self.rank else "a scalar"
            raise ValueError(f"`serialized` must be {wanted}, not of shape {serialized.shape}.")
        parts = zip(self.layouts, self.find(serialized), defaults, strict=True)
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
class ParseExampleColumns(Op):
    """ParseExample for a column of records or of batches, which are all searched at once."""

    parse: ParseExample

    def kernel(self, serialized: Array, *defaults: Array) -> list[Array]:
        made: list[Array] = []
        if self.parse.rank:
            serialized, sizes = runs.column_as_runs(serialized)
        parts = zip(self.parse.layouts, self.parse.find(serialized), defaults, strict=True)
        for layout, found, default in parts:
            if self.parse.rank:
                made += layout.in_batches(found, default, sizes)
            else:
                made += layout.alone(found, default)
        return made

    def infer(self, serialized: Tensor, *defaults: Tensor) -> Sequence[TensorSpec]:
        rows, *leading = serialized.shape
        return [spec.stacked(rows) for spec in self.parse.specs(tuple(leading))]
