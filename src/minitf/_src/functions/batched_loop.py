"""A loop in a vectorised function, whose rows each make their own number of trips."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.runtime.budget import ShrinkChunk
from minitf._src.runtime.vectorised import Vectorised

_PATIENCE = 4096  # Trips that later rows may go on for, once the first has its result.


@dataclass(frozen=True)
class BatchedWhile(Op):
    """Runs each trip once, on the rows that are still looping."""

    cond: Vectorised
    body: Vectorised
    batched: Batched
    batched_inside: Batched
    specs: tuple[TensorSpec, ...]  # Of one row's outputs.

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return self.cond.function, self.body.function

    def infer(self, *inputs: Tensor) -> list[TensorSpec]:
        return [spec.stacked() for spec in self.specs]

    def kernel(self, *inputs: Array) -> list[Array]:
        rows = np.arange(len(inputs[self.batched.index(True)]))
        marks, count = self.batched_inside, len(self.specs)
        values = columns.widened(inputs, self.batched, marks, len(rows))
        results, places, trips, last_trip = [], [], 0, math.inf
        while True:
            (goes_on,) = self.cond.function.run.interpret(values)
            if not goes_on.all():
                goes_on = goes_on if goes_on.ndim else columns.repeated(goes_on, len(rows))
                (done,), (going,) = (~goes_on).nonzero(), goes_on.nonzero()
                state = columns.taken(values[:count], marks, done)
                results.append(columns.widened(state, marks, [True] * count, len(done)))
                places.append(rows[done])
                if not len(going):
                    return [columns.merge(parts, places) for parts in zip(*results, strict=True)]
                if places[-1][0] == 0:
                    last_trip = 8 * trips + _PATIENCE
                rows, values = rows[going], columns.taken(values, marks, going)
            if (trips := trips + 1) > last_trip:
                raise ShrinkChunk  # A row that nobody has asked for yet may never end.
            state = self.body.function.run.interpret(values)
            values[:count] = columns.widened(state, self.body.batched_outputs, marks, len(rows))
