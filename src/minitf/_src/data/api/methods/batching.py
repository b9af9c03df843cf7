"""The Dataset methods that gather elements into batches and windows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes, nest
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.data.api import grouping
from minitf._src.data.api.base import DatasetSpec, Function, Name
from minitf._src.data.api.elements import map_specs
from minitf._src.data.api.methods.arguments import unstacked
from minitf._src.data.api.methods.mapping import MappingMethods
from minitf._src.data.api.packing import pack
from minitf._src.data.api.padding import padding_arguments
from minitf._src.data.api.ragged_rows import as_plain_row, as_ragged_row
from minitf._src.data.bounds import Bounds
from minitf._src.data.stages import batching, windows
from minitf._src.data.variants import integer
from minitf._src.ops.composite import box_tensors, dense_boxes_to_sparse
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.hints import BoolLike, IntLike, Nest, Sizes, TensorNest

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class BatchMethods(MappingMethods):
    def batch(
        self,
        batch_size: IntLike,
        drop_remainder: BoolLike = False,
        num_parallel_calls: IntLike | None = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Runs of `batch_size` elements, stacked along a new first axis.

        Args:
            batch_size: How many elements go in a batch.
            drop_remainder: Whether to leave out a last batch that is short, which makes the batch
                size part of the static shape.
            num_parallel_calls: Has no effect, but cannot be 0.
            deterministic: Has no effect: the order is always the same.
            name: Has no effect.

        >>> [x.numpy().tolist() for x in tf.data.Dataset.range(5).batch(2)]
        [[0, 1], [2, 3], [4]]
        """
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
        batch_size: IntLike,
        padded_shapes: Nest[ShapeLike | TensorLike] | None = None,
        padding_values: TensorNest | None = None,
        drop_remainder: BoolLike = False,
        name: Name = None,
    ) -> Dataset:
        """Batches in which each axis is padded to a given size, or to the longest.

        Args:
            batch_size: How many elements go in a batch.
            padded_shapes: A shape for each tensor of an element. None or -1 means the batch's
                longest.
            padding_values: A scalar for each tensor, or one for all. By default, 0 or "".
            drop_remainder: Whether to leave out a last batch that is short.
            name: Has no effect.

        >>> rows = tf.data.Dataset.range(1, 4).map(tf.range)
        >>> [x.numpy().tolist() for x in rows.padded_batch(3, padding_values=np.int64(-1))]
        [[[0, -1, -1], [0, 1, -1], [0, 1, 2]]]
        """
        rows = self.full_class(self._handle, map_specs(as_plain_row, self._structure))
        padding = padding_arguments(rows._structure, padded_shapes, padding_values)
        return rows._batch(batching.PaddedBatchDataset, batch_size, drop_remainder, **padding)

    def ragged_batch(
        self,
        batch_size: IntLike,
        drop_remainder: BoolLike = False,
        row_splits_dtype: DTypeLike = dtypes.int64,
        name: Name = None,
    ) -> Dataset:
        """Batches in which each tensor of varying length becomes a RaggedTensor.

        Args:
            batch_size: How many elements go in a batch.
            drop_remainder: Whether to leave out a last batch that is short.
            row_splits_dtype: `tf.int32` or `tf.int64`, for the offsets of the rows.
            name: Has no effect.

        >>> [x.to_list() for x in tf.data.Dataset.range(1, 4).map(tf.range).ragged_batch(3)]
        [[[0], [0, 1], [0, 1, 2]]]
        """
        rows = map_specs(lambda spec: as_ragged_row(spec, row_splits_dtype), self._structure)
        batches = self._on_batchables(rows, "box")._batch(
            batching.BatchDataset, batch_size, drop_remainder
        )
        return batches._on_batchables(rows, "stack_boxes")

    def sparse_batch(self, batch_size: IntLike, row_shape: Sizes, name: Name = None) -> Dataset:
        """Batches of single tensors as SparseTensors, whose rows have the shape `row_shape`.

        Args:
            batch_size: How many elements go in a batch.
            row_shape: A shape that every element fits in.
            name: Has no effect.

        >>> ds = tf.data.Dataset.range(1, 3).map(lambda n: tf.fill([n], n)).sparse_batch(2, [3])
        >>> tf.sparse.to_dense(ds.get_single_element()).numpy().tolist()
        [[1, 0, 0], [2, 2, 0]]
        """
        spec = self._structure
        if not isinstance(spec, TensorSpec):
            raise TypeError(f"sparse_batch needs elements that are one tensor, not {spec!r}.")
        boxes = self.map(box_tensors).batch(batch_size)
        return boxes._map_leaves(lambda _, x: dense_boxes_to_sparse(x, spec.dtype, row_shape), spec)

    def unbatch(self, name: Name = None) -> Dataset:
        """The slices of each element along its first axis.

        Args:
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.from_tensor_slices([[1, 2], [3, 4]]).unbatch()]
        [1, 2, 3, 4]
        """
        boxed = self._on_batchables(self._structure, "split_boxes")
        rows = boxed._then(batching.UnbatchDataset)
        rows._structure = unstacked(boxed._structure)
        return rows._on_batchables(unstacked(self._structure), "unbox")

    def rebatch(
        self, batch_size: Sizes, drop_remainder: BoolLike = False, name: Name = None
    ) -> Dataset:
        """The same rows in batches of another size, or of several sizes in turn.

        Args:
            batch_size: The new size, or a list of sizes to cycle through.
            drop_remainder: Whether to leave out a last batch that is short.
            name: Has no effect.

        >>> [x.numpy().tolist() for x in tf.data.Dataset.range(6).batch(4).rebatch(3)]
        [[0, 1, 2], [3, 4, 5]]
        """
        return grouping.rebatch(self._dataset, batch_size, bool(drop_remainder))

    def window(
        self,
        size: IntLike,
        shift: IntLike | None = None,
        stride: IntLike = 1,
        drop_remainder: BoolLike = False,
        name: Name = None,
    ) -> Dataset:
        """Sliding windows. Each has the structure of an element, with a dataset at each leaf.

        Args:
            size: How many elements go in a window.
            shift: How far each window starts after the one before. By default, `size`.
            stride: The step between the elements of one window.
            drop_remainder: Whether to leave out the windows that are short.
            name: Has no effect.

        >>> windows = tf.data.Dataset.range(5).window(3, shift=1, drop_remainder=True)
        >>> [[int(x) for x in window] for window in windows]
        [[0, 1, 2], [1, 2, 3], [2, 3, 4]]
        """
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
        window_size: IntLike | None = None,
        window_size_func: Function | None = None,
        name: Name = None,
    ) -> Dataset:
        """Gathers elements by key, and yields `reduce_func(key, window)` as each window fills.

        Args:
            key_func: Takes an element, and returns a scalar int64.
            reduce_func: Takes a key and a dataset of elements with that key, and returns a Dataset.
            window_size: How many elements fill a window.
            window_size_func: Gives that number for a key, in place of `window_size`.
            name: Has no effect.

        >>> ds = tf.data.Dataset.range(6)
        >>> ds = ds.group_by_window(lambda x: x % 2, lambda key, window: window.batch(3), 3)
        >>> [x.numpy().tolist() for x in ds]
        [[0, 2, 4], [1, 3, 5]]
        """
        labelled = grouping.with_keys_and_sizes(
            self._dataset, key_func, window_size, window_size_func
        )
        most = window_size if type(window_size) is int else math.inf
        if most < 1:
            raise BadArgumentError(f"`window_size` must be at least 1, not {most}.")
        pair = TensorSpec((), dtypes.int64), DatasetSpec(self._structure, bounds=Bounds(1, most))
        groups = self.from_op(windows.GroupByWindowDataset, pair, source=labelled)
        return groups.flat_map(reduce_func)

    bucket_by_sequence_length = grouping.bucket_by_sequence_length
    pack = pack
