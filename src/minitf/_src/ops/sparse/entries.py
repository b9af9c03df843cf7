"""Reading a sparse tensor's entries, sorting them, and finding those that share an index."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays
from minitf._src.ops.composite.ragged import RaggedTensor
from minitf._src.ops.composite.rows import as_int64, coordinates
from minitf._src.ops.composite.sparse import SparseTensor, SparseTensorSpec, as_sparse
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.segments import count_used


class SortedDistinct(Op):
    """Where each distinct item first is, in rising order, and each item's place in that order.

    The items are those of a vector, or the rows of a matrix.
    """

    def kernel(self, items: Array) -> list[Array]:
        if items.ndim == 1:
            _, firsts, places = np.unique(items, return_index=True, return_inverse=True)
            return [firsts, places]
        # Several times faster than np.unique along an axis.
        order = np.lexsort(items.T[::-1]) if items.size else np.arange(len(items))
        ordered, is_first = items[order], np.ones(len(items), bool)
        is_first[1:] = (ordered[1:] != ordered[:-1]).any(1)
        places = np.empty(len(items), np.int64)
        places[order] = np.cumsum(is_first) - 1
        return [order[is_first], places]

    def infer(self, items: Tensor) -> list[TensorSpec]:
        return [TensorSpec([None], dtypes.int64), TensorSpec([items.shape[0]], dtypes.int64)]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), Within(draw.spec(dtypes.INDICES, 1, 2), 0, 2)


def distinct(items: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct items in rising order, each item's place among them, and their number."""
    firsts, places = SortedDistinct().apply(items)
    return arrays.gather(items, firsts), places, arrays.size(firsts, dtypes.int64)


def within_bounds(value: Any) -> SparseTensor:
    """A sparse tensor, checked to have no entry outside its shape."""
    x = as_sparse(value)
    is_inside = (x.indices >= 0) & (x.indices < x.dense_shape)
    check(is_inside, ["The sparse indices", x.indices, "do not fit the shape", x.dense_shape])
    return x


def sizes_of(x: SparseTensor) -> list[Any]:
    """The size of each axis: a Python number, if it is known while tracing."""
    return [x.dense_shape[axis] if size is None else size for axis, size in enumerate(x.shape)]


def with_sizes(indices: Tensor, values: Tensor, sizes: Sequence[Any]) -> SparseTensor:
    """A sparse tensor whose static shape has every size that is known."""
    listed = [as_int64(size) for size in sizes]
    x = SparseTensor(indices, values, arrays.stack(listed) if listed else [])
    x.set_shape([None if size is None else int(size) for size in map(static_value, listed)])
    return x


def columns_at(indices: Tensor, axes: Sequence[int]) -> Tensor:
    """The indices along those axes only."""
    return arrays.gather(indices, np.array(axes, np.int64), axis=1)


def all_entries(value: Any) -> SparseTensor:
    """A sparse tensor as it is, or every item of a dense or ragged one, zeros too."""
    if isinstance(value, SparseTensor):
        return value
    if isinstance(value, RaggedTensor):
        return value.to_sparse()
    dense = convert_to_tensor(value)
    parts = coordinates(dense), arrays.reshape(dense, [-1]), arrays.shape(dense, dtypes.int64)
    return SparseTensorSpec(dense.shape, dense.dtype).from_components(parts)


def packed_left(groups: Tensor, values: Tensor, sizes: Sequence[Any]) -> SparseTensor:
    """Values at the start of the last axis. `groups` has their sorted indices on the others."""
    firsts, group = SortedDistinct().apply(groups)
    places = arrays.range(arrays.size(group, dtypes.int64)) - arrays.gather(firsts, group)
    width = count_used(places)
    return with_sizes(arrays.concat([groups, places[:, None]], 1), values, [*sizes, width])
