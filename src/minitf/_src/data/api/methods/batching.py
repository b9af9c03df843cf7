"""The Dataset methods that gather elements into batches and windows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes, nest
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.data.api import recipes
from minitf._src.data.api.base import DatasetSpec, Function, Name
from minitf._src.data.api.elements import (
    map_specs,
)
from minitf._src.data.api.methods.arguments import unstacked
from minitf._src.data.api.methods.mapping import MappingMethods
from minitf._src.data.api.packing import pack
from minitf._src.data.api.padding import padding_arguments
from minitf._src.data.api.ragged_rows import as_plain_row, as_ragged_row
from minitf._src.data.bounds import Bounds
from minitf._src.data.stages import (
    batching,
    windows,
)
from minitf._src.data.variants import integer
from minitf._src.ops.composite import box_tensors, dense_boxes_to_sparse

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class BatchMethods(MappingMethods):
    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Runs of `batch_size` elements, stacked along a new first axis."""
        if num_parallel_calls == 0:
            raise BadArgumentError("`num_parallel_calls` must be at least 1 or AUTOTUNE, not 0.")
        boxed = self._on_batchables(self._structure, "box")
        batches = boxed._batch(batching.BatchDataset, batch_size, drop_remainder)
        return batches._on_batchables(self._structure, "stack_boxes")

    def _batch(self, kind: Any, size: Any, drops: Any, **arguments: Any) -> Dataset:
        arguments |= {"batch_size": integer(size, "batch_size"), "drop_remainder": bool(drops)}
        batches = self._then(kind, **arguments)
        specs = iter(batches._handle.stage.specs)

        def stacked(spec: Any) -> TypeSpec:
            found = next(specs)
            return found if isinstance(spec, TensorSpec) else spec.stacked(found.shape[0])

        batches._structure = map_specs(stacked, self._structure)
        return batches

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: Name = None,
    ) -> Dataset:
        """Batches in which each axis is padded to a given size, or to the longest."""
        rows = self.full_class(self._handle, map_specs(as_plain_row, self._structure))
        padding = padding_arguments(rows._structure, padded_shapes, padding_values)
        return rows._batch(batching.PaddedBatchDataset, batch_size, drop_remainder, **padding)

    def ragged_batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        row_splits_dtype: Any = dtypes.int64,
        name: Name = None,
    ) -> Dataset:
        """Batches in which each tensor of varying length becomes a RaggedTensor."""
        rows = map_specs(lambda spec: as_ragged_row(spec, row_splits_dtype), self._structure)
        batches = self._on_batchables(rows, "box")._batch(
            batching.BatchDataset, batch_size, drop_remainder
        )
        return batches._on_batchables(rows, "stack_boxes")

    def sparse_batch(self, batch_size: Any, row_shape: Any, name: Name = None) -> Dataset:
        """Batches of single tensors as SparseTensors, whose rows have the shape `row_shape`."""
        spec = self._structure
        if not isinstance(spec, TensorSpec):
            raise TypeError(f"sparse_batch needs elements that are one tensor, not {spec!r}.")
        boxes = self.map(box_tensors).batch(batch_size)
        return boxes._map_leaves(lambda _, x: dense_boxes_to_sparse(x, spec.dtype, row_shape), spec)

    def unbatch(self, name: Name = None) -> Dataset:
        """The slices of each element along its first axis."""
        boxed = self._on_batchables(self._structure, "split_boxes")
        rows = boxed._then(batching.UnbatchDataset)
        rows._structure = unstacked(boxed._structure)
        return rows._on_batchables(unstacked(self._structure), "unbox")

    def rebatch(self, batch_size: Any, drop_remainder: Any = False, name: Name = None) -> Dataset:
        """The same rows in batches of another size, or of several sizes in turn."""
        return recipes.rebatch(self._dataset, batch_size, bool(drop_remainder))

    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: Any = False,
        name: Name = None,
    ) -> Dataset:
        """Sliding windows. Each has the structure of an element, with a dataset at each leaf."""
        size, specs = integer(size, "size"), filter(None, nest.flatten(self._structure))
        most = size if isinstance(size, int) else math.inf
        bounds = Bounds(most if drop_remainder and most < math.inf else 1, most)
        return self.from_op(
            windows.WindowDataset,
            map_specs(lambda spec: DatasetSpec(spec, bounds=bounds), self._structure),
            source=self,
            size=size,
            shift=size if shift is None else integer(shift, "shift"),
            stride=integer(stride, "stride"),
            drop_remainder=bool(drop_remainder),
            leaf_widths=tuple(len(spec.component_specs) for spec in specs),
        )

    def group_by_window(
        self,
        key_func: Function,
        reduce_func: Function,
        window_size: Any = None,
        window_size_func: Function | None = None,
        name: Name = None,
    ) -> Dataset:
        """Gathers elements by key, and yields `reduce_func(key, window)` as each window fills."""
        labelled = recipes.with_keys_and_sizes(
            self._dataset, key_func, window_size, window_size_func
        )
        most = window_size if type(window_size) is int else math.inf
        if most < 1:
            raise BadArgumentError(f"`window_size` must be at least 1, not {most}.")
        pair = TensorSpec((), dtypes.int64), DatasetSpec(self._structure, bounds=Bounds(1, most))
        groups = self.from_op(windows.GroupByWindowDataset, pair, source=labelled)
        return groups.flat_map(reduce_func)

    bucket_by_sequence_length = recipes.bucket_by_sequence_length
    pack = pack
