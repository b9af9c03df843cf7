"""The Dataset methods that call a function on each element."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from minitf._src.core.specs import BatchableSpec, TypeSpec
from minitf._src.data.api import recipes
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
from minitf._src.data.stages import (
    mapping,
    nesting,
)
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.data.variants import integer
from minitf._src.functions.structure import flat_tensors, structure_of
from minitf._src.runtime.tuning import CORES

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class MappingMethods(DatasetBase):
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
            return self._dataset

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
        return recipes.reduce(self._dataset, initial_state, reduce_func)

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
            if not isinstance(result, DatasetBase.full_class):
                raise TypeError(f"The function must return a Dataset, not {result!r}.")
            made[:] = made or [result]
            return result

        arguments |= function_arguments(self._trace(function, keep), width)
        inner = made[0]._handle.stage
        facts = inner.specs, inner.bounds, inner.batch_sizes
        return self.from_op(kind, made[0]._structure, source=self, inner=facts, **arguments)

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func(self)`, for chaining."""
        dataset = transformation_func(self._dataset)
        if not isinstance(dataset, DatasetBase.full_class):
            raise TypeError(f"`transformation_func` must return a Dataset, not {dataset!r}.")
        return dataset
