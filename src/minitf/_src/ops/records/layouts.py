"""How the lists found in records become tensors: fixed, padded, sparse or ragged.

Each layout makes the outputs for a vector of records (`stacked`), and the columns of what each
record would give alone (`alone`). A scalar's outputs are the first row of those columns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes, runs
from minitf._src.core.arrays import Array, zeros
from minitf._src.core.dtypes import DType
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.records.lists import Lists
from minitf._src.ops.composite.partitions import splits_spec
from minitf._src.ops.composite.sparse_ops import component_specs

Leading = tuple[int | None, ...]  # The shape of the records: () or (count,).
Steps = tuple[Lists, Lists]  # A list for each step, and the steps of each record.


@dataclass(frozen=True)
class Layout(Savable):
    """`found` is a Lists, or Steps for a feature list. An empty `default` means none."""

    key: str
    dtype: DType

    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        raise NotImplementedError

    def stacked(self, found: Any, default: Array) -> Sequence[Array]:
        raise NotImplementedError

    def alone(self, found: Any, default: Array) -> Sequence[Array]:
        raise NotImplementedError

    def in_batches(self, found: Any, default: Array, sizes: Array) -> Sequence[Array]:
        """The columns for vectors of records of these sizes."""
        parts = self.divided(found, runs.splits_of(sizes))
        batches = [self.stacked(part, default) for part in parts]
        return list(map(columns.from_rows, zip(*batches, strict=True)))

    def divided(self, found: Any, splits: Array) -> list[Any]:
        return _divided(found, splits)


def _divided(lists: Lists, splits: Array) -> list[Lists]:
    values = runs.cut(lists.values, runs.splits_of(lists.counts)[splits])
    counts, are_present = runs.cut(lists.counts, splits), runs.cut(lists.is_present, splits)
    return list(map(Lists, values, counts, are_present))


def _places(counts: Array) -> list[Array]:
    """The row of each value, and how far into the row it is."""
    splits = runs.splits_of(counts)
    return [runs.row_ids(splits), runs.places_in_rows(splits)]


@dataclass(frozen=True)
class FixedLayout(Layout):
    shape: tuple[int, ...]

    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        return [TensorSpec([*leading, *self.shape], self.dtype)]

    def stacked(self, found: Lists, default: Array) -> Sequence[Array]:
        values, counts, is_present = found
        size = math.prod(self.shape)
        if (is_wrong := is_present & (counts != size)).any():
            raise ValueError(
                f"Key: {self.key}. Can't parse serialized Example: the shape {list(self.shape)} "
                f"needs {size} values, but it has {counts[is_wrong][0]}. For a list of any length, "
                "use VarLenFeature or RaggedFeature."
            )
        if is_present.all():
            return [values.reshape(len(counts), *self.shape)]
        if not default.size:
            raise ValueError(
                f"Feature: {self.key} (data type: {self.dtype.name}) is required but could not be "
                "found. If it may be missing, give it a default_value."
            )
        dense = np.repeat(default.reshape(1, *self.shape), len(counts), 0)
        dense[is_present] = values.reshape(-1, *self.shape)
        return [dense]

    alone = stacked

    def in_batches(self, found: Lists, default: Array, sizes: Array) -> Sequence[Array]:
        return [columns.from_lengths(self.stacked(found, default)[0], sizes)]


@dataclass(frozen=True)
class PaddedLayout(Layout):
    """Any number of items of one shape."""

    shape: tuple[int, ...]

    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        return [TensorSpec([*leading, None, *self.shape], self.dtype)]

    def stacked(self, found: Any, default: Array) -> Sequence[Array]:
        items, lengths = self.items(found)
        dense = zeros([len(lengths), lengths.max(initial=0), *self.shape], self.dtype)
        if default.size:
            dense[...] = default.reshape(())
        dense[np.arange(dense.shape[1]) < lengths[:, np.newaxis]] = items
        return [dense]

    def alone(self, found: Any, default: Array) -> Sequence[Array]:
        return [columns.from_lengths(*self.items(found))]

    def items(self, found: Any) -> tuple[Array, Array]:
        lengths, spare = np.divmod(found.counts, math.prod(self.shape))
        if spare.any():
            raise ValueError(
                f"Key: {self.key}. Its {found.counts[spare > 0][0]} values do not divide into "
                f"items of the shape {list(self.shape)}."
            )
        return found.values.reshape(-1, *self.shape), lengths


@dataclass(frozen=True)
class SparseLayout(Layout):
    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        return component_specs(len(leading) + 1, self.dtype)

    def stacked(self, found: Lists, default: Array) -> Sequence[Array]:
        shape = np.array([len(found.counts), found.counts.max(initial=0)], np.int64)
        return [np.column_stack(_places(found.counts)), found.values, shape]

    def alone(self, found: Lists, default: Array) -> Sequence[Array]:
        values, counts, _ = found
        indices = runs.places_in_runs(counts)[:, np.newaxis]
        parts = (columns.from_lengths(part, counts) for part in (indices, values))
        return [*parts, counts[:, np.newaxis]]


@dataclass(frozen=True)
class RaggedLayout(Layout):
    """Values and row splits, or for one record only the values."""

    splits_dtype: DType

    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        splits = (splits_spec(rows, self.splits_dtype) for rows in leading)
        return [TensorSpec([None], self.dtype), *splits]

    def stacked(self, found: Lists, default: Array) -> Sequence[Array]:
        return [found.values, runs.splits_of(found.counts, self.splits_dtype.storage)]

    def alone(self, found: Lists, default: Array) -> Sequence[Array]:
        return [columns.from_lengths(found.values, found.counts)]


class StepsLayout(Layout):
    """The family of layouts for a SequenceExample's feature lists."""

    def divided(self, found: Steps, splits: Array) -> list[Any]:
        steps, records = found
        step_splits = runs.splits_of(records.counts)[splits]
        return list(zip(_divided(steps, step_splits), _divided(records, splits), strict=True))

    def alone(self, found: Steps, default: Array) -> Sequence[Array]:
        steps, records = found
        rows = map(self.of_one, _divided(steps, runs.splits_of(records.counts)))
        return list(map(columns.from_rows, zip(*rows, strict=True)))

    def of_one(self, steps: Lists) -> Sequence[Array]:
        raise NotImplementedError


@dataclass(frozen=True)
class PaddedStepsLayout(PaddedLayout, StepsLayout):
    """One item for each step, and the number of steps."""

    allow_missing: bool

    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        return [*super().specs(leading), TensorSpec(leading, dtypes.int64)]

    def stacked(self, found: Steps, default: Array) -> Sequence[Array]:
        return [*super().stacked(found, default), found[1].counts]

    def alone(self, found: Steps, default: Array) -> Sequence[Array]:
        return [*super().alone(found, default), found[1].counts]

    def items(self, found: Steps) -> tuple[Array, Array]:
        steps, records = found
        if not self.allow_missing and not records.is_present.all():
            raise ValueError(
                f"Feature list: {self.key} is required but could not be found. If it may be "
                "missing, set allow_missing=True."
            )
        if (is_wrong := steps.counts != math.prod(self.shape)).any():
            raise ValueError(
                f"Key: {self.key}. A step has {steps.counts[is_wrong][0]} values, which do not "
                f"fit the shape {list(self.shape)}."
            )
        return steps.values.reshape(-1, *self.shape), records.counts


@dataclass(frozen=True)
class SparseStepsLayout(StepsLayout):
    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        return component_specs(len(leading) + 2, self.dtype)

    def stacked(self, found: Steps, default: Array) -> Sequence[Array]:
        steps, records = found
        step, within = _places(steps.counts)
        indices = np.column_stack([*(place[step] for place in _places(records.counts)), within])
        longest = (lists.counts.max(initial=0) for lists in (records, steps))
        return [indices, steps.values, np.array([len(records.counts), *longest], np.int64)]

    def of_one(self, steps: Lists) -> Sequence[Array]:
        return SparseLayout(self.key, self.dtype).stacked(steps, np.empty(0))


@dataclass(frozen=True)
class RaggedStepsLayout(StepsLayout):
    """A row for each step, and in a batch, the steps of each record."""

    splits_dtype: DType

    def specs(self, leading: Leading) -> Sequence[TensorSpec]:
        splits = (splits_spec(rows, self.splits_dtype) for rows in (*leading, None))
        return [TensorSpec([None], self.dtype), *splits]

    def stacked(self, found: Steps, default: Array) -> Sequence[Array]:
        values, inner = self.of_one(found[0])
        return [values, runs.splits_of(found[1].counts, self.splits_dtype.storage), inner]

    def of_one(self, steps: Lists) -> Sequence[Array]:
        return [steps.values, runs.splits_of(steps.counts, self.splits_dtype.storage)]
