"""Stages that make elements from nothing, or from arrays. All allow random access."""

import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from minitf._src.core import columns, dtypes, keys, maps
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import OpError
from minitf._src.core.specs import TensorSpec
from minitf._src.data.bounds import ANY_LENGTH, ENDLESS, INT64_MAX, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp, Reading, datasets_in
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.randomness import SeededStage
from minitf._src.graph.tensor import EagerTensor, Tensor


class Source(DatasetOp):
    """The family of stages whose every element can be had at once. Define `gather`."""

    def infer_access(self) -> Access:
        return Access.DIRECT

    def read(self, cursor: Cursor, need: int, room: int) -> Reading:
        stop = min(cursor.position + room, self.bounds.high)
        return self.span(cursor, cursor.position, stop) if stop > cursor.position else END

    def span(self, cursor: Cursor, start: int, stop: int) -> Reading:
        return self.gather(cursor, np.arange(start, stop))

    def gather(self, cursor: Cursor, indices: Array) -> Reading:
        raise NotImplementedError

    def all_failed(self, error: OpError, count: int) -> Chunk:
        return self.failed(error, is_fault=True)[np.zeros(count, np.int64)]


class CounterDataset(Source):
    start_value: int
    step: int
    dtype: DType

    def check(self) -> None:
        if not self.dtype.is_numeric:
            raise ValueError(f"Cannot count in {self.dtype.name}: the dtype must be numeric.")

    def infer_specs(self) -> Sequence[TensorSpec]:
        return (TensorSpec((), self.dtype),)

    def infer_bounds(self) -> Bounds:
        return ENDLESS

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        values = indices if self.step == 1 else indices * self.step
        values = values + self.start_value if self.start_value else values
        return Chunk([values.astype(self.dtype.storage, copy=False)], len(indices))


class RangeDataset(CounterDataset):
    stop: int

    def check(self) -> None:
        super().check()
        if self.step == 0:
            raise ValueError("`step` must not be 0.")

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(max(0, -((self.start_value - self.stop) // self.step)))


def indices_below(length: int | None) -> DatasetOp:
    """0, 1, 2 and so on, for ever if there is no length."""
    if length is None or length > INT64_MAX:
        return CounterDataset(0, 1, dtypes.int64)
    return RangeDataset(0, 1, dtypes.int64, length)


class TensorDataset(Source):
    components: tuple[Tensor, ...]

    @property
    def held(self) -> list[DatasetOp]:
        return datasets_in(self.components)

    def infer_specs(self) -> Sequence[TensorSpec]:
        return [component.spec for component in self.components]

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(1)

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        count = len(indices)
        return Chunk([columns.repeated(each.array, count) for each in self.components], count)


class TensorSliceDataset(TensorDataset):
    def check(self) -> None:
        if not self.components:
            raise ValueError("There must be at least one tensor to slice.")
        if len(lengths := self._lengths()) > 1:
            raise ValueError(f"The tensors to slice must have one length, not {sorted(lengths)}.")

    def _lengths(self) -> set[int]:
        return {component.shape[0] for component in self.components} - {None}

    def infer_specs(self) -> Sequence[TensorSpec]:
        return [component.spec.unstacked() for component in self.components]

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(*lengths) if (lengths := self._lengths()) else ANY_LENGTH

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["_watches"] = self._watches  # From now on, not from the first read.

    @cached_property
    def _watches(self) -> list[maps.Watch]:
        arrays = (each.array for each in self.components if isinstance(each, EagerTensor))
        return [maps.Watch(array) for array in arrays if maps.map_behind(array) is not None]

    @property
    def stamps(self) -> list[tuple[str, int]]:
        return [
            (str(watch.mapped.filename), zlib.crc32(maps.sample(watch.array).tobytes()))
            for watch in self._watches
        ]

    def span(self, cursor: Cursor, start: int, stop: int) -> Chunk:
        if self._watches:  # No view of a file goes out, since the file may change under it.
            return self.gather(cursor, np.arange(start, stop))
        return Chunk([each.array[start:stop] for each in self.components], stop - start)

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        try:
            for watch in self._watches:
                watch.check()
        except OpError as error:
            return self.all_failed(error, len(indices))
        return Chunk([_taken(each.array, indices) for each in self.components], len(indices))


def _taken(array: Array, indices: Array) -> Array:
    """`take` is quicker, but first copies all of an array that is not contiguous."""
    is_plain = array.flags.c_contiguous and array.flags.aligned
    return array.take(indices, 0) if is_plain else np.ascontiguousarray(array[indices])


class ChunkDataset(Source):
    """Elements that another stage has made already, as a window's are."""

    chunk: Chunk
    output_specs: tuple[TensorSpec, ...]

    @property
    def nbytes(self) -> int:
        return self.chunk.nbytes

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(len(self.chunk))

    def span(self, cursor: Cursor, start: int, stop: int) -> Chunk:
        return self.chunk[start:stop]

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        return self.chunk[indices]


class ListDataset(Source):
    """Elements given one by one, whose shapes may differ. `tensors` has each one's in turn."""

    tensors: tuple[Tensor, ...]
    output_specs: tuple[TensorSpec, ...]

    @property
    def held(self) -> list[DatasetOp]:
        return datasets_in(self.tensors)

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    def infer_bounds(self) -> Bounds:
        return Bounds.exactly(len(self.tensors) // len(self.specs))

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        width = len(self.specs)
        elements = (self.tensors[start : start + width] for start in (indices * width).tolist())
        return Chunk.of_rows([[tensor.array for tensor in element] for element in elements])


class RandomDataset(SeededStage, Source):
    """Endless integers from 0 to 2**32 - 1."""

    def infer_specs(self) -> Sequence[TensorSpec]:
        return (TensorSpec((), dtypes.int64),)

    def infer_bounds(self) -> Bounds:
        return ENDLESS

    def gather(self, cursor: Cursor, indices: Array) -> Chunk:
        words = keys.fold(self.word(cursor), indices)
        return Chunk([(words >> np.uint64(32)).astype(np.int64)], len(indices))
