"""Stages that call a function on each element."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, field
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OutOfRangeError
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import BatchSizes, Bounds
from minitf._src.data.dataset_op import Access
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.function_stage import FunctionStage, check_arrays
from minitf._src.graph.call import infer_outputs
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import Tensor
from minitf._src.runtime.budget import ShrinkChunk
from minitf._src.runtime.rows import Results
from minitf._src.runtime.tuning import CHUNK_BYTES


class MapDataset(FunctionStage):
    _: KW_ONLY
    preserve_cardinality: bool = True  # Otherwise an OutOfRangeError from f ends the data.
    use_inter_op_parallelism: bool = True  # Kept for the record: one call's ops run in order.
    output_specs: tuple[TensorSpec, ...] | None = None  # What a raw op claims.
    # Whether batches stay as long. With None, the function's shape rules are asked.
    keeps_rows: bool | None = field(default=None, repr=False)

    @cached_property
    def fits(self) -> bool:
        made, claimed = self.f.output_specs, self.output_specs or self.f.output_specs
        is_true = len(made) == len(claimed) and all(map(TensorSpec.is_subtype_of, made, claimed))
        return is_true and super().fits

    @property
    def may_end_data(self) -> bool:
        return not self.preserve_cardinality

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.f.output_specs

    def infer_bounds(self) -> Bounds:
        return self.source.bounds if self.preserve_cardinality else self.source.bounds.or_fewer()

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = self.source.batch_sizes
        if sizes is None or all(spec.shape.rank == 0 for spec in self.specs):
            return None
        if self.keeps_rows is not None:
            return sizes if self.keeps_rows else BatchSizes()
        after = {size: self._rows_after(size) for size in {size for size, _ in sizes.runs}}
        if None in after.values():
            return BatchSizes()
        return BatchSizes.of([(after[size], n) for size, n in sizes.runs], sizes.is_ordered)

    def _rows_after(self, size: int) -> Any:
        """The first dimension of the results, as the shape rules have it for a batch this big."""
        specs = [
            spec.unstacked().stacked(size) if spec.shape.rank and spec.shape[0] is None else spec
            for spec in self.source.specs
        ]
        try:
            results = infer_outputs(self.f, [*specs, *self.f.input_specs[len(specs) :]])
        except ValueError:
            return None
        rows = {spec.shape[0] for spec in results if spec.shape.rank != 0}
        return rows.pop() if len(rows) == 1 else None

    def infer_access(self) -> Access:
        is_pure = self.f.effect < Effect.READS_STATE
        return min(self.source.access, Access.DIRECT if is_pure else Access.INDEXED)

    def call(self, cursor: Cursor, inputs: Sequence[Array]) -> list[Array]:
        outputs = super().call(cursor, inputs)
        if self.output_specs and not self.fits:
            check_arrays(outputs, self.output_specs, "`output_types` and `output_shapes` say")
        return outputs

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if not self.preserve_cardinality:
            need = 1
        elements, results = yield from self.read_and_apply(cursor, need, room)
        if not self.preserve_cardinality:
            for index in np.flatnonzero(results.is_failed() & ~elements.is_failed()):
                if isinstance(results.failure_column()[index].error, OutOfRangeError):
                    cursor.is_ended = True
                    return results[:index]
        return results or END

    def skip(self, cursor: Cursor, count: int) -> Any:
        if self.preserve_cardinality and self.f.effect < Effect.CALLS_PYTHON:
            return cursor.source.skip(count)
        return NotImplemented

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        elements = yield cursor.source.gather(indices)
        return (yield from self.apply_to_all(cursor, elements, indices))


def is_plain_map(arguments: dict[str, Any]) -> bool:
    """Whether a map with these arguments only calls f. A raw op's may also end or check data."""
    return arguments.get("preserve_cardinality", True) and not arguments.get("output_specs")


class FilterDataset(FunctionStage):
    def check(self) -> None:
        specs = self.f.output_specs
        if len(specs) != 1 or not specs[0].is_compatible_with(TensorSpec((), dtypes.bool)):
            raise ValueError("The predicate must return one scalar bool.")

    def infer_bounds(self) -> Bounds:
        return self.source.bounds.or_fewer()

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        elements, passes = yield from self._judged(cursor, need, room)
        return elements[np.flatnonzero(passes)] if elements else END

    def _judged(self, cursor: Cursor, need: int, room: int) -> Task[tuple[Chunk, Any]]:
        """Elements, and whether each passes. One that fails, or whose test does, is let through."""
        elements, verdicts = yield from self.read_and_apply(cursor, need, room)
        if not elements or verdicts.failures is None:
            return elements, verdicts.columns[0] if elements else None
        failed = Chunk(elements.columns, len(elements), verdicts.failures)
        return failed, verdicts.columns[0] | verdicts.is_failed()


class TakeWhileDataset(FilterDataset):
    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        elements, passes = yield from self._judged(cursor, 1, room)
        if elements and not passes.all():
            cursor.is_ended = True
            return elements[: int(passes.argmin())]
        return elements or END


class ScanDataset(FunctionStage):
    """f takes the state before the element, and returns the new state before its result."""

    initial_state: tuple[Tensor, ...]
    fits = True
    width = 1

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.f.output_specs[len(self.initial_state) :]

    def infer_bounds(self) -> Bounds:
        return self.source.bounds

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.source.batch_sizes and BatchSizes()

    def start(self) -> list[Array]:
        return [tensor.array for tensor in self.initial_state]

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        results = (yield from self.read_and_apply(cursor, need, room))[1]
        columns = results.columns[len(self.initial_state) :]
        return Chunk(columns, len(results), results.failures) if results else END

    def run_rows(self, cursor: Cursor, inputs: list[Array], count: int) -> Results:
        if not (region := self._is_steady and self.f.run.whole()):
            return super().run_rows(cursor, inputs, count)
        count = min(count, CHUNK_BYTES // (1 + sum(x.nbytes for x in cursor.state)) + 1)
        # Each row's new state is written where the next row reads its own.
        history = [np.empty((count + 1, *x.shape), x.dtype) for x in cursor.state]
        for column, x in zip(history, cursor.state, strict=True):
            column[0] = x
        homes = [*(x[1:] for x in history), *[None] * len(self.specs)]
        given, batched = (
            [*(x[:-1] for x in history), *inputs],
            (True,) * len(history) + self.batched,
        )
        try:
            made, done = region.program.run(given, batched, count, homes, is_patient=True)
        except ShrinkChunk:
            done = 0
        except BaseException as error:
            return Results([], 0, {}, error)
        if not done:
            return super().run_rows(cursor, inputs, 1)
        cursor.state = [x[done, ...].copy() for x in history]
        return Results(made, done, {})

    @cached_property
    def _is_steady(self) -> bool:
        """Whether the state keeps one static shape."""
        before, after = (
            side[: len(self.initial_state)] for side in (self.f.input_specs, self.f.output_specs)
        )
        return before == after and all(spec.shape.is_fully_defined() for spec in before)

    def call(self, cursor: Cursor, inputs: Sequence[Array]) -> list[Array]:
        outputs = self.f.run([*cursor.state, *inputs])
        cursor.state = outputs[: len(self.initial_state)]
        return outputs
