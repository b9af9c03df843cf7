"""What stages with a function share: calling it on a chunk, at once or one element at a time."""

import functools
from collections.abc import Sequence
from dataclasses import KW_ONLY, field
from functools import cached_property

import numpy as np

from minitf._src.core import keys
from minitf._src.core.arrays import Array
from minitf._src.core.errors import InvalidArgumentError, OpError, OutOfRangeError
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Halt, Task
from minitf._src.data.dataset_op import DatasetOp, datasets_in
from minitf._src.data.reading.chunks import Chunk, Failure
from minitf._src.data.reading.cursor import Cursor, within_budget
from minitf._src.data.stages.randomness import RandomStage
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched, Effect
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.runtime.rows import Results, by_halves, each_row
from minitf._src.runtime.tuning import CORES, MOST_BYTES, Pace
from minitf._src.runtime.vectorised import Vectorised
from minitf._src.transforms.vectorise import vectorise

AUTOTUNE = -1


class FunctionStage(RandomStage):
    """A stage that calls `f(*element, *other_arguments)`, with the element's key if f draws."""

    source: DatasetOp
    f: FunctionDef
    other_arguments: tuple[Tensor, ...]
    _: KW_ONLY
    num_parallel_calls: int = 1
    is_vectorised: bool = field(default=False, repr=False)  # Set by the optimizer.

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return (self.f,)

    @property
    def held(self) -> list[DatasetOp]:
        return datasets_in(self.other_arguments)

    @property
    def can_fail(self) -> bool:  # type: ignore[override]
        return self.f.can_raise or not self.fits

    @property
    def may_end_data(self) -> bool:
        return False

    @cached_property
    def fits(self) -> bool:
        """Whether every element surely suits the function. Only a raw op's may not."""
        given = [*self.source.specs, *(tensor.spec for tensor in self.other_arguments)]
        wanted = self.f.input_specs[: len(self.f.inputs) - self.f.keyed]
        return len(given) == len(wanted) and all(map(TensorSpec.is_subtype_of, given, wanted))

    @cached_property
    def batched(self) -> Batched:
        element, shared = len(self.source.specs), len(self.other_arguments)
        return (True,) * element + (False,) * shared + (True,) * self.f.keyed

    @cached_property
    def vectorised(self) -> Vectorised | None:
        return vectorise(self.f, self.batched) if self.is_vectorised else None

    def check(self) -> None:
        if self.num_parallel_calls < 1 and self.num_parallel_calls != AUTOTUNE:
            raise ValueError(
                f"`num_parallel_calls` must be positive or AUTOTUNE, not {self.num_parallel_calls}."
            )

    @cached_property
    def width(self) -> int:
        """How many calls may be under way at once."""
        if self.f.effect is Effect.WRITES:
            return 1
        return max(CORES, 2) if self.num_parallel_calls == AUTOTUNE else self.num_parallel_calls

    def read_and_apply(self, cursor: Cursor, need: int, room: int) -> Task[tuple[Chunk, Chunk]]:
        """Some of the source's elements, none at its end, and the function's result for each."""
        pace = self._pace(cursor)
        if self.vectorised:
            need, room = within_budget(need, room, self.vectorised.bytes_per_row)
        need = 1 if self._takes_turns else int(min(max(need, self._least_need), pace.most_rows))
        most = int(min(room, pace.most_rows)) if self.f.effect < Effect.READS_STATE else need
        source = cursor.source
        start = source.offset + source.taken
        chunk = yield source.read(need, most if self.vectorised else max(room, most))
        positions = range(start, start + min(most, chunk.count))
        results = yield from self.apply(cursor, chunk[:most], positions)
        if results.count == chunk.count:
            return chunk, results
        source.unread(chunk[results.count :])
        return chunk[: results.count], results

    @cached_property
    def _least_need(self) -> int:
        """Only pure work runs ahead, apart from the buffer that num_parallel_calls asks for."""
        return self.width if self.f.effect is Effect.CALLS_PYTHON else 1

    @cached_property
    def _takes_turns(self) -> bool:
        """Whether its effects must alternate, element by element, with those upstream."""
        own = self.f.effect
        if own is Effect.READS_STATE:
            return self.source.traits.effect >= Effect.CALLS_PYTHON
        is_seen = self.source.traits.effect >= Effect.READS_STATE
        return own > Effect.READS_STATE and self.width == 1 and is_seen

    def _pace(self, cursor: Cursor) -> Pace:
        cursor.scratch = cursor.scratch or Pace(waits=self.f.effect is Effect.CALLS_PYTHON)
        return cursor.scratch

    def apply_to_all(self, cursor: Cursor, chunk: Chunk, positions: Array) -> Task[Chunk]:
        size = self.vectorised.bytes_per_row if self.vectorised else MOST_BYTES
        parts, done = [], 0
        while done < len(chunk):
            most = min(within_budget(len(chunk), 1, size)[0], self._pace(cursor).most_rows)
            rows = slice(done, done + int(most))
            parts.append((yield from self.apply(cursor, chunk[rows], positions[rows])))
            done += len(parts[-1])
        return Chunk.join(parts)

    def apply(self, cursor: Cursor, chunk: Chunk, positions: Array | range) -> Task[Chunk]:
        """The results for the chunk, or, if they are large, for its first elements."""
        if chunk.failures is not None:
            return (yield from self._apply_around_failures(cursor, chunk, np.asarray(positions)))
        if not chunk:
            return chunk
        inputs = [*chunk.columns, *(x.array for x in self.other_arguments)]
        if self.f.keyed:
            if isinstance(positions, range):
                positions = np.arange(positions.start, positions.stop)
            inputs.append(keys.fold(self.pair(cursor), positions[:, np.newaxis]))
        while True:
            made, count, errors, halt = self.run_rows(cursor, inputs, chunk.count)
            if halt:
                yield Halt(halt)
            if count:
                failures = {row: self._failure(error) for row, error in errors.items()}
                return Chunk(made, count - len(errors)).among(failures, self.f.output_specs)

    def _failure(self, error: OpError) -> Failure:
        """Whoever reads with `get_next` would take an OutOfRangeError for the end of the data."""
        if not isinstance(error, OutOfRangeError) or self.may_end_data:
            return Failure(error)
        ours = InvalidArgumentError(f"A function may not end the data, but it raised: {error}")
        ours.__cause__ = error.__cause__
        return Failure(ours)

    def _apply_around_failures(self, cursor: Cursor, chunk: Chunk, positions: Array) -> Task[Chunk]:
        good = np.flatnonzero(~chunk.is_failed())
        results = yield from self.apply(cursor, chunk[good], positions[good])
        count = good[len(results)] if len(results) < len(good) else len(chunk)
        failures = {row: each for row, each in enumerate(chunk.failure_column()[:count]) if each}
        return results.among(failures, self.f.output_specs)

    def run_rows(self, cursor: Cursor, inputs: list[Array], count: int) -> Results:
        call, pace = functools.partial(self.call, cursor), self._pace(cursor)
        if many := self.vectorised:
            return by_halves(many.columns, call, inputs, self.batched, count, pace, goes_on=True)
        return each_row(call, inputs, self.batched, count, pace, width=self.width, goes_on=True)

    def call(self, cursor: Cursor, inputs: Sequence[Array]) -> list[Array]:
        if not self.fits:
            check_arrays(inputs, self.f.input_specs, f"{self.f.name} takes")
        return self.f.run(inputs)


def check_arrays(arrays: Sequence[Array], specs: Sequence[TensorSpec], claim: str) -> None:
    found = [EagerTensor(array).spec for array in arrays]
    if len(found) != len(specs) or not all(map(TensorSpec.is_subtype_of, found, specs)):
        wanted, got = (", ".join(spec.brief for spec in side) for side in (specs, found))
        raise InvalidArgumentError(f"{claim} ({wanted}), but got ({got}).")
