"""Picking items by index, and sending them back, which is the gradient of any picking."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape, resolve_axis
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.axes import on_axis
from minitf._src.ops.arrays.filling import zero, zeros, zeros_like
from minitf._src.ops.arrays.measuring import shape, size
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import move_axis, reshape, reshape_like
from minitf._src.ops.arrays.varying import Varying, are_static, is_sequence, on_joined_rows
from minitf._src.ops.batching import all_batched
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor, static_int
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.hints import IntLike
from minitf._src.ops.movement import Movement
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.native import views
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.scalars import Index
from minitf._src.runtime.native.values import Value, as_index, as_indices


@dataclass(frozen=True)
class GatherV2(Varying, Movement):
    axis: int = 0
    batch_dims: int = 0  # If negative, it counts from the indices' rank.

    def _resolved(self, params: tuple[Any, ...], indices: tuple[Any, ...]) -> tuple[int, int]:
        """The axis and the number of batch axes, neither negative."""
        axis, shared = resolve_axis(self.axis, len(params)), self.batch_dims
        if shared:
            shared += len(indices) if shared < 0 else 0
            if not 0 <= shared <= min(axis, len(indices)):
                raise ValueError(
                    f"batch_dims is {self.batch_dims}, beyond the axis or the indices' rank."
                )
            TensorShape(params[:shared]).assert_is_compatible_with(indices[:shared])
        return axis, shared

    def kernel(self, params: Array, indices: Array) -> Array:
        axis, shared = self._resolved(params.shape, indices.shape)
        check_indices(indices, params.shape[axis])
        if not shared and params.flags.c_contiguous:  # Otherwise `take` would copy all of it.
            return params.take(indices, axis)
        if not shared:
            return params[along(axis, indices, ...)]
        grid = leading_grid(indices, shared)
        if axis == shared:
            return params[(*grid, indices)]
        picked = np.moveaxis(params, axis, shared)[(*grid, indices)]
        passed = range(axis - shared)  # The axes between the batch's and the gathered one.
        return np.moveaxis(picked, [indices.ndim + n for n in passed], [shared + n for n in passed])

    def infer(self, params: Tensor, indices: Tensor) -> TensorSpec:
        dims, picks = params.shape.dims, indices.shape.dims
        if dims is None or picks is None:
            return TensorSpec(None, params.dtype)
        axis, shared = self._resolved(dims, picks)
        batch = TensorShape(dims[:shared]).merge_with(picks[:shared])
        rest = dims[shared:axis] + picks[shared:] + dims[axis + 1 :]
        return TensorSpec(batch + rest, params.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        params, indices = inputs
        if not are_static(batched, inputs):
            is_lookup = not (batched[0] or self.axis or self.batch_dims) and is_sequence(indices)
            return super().batch(batched, *inputs) if is_lookup else NotImplemented
        axis, shared = self._resolved(
            tuple(params.shape)[batched[0] :], tuple(indices.shape)[batched[1] :]
        )
        if shared or all(batched):
            return GatherV2(axis + 1, shared + 1)(*all_batched(batched, inputs))
        if batched[0]:
            return GatherV2(axis + 1)(params, indices)
        return move_axis(GatherV2(axis)(params, indices), axis, 0)

    def uneven_kernel(self, *inputs: Array) -> Array:
        """Sequences of ids, all looked up in one table."""
        table = inputs[0][0, ...]

        def look_up(ids: Array) -> Array:
            check_budget(len(inputs[1]), ids.size * math.prod(table.shape[1:]) * table.itemsize)
            return self.kernel(table, ids)

        return on_joined_rows(inputs[1], look_up)

    def gradient(self, dy: Tensor, y: Tensor, params: Tensor, indices: Tensor) -> Gradients:
        if self.axis or self.batch_dims:
            return send_back(self, dy, params, indices)
        # A table of embeddings is large, so only the items that were picked are numbered.
        width = size(zeros(shape(params)[1:], dtypes.bool), dtypes.int64)
        sources = reshape(cast(indices, dtypes.int64), [-1, 1]) * width + range_(width)
        return Scatter("add")(zeros_like(params), reshape_like(sources, dy), dy), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        params = draw.spec(min_rank=1)
        axis = draw.axis(len(params.shape))
        shared = draw.integer(0, axis % len(params.shape))
        picks = params.shape[:shared] + draw.shape(max_rank=2)
        picks += [] if params.shape[axis] else [0]  # An empty axis has nothing to pick.
        indices = TensorSpec(picks, draw.choice(dtypes.INDICES))
        counted = shared - len(picks) if shared < len(picks) and draw.flag() else shared
        return cls(axis, counted), params, Within(indices, 0, max(params.shape[axis] - 1, 0))

    def native(self, b: Builder, params: Value, indices: Value) -> Value:
        axis, shared = self._resolved((None,) * params.ndim, (None,) * indices.ndim)
        params = b.shared(params.with_shape([*indices.shape[:shared], *params.shape[shared:]]))
        picks = as_indices(indices)
        b.require_all((picks >= 0) & (picks < params.shape[axis]))

        def source(*index: Index) -> list[Index]:
            return [*index[:axis], as_index(picks.at(*index[:shared], *index[axis:]))]

        kept = params.shape[axis + 1 :]
        return views.moved(
            params, [*params.shape[:axis], *picks.shape[shared:], *kept], source, len(kept)
        )


def check_indices(indices: Array, limit: int) -> None:
    """Refuse an index outside [0, limit). NumPy would count a negative one from the end."""
    if indices.size:
        low, high = (indices.min(), indices.max()) if indices.ndim else (indices.item(),) * 2
        if low < 0 or high >= limit:
            raise ValueError(f"Index {low if low < 0 else high} is not in [0, {limit}).")


def along(axis: int, *key: Any) -> Any:
    """A NumPy key that starts at an axis, leaving those before it whole."""
    return (slice(None),) * axis + key


def leading_grid(indices: Array, count: int) -> tuple[Array, ...]:
    """Indices for the first `count` axes, which pair each place in `indices` with its own."""
    return np.indices(indices.shape[:count] + (1,) * (indices.ndim - count), sparse=True)[:count]


@dataclass(frozen=True)
class Scatter(Op):
    """A copy of `target` with each update combined, in order, into the item at its position.

    A position counts the target's items as if it were flat, and is trusted to be in range.
    """

    combine: str  # "update", or the name of a ufunc.
    is_batched: bool = False
    allocates = True

    def kernel(self, target: Array, positions: Array, updates: Array) -> Array:
        if positions.shape != updates.shape:
            wanted, got = (list(x.shape[self.is_batched :]) for x in (positions, updates))
            raise ValueError(f"The updates must have the shape {wanted}, not {got}.")
        if self.is_batched:
            starts = np.arange(len(target)) * math.prod(target.shape[1:])
            positions = positions + starts.reshape(-1, *[1] * (positions.ndim - 1))
        flat = target.flatten()
        if self.combine == "update":
            flat[positions.ravel()] = updates.ravel()
        else:
            getattr(np, self.combine).at(flat, positions.ravel(), updates.ravel())
        return flat.reshape(target.shape)

    def infer(self, target: Tensor, positions: Tensor, updates: Tensor) -> TensorSpec:
        positions.shape.assert_is_compatible_with(updates.shape)
        return target.spec

    def batch(self, batched: Batched, *inputs: Tensor) -> Tensor:
        return Scatter(self.combine, is_batched=True)(*all_batched(batched, inputs))

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, positions: Tensor, updates: Tensor) -> Any:
        def picked(whole: Tensor) -> Tensor:
            return GatherV2()(reshape(whole, [-1]), positions)

        match self.combine:
            case "add":
                return dy, None, picked(dy)
            case "subtract":
                return dy, None, -picked(dy)
            case "update":
                return self(dy, positions, zeros_like(updates)), None, picked(dy)
        # Those that tie for the maximum or the minimum share its gradient equally.
        stays, wins = cast(x == y, x.dtype), cast(updates == picked(y), x.dtype)
        share = dy / Scatter("add")(stays, positions, wins)
        return stays * share, None, wins * picked(share)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        target = draw.spec(dtypes.NUMBERS)
        count = math.prod(target.shape)
        combine = draw.choice(["add", "update", "subtract", "maximum", "minimum"])
        dims = [] if combine == "update" else draw.shape()  # An overwritten update has no slope.
        dims += [] if count else [0]
        positions = Within(TensorSpec(dims, dtypes.int64), 0, max(count - 1, 0))
        return cls(combine), target, positions, TensorSpec(dims, target.dtype)

    def native(self, b: Builder, target: Value, positions: Value, updates: Value) -> Any:
        if self.is_batched:
            return NotImplemented
        result, positions = b.copy(target), b.stored(positions)
        updates = b.shared(updates.with_shape(positions.shape))
        for index in b.indices(positions.shape):
            place, item = as_index(positions.at(*index)), updates.at(*index)
            b.require((place >= 0) & (place < result.size))
            if self.combine != "update":
                item = getattr(np, self.combine)(result.load(place), item)
            result.store([place], item)
        return result


def positions_in(x: Tensor) -> Tensor:
    """0, 1, 2 and so on, in the shape of x."""
    return reshape_like(range_(size(x, dtypes.int64)), x)


def greatest(x: Tensor) -> Tensor:
    """The greatest of 0 and x's items, found by scattering them all onto one zero."""
    return Scatter("maximum")(zero(x.dtype), zeros_like(x, dtypes.int64), x)


def send_back(op: Op, dy: Tensor, x: Tensor, *others: Tensor) -> Gradients:
    """The gradients of any op whose output is items of x, chosen by its other inputs.

    Run on the items' positions instead, the op tells where each item of dy belongs.
    """
    sources = op(positions_in(x), *others)
    return Scatter("add")(zeros_like(x), sources, dy), *[None] * len(others)


@composite_dispatch
def gather(
    params: TensorLike,
    indices: TensorLike,
    validate_indices: bool | None = None,
    axis: IntLike | None = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices of `params` at `indices` along an axis.

    Args:
        params: The tensor to take from.
        indices: Integers from 0. Their shape takes the place of the axis.
        validate_indices: Has no effect: indices are always checked.
        axis: By default, the first after `batch_dims`.
        batch_dims: How many leading axes of `params` and `indices` run in step.
        name: Has no effect.

    >>> tf.gather([10, 20, 30], [2, 0, 2]).numpy().tolist()
    [30, 10, 30]
    """
    params, indices = convert_to_tensor(params), convert_indices("GatherV2", indices)
    batch_dims = static_int(batch_dims, "batch_dims")
    op = on_axis(lambda axis: GatherV2(axis, batch_dims), batch_dims if axis is None else axis)
    return op(params, indices)
