"""`tf.raw_ops`: the dataset ops on bare variant tensors. They take keywords only."""

from collections.abc import Sequence
from typing import Any

from minitf._src.core.specs import TensorSpec
from minitf._src.data import variants
from minitf._src.data.api.base import DatasetSpec
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.stages import mapping
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.graph import registry
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.seeds import stage_key

_NO_EFFECT = {
    "name",
    "metadata",
    "replicate_on_split",
    "force_synchronous",
    "parallel_copy",
    "is_files",
    "cardinality_options",
}


def _specs(output_types: Sequence[Any], output_shapes: Sequence[Any], **rest: Any) -> Any:
    _check(rest)
    return tuple(TensorSpec(*each) for each in zip(output_shapes, output_types, strict=True))


def _check(rest: dict[str, Any]) -> None:
    if unknown := rest.keys() - _NO_EFFECT:
        raise TypeError(f"This raw op has no argument {min(unknown)!r}.")


def _dataset(variant: Tensor, specs: Any = ()) -> Dataset:
    """While tracing, an input's own specs are unknown, and the ones given stand in."""
    if isinstance(variant, EagerTensor):
        specs = variants.stage_in(variant.array).specs
    return DatasetSpec(specs).from_components([variant])


def _calling(kind: Any, source: Tensor, f: Any, others: Sequence[Any], **arguments: Any) -> Tensor:
    function = f.function_def if isinstance(f, ConcreteFunction) else registry.look_up(f)
    if function.keyed:
        arguments["key"] = stage_key()
    element = function.input_specs[: len(function.inputs) - function.keyed - len(others)]
    arguments |= {"f": function, "other_arguments": tuple(map(convert_to_tensor, others))}
    return _dataset(source, element)._then(kind, **arguments).variant_tensor


def RangeDataset(*, start: Any, stop: Any, step: Any, **element: Any) -> Tensor:
    """`Dataset.range`. Like most ops here, it also takes `output_types` and `output_shapes`."""
    return Dataset.range(start, stop, step, output_type=_specs(**element)[0].dtype).variant_tensor


def TensorDataset(*, components: Sequence[Any], output_shapes: Any, **rest: Any) -> Tensor:
    """`Dataset.from_tensors`."""
    _check(rest)
    return Dataset.from_tensors(tuple(components)).variant_tensor


def TensorSliceDataset(*, components: Sequence[Any], output_shapes: Any, **rest: Any) -> Tensor:
    """`Dataset.from_tensor_slices`."""
    _check(rest)
    return Dataset.from_tensor_slices(tuple(components)).variant_tensor


def MapDataset(
    *,
    input_dataset: Tensor,
    other_arguments: Sequence[Any],
    f: ConcreteFunction | str | bytes,
    use_inter_op_parallelism: bool = True,
    preserve_cardinality: bool = False,
    **element: Any,
) -> Tensor:
    """`Dataset.map`, with a function that is given by its name in the registry."""
    return _calling(
        mapping.MapDataset,
        input_dataset,
        f,
        other_arguments,
        use_inter_op_parallelism=use_inter_op_parallelism,
        preserve_cardinality=preserve_cardinality,
        output_specs=_specs(**element),
    )


def FilterDataset(
    *, input_dataset: Tensor, other_arguments: Sequence[Any], predicate: Any, **element: Any
) -> Tensor:
    """`Dataset.filter`, with a function that is given by its name in the registry."""
    _specs(**element)
    return _calling(mapping.FilterDataset, input_dataset, predicate, other_arguments)


def BatchDatasetV2(
    *, input_dataset: Tensor, batch_size: Any, drop_remainder: Any, **element: Any
) -> Tensor:
    """`Dataset.batch`."""
    rows = tuple(spec.unstacked() for spec in _specs(**element))
    return _dataset(input_dataset, rows).batch(batch_size, drop_remainder).variant_tensor


def BatchDataset(*, input_dataset: Tensor, batch_size: Any, **element: Any) -> Tensor:
    """`Dataset.batch`, keeping the remainder."""
    return BatchDatasetV2(
        input_dataset=input_dataset, batch_size=batch_size, drop_remainder=False, **element
    )


def SlidingWindowDataset(
    *,
    input_dataset: Tensor,
    window_size: Any,
    window_shift: Any,
    window_stride: Any,
    drop_remainder: bool = True,
    **element: Any,
) -> Tensor:
    """`Dataset.window`, with each window as one batch."""
    source = _dataset(input_dataset, tuple(spec.unstacked() for spec in _specs(**element)))
    windows = source.window(window_size, window_shift, window_stride, drop_remainder)
    return windows.flat_map(lambda *parts: Dataset.zip(parts).batch(window_size)).variant_tensor


def ShuffleDataset(
    *,
    input_dataset: Tensor,
    buffer_size: Any,
    seed: Any,
    seed2: Any,
    reshuffle_each_iteration: bool = True,
    **element: Any,
) -> Tensor:
    """`Dataset.shuffle`. Two seeds of 0 mean none."""
    first, second = variants.integer(seed, "seed"), variants.integer(seed2, "seed2")
    combined = (first * 2**31 + second) % (2**63 - 1)
    source = _dataset(input_dataset, _specs(**element))
    is_unseeded = isinstance(combined, int) and first == second == 0
    seed = None if is_unseeded else combined
    return source.shuffle(buffer_size, seed, reshuffle_each_iteration).variant_tensor


def TakeDataset(*, input_dataset: Tensor, count: Any, **element: Any) -> Tensor:
    """`Dataset.take`."""
    return _dataset(input_dataset, _specs(**element)).take(count).variant_tensor


def SkipDataset(*, input_dataset: Tensor, count: Any, **element: Any) -> Tensor:
    """`Dataset.skip`."""
    return _dataset(input_dataset, _specs(**element)).skip(count).variant_tensor


def RepeatDataset(*, input_dataset: Tensor, count: Any, **element: Any) -> Tensor:
    """`Dataset.repeat`."""
    return _dataset(input_dataset, _specs(**element)).repeat(count).variant_tensor


def ZipDataset(*, input_datasets: Sequence[Tensor], **element: Any) -> Tensor:
    """`Dataset.zip`."""
    _specs(**element)
    return Dataset.zip(tuple(map(_dataset, input_datasets))).variant_tensor


def ConcatenateDataset(*, input_dataset: Tensor, another_dataset: Tensor, **element: Any) -> Tensor:
    """`Dataset.concatenate`."""
    first, second = (_dataset(x, _specs(**element)) for x in (input_dataset, another_dataset))
    return first.concatenate(second).variant_tensor


def DatasetCardinality(*, input_dataset: Tensor, **rest: Any) -> Tensor:
    """`Dataset.cardinality`."""
    _check(rest)
    return variants.DatasetCardinality()(input_dataset)
