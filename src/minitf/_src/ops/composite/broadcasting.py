"""Lining up the operands of an elementwise op when some are ragged, one level at a time."""

from collections.abc import Callable, Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.ops import arrays, math
from minitf._src.ops.composite import partitions, rows
from minitf._src.ops.composite.nested import NestedRows, height, shared_rows
from minitf._src.ops.conversion import convert_to_tensor


def _outer_dims(x: Any) -> list[int | None] | None:
    """An operand's static shape. This records no op, as converting a list would."""
    if isinstance(x, list | tuple):
        inner = _outer_dims(x[0]) if x else []
        return None if inner is None else [len(x), *inner]
    shape = getattr(x, "shape", ())
    return None if getattr(shape, "rank", 0) is None else list(shape)


def map_values(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    """Call the function on the operands' flat values, broadcast, and give the result their rows."""
    if len(operands) > 1:
        operands = _same_height(operands)
    ragged = [x for x in operands if isinstance(x, NestedRows)]
    if not ragged:
        return function(*operands)
    # A uniform axis of size 1 gives way to the others, as a dense one does.
    wide = [x for x in ragged if len(operands) == 1 or x.shape[1] != 1]
    model = shared_rows(wide or _widest(operands, ragged))
    flat = [
        x.values if any(x is each for each in wide) else _along_rows(x, model, ragged[-1])
        for x in operands
    ]
    return type(model)(map_values(function, flat), model.row_splits, model._width)


def _same_height(operands: Sequence[Any]) -> Sequence[Any]:
    """The operands, with each ragged one given the rank and the number of rows of the result."""
    shapes = [dims for dims in map(_outer_dims, operands) if dims is not None]
    rank = max(map(len, shapes), default=0)
    ragged = [x for x in operands if isinstance(x, NestedRows)]
    lacks_axes = any(x.shape.rank not in (None, rank) for x in ragged)
    is_taller = any(len(dims) == rank and dims[0] not in (None, 1) for dims in shapes if dims)
    if not lacks_axes and not (is_taller and any(x.shape[0] == 1 for x in ragged)):
        return operands
    full = [x for x in operands if len(_outer_dims(x) or ()) == rank]
    count = convert_to_tensor(1, dtypes.int64)
    for x in full:
        count = math.where(count == 1, height(x), count)

    def raised(x: Any) -> Any:
        while len(x.shape) < rank:
            x = arrays.expand_dims(x, 0)
        return arrays.gather(x, arrays.zeros([count], dtypes.int64)) if x.shape[0] == 1 else x

    return [raised(x) if isinstance(x, NestedRows) else x for x in operands]


def _widest(operands: Sequence[Any], ragged: list[Any]) -> list[Any]:
    """The result's rows, when those of every ragged operand have one item."""
    first = ragged[0]
    for x in operands:
        dims = _outer_dims(x) or []
        axis = len(dims) - len(first.shape) + 1
        if not isinstance(x, NestedRows) and axis >= 0 and dims[axis] != 1:
            width = arrays.shape(x, first.row_splits.dtype)[axis]
            return [type(first)(first.values, first.row_splits * width, width)]
    return ragged


def _along_rows(operand: Any, model: NestedRows, like: NestedRows) -> Any:
    """A dense operand, or one with rows of one item, lined up with the model's values."""
    if isinstance(operand, bool | int | float | str | bytes):
        return operand
    if isinstance(operand, NestedRows):
        if operand.row_splits is model.row_splits:
            return operand.values
        column = operand.row_starts()[:, None]
        return arrays.gather(
            operand.values, partitions.BroadcastPositions()(model.row_splits, column)
        )
    dense = convert_to_tensor(operand, dtype_hint=like.dtype)
    if dense.shape.rank == 0 or len(dense.shape) < len(like.shape) - 1:
        return dense
    if len(dense.shape) == len(like.shape) - 1:
        dense = dense[None]
    values = rows.first_axes_merged(dense)
    return arrays.gather(values, partitions.BroadcastPositions()(model.row_splits, dense))
