"""Jacobians: one gradient for each item of a target, all computed as a vectorised map."""

from collections.abc import Callable, Sequence
from typing import Any

from minitf._src.functions.mapping import map_rows
from minitf._src.graph.op import Gradients
from minitf._src.graph.scope import executing_eagerly
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import broadcast_to, concat, one_hot, reshape, shape, size, stack
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import move_axis
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.reductions import reduce_prod

Pull = Callable[[Tensor], Gradients]  # From the target's gradient to those of the sources.


def _stacked(gradients: Callable[[Any], Gradients], count: Tensor, vectorised: bool) -> Gradients:
    if vectorised or not executing_eagerly() or not int(count):
        return map_rows("jacobian", gradients, range_(count))
    columns = zip(*map(gradients, range(count)), strict=True)
    return [None if column[0] is None else stack(column) for column in columns]


def jacobians(pull: Pull, target: Tensor, sources: Sequence[Any], vectorised: bool) -> Gradients:
    """For each source, a tensor with the target's axes and then its own, or None."""
    sizes, count = shape(target), size(target)

    def gradients(place: Any) -> Gradients:
        return pull(reshape(one_hot(place, count, dtype=target.dtype), sizes))

    return [
        None if rows is None else reshape(rows, concat([sizes, shape(x)], 0))
        for rows, x in zip(_stacked(gradients, count, vectorised), sources, strict=True)
    ]


def row_jacobians(pull: Pull, target: Tensor, source: Any, vectorised: bool) -> Tensor | None:
    """The Jacobian of each row of the target for the same row of the source, or None."""
    ranks = target.shape.rank, source.shape.rank
    if {0, 1} & {*ranks} or not target.shape[:1].is_compatible_with(source.shape[:1]):
        raise ValueError(
            "batch_jacobian needs a target and a source of two or more axes and equally many "
            f"rows, but got the shapes {target.shape} and {source.shape}."
        )
    sizes, own = shape(target), shape(source)
    check(sizes[0] == own[0], ["The target has", sizes[0], "rows, but the source", own[0]])
    count = reduce_prod(sizes[1:])

    def gradients(place: Any) -> Gradients:
        row = reshape(one_hot(place, count, dtype=target.dtype), sizes[1:])
        return pull(broadcast_to(row, sizes))

    (found,) = _stacked(gradients, count, vectorised)
    return None if found is None else reshape(move_axis(found, 0, 1), concat([sizes, own[1:]], 0))
