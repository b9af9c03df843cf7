"""The stage that joins short sequences into rows of one length."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from minitf._src.core import columns, dtypes, runs
from minitf._src.core.arrays import Array, zeros
from minitf._src.core.errors import InvalidArgumentError
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import ENDLESS, BatchSizes, Bounds
from minitf._src.data.dataset_op import DatasetOp, Traits
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.placing import closing_times, first_fit, next_fit, starts_in_rows

SUFFIXES = ("", "_segment_ids", "_positions")
_EXAMPLES_FOR_A_ROW = 32  # Read at once. Should each need a row of its own, they still fit memory.


@dataclass(eq=False)
class OpenRows(Savable):
    columns: list[Array]  # Three for each feature, in the order of SUFFIXES. The oldest is first.
    spare: list[int]  # For each feature, the room that `waiting` leaves in the oldest row.
    waiting: list[Chunk] = field(default_factory=list)  # Single examples that go in that row.


class PackDataset(DatasetOp):
    """Each component of the source is a vector: a feature, with a name and a row length."""

    source: DatasetOp
    names: tuple[str, ...]
    lengths: tuple[int, ...]
    bins: int
    truncate: bool

    @property
    def can_fail(self) -> bool:  # type: ignore[override]
        return not self.truncate

    def check(self) -> None:
        if self.bins < 1:
            raise ValueError(f"`bins` must be at least 1, not {self.bins}.")
        for name, length, spec in zip(self.names, self.lengths, self.source.specs, strict=True):
            if not 1 <= length < 2**31:
                raise ValueError(f"The length of {name!r} must be from 1 to 2**31 - 1: {length}.")
            if spec.shape.rank != 1 or spec.dtype.is_opaque:
                raise ValueError(f"The feature {name!r} must be a vector, not {spec.brief}.")

    def _specs_by_feature(self) -> list[TensorSpec]:
        return [
            TensorSpec([length], dtype)
            for length, spec in zip(self.lengths, self.source.specs, strict=True)
            for dtype in (spec.dtype, dtypes.int32, dtypes.int32)
        ]

    def _by_name(self) -> list[int]:
        """A dict's components come in the order of its keys."""
        keys = [name + suffix for name in self.names for suffix in SUFFIXES]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def infer_specs(self) -> Sequence[TensorSpec]:
        return list(map(self._specs_by_feature().__getitem__, self._by_name()))

    def infer_bounds(self) -> Bounds:
        examples, sizes = self.source.bounds, [spec.shape[0] for spec in self.source.specs]
        if None in sizes or not any(sizes) or self.source.traits.can_fail:
            return ENDLESS if examples.low == math.inf else examples.or_fewer()
        fitting = (length // size for length, size in zip(self.lengths, sizes, strict=True) if size)
        in_a_row = max(1, min(fitting))
        return examples.through(lambda count: -(-count // in_a_row))

    def infer_traits(self) -> Traits:
        traits = super().infer_traits()
        is_endless = self.source.bounds.low == math.inf  # So is this, unless they are all empty.
        return dataclasses.replace(traits, assumes_elements=traits.assumes_elements or is_endless)

    def infer_batch_sizes(self) -> BatchSizes | None:
        return None

    def _blank_rows(self, count: int) -> list[Array]:
        return [zeros([count, spec.shape[0]], spec.dtype) for spec in self._specs_by_feature()]

    def start(self) -> OpenRows:
        return OpenRows(self._blank_rows(0), list(self.lengths))

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        chunk = yield cursor.source.read(1, min(room, cursor.affordable) * _EXAMPLES_FOR_A_ROW)
        state = cursor.state
        # A generator gives one at a time, and those are better packed together.
        if len(chunk) == 1 and chunk.failures is None:
            sizes = list(map(len, chunk.element(0)))
            spare = [left - size for left, size in zip(state.spare, sizes, strict=True)]
            if any(sizes) and any(spare) and min(spare) >= 0:
                state.waiting.append(chunk)
                state.spare = spare
                return EMPTY
        if examples := Chunk.join([*state.waiting, chunk]):
            closed, cursor.state = self._packed(state.columns, examples)
            return closed or EMPTY
        cursor.state = self.start()
        return self._chunk(state.columns) or END

    def _chunk(self, rows: Sequence[Array]) -> Chunk:
        return Chunk([rows[index] for index in self._by_name()], len(rows[0]))

    def _packed(self, open_rows: list[Array], examples: Chunk) -> tuple[Chunk, OpenRows]:
        """The rows that the examples complete, with failures among them, and those left open."""
        tokens, given = zip(*map(runs.column_as_runs, examples.columns), strict=True)
        limits = np.array(self.lengths)[:, np.newaxis]
        is_bad = examples.is_failed()
        if not self.truncate:
            is_bad = is_bad | (np.array(given) > limits).any(0)
        kept = np.minimum(given, limits) * ~is_bad  # For each feature and example.
        (taken,) = kept.any(0).nonzero()
        sizes, free = kept[:, taken], _free(open_rows)
        if self.bins == 1:
            rows = next_fit(sizes, free, self.lengths)
        else:
            rows = first_fit(sizes, free, self.lengths, self.bins)
        filled = self._blank_rows(max(free.shape[1], rows.max(initial=-1) + 1))
        for new, old in zip(filled, open_rows, strict=True):
            new[: len(old)] = old
        earlier = np.max([ids.max(1, initial=0) for ids in open_rows[1::3]], 0)
        starts = starts_in_rows(
            rows, np.vstack([sizes, np.ones_like(rows)]), np.vstack([limits - free, earlier])
        )
        for i, length in enumerate(self.lengths):
            values = _cut(tokens[i], given[i], kept[i])
            _write(filled[3 * i :], values, sizes[i], rows * length + starts[i], starts[-1] + 1)
        is_full = np.all([ids[:, -1] for ids in filled[1::3]], 0)
        times = closing_times(rows, taken, is_full, self.bins)
        closed = self._chunk([column[: len(times)] for column in filled])
        if len(bad := np.flatnonzero(is_bad)):
            failed = [self._failure(examples, index) for index in bad.tolist()]
            closed = Chunk.join([closed, *failed])[np.argsort(np.r_[times, bad], kind="stable")]
        still_open = [column[len(times) :].copy() for column in filled]
        oldest = _free([column[:1] for column in still_open]).ravel().tolist()
        return closed, OpenRows(still_open, oldest or list(self.lengths))

    def _failure(self, examples: Chunk, index: int) -> Chunk:
        if failure := examples.failure(index):
            return Chunk.failed(failure, self.specs)
        sizes = (len(columns.row(column, index)) for column in examples.columns)
        name, size, length = next(
            each for each in zip(self.names, sizes, self.lengths, strict=True) if each[1] > each[2]
        )
        return self.failed(
            InvalidArgumentError(
                f"Cannot pack {size} items of {name!r} into a row of {length}. Raise its length, "
                "filter such examples out, or pass truncate=True."
            )
        )


def _free(rows: Sequence[Array]) -> Array:
    """For each feature and row, the length of the padding."""
    return np.array([np.count_nonzero(ids == 0, axis=1) for ids in rows[1::3]])


def _cut(tokens: Array, lengths: Array, kept: Array) -> Array:
    """The first `kept` of each run."""
    if np.array_equal(lengths, kept):
        return tokens
    return tokens[runs.places_in_rows(runs.splits_of(lengths)) < kept.repeat(lengths)]


def _write(rows: Sequence[Array], tokens: Array, sizes: Array, starts: Array, ids: Array) -> None:
    """Put each run of tokens, its segment id and its positions at its start in the flat rows."""
    positions = runs.places_in_rows(runs.splits_of(sizes))
    places = starts.repeat(sizes) + positions
    for column, items in zip(rows, (tokens, ids.repeat(sizes), positions), strict=False):
        column.reshape(-1)[places] = items
