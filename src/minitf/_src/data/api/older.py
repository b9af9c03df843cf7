"""The transformations that tf.data had before its methods could do the same."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.base import Function
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.api.elements import as_arguments, as_result
from minitf._src.data.api.experimental import Transformation
from minitf._src.data.api.readers import TFRecordDataset
from minitf._src.data.bounds import INT64_MAX
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.functions.autograph import converted
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.records.parsing import parse_example


def map_and_batch(
    map_func: Function,
    batch_size: int | Tensor,
    num_parallel_batches: int | None = None,
    drop_remainder: bool = False,
    num_parallel_calls: int | None = None,
) -> Transformation:
    """For `apply`: `map`, then `batch`."""
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError("Pass only one of `num_parallel_batches` and `num_parallel_calls`.")
    width = num_parallel_calls if num_parallel_batches is None else AUTOTUNE
    return lambda dataset: dataset.map(map_func, width).batch(batch_size, drop_remainder)


def shuffle_and_repeat(
    buffer_size: int | Tensor, count: int | Tensor | None = None, seed: int | Tensor | None = None
) -> Transformation:
    """For `apply`: `shuffle`, then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def parallel_interleave(
    map_func: Function,
    cycle_length: int | Tensor,
    block_length: int | Tensor = 1,
    sloppy: bool | None = False,
    buffer_output_elements: int | None = None,
    prefetch_input_elements: int | None = None,
) -> Transformation:
    """For `apply`: `interleave`, which keeps to its order and sizes its own buffers."""
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length, AUTOTUNE)


def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> Transformation:
    """For `apply`: the dataset as it is, since every tensor lives on the CPU."""
    return lambda dataset: dataset


def prefetch_to_device(device: str, buffer_size: int | None = None) -> Transformation:
    """For `apply`: `prefetch`, since every tensor lives on the CPU."""
    return lambda dataset: dataset.prefetch(buffer_size)


@dataclass(frozen=True)
class Reducer:
    """`init_func(key)` gives a state, `reduce_func(state, element)` the next, and
    `finalize_func(state)` the result.
    """

    init_func: Function
    reduce_func: Function
    finalize_func: Function


def group_by_reducer(key_func: Function, reducer: Reducer) -> Transformation:
    """For `apply`: one result for each key, in their order. It holds all elements until then."""

    def reduced(key: Tensor, group: Dataset) -> Dataset:
        state = group.reduce(as_result(converted(reducer.init_func)(key)), reducer.reduce_func)
        result = converted(reducer.finalize_func)(*as_arguments(state))
        return Dataset.from_tensors(as_result(result))

    return lambda dataset: dataset.group_by_window(key_func, reduced, INT64_MAX)


def parse_example_dataset(
    features: Mapping[str, Any], num_parallel_calls: int = 1, deterministic: bool | None = None
) -> Transformation:
    """For `apply`: `tf.io.parse_example` on each batch of records."""
    if not features:
        raise ValueError("`features` must describe at least one feature.")

    def parse(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        if not (isinstance(spec, TensorSpec) and spec.is_compatible_with(_RECORDS)):
            raise TypeError(f"The elements must be vectors of strings, not {spec!r}: batch first.")
        return dataset.map(lambda records: parse_example(records, features), num_parallel_calls)

    return parse


_RECORDS = TensorSpec([None], dtypes.string)


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: int,
    features: Mapping[str, Any],
    reader: Function | None = None,
    label_key: str | None = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    reader_num_threads: int | None = None,
    parser_num_threads: int | None = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Shuffled, repeated batches of the parsed Examples in files, with their labels if named."""
    if label_key and label_key not in features:
        raise ValueError(f"`label_key` must be one of {list(features)}, not {label_key!r}.")

    def read(name: Tensor) -> Dataset:
        return converted(reader or TFRecordDataset)(name, *(reader_args or ()))

    def labelled(parsed: dict[str, Any]) -> Any:
        return {key: x for key, x in parsed.items() if key != label_key}, parsed[label_key or ""]

    names = Dataset.list_files(file_pattern, shuffle, shuffle_seed)
    records = names.interleave(read, 1 if reader_num_threads is None else reader_num_threads)
    if isinstance(records.element_spec, tuple):  # Some readers give a key with each record.
        records = records.map(lambda _, record: record)
    if shuffle:
        records = records.shuffle(shuffle_buffer_size, shuffle_seed)
    batches = records.repeat(num_epochs).batch(batch_size, drop_final_batch or num_epochs is None)
    parsed = batches.apply(parse_example_dataset(features, parser_num_threads or 1))
    return (parsed.map(labelled) if label_key else parsed).prefetch(prefetch_buffer_size)
