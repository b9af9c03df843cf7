"""Axes that are tensors. An op's axis is an attribute, so `GivenAxes` sets it as the graph runs."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.op import Gradients, Op, as_tuple
from minitf._src.graph.scope import init_scope, scope
from minitf._src.graph.tensor import EagerTensor, Tensor, static_value
from minitf._src.ops.batching import stand_in
from minitf._src.ops.conversion import (
    convert_indices,
    convert_to_tensor,
    holds_tensors,
    static_int,
    static_ints,
)

_MOST_TRIED = 5  # Up to this rank, the shape rule tries every list of axes.


@dataclass(frozen=True)
class GivenAxes(Op):
    """`op` on the inputs after the first, which is the value of its `axis`, `axes` or `perm`."""

    op: Op

    @property
    def field(self) -> str:
        (name,) = self.op.attributes.keys() & {"axis", "axes", "perm"}
        return name

    def settled(self, axes: Array) -> Op:
        if axes.ndim > 1 or (self.field == "axis" and axes.size != 1):
            raise ValueError(f"{axes.tolist()} cannot be the `{self.field}` of {self.op.type}.")
        value = axes.item() if self.field == "axis" else tuple(axes.ravel().tolist())
        return replace(self.op, **{self.field: value})

    def kernel(self, axes: Array, *inputs: Array) -> Any:
        return self.settled(axes).kernel(*inputs)

    def infer(self, axes: Tensor, *inputs: Tensor) -> list[TensorSpec]:
        """What the results have in common, whichever axes are given."""
        found = []
        for candidate in self._candidates(axes, [x.shape.rank for x in inputs]):
            with contextlib.suppress(ValueError):
                found.append(as_tuple(self.settled(np.array(candidate, int)).infer(*inputs)))
        if found:
            return [functools.reduce(TensorSpec.join, each) for each in zip(*found, strict=True)]
        vague = [stand_in(TensorSpec(None, x.dtype)) for x in inputs]
        return [TensorSpec(None, spec.dtype) for spec in as_tuple(self.op.infer(*vague))]

    def _candidates(self, axes: Tensor, ranks: Sequence[Any]) -> Iterator[Sequence[int]]:
        if None in ranks:
            return
        rank, count = max(ranks), axes.shape.num_elements()
        if self.field == "axis":
            yield from ([axis] for axis in range(rank + 1))
        elif rank <= _MOST_TRIED or count == 1:
            for length in range(rank + 1) if count is None else [count]:
                yield from itertools.permutations(range(rank), length)

    def gradient(self, dys: Any, ys: Any, axes: Tensor, *inputs: Tensor) -> Gradients:
        slopes = iter(GivenAxesGrad(self.op, len(inputs)).apply(axes, *inputs, *ys, *dys))
        return [None, *(next(slopes) if x.dtype.is_inexact else None for x in inputs)]


@dataclass(frozen=True)
class GivenAxesGrad(Op):
    """Runs the gradient rule of `op` on the axes, its `count` inputs, its outputs and theirs."""

    op: Op
    count: int

    def kernel(self, axes: Array, *arrays: Array) -> list[Array]:
        op, tensors = GivenAxes(self.op).settled(axes), list(map(EagerTensor, arrays))
        inputs, rest = tensors[: self.count], tensors[self.count :]
        ys, dys = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        with init_scope():
            if isinstance(op.infer(*inputs), TensorSpec):
                slopes = op.gradient(dys[0], ys[0], *inputs)
            else:
                slopes = op.gradient(dys, ys, *inputs)
        return [dx.array for x, dx in zip(inputs, slopes, strict=True) if x.dtype.is_inexact]

    def infer(self, axes: Tensor, *tensors: Tensor) -> list[TensorSpec]:
        return [x.spec for x in tensors[: self.count] if x.dtype.is_inexact]


class Waiting(NamedTuple):
    """Is called as the op would be, and hands it to `GivenAxes` with its axes."""

    op: Op
    axes: Tensor

    @property
    def type(self) -> str:
        return self.op.type

    def __call__(self, *inputs: Tensor) -> Tensor:
        return self.apply(*inputs)[0]

    def apply(self, *inputs: Tensor) -> Sequence[Tensor]:
        return GivenAxes(self.op).apply(self.axes, *inputs)


def late_axes(axis: Any) -> Tensor | None:
    """The argument as a tensor, if its value is known only when the graph runs."""
    if scope.graph is None or not holds_tensors(axis):
        return None
    with FuncGraph("axes").as_default():  # A trial, which leaves nothing in the trace.
        is_known = static_value(convert_to_tensor(axis)) is not None
    return None if is_known else convert_indices("An axis", axis)


def on_axis(make: Callable[[int], Op], axis: Any) -> Any:
    """`make(axis)`, for an axis that may be a tensor."""
    if type(axis) is int:
        return make(axis)
    late = late_axes(axis)
    return make(static_int(axis, "axis")) if late is None else Waiting(make(0), late)


def on_axes(make: Callable[[Any], Op], axes: Any, argument: str = "axis") -> Any:
    """`make(axes)`, for None, or for one axis or several that may be tensors."""
    if axes is None:
        return make(None)
    late = late_axes(axes)
    return make(tuple(static_ints(axes, argument))) if late is None else Waiting(make((0,)), late)
