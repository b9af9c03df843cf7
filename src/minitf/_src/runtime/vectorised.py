"""A vectorised function, and the quickest way to run it on a chunk."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched
from minitf._src.runtime import tuning
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.rows import Call, each_row, rows_of
from minitf._src.runtime.threads import share
from minitf._src.runtime.tuning import Pace


@dataclass(eq=False)
class Vectorised:
    function: FunctionDef
    batched_inputs: Batched
    row_specs: tuple[TensorSpec, ...]  # Of the outputs.
    batched_outputs: Batched  # The others do not depend on any row, and are shared.
    bytes_per_row: int  # Of its largest value, as far as static shapes tell.
    # The function as it was traced, if it has a heavy op, such as one that decodes a photo.
    run_heavy_row: Call | None
    pace: Pace = field(default_factory=Pace)

    @property
    def name_in_registry(self) -> str:
        return self.function.name

    def columns(self, inputs: Sequence[Array], count: int) -> list[Array]:
        """Run it on `count` rows, and give every output as a column."""
        seconds = self.pace.seconds_per_row
        is_slow = seconds is None or seconds > tuning.SLOW_STEP * len(self.function.nodes)
        if self.run_heavy_row and is_slow:  # Alone, a row needs the least memory.
            return each_row(
                self.run_heavy_row, inputs, self.batched_inputs, count, self.pace, self.row_specs
            ).whole(count)
        return self._by_slices(inputs, count)

    def _by_slices(self, inputs: Sequence[Array], count: int) -> list[Array]:
        """Each slice of a large chunk goes through all the ops while it is in the cache."""
        is_large = count * self.bytes_per_row > 4 * tuning.SLICE_BYTES
        most = max(1, tuning.SLICE_BYTES // self.bytes_per_row) if is_large else count
        homes = {
            place: np.empty([count, *spec.shape.as_list()], spec.dtype.storage)
            for place, spec in enumerate(self.row_specs if is_large else ())
            if spec.shape.is_fully_defined()
        }
        parts: dict[int, list[Array]] = {}
        held = 0

        def work(start: int, stop: int) -> None:
            nonlocal held
            if stop - start == count:
                parts[0] = self._at_once(inputs, count)
                return
            part = self._at_once(rows_of(inputs, self.batched_inputs, start, stop), stop - start)
            for place, home in homes.items():
                home[start:stop], part[place] = part[place], home[:0]
            parts[start] = part
            held += sum(map(columns.size_in_bytes, part)) if is_large else 0
            check_budget(count, held)

        share(work, count, self.pace, most, is_vectorised=True)
        if len(parts) == 1:
            return parts[0]
        in_order = zip(*(parts[start] for start in sorted(parts)), strict=True)
        return [homes[i] if i in homes else columns.join(each) for i, each in enumerate(in_order)]

    def _at_once(self, inputs: Sequence[Array], count: int) -> list[Array]:
        outputs = self.function.run(inputs)
        if all(self.batched_outputs):
            return outputs
        return columns.widened(outputs, self.batched_outputs, [True] * len(outputs), count)
