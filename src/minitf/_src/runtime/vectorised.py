"""A vectorised function, and the quickest way to run it on a chunk."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched
from minitf._src.runtime import switch, tuning
from minitf._src.runtime.back_end import Runner
from minitf._src.runtime.budget import check_budget
from minitf._src.runtime.interpreter import Plan
from minitf._src.runtime.rows import each_row, move_home, new_homes, rows_of
from minitf._src.runtime.threads import share
from minitf._src.runtime.tuning import Pace, Race


@dataclass(eq=False)
class Vectorised:
    function: FunctionDef
    batched_inputs: Batched
    row_specs: tuple[TensorSpec, ...]  # Of the outputs.
    batched_outputs: Batched  # The others do not depend on any row, and are shared.
    bytes_per_row: int  # Of its largest value, as far as static shapes tell.
    row_by_row: "RowByRow | None"  # If it has a heavy op.
    plain: Runner  # Of the function as it was traced.
    natively: Callable[[str], "Vectorised | None"] | None  # Makes the same of its native regions.
    pace: Pace = field(default_factory=Pace)
    race: Race = field(default_factory=Race)  # Between row by row and all at once.
    native: "Vectorised | None" = None
    seconds: float = 0
    rows: int = 0

    @property
    def name_in_registry(self) -> str:
        return self.function.name

    def columns(self, inputs: Sequence[Array], count: int) -> list[Array]:
        """Run it on `count` rows, and give every output as a column."""
        way, began = self._quickest(), tuning.now()
        outputs = way._run(inputs, count)
        way.seconds, way.rows = way.seconds + (taken := tuning.now() - began), way.rows + count
        self.plain.seconds += taken
        return outputs

    def _quickest(self) -> "Vectorised":
        if not (mode := self.plain.due()):
            return self
        if natively := self.natively:
            self.native, self.natively = natively(mode), None
        if (
            (native := self.native)
            and mode != switch.ALWAYS
            and native.seconds > tuning.NATIVE_TRIAL
        ):
            if native.seconds * self.rows > tuning.LEAST_GAIN * self.seconds * native.rows:
                return self  # Its rows may be too short for SIMD, or often doubtful.
        return native or self

    def _run(self, inputs: Sequence[Array], count: int) -> list[Array]:
        if not (by_rows := self.row_by_row):
            return self._by_slices(inputs, count)
        step = (self.pace.seconds_per_row or math.inf) / len(by_rows.heavy.steps)
        is_close, began = tuning.QUICK_STEP < step < tuning.SLOW_STEP, tuning.now()
        if at_once := self.race.pick() if is_close else step <= tuning.QUICK_STEP:
            outputs = self._by_slices(inputs, count)
        else:
            self.pace.holds_gil = False
            outputs = by_rows.columns(inputs, count, self.pace)
        self.race.record(at_once, (tuning.now() - began) / count)
        return outputs

    def _by_slices(self, inputs: Sequence[Array], count: int) -> list[Array]:
        """Each slice of a large chunk goes through all the ops while it is in the cache."""
        is_large = count * self.bytes_per_row > tuning.SLICE_BYTES
        most = max(1, tuning.SLICE_BYTES // self.bytes_per_row) if is_large else count
        if self._is_one_loop:  # It keeps to the cache by itself, so slices serve only threads.
            most = max(most, -(-count // (2 * tuning.CORES)))
        homes = new_homes(self.row_specs, count) if is_large else {}
        parts: dict[int, list[Array]] = {}
        held = 0

        def work(start: int, stop: int) -> None:
            nonlocal held
            rows = (
                inputs
                if stop - start == count
                else rows_of(inputs, self.batched_inputs, start, stop)
            )
            own = {place: home[start:stop] for place, home in homes.items()}
            parts[start] = part = self._at_once(rows, stop - start, own)
            move_home(part, own)
            held += sum(map(columns.size_in_bytes, part)) if is_large else 0
            check_budget(count, held)

        self.pace.holds_gil = not (is_large or self._is_one_loop)
        share(work, count, self.pace, most, is_vectorised=True)
        in_order = zip(*(parts[start] for start in sorted(parts)), strict=True)
        return [homes[i] if i in homes else columns.join(each) for i, each in enumerate(in_order)]

    @cached_property
    def _is_one_loop(self) -> bool:
        ops = [node.op for node in self.function.nodes if node.inputs]
        return len(ops) == 1 and ops[0].takes_homes

    def _at_once(self, inputs: Sequence[Array], count: int, homes: dict[int, Array]) -> list[Array]:
        if all(self.batched_outputs):
            return self.function.run.interpret(inputs, homes)
        outputs = self.function.run.interpret(inputs)
        return columns.widened(outputs, self.batched_outputs, [True] * len(outputs), count)


@dataclass(eq=False)
class RowByRow:
    """Heavy work goes a row at a time, on threads: alone, a row stays in the cache to its end."""

    light: Vectorised  # Gives the heavy part's inputs, and then the function's other outputs.
    heavy: Plan
    heavy_specs: Sequence[TensorSpec]
    places: Sequence[int]  # Of the function's outputs, among the heavy part's and then the light.

    def columns(self, inputs: Sequence[Array], count: int, pace: Pace) -> list[Array]:
        given, taken = self.light._run(inputs, count), len(self.heavy.inputs)
        results = each_row(
            self.heavy.run, given[:taken], (True,) * taken, count, pace, self.heavy_specs
        )
        found = [*results.whole(count), *given]
        return [found[place] for place in self.places]
