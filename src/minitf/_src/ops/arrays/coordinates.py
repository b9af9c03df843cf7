"""Reading and writing at coordinates, each of which indexes several axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zeros
from minitf._src.ops.arrays.gathering import (
    Scatter,
    check_indices,
    gather,
    greatest,
    leading_grid,
    positions_in,
    send_back,
)
from minitf._src.ops.arrays.joining import concat
from minitf._src.ops.arrays.measuring import convert_sizes, listed, rank, shape, size
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import move_axis, reshape
from minitf._src.ops.batching import all_batched
from minitf._src.ops.conversion import (
    TensorLike,
    convert_alike,
    convert_indices,
    convert_to_tensor,
    static_int,
)
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import Sizes
from minitf._src.ops.movement import Movement
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value, as_indices


@dataclass(frozen=True)
class GatherNd(Movement):
    batch_dims: int = 0

    def _new_dims(self, params: tuple[Any, ...], indices: tuple[Any, ...]) -> TensorShape:
        shared = self.batch_dims
        if not 0 <= shared < len(indices) or shared + (indices[-1] or 0) > len(params):
            raise ValueError(f"Indices of shape {indices} do not fit a tensor of shape {params}.")
        batch = TensorShape(params[:shared]).merge_with(indices[:shared])
        if indices[-1] is None:
            return TensorShape(None)
        return batch + indices[shared:-1] + params[shared + indices[-1] :]

    def kernel(self, params: Array, indices: Array) -> Array:
        self._new_dims(params.shape, indices.shape)
        if not indices.shape[-1]:  # No coordinates pick everything, as does 0 on a new axis.
            params = np.expand_dims(params, self.batch_dims)
            indices = np.zeros((*indices.shape[:-1], 1), np.int64)
        picks = [indices[..., axis] for axis in range(indices.shape[-1])]
        for pick, limit in zip(picks, params.shape[self.batch_dims :], strict=False):
            check_indices(pick, limit)
        key: Any = (*leading_grid(picks[0], self.batch_dims), *picks, ...)
        return params[key]

    def infer(self, params: Tensor, indices: Tensor) -> TensorSpec:
        if params.shape.dims is None or indices.shape.dims is None:
            return TensorSpec(None, params.dtype)
        return TensorSpec(self._new_dims(params.shape.dims, indices.shape.dims), params.dtype)

    def batch(self, batched: Batched, params: Tensor, indices: Tensor) -> Any:
        if len(indices.shape) == batched[1]:
            return NotImplemented
        if not batched[0] and not self.batch_dims:
            return self(params, indices)
        return GatherNd(self.batch_dims + 1)(*all_batched(batched, (params, indices)))

    def gradient(self, dy: Tensor, y: Tensor, params: Tensor, indices: Tensor) -> Gradients:
        return send_back(self, dy, params, indices)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        params = draw.spec(min_rank=1)
        shared = draw.integer(0, len(params.shape) - 1)
        depth = draw.integer(0, len(params.shape) - shared)
        least = min([2, *params.shape[shared : shared + depth]])
        dims = [*params.shape[:shared], *draw.shape(max_rank=2), *[0] * (not least), depth]
        return cls(shared), params, Within(TensorSpec(dims, dtypes.int32), 0, max(least - 1, 0))

    def native(self, b: Builder, params: Value, indices: Value) -> Value:
        shared, depth = self.batch_dims, int(indices.shape[-1])
        params = b.shared(params.with_shape([*indices.shape[:shared], *params.shape[shared:]]))
        picks = [as_indices(indices)[..., axis] for axis in range(depth)]
        for axis, pick in enumerate(picks, shared):
            b.require_all((pick >= 0) & (pick < params.shape[axis]))
        kept = params.shape[shared + depth :]
        shape = [*indices.shape[:-1], *kept]
        return views.moved(
            params, shape, lambda *i: [*i[:shared], *(x.at(*i) for x in picks)], len(kept)
        )


class UnravelIndex(Op):
    def kernel(self, indices: Array, dims: Array) -> Array:
        return np.array(np.unravel_index(indices, listed(dims)), indices.dtype)

    def infer(self, indices: Tensor, dims: Tensor) -> TensorSpec:
        return TensorSpec(dims.shape.with_rank(1) + indices.shape, indices.dtype)

    def batch(self, batched: Batched, indices: Tensor, dims: Tensor) -> Any:
        return NotImplemented if batched[1] else move_axis(self(indices, dims), 1, 0)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        dims = np.array(draw.shape(min_rank=1, min_size=1), np.int32)
        return cls(), Within(draw.spec(dtypes.INDICES, max_rank=1), 0, int(dims.prod()) - 1), dims


def check_index_policy(function: str, policy: str) -> None:
    refuse_arguments(f"tf.{function}", bad_indices_policy=policy not in ("", "DEFAULT", "ERROR"))


@composite_dispatch
def gather_nd(
    params: TensorLike,
    indices: TensorLike,
    batch_dims: int = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Tensor:
    """The items or slices of `params` at the coordinates in the last axis of `indices`."""
    check_index_policy("gather_nd", bad_indices_policy)
    op = GatherNd(static_int(batch_dims, "batch_dims"))
    return op(convert_to_tensor(params), convert_indices("GatherNd", indices))


def _scattering(
    name: str, combine: str, accepts: Sequence[DType], doc: str
) -> Callable[..., Tensor]:
    def function(
        tensor: TensorLike,
        indices: TensorLike,
        updates: TensorLike,
        bad_indices_policy: str = "",
        name: str | None = None,
    ) -> Tensor:
        check_index_policy(function.__name__, bad_indices_policy)
        target = convert_to_tensor(tensor, dtype_hint=getattr(updates, "dtype", None))
        target, changes = convert_alike(function.__name__, (target, updates), accepts)
        return Scatter(combine)(target, gather_nd(positions_in(target), indices), changes)

    function.__name__ = f"tensor_scatter_nd_{name}"
    function.__doc__ = f"A copy of the tensor in which each item or slice at `indices` {doc}."
    return function


_update = _scattering("update", "update", (), "is replaced by its last update")
tensor_scatter_nd_add = _scattering("add", "add", dtypes.VALUES, "has its updates added")
tensor_scatter_nd_sub = _scattering("sub", "subtract", dtypes.NUMBERS, "has its updates taken away")
tensor_scatter_nd_max = _scattering("max", "maximum", dtypes.NUMBERS, "is raised to its updates")
tensor_scatter_nd_min = _scattering("min", "minimum", dtypes.NUMBERS, "is lowered to its updates")


def tensor_scatter_nd_update(
    tensor: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Tensor:
    """A copy of the tensor with each item or slice at `indices` replaced by its last update."""
    # Older callers pass the policy fourth and the name fifth.
    return _update(tensor, indices, updates, "IGNORE" if bad_indices_policy == "IGNORE" else "")


def scatter_nd(
    indices: TensorLike,
    updates: TensorLike,
    shape: Sizes,
    bad_indices_policy: str = "",
    name: str | None = None,
) -> Tensor:
    """Zeros of the shape, with the updates added at the coordinates in `indices`."""
    check_index_policy("scatter_nd", bad_indices_policy)
    updates = convert_to_tensor(updates)
    return tensor_scatter_nd_add(zeros(shape, updates.dtype), indices, updates)


def unravel_index(indices: TensorLike, dims: Sizes, name: str | None = None) -> Tensor:
    """The coordinates, a row for each axis, of flat positions in a tensor of shape `dims`."""
    sizes = convert_sizes("UnravelIndex", dims)
    return UnravelIndex()(convert_indices("UnravelIndex", indices), sizes)


def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    """One tensor with each slice of `data[n]` at its place in `indices[n]`. The last one wins."""
    if not indices or len(indices) != len(data):
        raise bad_value(f"Got {len(indices)} tensors of indices for {len(data)} of data.")
    each_places = [convert_indices("DynamicStitch", each) for each in indices]
    each_slices = convert_alike("DynamicStitch", data)
    inner = shape(each_slices[0])[rank(each_places[0]) :]
    places = concat([reshape(each, [-1, 1]) for each in each_places], 0)
    slices = [zeros(concat([[1], inner], 0), each_slices[0].dtype)]  # For the places left out.
    for own, part in zip(each_places, each_slices, strict=True):
        wanted = own.shape + each_slices[0].shape[each_places[0].shape.rank :]
        if each_places[0].shape.rank is not None and not part.shape.is_compatible_with(wanted):
            raise bad_value(f"Indices of shape {own.shape} do not fit the data, {part.shape}.")
        slices.append(reshape(part, concat([[size(own)], inner], 0)))
    unset = zeros([greatest(places + 1)], dtypes.int32)
    picks = tensor_scatter_nd_update(unset, places, range_(size(places)) + 1)
    return gather(concat(slices, 0), picks)
