"""What stands in for the functions that pick items, by index or by mask, of ragged arguments."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import resolve_axis
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.arrays.coordinates import check_index_policy
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import building, indexing, rows
from minitf._src.ops.composite.nested import merged, shared_rows
from minitf._src.ops.composite.ragged import RaggedTensor, as_operand, as_ragged
from minitf._src.ops.conversion import convert_indices, static_int
from minitf._src.ops.dispatch import first_composite, stands_in
from minitf._src.ops.math.assertions import check


@stands_in(RaggedTensor, arrays.gather)
def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Any:
    params = as_operand(params)
    if not isinstance(indices, RaggedTensor):
        indices = convert_indices("GatherV2", indices)
    shared = static_int(batch_dims, "batch_dims")
    shared += len(indices.shape) if shared < 0 else 0
    axis = shared if axis is None else static_int(axis, "axis")
    if axis == shared == 0:
        return _rows_at(params, indices)
    axis = resolve_axis(axis, len(params.shape))
    if not 0 <= shared <= min(axis, len(indices.shape)):
        raise ValueError(f"batch_dims={batch_dims} must not pass the axis or the indices' rank.")
    if axis == 0:
        return _rows_at(params, indices)
    params = as_ragged(params)
    if shared > 1:
        indices = as_ragged(indices)
        inner = arrays.gather(params.values, indices.values, None, axis - 1, shared - 1)
        return shared_rows([params, indices]).with_values(inner)
    if shared:
        indexing.check_same_height("`params` and `indices`", params, indices)
    if axis > 1:
        indices = arrays.gather(indices, params.value_rowids()) if shared else indices
        return params.with_values(arrays.gather(params.values, indices, None, axis - 1, shared))
    if not shared:
        same = arrays.zeros([params.nrows()], dtypes.int32)
        indices = arrays.gather(arrays.expand_dims(indices, 0), same)
    numbers = arrays.reshape(arrays.range(params.nrows()), [-1, *[1] * (len(indices.shape) - 1)])
    return arrays.gather(params.values, _positions(params, numbers, indices))


def _rows_at(params: Any, indices: Any) -> Any:
    if isinstance(indices, RaggedTensor):
        return indices.with_values(arrays.gather(params, indices.values))
    if indices.shape.rank == 0:
        return indexing.take(params, indices).values
    if indices.shape.rank in (None, 1):
        return indexing.take(params, indices)
    return _rows_at(params, RaggedTensor.from_tensor(indices, ragged_rank=len(indices.shape) - 1))


def _positions(x: RaggedTensor, numbers: Tensor, places: Any) -> Any:
    """Where in x's values the items at those places of those rows are."""
    places = cast(places, x.row_splits.dtype)
    is_inside: Any = (places >= 0) & (places < arrays.gather(x.row_lengths(), numbers))
    flat = [getattr(each, "flat_values", each) for each in (is_inside, places)]
    check(flat[0], ["An index is outside its row:", flat[1]], itemwise=True)
    return places + arrays.gather(x.row_starts(), numbers)


@stands_in(RaggedTensor, arrays.gather_nd)
def gather_nd(
    params: Any,
    indices: Any,
    batch_dims: int = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Any:
    refuse_arguments("tf.gather_nd on ragged tensors", batch_dims=batch_dims != 0)
    check_index_policy("gather_nd", bad_indices_policy)
    if isinstance(indices, RaggedTensor):
        if indices.flat_values.shape.rank == 1:
            raise ValueError("The last axis of `indices` must be dense: pass a lower ragged_rank.")
        return indices.with_flat_values(arrays.gather_nd(params, indices.flat_values))
    indices = rows.as_int64(indices)
    depth = indices.shape[-1]
    if depth is None or depth > len(params.shape):
        raise ValueError(f"Indices of shape {indices.shape} do not fit the shape {params.shape}.")
    if depth == 0:
        return gather(params[None], math.reduce_sum(indices, -1))
    if depth == 1:
        return gather(params, indices[..., 0])
    first = cast(_positions(params, indices[..., 0], indices[..., 1]), dtypes.int64)
    return arrays.gather_nd(params.values, arrays.concat([first[..., None], indices[..., 2:]], -1))


@stands_in(RaggedTensor, arrays.boolean_mask)
def boolean_mask(tensor: Any, mask: Any, axis: Any = None, name: str | None = None) -> Any:
    refuse_arguments("tf.boolean_mask on ragged tensors", axis=bool(axis))
    kept = building.boolean_mask(tensor, mask)
    return merged(kept, 0, len(mask.shape) - 1) if isinstance(mask, RaggedTensor) else kept


@stands_in(RaggedTensor, arrays.dynamic_partition)
def dynamic_partition(data: Any, partitions: Any, num_partitions: int, name: Any = None) -> Any:
    stacked = building.stack_dynamic_partitions(data, partitions, num_partitions)
    return [stacked[number] for number in range(static_int(num_partitions, "num_partitions"))]


@stands_in(RaggedTensor, math.where)
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Any:
    if x is None and y is None:
        sparse = condition.to_sparse()
        return arrays.boolean_mask(sparse.indices, sparse.values)
    if x is None or y is None:
        raise ValueError("tf.where needs both x and y, or neither.")
    found: Any = first_composite([condition, x, y])
    return found.map_values(math.where, (condition, x, y))
