"""Batches of several sizes or kinds, each composed from `group_by_window`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.hints import ShapeLike
from minitf._src.core.shapes import as_shape
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.base import Function
from minitf._src.data.api.elements import (
    as_arguments,
    map_specs,
)
from minitf._src.data.bounds import INFINITE, UNKNOWN
from minitf._src.data.stages.selecting import AssertCardinalityDataset
from minitf._src.data.variants import integer
from minitf._src.functions.autograph import converted
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, static_ints
from minitf._src.ops.hints import Nest, TensorNest

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


def _index(value: Any, what: str) -> Tensor:
    tensor = convert_to_tensor(value, dtype_hint=dtypes.int64)
    if not tensor.dtype.is_integer or not tensor.shape.is_compatible_with(()):
        raise ValueError(f"{what} must be a scalar integer, not {tensor.spec.brief}.")
    return arrays.ensure_shape(cast(tensor, dtypes.int64), ())


def with_keys_and_sizes(
    dataset: Dataset, key_func: Function, size: Any, size_func: Function | None
) -> Dataset:
    if (size is None) == (size_func is None):
        raise ValueError("Pass exactly one of `window_size` and `window_size_func`.")

    def label(element: Any) -> Any:
        key = _index(converted(key_func)(*as_arguments(element)), "The result of `key_func`")
        wanted = size if size_func is None else converted(size_func)(key)
        return key, _index(wanted, "A window's size"), element

    return dataset._map_whole(label)


def bucket_by_sequence_length(
    self: Dataset,
    element_length_func: Function,
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Nest[ShapeLike | TensorLike] | None = None,
    padding_values: TensorNest | None = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
    name: str | None = None,
) -> Dataset:
    """Padded batches of elements of similar length.

    Args:
        element_length_func: Takes an element, and returns its length.
        bucket_boundaries: The lengths at which a new bucket starts, in rising order.
        bucket_batch_sizes: A batch size for each bucket: one more than there are boundaries.
        padded_shapes: As in `padded_batch`.
        padding_values: As in `padded_batch`.
        pad_to_bucket_boundary: Whether to pad to the longest that the bucket allows. No element may
            then reach the last boundary.
        no_padding: Whether to stack the elements as they are.
        drop_remainder: Whether to leave out each bucket's last batch if it is short.
        name: Has no effect.

    >>> rows = tf.data.Dataset.from_tensor_slices([1, 4, 2, 3]).map(lambda n: tf.fill([n], n))
    >>> [x.numpy().tolist() for x in rows.bucket_by_sequence_length(tf.size, [3], [2, 2])]
    [[[1, 0], [2, 2]], [[4, 4, 4, 4], [3, 3, 3, 0]]]
    """
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("`bucket_batch_sizes` must have one more item than `bucket_boundaries`.")
    boundaries = np.array(bucket_boundaries, np.int64)
    sizes = np.array(bucket_batch_sizes, np.int64)

    def bucket_of(*element: Any) -> Tensor:
        length = _index(converted(element_length_func)(*element), "An element's length")
        return math.reduce_sum(cast(length >= boundaries, dtypes.int64))

    def batch(bucket: Tensor, window: Dataset) -> Dataset:
        # A size that is known while tracing shows that every window yields a batch.
        size = arrays.gather(sizes, bucket) if drop_remainder else int(sizes.max())
        if no_padding:
            return window.batch(size, drop_remainder)
        shapes = padded_shapes
        if pad_to_bucket_boundary:
            message = "With pad_to_bucket_boundary, every length must be below the last boundary."
            math.Assert(bucket < len(boundaries), [message])
            shapes = _padded_to(arrays.gather(boundaries, bucket) - 1, self.element_spec, shapes)
        return window.padded_batch(size, shapes, padding_values, drop_remainder)

    return self.group_by_window(bucket_of, batch, window_size_func=partial(arrays.gather, sizes))


def _padded_to(length: Tensor, structure: Any, shapes: Any) -> Any:
    def filled(spec: TensorSpec, shape: Any) -> list[Any]:
        return [length if size is None else size for size in as_shape(shape)]

    own = map_specs(lambda spec: spec.shape, structure)
    return map_specs(filled, structure, own if shapes is None else shapes)


def rebatch(batches: Dataset, batch_size: Any, drop_remainder: bool) -> Dataset:
    rows = batches.unbatch()
    if convert_to_tensor(batch_size).shape.rank:
        sizes = static_ints(batch_size, "batch_size")
        if len(set(sizes)) != 1:
            return batch_by_turns(rows, sizes, drop_remainder)
        batch_size = sizes[0]
    size, old = integer(batch_size, "batch_size"), batches._handle.stage.specs[0].shape[0]
    is_whole = isinstance(size, int) and size > 0 and old is not None and old % size == 0
    return rows.batch(size, drop_remainder or is_whole)  # Dropping makes the size static.


def batch_by_turns(rows: Dataset, batch_sizes: Sequence[int], drop_remainder: bool) -> Dataset:
    sizes = np.array(batch_sizes, np.int64)
    if not len(sizes) or sizes.min() < 1:
        raise ValueError(f"Every `batch_size` must be at least 1, but they are {sizes.tolist()}.")
    ends = np.cumsum(sizes)

    def turn(index: Tensor, _: Any) -> Tensor:
        return math.reduce_sum(cast(index % ends[-1] >= ends, dtypes.int64))

    def batch(key: Tensor, window: Dataset) -> Dataset:
        return window.map(lambda _, row: row).batch(arrays.gather(sizes, key), drop_remainder)

    size_of = partial(arrays.gather, sizes)
    batches = rows.enumerate().group_by_window(turn, batch, window_size_func=size_of)
    if (length := rows._handle.stage.bounds.cardinality) == UNKNOWN:
        return batches
    if length == INFINITE:
        return batches._then(AssertCardinalityDataset, cardinality=INFINITE)
    rounds, rest = divmod(length, int(ends[-1]))
    last = np.sum(ends <= rest if drop_remainder else ends - sizes < rest)
    return batches._then(AssertCardinalityDataset, cardinality=rounds * len(sizes) + int(last))
