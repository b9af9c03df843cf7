"""`decode_csv`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, as_array, zeros
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.packed import Heap, Packed
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.csv.advice import explained
from minitf._src.formats.csv.dialect import Dialect
from minitf._src.formats.csv.table import COLUMN_TYPES, Table
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Batched
from minitf._src.graph.packing import FEW, TakesPacked
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops.composite import flattening
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor, static_ints

_HEADER_ADVICE = " If this is a header or a title, leave it out with dataset.skip."


@dataclass(frozen=True)
class DecodeCSV(TakesPacked):
    table: Table
    packs = True
    batches_uneven = True

    def kernel(self, records: Array, *defaults: Array, heap: Heap | None = None) -> list[Array]:
        rows = records.ravel().tolist()
        columns, problems = self.table.parse(rows, defaults, checks_all=False, heap=heap)
        if problems:
            index, problem = min(problems.items())
            shown = rows[index][:60].decode(errors="replace") + "..." * (len(rows[index]) > 60)
            raise ValueError(
                f"Field {problem.column} in record {index} ({shown!r}): "
                + explained(self.table, rows[index], problem, _HEADER_ADVICE)
            )
        return [column.reshape(records.shape) for column in columns]

    def packed_kernel(self, *inputs: Any) -> Any:
        if any(type(x) is Packed for x in inputs) or inputs[0].size < FEW:
            return NotImplemented
        columns = self.kernel(*inputs, heap=(heap := Heap()))
        text, pairs = heap.text(), zip(columns, inputs[1:], strict=True)
        return [Packed(text, x) if default.dtype.hasobject else x for x, default in pairs]

    def infer(self, records: Tensor, *defaults: Tensor) -> list[TensorSpec]:
        return [TensorSpec(records.shape, default.dtype) for default in defaults]

    def batch(self, batched: Batched, records: Tensor, *defaults: Tensor) -> Any:
        if any(batched[1:]):
            return NotImplemented
        if records.shape[1:].is_fully_defined():
            return self.apply(records, *defaults)
        if records.shape.rank != 2 or not isinstance(records, SymbolicTensor):
            return NotImplemented
        rows, splits = flattening.as_ragged_rows(records)
        return [flattening.RaggedToColumn()(x, splits) for x in self.apply(rows, *defaults)]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        rows = [b"1,2.5,a", b',-1e3,"b,""c"""', b'"7",,', b"1,2", b'x,1,"'][: draw.integer(3, 5)]
        records = OneOf(draw.spec([dtypes.string], max_rank=2), rows)
        defaults = np.array([9], np.int32), np.array(0.5), as_array(b"none")
        return cls(Table.of(Dialect(), 3, None)), records, *defaults


def decode_csv(
    records: TensorLike,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
    name: str | None = None,
) -> list[Tensor]:
    """A tensor for each column, typed by its default. An empty default makes it required."""
    defaults = as_defaults(record_defaults)
    table = Table.of(
        Dialect.of(field_delim, use_quote_delim, na_value),
        len(defaults),
        as_columns(select_cols, "select_cols"),
    )
    rows = convert_to_tensor(records, dtype_hint=dtypes.string)
    return list(DecodeCSV(table).apply(convert_one("decode_csv", rows, [dtypes.string]), *defaults))


def as_defaults(record_defaults: Any) -> tuple[Tensor, ...]:
    """A tensor for each column. A dtype stands for an empty one, which makes a required column."""
    defaults = tuple(
        convert_to_tensor(zeros([0], each) if isinstance(each, DType) else each)
        for each in record_defaults
    )
    for index, default in enumerate(defaults):
        if default.dtype not in COLUMN_TYPES:
            raise BadArgumentError(
                f"A CSV column must be int32, int64, float32, float64 or string, but default "
                f"{index} is {default.dtype.name}."
            )
        if (default.shape.num_elements() or 0) > 1:
            raise BadArgumentError(
                f"A column may have only one default, but default {index} has the shape "
                f"{default.shape}."
            )
    return defaults


def as_columns(columns: Any, argument: str) -> list[int] | None:
    """The column numbers that an argument lists, if it was given."""
    if columns is None:
        return None
    return static_ints(list(columns) if isinstance(columns, range) else columns, argument)
