"""The rarer Dataset methods, each composed from the common ones."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf._src.core import dtypes, nest
from minitf._src.core.hints import ShapeLike
from minitf._src.core.shapes import as_shape
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.data.api.base import DatasetBase
from minitf._src.data.api.elements import (
    as_arguments,
    as_element,
    as_result,
    map_specs,
    trace_for_stage,
)
from minitf._src.data.bounds import INFINITE, UNKNOWN
from minitf._src.data.reading.streams import last_element
from minitf._src.data.stages.selecting import AssertCardinalityDataset
from minitf._src.data.variants import integer
from minitf._src.functions.autograph import converted
from minitf._src.functions.branching import select
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.looping import loop
from minitf._src.functions.structure import joined
from minitf._src.functions.tracing import Traced
from minitf._src.graph.op import Effect
from minitf._src.graph.scope import executing_eagerly, scope
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, constant, convert_to_tensor, static_ints
from minitf._src.ops.hints import IntLike, Nest, TensorNest
from minitf._src.ops.math.arithmetic import divide_no_nan

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset

Function = Callable[..., Any]
_WORTH_SCANNING = 1000  # Elements.


def generator_signature(signature: Any, types: Any, shapes: Any) -> Any:
    if (signature is None) == (types is None) or (signature is not None and shapes is not None):
        raise TypeError("from_generator needs `output_signature`, or else `output_types`.")
    if signature is None:
        types = tuple(types) if isinstance(types, list) else types
        shapes = nest.map_leaves(lambda _: None, types) if shapes is None else shapes
        return nest.map_leaves(lambda dtype, shape: TensorSpec(shape, dtype), types, shapes)
    if not all(isinstance(leaf, TypeSpec) for leaf in nest.flatten(signature)):
        raise TypeError(f"`output_signature` must hold only specs, but is {signature!r}.")
    return signature


def trace_scan(function: Function, state: Any, element: Any) -> Traced:
    """Trace again, with less known of the state's shapes, until they hold for every call."""

    def finish(result: Any) -> Any:
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError("`scan_func` must return a pair: the new state and the result.")
        return as_element(tuple(result))

    while True:
        traced = trace_for_stage(function, [state, element], finish)
        try:
            wider = joined(state, traced.signature.results[0])
        except TypeError as error:
            raise TypeError(f"`scan_func` changes the kind of its state. {error}") from None
        if nest.flatten(wider) == nest.flatten(state):
            return traced
        state = wider


def reduce(dataset: Dataset, initial_state: Any, function: Function) -> Any:
    finish = as_result if isinstance(initial_state, tuple) else as_element

    def step(_: Tensor, state: Any, iterator: Any) -> Any:
        element = iterator.get_next_as_optional()
        own = nest.map_leaves(lambda leaf: leaf, state)  # The function may change it in place.
        branches: Any = {
            "reduce_end": lambda: [state],
            "reduce_step": lambda: [finish(converted(function)(own, element.get_value()))],
        }
        return element.has_value(), *select(element.has_value(), branches, ["The state"]), iterator

    def reduction() -> Any:
        variables = {"goes_on": True, "state": as_element(initial_state), "iterator": iter(dataset)}
        return loop(lambda goes_on, *_: goes_on, step, variables, may_change_shape=True)[1]

    def keeping(state: Any, element: Any) -> Any:
        own = nest.map_leaves(lambda leaf: leaf, state)
        return (finish(converted(function)(own, element)),) * 2

    if not executing_eagerly():
        return reduction()
    # A pure function makes a scan, which reads whole chunks and can be one native loop.
    states = None
    if not scope.tapes and dataset._stage.bounds.high > _WORTH_SCANNING:
        with contextlib.suppress(TypeError, ValueError):  # The loop allows more, and says why not.
            states = dataset.scan(initial_state, keeping)
    if states is None or (f := states._stage.functions[0]).effect is not Effect.NONE or f.keyed:
        return ConcreteFunction(reduction)()
    return last_element(iter(states), as_element(initial_state))


def _on_elements(dataset: Dataset, function: Function) -> Dataset:
    """`map` with a function that takes each element as one argument."""
    return dataset._map(trace_for_stage(function, [dataset._structure]), None, None)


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

    return _on_elements(dataset, label)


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


def _uniform(draw: Tensor) -> Tensor:
    return cast(draw, dtypes.float64) / 2.0**32


def weighted_choices(
    datasets: Sequence[Dataset], weights: Any, draws: Dataset
) -> tuple[Sequence[Dataset], Dataset, bool]:
    """The datasets that can be drawn, the indices drawn, and whether each is sure to be."""

    def choose(shares: Any, draw: Tensor) -> Tensor:
        ends = math.cumsum(cast(shares, dtypes.float64))
        return math.reduce_sum(cast(ends[:-1] <= _uniform(draw) * ends[-1], dtypes.int64))

    if isinstance(weights, DatasetBase):
        return datasets, draws.zip(weights._dataset, draws).map(choose), False
    shares = convert_to_tensor([1.0] * len(datasets) if weights is None else weights)
    if not shares.shape.is_compatible_with([len(datasets)]):
        raise ValueError(f"{len(datasets)} datasets cannot have weights of shape {shares.shape}.")
    if (known := static_value(shares)) is not None:
        if not (np.isfinite(known).all() and known.min() >= 0 < known.max()):
            raise ValueError(f"`weights` must not be negative or all zero: {known.tolist()}.")
        datasets = [each for each, share in zip(datasets, known, strict=True) if share]
        shares = constant(known[known > 0])
    return datasets, draws.map(lambda draw: choose(shares, draw)), known is not None


def rejection_resample(
    self: Dataset,
    class_func: Function,
    target_dist: TensorLike,
    initial_dist: TensorLike | None = None,
    seed: IntLike | None = None,
    name: str | None = None,
) -> Dataset:
    """`(class, element)` pairs, with elements dropped until classes have the target's shares.

    Args:
        class_func: Takes an element, and returns its class, an integer from 0.
        target_dist: The share that each class should have.
        initial_dist: The share that each has now. Without it, that is estimated along the way.
        seed: Makes the choice repeatable.
        name: Has no effect.

    >>> ds = tf.data.Dataset.range(6).rejection_resample(lambda x: x % 2, [0.0, 1.0], [0.5, 0.5])
    >>> [int(x) for _, x in ds]
    [1, 3, 5]
    """
    target = cast(target_dist, dtypes.float64)

    def classify(element: Any) -> Any:
        return convert_to_tensor(converted(class_func)(*as_arguments(element))), element

    def estimate(counts: Tensor, pair: Any) -> Any:
        counts += arrays.one_hot(pair[0], arrays.size(target), dtype=dtypes.float64)
        return counts, (counts, pair)

    def is_accepted(draw: Tensor, shares_and_pair: Any) -> Tensor:
        shares, (label, _) = shares_and_pair
        ratios = divide_no_nan(target, shares)
        return _uniform(draw) * math.reduce_max(ratios) < arrays.gather(ratios, label)

    pairs = _on_elements(self, classify)
    if initial_dist is None:
        # Ten of each class smooths the start.
        known = pairs.scan(arrays.ones_like(target) * 10, estimate)
    else:
        known = self.zip(self.from_tensors(cast(initial_dist, dtypes.float64)).repeat(), pairs)
    accepted = self.zip(self.random(seed, True), known).filter(is_accepted)
    return accepted.map(lambda _, shares_and_pair: shares_and_pair[1])


def first_batched_leaf(*element: Any) -> Any:
    return next(leaf for leaf in nest.flatten(element) if leaf is not None and leaf.shape.rank != 0)
