"""`tf.data.experimental`."""

import collections
import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minitf._src.core.arrays import filler
from minitf._src.core.errors import OutOfRangeError
from minitf._src.data.api.base import DatasetSpec
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.api.elements import as_element, map_specs
from minitf._src.data.api.iterators import Iterator, Optional
from minitf._src.data.dataset_op import Access, DatasetOp, stages
from minitf._src.data.stages.caching import CacheDataset
from minitf._src.data.stages.generator import GeneratorDataset
from minitf._src.data.stages.selecting import AssertCardinalityDataset
from minitf._src.data.stages.sources import ListDataset
from minitf._src.data.variants import Handle, integer
from minitf._src.functions.structure import agree, flat_specs, flat_tensors, joined, structure_of
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import from_array

Transformation = Callable[[Dataset], Dataset]


def cardinality(dataset: Dataset) -> Tensor:
    """`dataset.cardinality()`."""
    return dataset.cardinality()


def assert_cardinality(expected_cardinality: Any) -> Transformation:
    """For `apply`: promise a length, which is checked as the dataset is read."""
    count = integer(expected_cardinality, "expected_cardinality")
    return lambda dataset: dataset._then(AssertCardinalityDataset, cardinality=count)


def pad_to_cardinality(cardinality: Any, mask_key: str = "valid") -> Transformation:
    """For `apply`: add elements of zeros up to a length, and mark the real ones under a key."""

    def pad(dataset: Dataset) -> Dataset:
        length, spec = int(dataset.cardinality()), dataset.element_spec
        if not 0 <= length <= cardinality:
            raise ValueError(f"Cannot pad a dataset of cardinality {length} to {cardinality}.")
        if not isinstance(spec, Mapping):
            raise ValueError(f"pad_to_cardinality needs elements that are dicts, not {spec!r}.")
        zeros = map_specs(lambda leaf: from_array(filler(leaf)), spec)
        padding = Dataset.from_tensors({**zeros, mask_key: False}).repeat(cardinality - length)
        return dataset.map(lambda element: {**element, mask_key: True}).concatenate(padding)

    return pad


def from_list(elements: Sequence[Any], name: str | None = None) -> Dataset:
    """The listed elements, which need one structure and dtype, but not one shape."""
    if not isinstance(elements, list) or not elements:
        raise ValueError("from_list needs a list of at least one element.")
    values = list(map(as_element, elements))
    structure = functools.reduce(joined, map(structure_of, values))
    tensors, specs = tuple(flat_tensors(values)), flat_specs(structure)
    return Dataset.from_op(ListDataset, structure, tensors=tensors, output_specs=specs)


def at(dataset: Dataset, index: Any) -> Any:
    """`dataset[index]`, with OutOfRangeError for an index that is negative or too large.

    It also counts its way through a memory cache whose source has no random access.
    """
    try:
        if operator.index(index) < 0:
            raise IndexError(f"The index {index} is negative.")
        if (cache := _cache_in_order(dataset._stage)) is None:
            return dataset[index]
        if cache.slot.store is None and _surely_ends(cache):  # Then every index sees one pass.
            collections.deque(Dataset(Handle.of(cache), cache.specs).ignore_errors(), maxlen=0)
        for element in dataset.skip(index).take(1):
            return element
        raise IndexError(f"There is no element {index} in the dataset.")
    except IndexError as error:
        raise OutOfRangeError(str(error)) from None


def _cache_in_order(stage: DatasetOp) -> CacheDataset | None:
    """The last memory cache among the stages that have no random access."""
    while stage.access is Access.IN_ORDER:
        if isinstance(stage, CacheDataset):
            return stage
        if not (blocked := [each for each in stage.inputs if each.access is Access.IN_ORDER]):
            break
        stage = blocked[0]
    return None


def _surely_ends(dataset: DatasetOp) -> bool:
    endless = (x.bounds.low == math.inf or isinstance(x, GeneratorDataset) for x in stages(dataset))
    return dataset.bounds.high < math.inf or not any(endless)


def to_variant(dataset: Dataset) -> Tensor:
    """The variant tensor that holds the dataset."""
    return dataset.variant_tensor


def from_variant(variant: Tensor, structure: Any) -> Dataset:
    """The dataset in a variant tensor, whose elements have the given structure."""
    dataset = DatasetSpec(structure).from_components([variant])
    if not agree(found := dataset._handle.stage.specs, flat_specs(structure)):
        listed = ", ".join(spec.brief for spec in found)
        raise TypeError(f"The dataset's elements are ({listed}), which do not fit {structure!r}.")
    return dataset


def get_structure(dataset_or_iterator: Any) -> Any:
    """Its `element_spec`."""
    return dataset_or_iterator.element_spec


def _for_apply(method: Callable[..., Dataset]) -> Callable[..., Transformation]:
    def transformation(*args: Any, **kwargs: Any) -> Transformation:
        return lambda dataset: method(dataset, *args, **kwargs)

    transformation.__doc__ = f"`Dataset.{method.__name__}`, for `apply`."
    return transformation


bucket_by_sequence_length = _for_apply(Dataset.bucket_by_sequence_length)
dense_to_ragged_batch = _for_apply(Dataset.ragged_batch)
dense_to_sparse_batch = _for_apply(Dataset.sparse_batch)
group_by_window = _for_apply(Dataset.group_by_window)
ignore_errors = _for_apply(Dataset.ignore_errors)
rejection_resample = _for_apply(Dataset.rejection_resample)
scan = _for_apply(Dataset.scan)
take_while = _for_apply(Dataset.take_while)
unbatch = _for_apply(Dataset.unbatch)
unique = _for_apply(Dataset.unique)
enumerate_dataset = _for_apply(Dataset.enumerate)
Counter = Dataset.counter
RandomDataset = Dataset.random
sample_from_datasets = Dataset.sample_from_datasets
load, snapshot = Dataset.load, _for_apply(Dataset.snapshot)


def get_single_element(dataset: Dataset, name: str | None = None) -> Any:
    """`dataset.get_single_element()`."""
    return dataset.get_single_element()


def get_next_as_optional(iterator: Iterator) -> Optional:
    """`iterator.get_next_as_optional()`."""
    return iterator.get_next_as_optional()


def save(
    dataset: Dataset,
    path: Any,
    compression: str | None = None,
    shard_func: Callable[..., Any] | None = None,
    checkpoint_args: Any = None,
) -> None:
    """`dataset.save(path)`."""
    dataset.save(path, compression, shard_func, checkpoint_args)


def choose_from_datasets(
    datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = False
) -> Dataset:
    """`Dataset.choose_from_datasets`, but by default it goes on past a dataset that has ended."""
    return Dataset.choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)
