"""The two families of text ops, with the batching rules that their members share."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects, zeros
from minitf._src.core.dtypes import DType
from minitf._src.core.packed import SHORT
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.packing import Moving
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import EagerTensor, SymbolicTensor, Tensor, static_value
from minitf._src.ops import arrays
from minitf._src.ops.composite import flattening, partitions
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.conversion import convert_one, convert_to_tensor, get_static_value, is_tensor
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.elementwise import Elementwise
from minitf._src.runtime.budget import check_budget

_SAMPLE = 256  # Strings that stand for all, when their bytes are estimated.
_GROWTH_WHEN_SPLIT = 32  # Bytes of memory for each byte of text, if the parts are very short.


class PerItem(Elementwise):
    """An elementwise op that is batched over sentences of any lengths, as one vector of words."""

    accepts: ClassVar[Sequence[DType]] = (dtypes.string,)
    batches_uneven = True

    def batch(self, batched: Batched, *operands: Tensor) -> Any:
        shapes = [
            x.shape[1:] if is_batched else x.shape
            for is_batched, x in zip(batched, operands, strict=True)
        ]
        if all(shape.is_fully_defined() for shape in shapes):
            column = operands[batched.index(True)]
            return super().batch(batched, *self._checked(operands, column, column))
        place, *others = (place for place, shape in enumerate(shapes) if shape.rank != 0)
        if others or shapes[place].rank != 1 or not batched[place]:
            return NotImplemented
        values, splits = flattening.as_ragged_rows(operands[place])
        flat = list(operands)
        for scalar in itertools.compress(range(len(flat)), batched):
            if scalar != place:
                flat[scalar] = arrays.gather(flat[scalar], partitions.RowIds()(splits))
        flat[place] = values
        return flattening.RaggedToColumn()(self(*self._checked(flat, values, splits[1:])), splits)

    def _checked(self, operands: Sequence[Tensor], items: Tensor, rows: Tensor) -> Sequence[Tensor]:
        """The operands, with a check on the size of any strings that will be copied."""
        result = self.infer(*(EagerTensor(zeros((), x.dtype)) for x in operands))
        if result.dtype is not dtypes.string or not any(map(_may_be_long, operands)):
            return operands
        shapes = [arrays.shape(x, dtypes.int64) for x in (items, rows)]
        return [SmallEnoughToCopy()(x, *shapes) if _may_be_long(x) else x for x in operands]


def _may_be_long(x: Tensor) -> bool:
    if x.dtype is not dtypes.string:
        return False
    known = static_value(x)
    return known is None or known.ndim > 0 or len(known.item()) > SHORT


class SmallEnoughToCopy(Moving):
    """Passes strings on, or asks for a smaller chunk if a copy for each item would not fit.

    Until an op makes new strings, many rows may share one, and take up next to no memory.
    """

    can_raise = False

    def kernel(self, texts: Array, items_shape: Array, rows_shape: Array) -> Array:
        if texts.dtype.hasobject and texts.size:  # Packed strings have been made already.
            sample = texts.flat[:: texts.size // _SAMPLE | 1].tolist()
            mean = sum(map(len, sample)) / len(sample)
            check_budget(rows_shape[0], int(mean * max(texts.size, items_shape.prod())))
        return texts

    def infer(self, texts: Tensor, items_shape: Tensor, rows_shape: Tensor) -> TensorSpec:
        return texts.spec


class Splitting(Op):
    """Makes a ragged row, as values and row splits, of each string in a vector."""

    result: ClassVar[DType] = dtypes.string
    batches_uneven = True

    def split(self, texts: list[bytes]) -> Sequence[Array]:
        raise NotImplementedError

    def kernel(self, texts: Array) -> Sequence[Array]:
        if texts.ndim != 1:
            raise ValueError(
                f"Strings of unknown rank are split as a vector, but these have shape "
                f"{texts.shape}. Call tf.ensure_shape on them first."
            )
        return self.split(texts.tolist())

    def infer(self, texts: Tensor) -> list[TensorSpec]:
        count = texts.shape.with_rank(1)[0]
        return [TensorSpec([None], self.result), partitions.splits_spec(count)]

    def batch(self, batched: Batched, column: Tensor) -> Any:
        # The results may be uneven, which an eager tensor cannot be.
        if column.shape.rank != 2 or not isinstance(column, SymbolicTensor):
            return NotImplemented
        texts, outer = flattening.as_ragged_rows(column)
        values, splits = self.apply(SmallEnoughToSplit()(texts, outer))
        return (
            flattening.RaggedToColumn()(values, arrays.gather(splits, outer)),
            flattening.SplitsToColumn()(splits, outer),
        )


class SmallEnoughToSplit(Op):
    """Passes a chunk's strings on, or asks for a smaller chunk if their parts would not fit."""

    can_raise = False

    def kernel(self, texts: Array, outer: Array) -> Array:
        check_budget(len(outer) - 1, sum(map(len, texts.tolist())) * _GROWTH_WHEN_SPLIT)
        return texts

    def infer(self, texts: Tensor, outer: Tensor) -> TensorSpec:
        return texts.spec


def ragged_strings(rows: Iterable[list[bytes]]) -> list[Array]:
    """The values and row splits of rows of strings, which should come one at a time.

    Holding a chunk's worth of lists would set off the garbage collector again and again.
    """
    values: list[bytes] = []
    so_far = itertools.accumulate(rows, operator.iadd, initial=values)
    splits = np.fromiter(map(len, so_far), np.int64)
    return [objects(values), splits]


def as_strings(op: str, value: Any) -> Tensor:
    is_plain = not is_tensor(value)
    tensor = convert_to_tensor(value, dtypes.string) if is_plain else value
    return convert_one(op, tensor, [dtypes.string])


@on_values("texts")
def on_strings(op: PerItem, texts: Any, *others: Tensor) -> Any:
    """Apply the op to dense or ragged strings, and to any further operands as they are."""
    return op(as_strings(op.type, texts), *others)


@on_values("texts")
def split_strings(op: Splitting, texts: Any) -> Any:
    """A vector from one string, and otherwise a RaggedTensor with one more axis."""
    texts = as_strings(op.type, texts)
    if texts.shape.rank == 0:
        return op(arrays.expand_dims(texts, 0))
    if texts.shape.rank not in (None, 1):
        return split_strings(op, RaggedTensor.from_tensor(texts, ragged_rank=len(texts.shape) - 1))
    return RaggedTensor(*op.apply(texts))


def static_text(value: Any, argument: str) -> bytes:
    """A string argument that must be known while tracing, such as a separator."""
    if isinstance(value, str | bytes):
        return value.encode() if isinstance(value, str) else value
    known = get_static_value(as_strings(f"`{argument}`", value))
    if known is None:
        raise NotImplementedError(f"minitf needs `{argument}` to be known while tracing.")
    if not isinstance(known, bytes):
        raise bad_value(f"`{argument}` must be one string, not {known}.")
    return known


def one_of(value: Any, argument: str, *allowed: str) -> str:
    text = static_text(value, argument).decode()
    if text not in allowed:
        raise bad_value(f"`{argument}` must be one of {list(allowed)}, not {text!r}.")
    return text
