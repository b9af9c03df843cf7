"""Stages that put elements together into batches, and take batches apart."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, field
from typing import Any, Self

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.errors import DataLossError, InvalidArgumentError, OpError, as_op_error
from minitf._src.core.ragged_column import WORTH_SLICING, RaggedColumn
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import ANY_LENGTH, BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.runtime import memory


class BatchDataset(DatasetOp):
    source: DatasetOp
    batch_size: int
    drop_remainder: bool

    @property
    def can_fail(self) -> bool:  # type: ignore[override]
        return not all(spec.shape.is_fully_defined() for spec in self.source.specs)

    def check(self) -> None:
        if self.batch_size < 1:
            raise ValueError(f"`batch_size` must be at least 1, not {self.batch_size}.")

    def infer_specs(self) -> Sequence[TensorSpec]:
        size = self.batch_size if self.drop_remainder else None
        return [spec.stacked(size) for spec in self.row_specs()]

    def row_specs(self) -> Sequence[TensorSpec]:
        return self.source.specs

    def infer_bounds(self) -> Bounds:
        spare = 0 if self.drop_remainder else self.batch_size - 1
        return self.source.bounds.through(lambda length: (length + spare) // self.batch_size)

    def infer_batch_sizes(self) -> BatchSizes:
        size, rows = self.batch_size, self.source.bounds
        if self.drop_remainder or rows.low == math.inf or size == 1:
            return BatchSizes.of([(size, 1)])
        if rows.length is None:
            return BatchSizes()
        whole, rest = divmod(rows.length, size)
        return BatchSizes.of([(size, whole), (rest, min(rest, 1))])

    def infer_access(self) -> Access:
        return self.source.access

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        size = self.batch_size
        chunk = yield cursor.source.read(need * size, room * size)
        if len(chunk) >= size:
            whole = len(chunk) // size * size
            cursor.source.unread(chunk[whole:])
            return self.batches(chunk[:whole], size)
        if self.drop_remainder:
            chunk = chunk[np.array(chunk.faults()[:1], np.int64)]
        return self.batches(chunk, len(chunk)) if chunk else END

    def skip(self, cursor: Cursor, count: int) -> Task[int]:
        whole, rest = divmod((yield cursor.source.skip(count * self.batch_size)), self.batch_size)
        if rest and (tail := (yield cursor.source.read(*[self.batch_size - rest] * 2))):
            cursor.unread(self.batches(tail, len(tail)))  # It stopped at a fault, in this batch.
            cursor.position += 1
            return whole
        return whole + (rest > 0 and not self.drop_remainder)

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        length, parts = self.source.bounds.high, []
        for size, run in itertools.groupby(
            indices.tolist(), lambda index: min(self.batch_size, length - index * self.batch_size)
        ):
            starts = np.array([index * self.batch_size for index in run], np.int64)
            rows = yield cursor.source.gather((starts[:, np.newaxis] + np.arange(size)).ravel())
            parts.append(self.batches(rows, size))
        return Chunk.join(parts)

    def batches(self, chunk: Chunk, size: int) -> Chunk:
        """The chunk, whose length is a multiple of `size`, as that many times fewer elements."""
        count = len(chunk) // size
        if chunk.failures is None:
            try:
                return Chunk([self.stack(*each, count) for each in enumerate(chunk.columns)], count)
            except (OpError, MemoryError) as error:
                if count == 1:
                    return self.failed(as_op_error(error))
        elif count == 1:
            first = [*chunk.faults(), chunk.first_failure()][0]
            return Chunk.failed(chunk.failures[first], self.specs)
        return Chunk.join([self.batches(rows, size) for rows in _cut(chunk, count)])

    def stack(self, component: int, column: Array, count: int) -> Array:
        """One component's column, as a column of `count` batches."""
        if not columns.is_uneven(column):
            return column.reshape(count, len(column) // count, *column.shape[1:])
        batches = list(map(columns.evened, _cut(column, count)))
        for batch in filter(columns.is_uneven, batches):
            shapes = [list(row.shape) for row in columns.to_rows(batch)]
            place = next(i for i, shape in enumerate(shapes) if shape != shapes[0])
            raise InvalidArgumentError(
                f"Cannot batch tensors with different shapes in component {component}: the first "
                f"element has shape {shapes[0]}, and element {place} has {shapes[place]}. "
                "Use padded_batch or ragged_batch."
            )
        return _column_of(batches)


def _cut(rows: Any, count: int) -> list[Any]:
    size = len(rows) // count
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _column_of(batches: Sequence[Array]) -> Array:
    """Several are left where they are: stacking would copy them."""
    return batches[0][np.newaxis] if len(batches) == 1 else columns.uneven(batches)


class PaddedBatchDataset(BatchDataset):
    padded_shapes: tuple[Tensor, ...]  # -1 pads to the longest in the batch.
    padding_values: tuple[Tensor, ...]
    can_fail = True

    def row_specs(self) -> Sequence[TensorSpec]:
        shapes = (static_shape(shape) or [] for shape in self.padded_shapes)
        return [
            TensorSpec([None if size == -1 else size for size in shape], spec.dtype)
            for shape, spec in zip(shapes, self.source.specs, strict=True)
        ]

    def stack(self, component: int, column: Array, count: int) -> Array:
        wanted, fill = self.padded_shapes[component].array, self.padding_values[component].array
        if not columns.is_uneven(column) and column.ndim - 1 == len(wanted):
            if ((wanted < 0) | (wanted == column.shape[1:])).all():
                return super().stack(component, column, count)
        ragged = columns.as_uneven(column)
        ranks = {ragged.shapes.shape[1]} if ragged.is_flat else {row.ndim for row in ragged.rows}
        if ranks != {len(wanted)}:
            raise InvalidArgumentError(
                f"Component {component} must have rank {len(wanted)} to pad."
            )
        if not len(wanted):
            return super().stack(component, column, count)
        largest = ragged.shapes.reshape(count, -1, len(wanted)).max(1)
        shapes = np.where(wanted < 0, largest, wanted)
        if (largest > shapes).any():
            raise DataLossError(
                f"Cannot pad component {component} to {shapes[0].tolist()}: the batch reaches "
                f"{largest[0].tolist()}. Raise `padded_shapes`, or cut the elements first."
            )
        return _padded(ragged, shapes, fill)


def _padded(rows: RaggedColumn, shapes: Array, fill: Array) -> Array:
    """A column of batches, each of whose rows is filled out to that batch's shape."""
    size = len(rows) // len(shapes)
    whole = np.column_stack([np.full(len(shapes), size), shapes])
    values = memory.empty([int(whole.prod(1, dtype=object).sum())], fill.dtype)
    batches = columns.from_values(values, whole)
    if shapes.shape[1] == 1 and shapes.max() <= 2 * WORTH_SLICING:
        lengths, widths = rows.shapes[:, 0], shapes[:, 0].repeat(size)
        runs = np.column_stack([lengths, widths - lengths]).ravel()
        values[...] = fill
        values[np.tile([True, False], len(rows)).repeat(runs)] = rows.values()
        return batches
    slots = itertools.chain.from_iterable(columns.to_rows(batches))
    for slot, row in zip(slots, rows.rows, strict=True):
        slot[len(row) if row.shape[1:] == slot.shape[1:] else 0 :] = fill
        slot[tuple(map(slice, row.shape))] = row
    return batches


class UnbatchDataset(DatasetOp):
    source: DatasetOp
    _: KW_ONLY
    sizes: BatchSizes | None = field(default=None, repr=False)  # If the source no longer tells.

    def with_inputs(self, inputs: Sequence[DatasetOp]) -> Self:
        """A rewritten source may know less of its sizes, and later stages count on the length."""
        rebuilt = super().with_inputs(inputs)
        has_forgotten = self._sizes().runs and rebuilt._sizes() != self._sizes()
        return rebuilt.replace(sizes=self._sizes()) if has_forgotten else rebuilt

    @property
    def can_fail(self) -> bool:  # type: ignore[override]
        specs = self.source.specs
        return any(spec.shape.rank is None for spec in specs) or (
            len(specs) > 1 and any(spec.shape[0] is None for spec in specs)
        )

    def check(self) -> None:
        if not self.source.specs or any(spec.shape.rank == 0 for spec in self.source.specs):
            raise ValueError("Cannot unbatch a scalar: every component needs a first axis.")
        if len(self._static_sizes()) > 1:
            raise ValueError(f"Cannot unbatch components of sizes {sorted(self._static_sizes())}.")

    def _static_sizes(self) -> set[int]:
        return {spec.shape[0] for spec in self.source.specs} - {None}

    def _sizes(self) -> BatchSizes:
        if static := self._static_sizes():
            return BatchSizes.of([(static.pop(), 1)])
        return self.sizes or self.source.batch_sizes or BatchSizes()

    def infer_specs(self) -> Sequence[TensorSpec]:
        return [spec.unstacked() for spec in self.source.specs]

    def infer_batch_sizes(self) -> BatchSizes | None:
        return None

    def infer_bounds(self) -> Bounds:
        sizes, batches = self._sizes(), self.source.bounds
        if (total := sizes.total(batches.length)) is not None:
            return Bounds.exactly(total)
        listed = [size for size, _ in sizes.runs]
        if listed:
            return batches * Bounds(min(listed), max(listed))
        return batches if batches.low == math.inf else batches * ANY_LENGTH

    def infer_access(self) -> Access:
        sizes = self._sizes()
        if not sizes.runs or not (sizes.is_ordered or sizes.is_uniform):
            return Access.IN_ORDER
        # A failed batch is one failure, not one for each row, so it would shift what follows.
        return min(self.source.access, Access.INDEXED if self.traits.can_fail else Access.DIRECT)

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        batches = yield cursor.source.read(1, room)
        return self._rows(batches) if batches else END

    def _rows(self, batches: Chunk) -> Chunk:
        if batches.failures is None and not any(map(columns.is_uneven, batches.columns)):
            sizes = {column.shape[1:2] for column in batches.columns}
            if len(sizes) == 1 and () not in sizes:
                count = len(batches) * sizes.pop()[0]
                return Chunk([c.reshape(count, *c.shape[2:]) for c in batches.columns], count)
        return Chunk.join([self._split(batches, index) for index in range(len(batches))])

    def _split(self, batches: Chunk, index: int) -> Chunk:
        if failure := batches.failure(index):
            return Chunk.failed(failure, self.specs)
        parts = batches.element(index)
        if len({part.shape[:1] for part in parts}) > 1 or not parts[0].ndim:
            shapes = [list(part.shape) for part in parts]
            message = f"Cannot unbatch components of shapes {shapes}: their first axes must agree."
            return self.failed(InvalidArgumentError(message))
        return Chunk(parts, len(parts[0]))

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        sizes = self._sizes()
        widths, counts = np.array(sizes.runs).T
        row_edges, batch_edges = (np.cumsum([0, *each]) for each in (widths * counts, counts))
        cycle, within = np.divmod(indices, row_edges[-1])
        run = np.searchsorted(row_edges, within, "right") - 1
        batch, row = np.divmod(within - row_edges[run], widths[run])
        wanted, which = np.unique(
            cycle * sizes.period + batch_edges[run] + batch, return_inverse=True
        )
        batches = yield cursor.source.gather(wanted)
        parts = [self._split(batches, index) for index in range(len(batches))]
        starts = np.cumsum([0, *map(len, parts)])
        return Chunk.join(parts)[np.minimum(starts[which] + row, starts[which + 1] - 1)]
