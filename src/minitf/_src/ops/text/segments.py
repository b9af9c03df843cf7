"""Joining the strings that share an id."""

from dataclasses import dataclass

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.text.families import as_strings, static_text
from minitf._src.ops.text.joining import JoinRaggedRows


@dataclass(frozen=True)
class UnsortedSegmentJoin(Op):
    separator: bytes = b""

    def kernel(self, texts: Array, ids: Array, count: Array) -> Array:
        if not ids.ndim or texts.shape[: ids.ndim] != ids.shape:
            raise ValueError(
                f"The shape of the strings, {texts.shape}, must begin with that of `segment_ids`, "
                f"{ids.shape}, which may not be a scalar."
            )
        if count.ndim or count < 0:
            raise ValueError(f"`num_segments` must be one number from 0 up, not {count}.")
        if (is_outside := (ids < 0) | (ids >= count)).any():
            raise ValueError(f"The segment id {ids[is_outside][0]} is not in [0, {count}).")
        rows = texts.reshape(ids.size, *texts.shape[ids.ndim :])
        splits = runs.splits_of(np.bincount(ids.ravel(), minlength=int(count)))
        return JoinRaggedRows(self.separator).kernel(rows[ids.argsort(None, stable=True)], splits)

    def infer(self, texts: Tensor, ids: Tensor, count: Tensor) -> TensorSpec:
        if ids.shape.rank is None:
            return TensorSpec(None, dtypes.string)
        known = static_value(count)
        row = TensorSpec(texts.shape[ids.shape.rank :], dtypes.string)
        return row.stacked(None if known is None else int(known))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        texts = draw.spec([dtypes.string], 1)
        ids = TensorSpec(texts.shape[: draw.integer(1, len(texts.shape))], dtypes.int32)
        return cls(b"-"), texts, Within(ids, 0, 2), np.array(3, np.int32)


def unsorted_segment_join(
    inputs: TensorLike,
    segment_ids: TensorLike,
    num_segments: TensorLike,
    separator: str | bytes = "",
    name: str | None = None,
) -> Tensor:
    """For each id below `num_segments`, the strings that have it, joined in their order."""
    op = UnsortedSegmentJoin(static_text(separator, "separator"))
    numbers = (convert_one(op.type, x, dtypes.INDICES) for x in (segment_ids, num_segments))
    return op(as_strings(op.type, inputs), *numbers)
