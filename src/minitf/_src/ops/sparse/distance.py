"""`tf.edit_distance`, between the sequences along the last axis of two sparse tensors."""

from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.composite.ragged import RaggedTensor, as_rows
from minitf._src.ops.composite.sparse import SparseTensor, reorder
from minitf._src.ops.conversion import convert_alike
from minitf._src.ops.sparse.arranging import reshape
from minitf._src.ops.sparse.entries import within_bounds


class RowEditDistances(Op):
    """The fewest insertions, deletions and substitutions that turn each row into the other's."""

    can_raise = False

    def kernel(self, values: Array, splits: Array, others: Array, other_splits: Array) -> Array:
        pairs = zip(runs.each_row(values, splits), runs.each_row(others, other_splits), strict=True)
        return np.array([_distance(a.tolist(), b.tolist()) for a, b in pairs], np.int64)

    def infer(self, values: Tensor, splits: Tensor, *others: Tensor) -> TensorSpec:
        return TensorSpec([partitions.row_count(splits)], dtypes.int64)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        splits = partitions.example_splits(draw)
        return cls(), *[Within(TensorSpec([splits[-1]], dtypes.int32), 0, 2), splits] * 2


def _distance(a: list[Any], b: list[Any]) -> int:
    """Myers' method: a column of the table is two integers, with a bit where it rises or falls."""
    places: dict[Any, int] = {}
    for place, item in enumerate(a):
        places[item] = places.get(item, 0) | 1 << place
    every = (1 << len(a)) - 1
    rises, falls = every, 0
    for item in b:
        matches = places.get(item, 0) | falls
        is_level = (((matches & rises) + rises) ^ rises) | matches  # With its diagonal neighbour.
        grows, shrinks = (falls | ~(is_level | rises)) << 1 | 1, (is_level & rises) << 1
        rises, falls = (shrinks | ~(is_level | grows)) & every, grows & is_level & every
    return len(b) + rises.bit_count() - falls.bit_count()


def edit_distance(
    hypothesis: SparseTensor, truth: SparseTensor, normalize: bool = True, name: str | None = None
) -> Tensor:
    """The Levenshtein distance of each pair of sequences, by default over the truth's length."""
    pair = within_bounds(hypothesis), within_bounds(truth)
    convert_alike("tf.edit_distance", [x.values for x in pair])
    pair[0].indices.shape[1:].assert_is_compatible_with(pair[1].indices.shape[1:])
    outer = math.maximum(pair[0].dense_shape[:-1], pair[1].dense_shape[:-1])

    def sequences(x: SparseTensor) -> RaggedTensor:
        x.shape.with_rank_at_least(2)
        grown = SparseTensor(x.indices, x.values, arrays.concat([outer, x.dense_shape[-1:]], 0))
        return as_rows(reshape(reorder(grown), [math.reduce_prod(outer), x.dense_shape[-1]]))

    guesses, truths = map(sequences, pair)
    distances = cast(RowEditDistances()(*guesses.components, *truths.components), dtypes.float32)
    if normalize:
        ratios = distances / cast(truths.row_lengths(), dtypes.float32)
        distances = math.where(distances == 0, 0, ratios)
    return arrays.reshape(distances, outer)
