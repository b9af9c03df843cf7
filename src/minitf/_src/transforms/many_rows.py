"""Running a vectorised function: on all the rows at once or, for large rows, on all the cores."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Node
from minitf._src.graph.op import Batched
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.threads import map_on_threads
from minitf._src.transforms.row_loop import ForEachRow

_SLICE_BYTES = 2**21
# A row is slow if it takes this many seconds, and this many more for each node to interpret.
# Threads on quicker rows spend their time handing over the GIL.
_SLOW_ROW, _SLOW_NODE = 6e-4, 2e-5


@dataclass(eq=False)
class Vectorised:
    function: FunctionDef
    batched_inputs: Batched
    row_specs: tuple[TensorSpec, ...]  # Of the outputs.
    batched_outputs: Batched  # The others do not depend on any row, and are shared.
    bytes_per_row: int  # Of its largest value, as far as static shapes tell.
    # The function as it was traced, if it has a heavy op, such as one that decodes a photo.
    run_heavy_row: Callable[[Sequence[Array]], list[Array]] | None
    seconds_per_row: float = math.inf  # In the last run. It changes only speed.

    @property
    def name_in_registry(self) -> str:
        return self.function.name

    def columns(self, inputs: Sequence[Array], count: int) -> list[Array]:
        """Run it on `count` rows, and give every output as a column."""
        if self._has_slow_rows():
            return self._row_by_row(inputs, count)
        began = time.perf_counter()
        outputs = (self._by_slices if self.uses_threads(count) else self._at_once)(inputs, count)
        self.seconds_per_row = (time.perf_counter() - began) / count
        return outputs

    def uses_threads(self, count: int) -> bool:
        is_large = count * self.bytes_per_row > 4 * _SLICE_BYTES
        return count > 1 and (self._has_slow_rows() or (is_large and self._is_static()))

    def _has_slow_rows(self) -> bool:
        slow = _SLOW_ROW + _SLOW_NODE * len(self.function.nodes)
        return self.run_heavy_row is not None and self.seconds_per_row > slow

    def _is_static(self) -> bool:
        return all(spec.shape.is_fully_defined() for spec in self.row_specs)

    def _at_once(self, inputs: Sequence[Array], count: int) -> list[Array]:
        outputs = self.function.run(inputs)
        if all(self.batched_outputs):
            return outputs
        return columns.widened(outputs, self.batched_outputs, [True] * len(outputs), count)

    def _by_slices(self, inputs: Sequence[Array], count: int) -> list[Array]:
        """Each slice goes through all the ops while it is in the cache."""
        length = max(1, _SLICE_BYTES // self.bytes_per_row)
        results = [columns.empty(count, spec) for spec in self.row_specs]

        def fill(start: int) -> None:
            rows = slice(start, start + length)
            marked = zip(inputs, self.batched_inputs, strict=True)
            outputs = self.function.run([x[rows] if is_batched else x for x, is_batched in marked])
            for result, output in zip(results, outputs, strict=True):
                result[rows] = output

        map_on_threads(fill, range(0, count, length))
        return results

    def _row_by_row(self, inputs: Sequence[Array], count: int) -> list[Array]:
        """Vectorising saves a slow row next to nothing, and alone it needs the least memory."""
        results = [columns.empty(count, spec) for spec in self.row_specs]
        held = 0

        def fill(index: int) -> float:
            nonlocal held
            assert self.run_heavy_row is not None
            began = time.thread_time()  # Waiting for the other threads does not count.
            marked = zip(inputs, self.batched_inputs, strict=True)
            outputs = self.run_heavy_row(
                [columns.row(x, index) if is_batched else x for x, is_batched in marked]
            )
            for result, output in zip(results, outputs, strict=True):
                columns.set_row(result, index, output)
                held += columns.size_in_bytes(output) if columns.is_uneven(result) else 0
            check_budget(count, held)
            return time.thread_time() - began

        self.seconds_per_row = sum(map_on_threads(fill, range(count))) / count
        return results

    def loops(self) -> list[Node]:
        """The nodes, here or in a function called from here, that fell back on `ForEachRow`."""
        nodes = (node for function in self.function.reached() for node in function.nodes)
        return [node for node in nodes if isinstance(node.op, ForEachRow)]
