"""The Dataset methods that call a function on each element."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from minitf._src.core.specs import BatchableSpec, TypeSpec
from minitf._src.data.api import folding
from minitf._src.data.api.base import DatasetBase, Function, Name
from minitf._src.data.api.elements import (
    as_arguments,
    as_element,
    as_result,
    function_arguments,
    has_batchables,
    map_specs,
    trace_for_stage,
)
from minitf._src.data.stages import mapping, nesting
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.data.variants import integer
from minitf._src.functions.structure import flat_tensors, structure_of
from minitf._src.ops.hints import IntLike, TensorNest
from minitf._src.runtime.tuning import CORES

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class MappingMethods(DatasetBase):
    def _trace(self, function: Function, finish: Function = as_result) -> Any:
        return trace_for_stage(function, as_arguments(self._structure), finish)

    def map(
        self,
        map_func: Function,
        num_parallel_calls: IntLike | None = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: Name = None,
    ) -> Dataset:
        """The function's result for each element. It is traced once, and vectorised.

        Args:
            map_func: Takes an element, or each item of one that is a tuple, and returns the new
                one.
            num_parallel_calls: How many threads may call it at once, or `tf.data.AUTOTUNE`.
            deterministic: Has no effect: the order is always the same.
            synchronous: Has no effect.
            use_unbounded_threadpool: Has no effect.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(4).map(lambda x: x * 10)]
        [0, 10, 20, 30]
        """
        keeps_rows = False if has_batchables(self._structure) else None
        return self._map(self._trace(map_func), num_parallel_calls, keeps_rows)

    def _map(self, traced: Any, num_parallel_calls: Any, keeps_rows: bool | None) -> Dataset:
        arguments = function_arguments(traced, num_parallel_calls)
        if keeps_rows is not None:
            arguments["keeps_rows"] = keeps_rows
        return self.from_op(mapping.MapDataset, traced.signature.results, source=self, **arguments)

    def _map_whole(self, function: Function, keeps_rows: bool | None = None) -> Dataset:
        """`map` with a function that takes each element as one argument."""
        return self._map(trace_for_stage(function, [self._structure]), None, keeps_rows)

    def _map_leaves(self, function: Function, structure: Any) -> Dataset:
        """Map `function(spec, leaf)` over each element, which must leave batches as long."""

        def repack(element: Any) -> Any:
            return map_specs(function, structure, element)

        return self._map_whole(repack, keeps_rows=True)

    def _on_batchables(self, structure: Any, method: str) -> Dataset:
        """Call a method of BatchableSpec wherever the structure has one."""
        if not has_batchables(structure):
            return self._dataset

        def convert(spec: TypeSpec, leaf: Any) -> Any:
            return getattr(spec, method)(leaf) if isinstance(spec, BatchableSpec) else leaf

        converted = self._map_leaves(convert, structure)
        if method == "unbox":  # A ragged row looks like any tensor, but must batch as ragged.
            converted._structure = structure
        return converted

    def filter(self, predicate: Function, name: Name = None) -> Dataset:
        """The elements for which the predicate is true.

        Args:
            predicate: Takes an element as `map`'s function does, and returns a scalar bool.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(7).filter(lambda x: x % 3 == 0)]
        [0, 3, 6]
        """
        return self._then(mapping.FilterDataset, **function_arguments(self._trace(predicate)))

    def take_while(self, predicate: Function, name: Name = None) -> Dataset:
        """The elements before the first for which the predicate is false.

        Args:
            predicate: Takes an element as `map`'s function does, and returns a scalar bool.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.counter().take_while(lambda x: x * x < 10)]
        [0, 1, 2, 3]
        """
        return self._then(mapping.TakeWhileDataset, **function_arguments(self._trace(predicate)))

    def scan(self, initial_state: TensorNest, scan_func: Function, name: Name = None) -> Dataset:
        """Like `map` with a state: `scan_func(state, element)` returns `(state, result)`.

        Args:
            initial_state: The state that the first element meets.
            scan_func: Returns the next state, with the same structure and dtypes, and a result.
            name: Has no effect.

        >>> ds = tf.data.Dataset.range(1, 5)
        >>> [int(x) for x in ds.scan(np.int64(0), lambda total, x: (total + x, total + x))]
        [1, 3, 6, 10]
        """
        initial = as_element(initial_state)
        traced = folding.trace_scan(scan_func, structure_of(initial), self._structure)
        return self.from_op(
            mapping.ScanDataset,
            traced.signature.results[1],
            source=self,
            initial_state=tuple(flat_tensors(initial)),
            **function_arguments(traced),
        )

    def reduce(self, initial_state: TensorNest, reduce_func: Function, name: Name = None) -> Any:
        """The state after `state = reduce_func(state, element)` for every element.

        Args:
            initial_state: The state that the first element meets.
            reduce_func: Returns the next state, with the same structure and dtypes.
            name: Has no effect.

        >>> int(tf.data.Dataset.range(5).reduce(np.int64(0), lambda total, x: total + x))
        10
        """
        return folding.reduce(self._dataset, initial_state, reduce_func)

    def flat_map(self, map_func: Function, name: Name = None) -> Dataset:
        """The elements of the dataset that the function makes of each element, in turn.

        Args:
            map_func: Takes an element, and returns a Dataset.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(1, 4).flat_map(tf.data.Dataset.range)]
        [0, 0, 1, 0, 1, 2]
        """
        return self._nest(nesting.FlatMapDataset, map_func, None)

    def interleave(
        self,
        map_func: Function,
        cycle_length: IntLike | None = None,
        block_length: IntLike | None = None,
        num_parallel_calls: IntLike | None = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Like `flat_map`, taking `block_length` elements from `cycle_length` datasets by turns.

        Args:
            map_func: Takes an element, and returns a Dataset.
            cycle_length: How many datasets are open at once. By default, one for each core.
            block_length: How many elements each gives in its turn. By default, 1.
            num_parallel_calls: How many threads may be used, or `tf.data.AUTOTUNE`.
            deterministic: Has no effect: the order is always the same.
            name: Has no effect.

        >>> starts = tf.data.Dataset.range(10, 30, 10)
        >>> [int(x) for x in starts.interleave(lambda n: tf.data.Dataset.range(n, n + 3), 2)]
        [10, 20, 11, 21, 12, 22]
        """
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
            if not isinstance(result, DatasetBase.full_class):
                raise TypeError(f"The function must return a Dataset, not {result!r}.")
            made[:] = made or [result]
            return result

        arguments |= function_arguments(self._trace(function, keep), width)
        inner = made[0]._handle.stage
        facts = inner.specs, inner.bounds, inner.batch_sizes
        return self.from_op(kind, made[0]._structure, source=self, inner=facts, **arguments)

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func(self)`, for chaining.

        Args:
            transformation_func: Takes this dataset, and returns another.

        >>> [int(x) for x in tf.data.Dataset.range(5).apply(lambda ds: ds.skip(1).take(2))]
        [1, 2]
        """
        dataset = transformation_func(self._dataset)
        if not isinstance(dataset, DatasetBase.full_class):
            raise TypeError(f"`transformation_func` must return a Dataset, not {dataset!r}.")
        return dataset
