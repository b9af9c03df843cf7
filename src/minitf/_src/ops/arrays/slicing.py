"""`x[...]`."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, OneOf, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Operand, Tensor, static_value
from minitf._src.ops.arrays.masking import boolean_mask
from minitf._src.ops.arrays.varying import Varying
from minitf._src.ops.arrays.windows import cut_windows
from minitf._src.ops.batching import all_batched
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.movement import Movement
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value, as_index

# A key is plain data. Each entry is an index, a (start, stop, step), None for a new axis, or REST.
REST = "..."
INPUT = "?"  # In place of an index or a bound: the value of the op's next input.
WHOLE = (None, None, None)


@dataclass(frozen=True)
class StridedSlice(Varying, Movement):
    key: tuple[Any, ...]

    def _numpy_key(self, values: tuple[Any, ...] = ()) -> tuple[Any, ...]:
        key = _filled(self.key, map(operator.index, values)) if values else self.key
        entries = [slice(*e) if type(e) is tuple else ... if e == REST else e for e in key]
        return tuple(entries) if REST in key else (*entries, ...)  # So a scalar stays an array.

    def _spelled_out(self, rank: int) -> list[Any]:
        """The key with an entry for every axis."""
        key = list(self.key) if REST in self.key else [*self.key, REST]
        unnamed = rank - sum(entry not in (None, REST) for entry in key)
        if unnamed < 0:
            raise ValueError(f"Too many indices for a tensor of rank {rank}.")
        place = key.index(REST)
        return key[:place] + [WHOLE] * unnamed + key[place + 1 :]

    def kernel(self, x: Array, *values: Array) -> Array:
        return x[self._numpy_key(values)]

    def infer(self, x: Tensor, *values: Tensor) -> TensorSpec:
        if x.shape.rank is None:
            return x.spec
        dims: list[int | None] = []
        sizes = iter(x.shape)
        for entry in self._spelled_out(x.shape.rank):
            size = 1 if entry is None else next(sizes)
            if entry is None:
                dims.append(1)
            elif type(entry) is tuple:
                is_known = size is not None and INPUT not in entry
                dims.append(len(range(size)[slice(*entry)]) if is_known else None)
            elif entry != INPUT and size is not None and not -size <= entry < size:
                raise ValueError(f"Index {entry} is out of bounds for an axis of size {size}.")
        return TensorSpec(dims, x.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Tensor:
        if not any(batched[1:]) and inputs[0].shape[1:].is_fully_defined():
            return StridedSlice((WHOLE, *self.key))(*inputs)
        return super().batch(batched, *inputs)

    def stacked_kernel(self, x: Array, *values: Array) -> Any:
        if not values:
            return x[(slice(None), *self._numpy_key())]
        if x.dtype.kind == "V" or any(value.ndim != 1 for value in values):
            return NotImplemented
        # The fixed entries make a view. The others are windows in it, of size 1 for an index.
        fixed: list[Any] = []
        moving, indexed = {}, []
        offsets = (value.astype(np.int64) for value in values)
        for entry in _filled(tuple(self._spelled_out(x.ndim - 1)), offsets):
            if isinstance(entry, np.ndarray) or _has_array(entry):
                moving[sum(type(each) is not int for each in fixed)] = entry
                entry = WHOLE
            fixed.append(slice(*entry) if type(entry) is tuple else entry)
        view = x[(slice(None), *fixed)]
        sizes, starts = list(view.shape[1:]), {}
        for axis, entry in moving.items():
            if (window := _window(entry, sizes[axis])) is None:
                return NotImplemented
            starts[axis], sizes[axis] = window
            indexed += [] if type(entry) is tuple else [axis + 1]
        return cut_windows(view, sizes, starts).squeeze(tuple(indexed))

    def uneven_kernel(self, *inputs: Array) -> Array:
        x, *values = inputs
        rows = columns.to_rows(x)
        if not values:
            key = self._numpy_key()
            return columns.from_rows([row[key] for row in rows])
        if any(value.ndim != 1 or columns.is_uneven(value) for value in values):
            return super().uneven_kernel(*inputs)
        bounds = list(zip(*(value.tolist() for value in values), strict=True))
        keys = {each: self._numpy_key(each) for each in set(bounds)}
        return columns.from_rows([row[keys[each]] for row, each in zip(rows, bounds, strict=True)])

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, *values: Tensor) -> Gradients:
        return StridedSliceGrad(self.key)(dy, x, *values), *[None] * len(values)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x, scalar = draw.spec(), TensorSpec((), draw.choice(dtypes.INDICES))
        key: list[Any] = []
        values: list[Any] = []
        for size in x.shape[: draw.integer(0, len(x.shape))]:
            key += [None] * (draw.integer(0, 4) == 4)
            bounds = [draw.choice([None, INPUT, 1, -1, 20]) for _ in range(2)]
            span = (*bounds, draw.choice([None, 1, -1, 2]))
            indices = [INPUT, draw.integer(-size, size - 1)] if size else []
            key.append(draw.choice([span, span, *indices]))
            if key[-1] == INPUT:
                values.append(Within(scalar, -size, size - 1))
            elif key[-1] is span:
                same = OneOf(scalar, [draw.integer(-3, 3)])
                values += [draw.choice([same, Within(scalar, -3, 3)])] * bounds.count(INPUT)
        return cls((*key, *draw.choice([(), (REST,), (REST, None)]))), x, *values

    def native(self, b: Builder, x: Value, *values: Value) -> Value:
        key = _filled(self.key, (as_index(value.with_shape([]).at()) for value in values))
        return x[
            tuple(slice(*e) if type(e) is tuple else ... if type(e) is str else e for e in key)
        ]


@dataclass(frozen=True)
class StridedSliceGrad(Op):
    """Zeros in the shape of `like`, with `part` where slicing by the key would read."""

    key: tuple[Any, ...]
    allocates = True

    def kernel(self, part: Array, like: Array, *values: Array) -> Array:
        whole = np.zeros(like.shape, part.dtype)
        StridedSlice(self.key).kernel(whole, *values)[...] = part
        return whole

    def infer(self, part: Tensor, like: Tensor, *values: Tensor) -> TensorSpec:
        return TensorSpec(like.shape, part.dtype)

    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        part, like = all_batched(batched, inputs)[:2]
        if not any(batched[2:]):
            return StridedSliceGrad((WHOLE, *self.key))(part, like, *inputs[2:])
        return NotImplemented

    def gradient(self, dy: Tensor, y: Tensor, *inputs: Tensor) -> Gradients:
        return StridedSlice(self.key)(dy, *inputs[2:]), *[None] * (len(inputs) - 1)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        rest, dtype = draw.shape(max_rank=2), draw.choice(dtypes.FLOATS)
        part, like = TensorSpec([2, *rest], dtype), TensorSpec([3, 4, *rest], dtype)
        return (
            cls((INPUT, (None, None, -2))),
            part,
            like,
            Within(TensorSpec((), dtypes.int32), -3, 2),
        )


def _filled(key: tuple[Any, ...], values: Iterator[Any]) -> tuple[Any, ...]:
    return tuple(
        [_filled(e, values) if type(e) is tuple else next(values) if e == INPUT else e for e in key]
    )


def _has_array(entry: Any) -> bool:
    return type(entry) is tuple and any(isinstance(bound, np.ndarray) for bound in entry)


def _window(entry: Any, size: int) -> tuple[Array, int] | None:
    """Each row's start, and the length that all rows share. None if they need a loop."""
    if type(entry) is not tuple:
        return (entry, 1) if -size <= entry.min() and entry.max() < size else None
    start, stop, step = entry
    if isinstance(step, np.ndarray) or step not in (None, 1):
        return None
    start, stop = (
        np.minimum(np.maximum(bound + size * (bound < 0), 0), size)
        for bound in (0 if start is None else start, size if stop is None else stop)
    )
    lengths = np.maximum(stop - start, 0)
    return (start, int(lengths[0])) if (lengths == lengths[0]).all() else None


def getitem(tensor: Any, key: Any) -> Tensor:
    """`tensor[key]`, for integers, slices, `tf.newaxis` and `...`, or for one boolean mask."""
    x = convert_to_tensor(tensor)
    if type(key) is int:
        return StridedSlice((key,))(x)
    if isinstance(key, (Operand, np.ndarray, bool)) and convert_to_tensor(key).dtype.is_bool:
        return boolean_mask(x, key)
    values: list[Tensor] = []
    entries: list[Any] = []
    for entry in key if isinstance(key, (tuple, list)) else (key,):
        if isinstance(entry, slice):
            bounds = entry.start, entry.stop, entry.step
            entries.append(tuple([_plain(bound, values) for bound in bounds]))
            if entries[-1][2] == 0:
                raise bad_value("A slice's step cannot be 0.")
        else:
            entries.append(REST if entry is ... else _plain(entry, values))
    if entries.count(REST) > 1:
        raise bad_value("An index can have only one `...`.")
    return StridedSlice(tuple(entries))(x, *values)


def _plain(index: Any, values: list[Tensor]) -> Any:
    """An index or a bound as it stands in a key. One known only later is added to `values`."""
    if index is None or type(index) is int:
        return index
    tensor = (
        convert_to_tensor(index) if isinstance(index, Operand | np.ndarray | np.integer) else None
    )
    if tensor is None or not tensor.dtype.is_integer or tensor.shape.rank not in (0, None):
        raise TypeError(
            "Only integers, slices, `...`, tf.newaxis and scalar integer tensors are valid "
            f"indices, not {index!r}. Use tf.gather to pick several."
        )
    if (known := static_value(tensor)) is not None:
        return known.item()
    values.append(tensor)
    return INPUT
