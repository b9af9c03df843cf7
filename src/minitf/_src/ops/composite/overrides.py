"""What stands in for an array op or a reduction when an argument is ragged.

Each takes the arguments of the `tf` function of its name. Results may be dense or ragged.
"""

from collections.abc import Callable
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import resolve_axis
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import building, partitions, reductions, rows
from minitf._src.ops.composite.ragged import RaggedTensor, as_ragged, refuse_nesting
from minitf._src.ops.conversion import convert_indices, static_int
from minitf._src.ops.dispatch import HasValues, stands_in


def _first_ragged(*values: Any) -> RaggedTensor:
    return next(value for value in values if isinstance(value, RaggedTensor))


@stands_in(RaggedTensor, arrays.concat)
def concat(values: Any, axis: Any, name: str | None = None) -> RaggedTensor:
    values = values if isinstance(values, list | tuple) else [values]
    first = _first_ragged(*values)
    parts = [
        as_ragged(x, first.dtype).with_row_splits_dtype(first.row_splits.dtype) for x in values
    ]
    axis = resolve_axis(static_int(axis, "axis"), len(first.shape))
    if axis > 1:
        return building.map_flat_values(arrays.concat, parts, axis - 1)
    joined = arrays.concat([part.values for part in parts], 0)
    if axis == 0:
        counts = arrays.concat([part.row_lengths() for part in parts], 0)
        return RaggedTensor.from_row_lengths(joined, counts, validate=False)
    positions, splits = partitions.JoinedRowPositions().apply(*(x.row_splits for x in parts))
    return RaggedTensor(arrays.gather(joined, positions), splits)


@stands_in(RaggedTensor, arrays.gather)
def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Any:
    is_other_axis = axis is not None and static_int(axis, "axis") != 0
    refuse_arguments("tf.gather on ragged tensors", axis=is_other_axis, batch_dims=batch_dims != 0)
    if not isinstance(params, RaggedTensor):
        return indices.with_values(arrays.gather(params, indices.values))
    if not isinstance(indices, RaggedTensor):
        indices = convert_indices("GatherV2", indices)
    if indices.shape.rank == 0:
        return rows.take(*params.components, indices)[0]
    if indices.shape.rank not in (None, 1):
        refuse_nesting("Gathering rows with a matrix of indices")
    return RaggedTensor(*rows.take(*params.components, indices))


@stands_in(RaggedTensor, arrays.boolean_mask)
def boolean_mask(tensor: Any, mask: Any, axis: Any = None, name: str | None = None) -> Any:
    refuse_arguments("tf.boolean_mask on ragged tensors", axis=bool(axis))
    kept = building.boolean_mask(tensor, mask)
    return kept.values if isinstance(mask, RaggedTensor) else kept


@stands_in(RaggedTensor, arrays.expand_dims)
def expand_dims(input: RaggedTensor, axis: Any, name: str | None = None) -> RaggedTensor:
    axis = resolve_axis(static_int(axis, "axis"), len(input.shape) + 1)
    if axis < 2:
        refuse_nesting("A new axis before the ragged one")
    return input.with_values(arrays.expand_dims(input.values, axis - 1))


@stands_in(RaggedTensor, arrays.stack)
def stack(values: Any, axis: Any = 0, name: str | None = None) -> RaggedTensor:
    return concat([arrays.expand_dims(value, axis) for value in values], axis)


@stands_in(RaggedTensor, math.where)
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    if x is None and y is None:
        return arrays.boolean_mask(condition.to_sparse().indices, condition.values)
    return _first_ragged(condition, x, y).map_values(math.where, (condition, x, y))


@stands_in(RaggedTensor, math.clip_by_value)
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: Any = None) -> Any:
    operands = t, clip_value_min, clip_value_max
    return _first_ragged(*operands).map_values(math.clip_by_value, operands)


class RaggedShape:
    """What `tf.shape` gives for a ragged tensor: the size of any axis but the ragged one."""

    def __init__(self, input: RaggedTensor, out_type: Any = None, name: str | None = None) -> None:
        self._ragged, self._dtype = input, out_type or dtypes.int32

    def __getitem__(self, axis: int) -> Tensor:
        axis = resolve_axis(static_int(axis, "axis"), len(self._ragged.shape))
        if axis == 1:
            raise ValueError("Axis 1 is ragged: use .row_lengths() or .bounding_shape().")
        if axis == 0:
            return cast(self._ragged.nrows(), self._dtype)
        return arrays.shape(self._ragged.values, self._dtype)[axis - 1]


@stands_in(RaggedTensor, arrays.size)
def size(input: RaggedTensor, out_type: Any = None, name: str | None = None) -> Tensor:
    return arrays.size(input.values, out_type)


@stands_in(RaggedTensor, arrays.rank)
def rank(input: RaggedTensor, name: str | None = None) -> Tensor:
    return arrays.rank(input.values) + 1


def _on_values(function: Callable[..., Tensor]) -> Callable[..., RaggedTensor]:
    return lambda *args, **kwargs: building.map_flat_values(function, *args, **kwargs)


@stands_in(HasValues, arrays.one_hot)
def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: Any = None,
    dtype: Any = None,
    name: str | None = None,
) -> Any:
    refuse_arguments("tf.one_hot on ragged tensors", axis=axis not in (None, -1))
    return indices.with_values(
        arrays.one_hot(indices.values, depth, on_value, off_value, -1, dtype)
    )


for _kind in reductions.KINDS:
    stands_in(RaggedTensor, getattr(math, f"reduce_{_kind}"))(reductions.reduction(_kind))
stands_in(RaggedTensor, math.reduce_mean)(reductions.reduce_mean)
stands_in(RaggedTensor, arrays.shape)(RaggedShape)
for _like in (arrays.ones_like, arrays.zeros_like):
    stands_in(RaggedTensor, _like)(_on_values(_like))
