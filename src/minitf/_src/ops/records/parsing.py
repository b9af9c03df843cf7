"""`parse_example` and its kin: from the user's features to layouts, and back to named tensors."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from minitf._src.core import dtypes
from minitf._src.core.arrays import zeros
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.shapes import as_shape
from minitf._src.formats.records.lists import LIST_FIELDS
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays
from minitf._src.ops.composite import RaggedTensor, SparseTensor
from minitf._src.ops.composite.sparse import reorder
from minitf._src.ops.conversion import (
    TensorLike,
    constant,
    convert_one,
    convert_to_tensor,
    from_array,
)
from minitf._src.ops.math.value_checks import assert_equal
from minitf._src.ops.records import layouts
from minitf._src.ops.records.example_ops import ParseExample
from minitf._src.ops.records.features import (
    PARTITIONS,
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    SparseFeature,
    UniformRowLength,
    VarLenFeature,
)
from minitf._src.ops.records.layouts import Layout, Leading
from minitf._src.ops.records.partitions import cut_each, cut_one

Features = Mapping[str, Any]
Parsed = dict[str, Any]


class _Plan(NamedTuple):
    """What to parse for one of the user's features, and how to make its value of the outputs."""

    layouts: Sequence[Layout]
    build: Callable[..., Any]
    default: Tensor | None = None


def parse_example(
    serialized: TensorLike,
    features: Features,
    example_names: TensorLike | None = None,
    name: str | None = None,
) -> Parsed:
    """A dict with a batch of each feature, from a vector of serialized Examples."""
    if not features:
        raise ValueError(f"`features` must name at least one feature, but is {features!r}.")
    return parse_sequence_example(serialized, features)[0]


def parse_single_example(
    serialized: TensorLike,
    features: Features,
    example_names: TensorLike | None = None,
    name: str | None = None,
) -> Parsed:
    """A dict with each feature of one serialized Example.

    Args:
        serialized: A string scalar.
        features: How to read each feature, by its name.
        example_names: Has no effect.
        name: Has no effect.

    >>> example = tf.train.Example()
    >>> example.features.feature["age"].int64_list.value.append(31)
    >>> features = {"age": tf.io.FixedLenFeature([], tf.int64)}
    >>> int(tf.io.parse_single_example(example.SerializeToString(), features)["age"])
    31
    """
    return parse_example(_scalar(serialized, "parse_example"), features)


def parse_single_sequence_example(
    serialized: TensorLike,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: TensorLike | None = None,
    name: str | None = None,
) -> tuple[Parsed, Parsed]:
    """The context and the feature lists of one serialized SequenceExample."""
    record = _scalar(serialized, "parse_sequence_example")
    return parse_sequence_example(record, context_features, sequence_features)[:2]


def parse_sequence_example(
    serialized: TensorLike,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: TensorLike | None = None,
    name: str | None = None,
) -> tuple[Parsed, Parsed, Parsed]:
    """The context, the feature lists and the dense lists' lengths, of a batch of records."""
    if not context_features and not sequence_features:
        raise ValueError("Give `context_features`, `sequence_features` or both.")
    records = _records(serialized)
    if records.shape.rank not in (None, 0, 1):
        raise BadArgumentError(f"`serialized` must be a scalar or a vector, not {records.shape}.")
    leading = (None,) if records.shape.rank is None else tuple(records.shape)
    context = {k: _plan(k, v, leading) for k, v in sorted((context_features or {}).items())}
    lists = {k: _steps_plan(k, v, leading) for k, v in sorted((sequence_features or {}).items())}

    plans = [*context.values(), *lists.values()]
    op = ParseExample(tuple(layout for plan in plans for layout in plan.layouts), len(leading))
    defaults = [
        from_array(zeros([0], layout.dtype)) if plan.default is None else plan.default
        for plan in plans
        for layout in plan.layouts
    ]
    outputs = iter(op.apply(records, *defaults))

    def build(plan: _Plan) -> Any:
        count = sum(len(layout.specs(leading)) for layout in plan.layouts)
        return plan.build(*itertools.islice(outputs, count))

    parsed = {key: build(plan) for key, plan in context.items()}
    steps, lengths = {key: build(plan) for key, plan in lists.items()}, {}
    for key, value in steps.items():
        if isinstance(value, tuple):
            steps[key], lengths[key] = value
    return parsed, steps, lengths


def _records(serialized: Any) -> Tensor:
    records = convert_to_tensor(serialized, dtype_hint=dtypes.string)
    return convert_one("Parsing", records, [dtypes.string])


def _scalar(serialized: Any, for_batches: str) -> Tensor:
    record = _records(serialized)
    if record.shape.rank:
        raise ValueError(
            f"`serialized` must be a scalar, but has the shape {record.shape}. For a batch, use "
            f"tf.io.{for_batches}."
        )
    return record if record.shape.rank == 0 else arrays.ensure_shape(record, [])


def _plan(key: str, feature: Any, leading: Leading) -> _Plan:
    match feature:
        case FixedLenFeature(shape, dtype, default):
            fixed = layouts.FixedLayout(key, _dtype(key, dtype), _shape(key, shape))
            return _Plan([fixed], _itself, _default(fixed, default, math.prod(fixed.shape)))
        case FixedLenSequenceFeature(shape, dtype, allow_missing, default):
            if not allow_missing:
                raise ValueError(f"Outside a feature list, {key!r} needs allow_missing=True.")
            padded = layouts.PaddedLayout(key, _dtype(key, dtype), _shape(key, shape))
            return _Plan([padded], _itself, _default(padded, default, 1))
        case VarLenFeature(dtype):
            return _Plan([layouts.SparseLayout(key, _dtype(key, dtype))], _sparse(leading))
        case RaggedFeature():
            return _ragged_plan(key, feature, layouts.RaggedLayout, len(leading))
        case SparseFeature():
            return _sparse_plan(key, feature, leading)
    raise ValueError(f"{key!r} must be a feature such as tf.io.FixedLenFeature, not {feature!r}.")


def _steps_plan(key: str, feature: Any, leading: Leading) -> _Plan:
    match feature:
        case FixedLenSequenceFeature(shape, dtype, allow_missing, None):
            arguments = key, _dtype(key, dtype), _shape(key, shape), bool(allow_missing)
            return _Plan([layouts.PaddedStepsLayout(*arguments)], lambda *pair: pair)
        case VarLenFeature(dtype):
            return _Plan([layouts.SparseStepsLayout(key, _dtype(key, dtype))], _sparse(leading))
        case RaggedFeature():
            return _ragged_plan(key, feature, layouts.RaggedStepsLayout, len(leading) + 1)
    raise ValueError(
        f"The feature list {key!r} must be a FixedLenSequenceFeature with no default_value, a "
        f"VarLenFeature or a RaggedFeature, not {feature!r}."
    )


def _sparse_plan(key: str, feature: SparseFeature, leading: Leading) -> _Plan:
    index_keys = [feature.index_key] if isinstance(feature.index_key, str) else feature.index_key
    sizes = feature.size if isinstance(feature.size, Sequence) else [feature.size]
    if len(sizes) != len(index_keys):
        raise ValueError(f"{key!r} needs one size for each index key, but is {feature!r}.")

    def build(places: Tensor, values: Tensor, shape: Tensor, *of_indices: Tensor) -> SparseTensor:
        for theirs in of_indices[0::3]:
            assert_equal(places, theirs, f"{key!r} needs as many indices as values in each record.")
        indices = arrays.concat([places[:, :-1], arrays.stack(list(of_indices[1::3]), 1)], 1)
        sparse = SparseTensor(
            indices, values, arrays.concat([shape[:-1], constant(sizes, dtypes.int64)], 0)
        )
        sparse.set_shape([*leading, *sizes])
        return sparse if feature.already_sorted else reorder(sparse)

    of_values = layouts.SparseLayout(feature.value_key, _dtype(key, feature.dtype))
    of_indices = (layouts.SparseLayout(index_key, dtypes.int64) for index_key in index_keys)
    return _Plan([of_values, *of_indices], build)


def _itself(tensor: Tensor) -> Tensor:
    return tensor


def _sparse(leading: Leading) -> Callable[..., SparseTensor]:
    def build(*components: Tensor) -> SparseTensor:
        sparse = SparseTensor(*components)
        sparse.set_shape([*leading, *[None] * (len(sparse.shape) - len(leading))])
        return sparse

    return build


def _ragged_plan(key: str, feature: RaggedFeature, layout: Any, depth: int) -> _Plan:
    """Each layout gives values and `depth` row splits: for the records, and for their steps."""
    splits_dtype = as_dtype(feature.row_splits_dtype)
    if splits_dtype not in dtypes.INDICES:
        raise ValueError(f"`row_splits_dtype` must be int32 or int64, not {splits_dtype.name}.")
    for each in feature.partitions:
        if not isinstance(each, PARTITIONS) or (isinstance(each, UniformRowLength) and each[0] < 1):
            raise ValueError(f"{key!r} cannot be cut into rows by {each!r}.")
    keys = [each.key for each in feature.partitions if not isinstance(each, UniformRowLength)]

    def build(*outputs: Tensor) -> Any:
        (values, *splits), *others = (
            outputs[start : start + depth + 1] for start in range(0, len(outputs), depth + 1)
        )
        if not feature.partitions:
            return RaggedTensor.from_nested_row_splits(values, splits, validate=False)
        lists: Any = RaggedTensor(values, splits[-1]) if depth else values
        for partition in reversed(feature.partitions):
            given: Any = None
            if not isinstance(partition, UniformRowLength):
                numbers, *theirs = others.pop()
                if depth == 2:
                    assert_equal(splits[0], theirs[0], f"{partition!r} needs the steps of {key!r}.")
                given = RaggedTensor(numbers, theirs[-1]) if depth else numbers
            if depth:
                lists = cut_each(lists, partition, given)
            else:
                lists = cut_one(lists, partition, given, splits_dtype)
        return RaggedTensor(lists, splits[0]) if depth == 2 else lists

    of_values = layout(feature.value_key or key, _dtype(key, feature.dtype), splits_dtype)
    return _Plan([of_values, *(layout(each, dtypes.int64, splits_dtype) for each in keys)], build)


def _dtype(key: str, dtype: Any) -> DType:
    if (found := as_dtype(dtype)) not in LIST_FIELDS:
        raise BadArgumentError(
            f"An Example holds only float32, int64 and string, but {key!r} asks for "
            f"{found.name}. Parse it as one of those, and use tf.cast."
        )
    return found


def _shape(key: str, shape: Any) -> tuple[int, ...]:
    known = as_shape(shape)
    if not known.is_fully_defined() or 0 in known.as_list():
        raise BadArgumentError(
            f"The shape of {key!r} must have known, positive sizes, not {shape}. For a list of "
            "any length, use FixedLenSequenceFeature, VarLenFeature or RaggedFeature."
        )
    return tuple(known.as_list())


def _default(layout: Layout, value: Any, size: int) -> Tensor | None:
    if value is None:
        return None
    default = convert_to_tensor(value, layout.dtype)
    if default.shape.num_elements() not in (None, size):
        raise BadArgumentError(
            f"The default_value of {layout.key!r} must have {size} values, but has the shape "
            f"{default.shape}."
        )
    return default
