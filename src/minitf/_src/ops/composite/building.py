"""The functions of `tf.ragged`."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes, nest, runs
from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, conversion, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions, rows
from minitf._src.ops.composite.ragged import RaggedTensor, as_ragged, refuse_nesting, shared_splits
from minitf._src.ops.conversion import convert_alike, convert_one, convert_to_tensor, static_int


def _depth(value: Any) -> int:
    if isinstance(value, list | tuple):
        return 1 + max(map(_depth, value), default=0)
    return getattr(value, "ndim", 0)


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    """A RaggedTensor from a list of rows. A flat list gives a dense tensor."""
    if isinstance(pylist, np.ndarray) and pylist.dtype.hasobject:
        pylist = pylist.tolist()
    if ragged_rank is None:
        ragged_rank = _depth(pylist) - 1 - len(inner_shape or ())
    if ragged_rank > 1:
        refuse_nesting("Without ragged_rank=1, this list")
    if ragged_rank < 1:
        return conversion.constant(pylist, dtype)
    if not all(_depth(row) for row in pylist):
        raise ValueError("Every row of a ragged constant must be a list.")
    items = list(itertools.chain.from_iterable(pylist))
    values = conversion.constant(items, dtype)
    if inner_shape is not None:
        values = arrays.ensure_shape(values, [None, *inner_shape]) if items else values
        values = arrays.reshape(values, [len(items), *inner_shape])
    splits = runs.splits_of(list(map(len, pylist)), dtypes.as_dtype(row_splits_dtype).storage)
    return RaggedTensor(values, conversion.from_array(splits))


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call `op` with each ragged argument's values, and give the result their rows."""
    ragged = [x for x in nest.flatten((args, kwargs)) if isinstance(x, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    args, kwargs = nest.map_structure(
        lambda x: x.values if isinstance(x, RaggedTensor) else x, (args, kwargs)
    )
    return RaggedTensor(ragged[0].values, shared_splits(ragged)).with_values(op(*args, **kwargs))


def range_(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    """One row of `tf.range` for each start, limit and delta."""
    given = (0, starts, deltas) if limits is None else (starts, limits, deltas)
    bounds = [convert_to_tensor(bound, dtype) for bound in given]
    widest = max((x.dtype for x in bounds), key=lambda each: (each.is_floating, each.size))
    bounds = convert_alike("RaggedRange", [cast(x, widest) for x in bounds], dtypes.SIGNED)
    values, splits = partitions.RaggedRange().apply(*bounds)
    return RaggedTensor(values, cast(splits, row_splits_dtype))


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """The rows, or the items of each row, where the mask is true."""
    if not isinstance(mask, RaggedTensor):
        mask = convert_one("The mask", mask, [dtypes.bool])
    if len(mask.shape) > 2:
        refuse_nesting("A mask of three axes")
    if len(mask.shape) == 1:
        if not isinstance(data, RaggedTensor):
            return arrays.boolean_mask(data, mask)
        kept = arrays.boolean_mask(arrays.range(data.nrows()), mask)
        return RaggedTensor(*rows.take(*data.components, kept))
    data, mask = as_ragged(data), as_ragged(mask)
    mask = RaggedTensor(mask.values, shared_splits([data, mask]))
    counts = math.reduce_sum(cast(mask, mask.row_splits.dtype), 1)
    values = arrays.boolean_mask(data.values, mask.values)
    return RaggedTensor.from_row_lengths(values, counts, validate=False)


def stack(values: Any, axis: int = 0, name: str | None = None) -> RaggedTensor | Tensor:
    """Dense tensors that differ in length, as the rows of a ragged one."""
    refuse_arguments("tf.ragged.stack", axis=static_int(axis, "axis") != 0)
    values = values if isinstance(values, list | tuple) else [values]
    if any(isinstance(value, RaggedTensor) for value in values):
        refuse_nesting("A stack of RaggedTensors")
    tensors = convert_alike("tf.ragged.stack", values)
    if tensors[0].shape.rank == 0:
        return arrays.stack(tensors)
    counts = arrays.stack([arrays.shape(x, dtypes.int64)[0] for x in tensors])
    return RaggedTensor.from_row_lengths(arrays.concat(tensors, 0), counts, validate=False)
