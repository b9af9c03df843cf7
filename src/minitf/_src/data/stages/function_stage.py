"""What stages with a function share: calling it on a chunk, at once or one element at a time."""

import time
from collections.abc import Sequence
from dataclasses import KW_ONLY, field
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import keys
from minitf._src.core.arrays import Array
from minitf._src.core.errors import InvalidArgumentError, OpError
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.dataset_op import DatasetOp, datasets_in
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor, within_budget
from minitf._src.data.stages.pacing import Pace
from minitf._src.data.stages.randomness import RandomStage
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.runtime.budget import ShrinkChunk
from minitf._src.runtime.threads import CORES, map_on_threads
from minitf._src.runtime.tuning import MOST_BYTES
from minitf._src.transforms.many_rows import Vectorised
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

    @cached_property
    def fits(self) -> bool:
        """Whether every element surely suits the function. Only a raw op's may not."""
        given = [*self.source.specs, *(tensor.spec for tensor in self.other_arguments)]
        wanted = self.f.input_specs[: len(self.f.inputs) - self.f.keyed]
        return len(given) == len(wanted) and all(map(TensorSpec.is_subtype_of, given, wanted))

    @cached_property
    def vectorised(self) -> Vectorised | None:
        element, shared = len(self.source.specs), len(self.other_arguments)
        batched = (True,) * element + (False,) * shared + (True,) * self.f.keyed
        return vectorise(self.f, batched) if self.is_vectorised else None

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
        pace = cursor.scratch = cursor.scratch or Pace()
        if self.vectorised:
            need, room = within_budget(need, room, self.vectorised.bytes_per_row)
        need = 1 if self._takes_turns else int(min(max(need, self._least_need), pace.most_rows))
        most = int(min(room, pace.most_rows)) if self.f.effect < Effect.READS_STATE else need
        source = cursor.source
        start = source.offset + source.taken
        chunk = yield source.read(need, most if self.vectorised else max(room, most))
        results = self.apply(cursor, chunk[:most], range(start, start + min(most, chunk.count)))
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
        return own > Effect.READS_STATE and self.width == 1

    def apply_to_all(self, cursor: Cursor, chunk: Chunk, positions: Array) -> Chunk:
        most = (
            within_budget(len(chunk), 1, self.vectorised.bytes_per_row)[0] if self.vectorised else 1
        )
        parts, done = [], 0
        while done < len(chunk):
            parts.append(
                self.apply(cursor, chunk[done : done + most], positions[done : done + most])
            )
            done += len(parts[-1])
        return Chunk.join(parts)

    def apply(self, cursor: Cursor, chunk: Chunk, positions: Array | range) -> Chunk:
        """The results for the chunk, or, if they are large, for its first elements."""
        if not chunk:
            return chunk
        cursor.scratch = cursor.scratch or Pace()
        if self.f.keyed:
            if isinstance(positions, range):
                positions = np.arange(positions.start, positions.stop)
            element_keys = keys.fold(self.pair(cursor), positions[:, np.newaxis])
            chunk = Chunk([*chunk.columns, element_keys], len(chunk), chunk.failures)
        has_threads = self.vectorised and self.vectorised.uses_threads(chunk.count)
        if self.width == 1 or chunk.count == 1 or has_threads:
            return self._apply_by_halves(cursor, chunk)
        return self._apply_on_threads(cursor, chunk)

    def _apply_on_threads(self, cursor: Cursor, chunk: Chunk) -> Chunk:
        pace, count = cursor.scratch, len(chunk)
        calls_python = self.f.effect is Effect.CALLS_PYTHON
        size = pace.for_python(count) if calls_python else pace.for_ops(count, self.width)
        pieces = [chunk[start : start + size] for start in range(0, count, size)]
        began, seconds = time.perf_counter(), []

        def timed(piece: Chunk) -> Chunk:
            began = time.perf_counter()
            result = self._apply_by_halves(cursor, piece)
            seconds.append((time.perf_counter() - began) / len(result))
            return result

        results = map_on_threads(timed, pieces, self.width, pace.stagger if calls_python else 0)
        pace.record(seconds, (time.perf_counter() - began) / count)
        is_cut = [len(result) < len(piece) for result, piece in zip(results, pieces, strict=True)]
        return Chunk.join(results[: is_cut.index(True) + 1] if any(is_cut) else results)

    def _apply_by_halves(self, cursor: Cursor, chunk: Chunk) -> Chunk:
        """A chunk that fails is halved until the failure stands alone."""
        if not self.vectorised:
            return self._apply_to_each(cursor, chunk)
        done, waiting, held, pace = [], [chunk], 0, cursor.scratch
        while waiting and held < MOST_BYTES:
            part = waiting.pop()
            try:
                result = (
                    self._apply_to_each(cursor, part)
                    if len(part) == 1
                    else self._apply_at_once(part)
                )
            except ShrinkChunk:
                # The rest is left for later reads, which may never come.
                pace.most_rows = len(part) // 2
                waiting = [part[: len(part) // 2]]
                continue
            if result is None:
                waiting += [part[len(part) // 2 :], part[: len(part) // 2]]
            else:
                done.append(result)
                held += result.nbytes if waiting else 0
                pace.most_rows += pace.most_rows / 8
        return Chunk.join(done)

    def _apply_at_once(self, chunk: Chunk) -> Chunk | None:
        assert self.vectorised is not None
        if chunk.failures is not None:
            return None
        try:
            return Chunk(
                self.vectorised.columns(self._inputs(chunk.columns), len(chunk)), len(chunk)
            )
        except OpError:
            return None

    def _apply_to_each(self, cursor: Cursor, chunk: Chunk) -> Chunk:
        done, rows, held = [], [], 0
        for index in range(len(chunk)):
            failure: Any = chunk.failure(index)
            try:
                if failure is None:
                    rows.append(self.call(cursor, self._inputs(chunk.element(index))))
                    held += sum(array.nbytes for array in rows[-1])
            except OpError as error:
                failure = error
            if failure is not None:
                done += [Chunk.of_rows(rows), Chunk.failed(failure, self.f.output_specs)]
                rows = []
            if held >= MOST_BYTES:
                break
        return Chunk.join([*done, Chunk.of_rows(rows)])

    def _inputs(self, element: Sequence[Array]) -> list[Array]:
        split = len(self.source.specs)
        return [*element[:split], *(x.array for x in self.other_arguments), *element[split:]]

    def call(self, cursor: Cursor, inputs: list[Array]) -> list[Array]:
        if not self.fits:
            check_arrays(inputs, self.f.input_specs, f"{self.f.name} takes")
        return self.f.run(inputs)


def check_arrays(arrays: Sequence[Array], specs: Sequence[TensorSpec], claim: str) -> None:
    found = [EagerTensor(array).spec for array in arrays]
    if len(found) != len(specs) or not all(map(TensorSpec.is_subtype_of, found, specs)):
        wanted, got = (", ".join(spec.brief for spec in side) for side in (specs, found))
        raise InvalidArgumentError(f"{claim} ({wanted}), but got ({got}).")
