"""`tf.data.Dataset`. Each method reads its arguments, and adds a stage or composes others."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from minitf._src.core import dtypes, nest
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.specs import BatchableSpec, TensorSpec, TypeSpec
from minitf._src.data.api import distributing, recipes, storing
from minitf._src.data.api.base import DatasetBase, DatasetSpec
from minitf._src.data.api.elements import (
    as_arguments,
    as_element,
    as_result,
    function_arguments,
    has_batchables,
    map_specs,
    trace_for_stage,
)
from minitf._src.data.api.packing import pack
from minitf._src.data.api.padding import padding_arguments
from minitf._src.data.api.ragged_rows import as_plain_row, as_ragged_row
from minitf._src.data.api.sources import from_arrow, from_parquet, from_source, with_maps_in_place
from minitf._src.data.api.split_warning import note_cut
from minitf._src.data.bounds import INFINITE, UNKNOWN, Bounds
from minitf._src.data.options import Options, OptionsDataset, debug_mode
from minitf._src.data.reading.counting import counted
from minitf._src.data.stages import (
    batching,
    combining,
    mapping,
    nesting,
    selecting,
    sharding,
    shuffling,
    sources,
    windows,
)
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.data.stages.generator import GeneratorDataset
from minitf._src.data.stages.prefetching import PrefetchDataset
from minitf._src.data.variants import integer
from minitf._src.functions.structure import flat_specs, flat_tensors, joined, structure_of
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import box_tensors, dense_boxes_to_sparse
from minitf._src.ops.conversion import constant, convert_to_tensor
from minitf._src.ops.files.contents import MatchingFiles
from minitf._src.ops.files.names import as_names
from minitf._src.ops.seeds import global_salt, stage_key
from minitf._src.runtime.tuning import CORES

Function = Callable[..., Any]
Name = str | None


class Dataset(DatasetBase):
    """A sequence of elements that can be read many times. Methods return new datasets.

    `name` and `deterministic` are accepted everywhere, and change nothing: the order is always
    the deterministic one.
    """

    # Sources.

    @staticmethod
    def range(*args: Any, output_type: Any = dtypes.int64, name: Name = None) -> Dataset:
        """The integers of Python's `range`."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Dataset.range takes 1, 2 or 3 arguments, not {len(args)}.")
        start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        spec = TensorSpec((), output_type)
        return Dataset.from_op(
            sources.RangeDataset,
            spec,
            start_value=integer(start, "start"),
            stop=integer(stop, "stop"),
            step=integer(step, "step"),
            dtype=spec.dtype,
        )

    @staticmethod
    def counter(
        start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: Name = None
    ) -> Dataset:
        """Counts for ever."""
        spec = TensorSpec((), dtype)
        if spec.dtype.is_floating:
            return Dataset.counter().map(
                lambda index: cast(start, dtype) + cast(index, dtype) * cast(step, dtype)
            )
        first, stride = integer(start, "start"), integer(step, "step")
        return Dataset.from_op(
            sources.CounterDataset, spec, start_value=first, step=stride, dtype=spec.dtype
        )

    @staticmethod
    def random(
        seed: Any = None, rerandomize_each_iteration: bool | None = None, name: Name = None
    ) -> Dataset:
        """Endless random integers below 2**32."""
        seeding = _seeding(seed, rerandomize_each_iteration)
        return Dataset.from_op(sources.RandomDataset, TensorSpec((), dtypes.int64), **seeding)

    @staticmethod
    def from_tensors(tensors: Any, name: Name = None) -> Dataset:
        """One element."""
        element = as_element(tensors)
        components = tuple(flat_tensors(element))
        return Dataset.from_op(sources.TensorDataset, structure_of(element), components=components)

    @staticmethod
    def from_tensor_slices(tensors: Any, name: Name = None) -> Dataset:
        """An element for each index along the first axis, which all the tensors must share."""
        whole = as_element(with_maps_in_place(tensors))
        structure = structure_of(whole)
        boxed = map_specs(_split_into_boxes, structure, whole)
        if any(spec.shape.rank == 0 for spec in flat_specs(structure_of(boxed))):
            raise ValueError(
                "A scalar cannot be sliced. A tuple is a structure of tensors: to make one tensor "
                "of several values, put them in a list."
            )
        slices = Dataset.from_op(
            sources.TensorSliceDataset,
            _unstacked(structure_of(boxed)),
            components=tuple(flat_tensors(boxed)),
        )
        return slices._on_batchables(_unstacked(structure), "unbox")

    @staticmethod
    def from_generator(
        generator: Function,
        output_types: Any = None,
        output_shapes: Any = None,
        args: Sequence[Any] | None = None,
        output_signature: Any = None,
        name: Name = None,
    ) -> Dataset:
        """What `generator(*args)` yields. It is called again for each pass."""
        if not callable(generator):
            raise TypeError("`generator` must be a function that returns an iterable.")
        structure = recipes.generator_signature(output_signature, output_types, output_shapes)
        tensors = tuple(map(convert_to_tensor, () if args is None else args))
        return Dataset.from_op(
            GeneratorDataset, structure, generator=generator, args=tensors, signature=structure
        )

    from_source = staticmethod(from_source)
    from_parquet, from_arrow = staticmethod(from_parquet), staticmethod(from_arrow)

    # Calling a function on each element.

    def _trace(self, function: Function, finish: Function = as_result) -> Any:
        return trace_for_stage(function, as_arguments(self._structure), finish)

    def map(
        self,
        map_func: Function,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: Name = None,
    ) -> Dataset:
        """The function's result for each element. It is traced once, and vectorised."""
        keeps_rows = False if has_batchables(self._structure) else None
        return self._map(self._trace(map_func), num_parallel_calls, keeps_rows)

    def _map(self, traced: Any, num_parallel_calls: Any, keeps_rows: bool | None) -> Dataset:
        arguments = function_arguments(traced, num_parallel_calls)
        if keeps_rows is not None:
            arguments["keeps_rows"] = keeps_rows
        return self.from_op(mapping.MapDataset, traced.signature.results, source=self, **arguments)

    def _map_leaves(self, function: Function, structure: Any) -> Dataset:
        """Map `function(spec, leaf)` over each element, which must leave batches as long."""

        def repack(element: Any) -> Any:
            return map_specs(function, structure, element)

        return self._map(trace_for_stage(repack, [self._structure]), None, keeps_rows=True)

    def _on_batchables(self, structure: Any, method: str) -> Dataset:
        """Call a method of BatchableSpec wherever the structure has one."""
        if not has_batchables(structure):
            return self

        def convert(spec: TypeSpec, leaf: Any) -> Any:
            return getattr(spec, method)(leaf) if isinstance(spec, BatchableSpec) else leaf

        converted = self._map_leaves(convert, structure)
        if method == "unbox":  # A ragged row looks like any tensor, but must batch as ragged.
            converted._structure = structure
        return converted

    def filter(self, predicate: Function, name: Name = None) -> Dataset:
        """The elements for which the predicate is true."""
        return self._then(mapping.FilterDataset, **function_arguments(self._trace(predicate)))

    def take_while(self, predicate: Function, name: Name = None) -> Dataset:
        """The elements before the first for which the predicate is false."""
        return self._then(mapping.TakeWhileDataset, **function_arguments(self._trace(predicate)))

    def scan(self, initial_state: Any, scan_func: Function, name: Name = None) -> Dataset:
        """Like `map` with a state: `scan_func(state, element)` returns `(state, result)`."""
        initial = as_element(initial_state)
        traced = recipes.trace_scan(scan_func, structure_of(initial), self._structure)
        return self.from_op(
            mapping.ScanDataset,
            traced.signature.results[1],
            source=self,
            initial_state=tuple(flat_tensors(initial)),
            **function_arguments(traced),
        )

    def reduce(self, initial_state: Any, reduce_func: Function, name: Name = None) -> Any:
        """The state after `state = reduce_func(state, element)` for every element."""
        return recipes.reduce(self, initial_state, reduce_func)

    def flat_map(self, map_func: Function, name: Name = None) -> Dataset:
        """The elements of the dataset that the function makes of each element, in turn."""
        return self._nest(nesting.FlatMapDataset, map_func, None)

    def interleave(
        self,
        map_func: Function,
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Like `flat_map`, taking `block_length` elements from `cycle_length` datasets by turns."""
        cycle = integer(AUTOTUNE if cycle_length is None else cycle_length, "cycle_length")
        return self._nest(
            nesting.InterleaveDataset,
            map_func,
            num_parallel_calls,
            cycle_length=CORES if cycle is AUTOTUNE else cycle,
            block_length=integer(1 if block_length is None else block_length, "block_length"),
        )

    def _nest(self, kind: Any, function: Function, width: Any, **arguments: Any) -> Dataset:
        made: list[Dataset] = []

        def keep(result: Any) -> Any:
            if not isinstance(result, Dataset):
                raise TypeError(f"The function must return a Dataset, not {result!r}.")
            made[:] = made or [result]
            return result

        arguments |= function_arguments(self._trace(function, keep), width)
        inner = made[0]._handle.stage
        facts = inner.specs, inner.bounds, inner.batch_sizes
        return self.from_op(kind, made[0]._structure, source=self, inner=facts, **arguments)

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func(self)`, for chaining."""
        dataset = transformation_func(self)
        if not isinstance(dataset, Dataset):
            raise TypeError(f"`transformation_func` must return a Dataset, not {dataset!r}.")
        return dataset

    # Batches and windows.

    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Runs of `batch_size` elements, stacked along a new first axis."""
        if num_parallel_calls == 0:
            raise BadArgumentError("`num_parallel_calls` must be at least 1 or AUTOTUNE, not 0.")
        boxed = self._on_batchables(self._structure, "box")
        batches = boxed._batch(batching.BatchDataset, batch_size, drop_remainder)
        return batches._on_batchables(self._structure, "stack_boxes")

    def _batch(self, kind: Any, size: Any, drops: Any, **arguments: Any) -> Dataset:
        arguments |= {"batch_size": integer(size, "batch_size"), "drop_remainder": bool(drops)}
        batches = self._then(kind, **arguments)
        specs = iter(batches._handle.stage.specs)

        def stacked(spec: Any) -> TypeSpec:
            found = next(specs)
            return found if isinstance(spec, TensorSpec) else spec.stacked(found.shape[0])

        batches._structure = map_specs(stacked, self._structure)
        return batches

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: Name = None,
    ) -> Dataset:
        """Batches in which each axis is padded to a given size, or to the longest."""
        rows = Dataset(self._handle, map_specs(as_plain_row, self._structure))
        padding = padding_arguments(rows._structure, padded_shapes, padding_values)
        return rows._batch(batching.PaddedBatchDataset, batch_size, drop_remainder, **padding)

    def ragged_batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        row_splits_dtype: Any = dtypes.int64,
        name: Name = None,
    ) -> Dataset:
        """Batches in which each tensor of varying length becomes a RaggedTensor."""
        rows = map_specs(lambda spec: as_ragged_row(spec, row_splits_dtype), self._structure)
        batches = self._on_batchables(rows, "box")._batch(
            batching.BatchDataset, batch_size, drop_remainder
        )
        return batches._on_batchables(rows, "stack_boxes")

    def sparse_batch(self, batch_size: Any, row_shape: Any, name: Name = None) -> Dataset:
        """Batches of single tensors as SparseTensors, whose rows have the shape `row_shape`."""
        spec = self._structure
        if not isinstance(spec, TensorSpec):
            raise TypeError(f"sparse_batch needs elements that are one tensor, not {spec!r}.")
        boxes = self.map(box_tensors).batch(batch_size)
        return boxes._map_leaves(lambda _, x: dense_boxes_to_sparse(x, spec.dtype, row_shape), spec)

    def unbatch(self, name: Name = None) -> Dataset:
        """The slices of each element along its first axis."""
        boxed = self._on_batchables(self._structure, "split_boxes")
        rows = boxed._then(batching.UnbatchDataset)
        rows._structure = _unstacked(boxed._structure)
        return rows._on_batchables(_unstacked(self._structure), "unbox")

    def rebatch(self, batch_size: Any, drop_remainder: Any = False, name: Name = None) -> Dataset:
        """The same rows in batches of another size, or of several sizes in turn."""
        return recipes.rebatch(self, batch_size, bool(drop_remainder))

    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: Any = False,
        name: Name = None,
    ) -> Dataset:
        """Sliding windows. Each has the structure of an element, with a dataset at each leaf."""
        size, specs = integer(size, "size"), filter(None, nest.flatten(self._structure))
        most = size if isinstance(size, int) else math.inf
        bounds = Bounds(most if drop_remainder and most < math.inf else 1, most)
        return self.from_op(
            windows.WindowDataset,
            map_specs(lambda spec: DatasetSpec(spec, bounds=bounds), self._structure),
            source=self,
            size=size,
            shift=size if shift is None else integer(shift, "shift"),
            stride=integer(stride, "stride"),
            drop_remainder=bool(drop_remainder),
            leaf_widths=tuple(len(spec.component_specs) for spec in specs),
        )

    def group_by_window(
        self,
        key_func: Function,
        reduce_func: Function,
        window_size: Any = None,
        window_size_func: Function | None = None,
        name: Name = None,
    ) -> Dataset:
        """Gathers elements by key, and yields `reduce_func(key, window)` as each window fills."""
        labelled = recipes.with_keys_and_sizes(self, key_func, window_size, window_size_func)
        most = window_size if type(window_size) is int else math.inf
        if most < 1:
            raise BadArgumentError(f"`window_size` must be at least 1, not {most}.")
        pair = TensorSpec((), dtypes.int64), DatasetSpec(self._structure, bounds=Bounds(1, most))
        groups = self.from_op(windows.GroupByWindowDataset, pair, source=labelled)
        return groups.flat_map(reduce_func)

    bucket_by_sequence_length = recipes.bucket_by_sequence_length
    pack = pack

    # Choosing elements.

    def take(self, count: Any, name: Name = None) -> Dataset:
        """The first `count` elements, or all if it is negative."""
        note_cut(self._handle.stage, "take")
        return self._then(selecting.TakeDataset, count=integer(count, "count"))

    def skip(self, count: Any, name: Name = None) -> Dataset:
        """All but the first `count` elements, or none if it is negative."""
        note_cut(self._handle.stage, "skip")
        return self._then(selecting.SkipDataset, count=integer(count, "count"))

    def shard(self, num_shards: Any, index: Any, name: Name = None) -> Dataset:
        """Every `num_shards`-th element, from `index` on."""
        return self._then(sharding.ShardDataset, **_shard(num_shards, index))

    def shard_evenly(self, num_shards: Any, index: Any, remainder: str = "pad") -> Dataset:
        """Like `shard`, with one length for every index. Padding yields `(element, is_real)`."""
        if remainder not in ("pad", "drop"):
            raise ValueError(f'`remainder` must be "pad" or "drop", not {remainder!r}.')
        pads, marked = remainder == "pad", (self._structure, TensorSpec((), dtypes.bool))
        return self.from_op(
            sharding.EvenShardDataset,
            marked if pads else self._structure,
            source=self,
            pads=pads,
            **_shard(num_shards, index),
        )

    def unique(self, name: Name = None) -> Dataset:
        """The first of each distinct element."""
        spec = self._structure
        if not (isinstance(spec, TensorSpec) and (spec.dtype.is_integer or spec.dtype == "string")):
            raise TypeError(f"unique needs elements that are one integer or string, not {spec!r}.")
        return self._then(selecting.UniqueDataset)

    def ignore_errors(self, log_warning: bool = False, name: Name = None) -> Dataset:
        """The elements that do not fail."""
        return self._then(selecting.IgnoreErrorsDataset, log_warning=bool(log_warning))

    rejection_resample = recipes.rejection_resample

    # Order.

    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool | None = True,
        name: Name = None,
    ) -> Dataset:
        """Each element is drawn at random from a buffer, which the next one then refills."""
        seeding = _seeding(seed, reshuffle_each_iteration is None or reshuffle_each_iteration)
        size = integer(buffer_size, "buffer_size")
        return self._then(shuffling.ShuffleDataset, buffer_size=size, **seeding)

    def global_shuffle(
        self, seed: Any = None, reshuffle_each_iteration: bool = True, name: Name = None
    ) -> Dataset:
        """A random order of all the elements, with no buffer. It needs random access."""
        self._require_access("global_shuffle")
        if (length := self._handle.stage.bounds.cardinality) < 0:
            raise TypeError("global_shuffle needs a finite dataset: shuffle before repeat().")
        seeding = _seeding(seed, reshuffle_each_iteration)
        order = self.from_op(shuffling.PermutationDataset, None, length=length, **seeding)
        return self._then(shuffling.GatherDataset, indices=order)

    def repeat(self, count: Any = None, name: Name = None) -> Dataset:
        """`count` passes over the dataset, or endless ones."""
        passes = -1 if count is None else integer(count, "count")
        return self._then(combining.RepeatDataset, count=passes)

    # Several datasets.

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: Name = None) -> Dataset:
        """Elements side by side, in the structure that the datasets are given in."""
        if (datasets is None) == (not args):
            raise TypeError("Pass the datasets to zip either by position or as `datasets`.")
        given = datasets if not args else args[0] if len(args) == 1 else args
        if isinstance(given, list):
            raise TypeError("zip takes a tuple or a dict of datasets, not a list.")
        leaves = _datasets(nest.flatten(given), "zip")
        structure = nest.map_leaves(lambda each: each._structure, given)
        return Dataset.from_op(combining.ZipDataset, structure, sources=leaves)

    def enumerate(self, start: Any = 0, name: Name = None) -> Dataset:
        """`(index, element)` pairs."""
        return Dataset.zip(Dataset.counter(start), self)

    def concatenate(self, dataset: Dataset, name: Name = None) -> Dataset:
        """This dataset's elements, and then the other's."""
        structure = _common_structure(_datasets([self, dataset], "concatenate"))
        return self.from_op(combining.ConcatenateDataset, structure, source=self, another=dataset)

    @staticmethod
    def choose_from_datasets(
        datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each index in `choice_dataset`, the next element of that dataset."""
        if _datasets([choice_dataset], "choose_from_datasets")[0]._structure != _INDEX:
            raise TypeError("`choice_dataset` must yield scalar int64 indices.")
        return _directed(datasets, choice_dataset, stop_on_empty_dataset, reaches_all=False)

    @staticmethod
    def sample_from_datasets(
        datasets: Sequence[Dataset],
        weights: Any = None,
        seed: Any = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> Dataset:
        """Each element comes from a dataset drawn by the weights, which may be a dataset too."""
        draws = Dataset.random(seed, rerandomize_each_iteration)
        given = _datasets(datasets, "sample_from_datasets")
        kept, choices, reaches_all = recipes.weighted_choices(given, weights, draws)
        return _directed(kept, choices, stop_on_empty_dataset, reaches_all)

    # Stages that leave the elements as they are.

    def prefetch(self, buffer_size: Any, name: Name = None) -> Dataset:
        """Reads ahead on a thread, while the consumer works."""
        size = integer(AUTOTUNE if buffer_size is None else buffer_size, "buffer_size")
        return self if debug_mode.is_on else self._then(PrefetchDataset, buffer_size=size)

    cache = storing.cache
    snapshot, save, load = storing.snapshot, storing.save, staticmethod(storing.load)
    distribute = distributing.distribute

    @staticmethod
    def list_files(
        file_pattern: Any, shuffle: bool | None = None, seed: Any = None, name: Name = None
    ) -> Dataset:
        """The names that match any pattern, shuffled for each pass unless `shuffle=False`."""
        names = MatchingFiles(must_match=True)(as_names(file_pattern, "file_pattern"))
        dataset = Dataset.from_tensor_slices(names)
        return dataset.shuffle(UNKNOWN, seed) if shuffle is None or shuffle else dataset

    def with_options(self, options: Options, name: Name = None) -> Dataset:
        """Sets options for the whole pipeline."""
        return self._then(OptionsDataset, settings=dict(options.settings))

    def num_examples(self, exact: bool = False) -> Tensor:
        """The rows in all batches, short ones included, or the cardinality if not batched."""
        stage = counted(self._stage) if exact else self._stage
        length = stage.bounds.cardinality
        if stage.batch_sizes is None or length in (0, INFINITE):
            return constant(length, dtypes.int64)
        if (total := stage.batch_sizes.total(stage.bounds.length)) is not None:
            return constant(Bounds.exactly(total).cardinality, dtypes.int64)
        if not exact:
            return constant(UNKNOWN, dtypes.int64)
        return self.map(recipes.first_batched_leaf).unbatch().cardinality(exact=True)


DatasetBase.full_class = Dataset
_INDEX = TensorSpec((), dtypes.int64)


def _seeding(seed: Any, each_iteration: bool | None) -> dict[str, Any]:
    arguments = {"key": stage_key(), "each_iteration": bool(each_iteration)}
    if seed is None:
        return arguments
    return dict(arguments, seed=integer(seed, "seed"), has_seed=True, global_salt=global_salt())


def _shard(num_shards: Any, index: Any) -> dict[str, Any]:
    return {"num_shards": integer(num_shards, "num_shards"), "index": integer(index, "index")}


def _unstacked(structure: Any) -> Any:
    return map_specs(lambda spec: spec.unstacked(), structure)


def _split_into_boxes(spec: TypeSpec, value: Any) -> Any:
    return spec.split_boxes(value) if isinstance(spec, BatchableSpec) else value


def _datasets(given: Iterable[Any], method: str) -> tuple[Dataset, ...]:
    values = tuple(given)
    for value in values:
        if not isinstance(value, Dataset):
            raise TypeError(f"{method} takes datasets, but got {value!r}.")
    if not values:
        raise ValueError(f"{method} needs at least one dataset.")
    return values


def _common_structure(datasets: Sequence[Dataset]) -> Any:
    try:
        return functools.reduce(joined, (each._structure for each in datasets))
    except TypeError as error:
        raise TypeError(f"The datasets' elements do not match. {error}") from None


def _directed(
    datasets: Sequence[Dataset], choices: Dataset, stops: bool, reaches_all: bool
) -> Dataset:
    given = _datasets(datasets, "choose_from_datasets")
    return Dataset.from_op(
        combining.DirectedInterleaveDataset,
        _common_structure(given),
        selector=choices,
        sources=given,
        stop_on_empty_dataset=bool(stops),
        reaches_all=reaches_all,
    )
