"""`NestedRows`: what a ragged tensor is made of, and what can be read from that."""

from __future__ import annotations

from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.shapes import TensorShape, resolve_axis
from minitf._src.graph.tensor import Operand, Tensor, static_value
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, static_int
from minitf._src.ops.dispatch import HasValues
from minitf._src.ops.hints import Axes


class NestedRows(Operand, HasValues):
    """Row i is `values[row_splits[i]:row_splits[i + 1]]`, and the values may be ragged in turn.

    So an op is written for one level, and calls a `tf` function on the values. If they are
    ragged, that comes back to the same rule.
    """

    advice = "Call .to_tensor() first, or use tf.ragged.map_flat_values."

    def __init__(self, values: Any, row_splits: Tensor, width: int | Tensor | None = None) -> None:
        """Takes its arguments on trust. The `from_` methods convert and check theirs."""
        if isinstance(values, NestedRows) and values.row_splits.dtype is not row_splits.dtype:
            values = values.with_row_splits_dtype(row_splits.dtype)
        if isinstance(width, Tensor) and (known := static_value(width)) is not None:
            width = int(known)
        self.values: Any = values
        self.row_splits: Tensor = row_splits
        self._width = width  # The length of every row, if the axis is uniform.

    @property
    def _levels(self) -> list[Self]:
        """This tensor, its values, and theirs, as long as they are ragged."""
        levels: list[Any] = [self]
        while isinstance(levels[-1].values, NestedRows):
            levels.append(levels[-1].values)
        return levels

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        """The static shape, with None for each ragged axis."""
        width = int(self._width) if isinstance(self._width, int) else None
        return TensorShape([partitions.row_count(self.row_splits), width]) + self.values.shape[1:]

    def get_shape(self) -> TensorShape:
        return self.shape

    @property
    def ragged_rank(self) -> int:
        """How many times the flat values are cut into rows."""
        return len(self._levels)

    @property
    def flat_values(self) -> Tensor:
        """The innermost values, which are dense."""
        return self._levels[-1].values

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        """The row splits of each level, outermost first."""
        return tuple(level.row_splits for level in self._levels)

    @property
    def components(self) -> tuple[Tensor, ...]:
        return self.flat_values, *self.nested_row_splits

    @property
    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, or None if the second axis is ragged."""
        if self._width is None:
            return None
        if isinstance(self._width, int):
            return convert_to_tensor(int(self._width), self.row_splits.dtype)
        return cast(self._width, self.row_splits.dtype)

    def nrows(self, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
        """The size of the first axis."""
        return arrays.shape(self.row_splits, out_type or self.row_splits.dtype)[0] - 1

    def row_starts(self, name: str | None = None) -> Tensor:
        """Where in the values each row starts."""
        return self.row_splits[:-1]

    def row_limits(self, name: str | None = None) -> Tensor:
        """Where in the values each row ends."""
        return self.row_splits[1:]

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        """The length of each slice along the axis, in the shape of the axes before it."""
        axis = resolve_axis(axis, len(self.shape)) if axis not in (0, 1) else axis
        if axis == 0:
            return self.nrows()
        if axis == 1:
            return self.row_splits[1:] - self.row_splits[:-1]
        if isinstance(self.values, NestedRows):
            return self.with_values(self.values.row_lengths(axis - 1))
        sizes = arrays.shape(self.values, self.row_splits.dtype)
        return self.with_values(arrays.fill(sizes[: axis - 1], sizes[axis - 1]))

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        """The row lengths of each level, outermost first."""
        return tuple(level.row_lengths() for level in self._levels)

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row of each value."""
        return partitions.RowIds().apply(self.row_splits)[0]

    def nested_value_rowids(self, name: str | None = None) -> tuple[Tensor, ...]:
        """The row of each value at each level, outermost first."""
        return tuple(level.value_rowids() for level in self._levels)

    def bounding_shape(
        self, axis: Axes | None = None, name: str | None = None, out_type: DTypeLike | None = None
    ) -> Tensor:
        """The shape of the smallest dense tensor that holds it, or its size along `axis`."""
        outer = arrays.stack([self.nrows(), *(level._longest() for level in self._levels)])
        sizes = arrays.concat([outer, arrays.shape(self.flat_values, outer.dtype)[1:]], 0)
        return cast(sizes if axis is None else arrays.gather(sizes, axis), out_type or outer.dtype)

    def _longest(self) -> Any:
        if self._is_declared_uniform:
            return self.uniform_row_length
        return math.maximum(math.reduce_max(self.row_lengths()), 0)

    @property
    def _is_declared_uniform(self) -> bool:
        return self._width is not None and not isinstance(self._width, IncidentalWidth)

    def with_values(self, new_values: TensorLike) -> Self:
        """Other values, dense or ragged, in the same rows."""
        values = as_values(new_values)
        if values.shape[0] is not None:
            values.shape[:1].assert_is_compatible_with(self.values.shape[:1])
        return type(self)(values, self.row_splits, self._width)

    def with_flat_values(self, new_values: TensorLike) -> Self:
        """Other innermost values in the same rows."""
        is_nested = isinstance(self.values, NestedRows)
        return self.with_values(
            self.values.with_flat_values(new_values) if is_nested else new_values
        )

    def with_row_splits_dtype(self, dtype: DTypeLike) -> Self:
        """The same tensor, with int32 or int64 row splits."""
        if as_dtype(dtype) not in dtypes.INDICES:
            raise ValueError(f"Row splits must be int32 or int64, not {as_dtype(dtype).name}.")
        return type(self)(self.values, cast(self.row_splits, dtype), self._width)

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Any:
        """The axes from `outer_axis` to `inner_axis`, both included, as one."""
        rank = len(self.shape)
        first = resolve_axis(static_int(outer_axis, "outer_axis"), rank)
        last = resolve_axis(static_int(inner_axis, "inner_axis"), rank)
        if first > last:
            raise ValueError(f"outer_axis ({outer_axis}) must not be after inner_axis ({last}).")
        return merged(self, first, last)


class IncidentalWidth(int):
    """The width of a dense tensor that was cut into rows once.

    Specs leave it out, so that a loop may change it, and a saved pipeline does not depend on it.
    """


def merged(x: Any, first: int, last: int) -> Any:
    """A dense or ragged tensor with the axes from `first` to `last` as one."""
    if first == last:
        return x
    if not isinstance(x, NestedRows):
        if (first, last) == (0, len(x.shape) - 1):
            return arrays.reshape(x, [-1])
        sizes = arrays.shape(x, dtypes.int64)
        size = math.reduce_prod(sizes[first : last + 1], keepdims=True)
        joined = arrays.reshape(x, arrays.concat([sizes[:first], size, sizes[last + 1 :]], 0))
        known = [*x.shape[:first], x.shape[first : last + 1].num_elements(), *x.shape[last + 1 :]]
        return arrays.ensure_shape(joined, known)
    if first == 0:
        return merged(x.values, 0, last - 1)
    if first > 1:
        return x.with_values(merged(x.values, first - 1, last - 1))
    if isinstance(x.values, NestedRows):
        values, splits = x.values.values, arrays.gather(x.values.row_splits, x.row_splits)
    else:
        values = merged(x.values, 0, 1)
        splits = x.row_splits * arrays.shape(x.values, x.row_splits.dtype)[1]
    return merged(type(x)(values, splits, x.shape[1:3].num_elements()), 1, last - 1)


def as_values(values: Any) -> Any:
    """What a ragged tensor can cut into rows."""
    if isinstance(values, NestedRows):
        return values
    tensor = convert_to_tensor(values)
    tensor.shape.with_rank_at_least(1)
    return tensor


def height(x: Any, dtype: DType = dtypes.int64) -> Tensor:
    """The size of a dense or ragged tensor's first axis."""
    return x.nrows(dtype) if isinstance(x, NestedRows) else arrays.shape(x, dtype)[0]


def shared_splits(tensors: Any) -> Tensor:
    """The outermost row splits, which all the tensors must have."""
    splits = tensors[0].row_splits
    for other in tensors[1:]:
        if other.row_splits is not tensors[0].row_splits:
            splits = partitions.CheckSameRows()(splits, other.row_splits)
    return splits


def shared_rows(tensors: Any) -> Any:
    """The first tensor, checked to have the outermost rows of the others."""
    return type(tensors[0])(tensors[0].values, shared_splits(tensors), tensors[0]._width)
