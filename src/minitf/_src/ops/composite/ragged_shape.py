"""`tf.shape` of a ragged tensor, and the functions that give a tensor such a shape."""

from collections.abc import Sequence
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.dtypes import as_dtype
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays
from minitf._src.ops.casting import cast
from minitf._src.ops.composite.nested import shared_splits
from minitf._src.ops.composite.ragged import RaggedTensor, as_operand
from minitf._src.ops.composite.row_partition import RowPartition
from minitf._src.ops.composite.rows import axis_of
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.dispatch import HasValues, stands_in
from minitf._src.ops.math.assertions import check


class DynamicRaggedShape(HasValues):
    """The rows of a ragged tensor without its values, and the size of any axis but ragged ones."""

    advice = "Index it for the size of an axis, or use .bounding_shape()."

    def __init__(
        self, row_partitions: Sequence[RowPartition], inner_shape: Any, dtype: Any = None
    ) -> None:
        """The partitions go outermost first, and `inner_shape` is that of the flat values."""
        if not row_partitions:
            raise ValueError("A shape with no ragged axis is a vector of sizes: use that.")
        model: Any = arrays.broadcast_to(False, inner_shape)
        for partition in reversed(row_partitions):
            model = partition.around(model)
        self._ragged: RaggedTensor = model
        self.dtype = as_dtype(dtype or row_partitions[0].dtype)

    @classmethod
    def from_tensor(cls, t: RaggedTensor, dtype: Any = None) -> Self:
        """The shape of a ragged tensor."""
        if not isinstance(t, RaggedTensor):
            raise TypeError("Expected a RaggedTensor. For a dense tensor, use tf.shape.")
        made = cls.__new__(cls)
        made._ragged, made.dtype = t, as_dtype(dtype or t.row_splits.dtype)
        return made

    @classmethod
    def from_lengths(
        cls, lengths: Sequence[Any], num_row_partitions: int | None = None, dtype: Any = None
    ) -> Self:
        """From a size for each uniform axis, and a tuple of row lengths for each ragged one."""
        ragged = [axis for axis, each in enumerate(lengths) if isinstance(each, tuple)]
        depth = max(ragged, default=0) if num_row_partitions is None else num_row_partitions
        if 0 in ragged or not max([1, *ragged]) <= depth < len(lengths):
            raise ValueError(f"{lengths} is no shape with {depth or 'any'} partitions into rows.")
        count, partitions = lengths[0], []
        for each in lengths[1 : depth + 1]:
            if not isinstance(each, tuple):
                values = arrays.broadcast_to(False, [count * each])
                partitions.append(
                    RowPartition(RaggedTensor.from_uniform_row_length(values, each, count))
                )
            elif len(each) == count:
                partitions.append(RowPartition.from_row_lengths(each))
            else:
                raise ValueError(f"There are {count} rows, but lengths for {len(each)}: {each}.")
            count = sum(each) if isinstance(each, tuple) else count * each
        return cls(partitions, [count, *lengths[depth + 1 :]], dtype)

    @property
    def row_partitions(self) -> tuple[RowPartition, ...]:
        return tuple(RowPartition(level, self.dtype) for level in self._ragged._levels)

    def static_lengths(self) -> list[Any]:
        """What `from_lengths` takes, with None for what is not known while tracing."""
        lengths: list[Any] = list(self._ragged.shape)
        for axis, level in enumerate(self._ragged._levels, 1):
            if level.uniform_row_length is None:
                splits = static_value(level.row_splits)
                lengths[axis] = None if splits is None else (*(splits[1:] - splits[:-1]).tolist(),)
        return lengths

    @property
    def rank(self) -> int | None:
        return self._ragged.shape.rank

    @property
    def num_row_partitions(self) -> int:
        return self._ragged.ragged_rank

    @property
    def inner_shape(self) -> Tensor:
        """The shape of the flat values."""
        return arrays.shape(self._ragged.flat_values, self.dtype)

    def __getitem__(self, axis: int | slice) -> Tensor:
        if isinstance(axis, slice):
            return arrays.stack([self[each] for each in range(len(self._ragged.shape))[axis]])
        axis = axis_of(self._ragged, axis)
        if axis > 1:
            return arrays.shape(self._ragged.values, self.dtype)[axis - 1]
        size = self._ragged.uniform_row_length if axis else self._ragged.nrows()
        if size is None:
            raise ValueError("That axis is ragged: use .row_lengths() or .bounding_shape().")
        return cast(size, self.dtype)

    def __repr__(self) -> str:
        lengths, count = self.static_lengths(), self.num_row_partitions
        return f"<DynamicRaggedShape lengths={lengths} num_row_partitions={count}>"

    def around(self, flat_values: Tensor) -> RaggedTensor:
        """Those values in these rows."""
        return self._ragged.with_flat_values(flat_values).with_row_splits_dtype(self.dtype)


@stands_in(RaggedTensor, arrays.shape)
def shape(input: RaggedTensor, out_type: Any = None, name: str | None = None) -> DynamicRaggedShape:
    return DynamicRaggedShape.from_tensor(input, out_type or dtypes.int32)


@stands_in(DynamicRaggedShape, arrays.fill)
def fill(
    dims: DynamicRaggedShape, value: Any, name: Any = None, layout: None = None
) -> RaggedTensor:
    return dims.around(arrays.fill(dims.inner_shape, value, name, layout))


@stands_in(RaggedTensor, arrays.reshape)
@stands_in(DynamicRaggedShape, arrays.reshape)
def reshape(tensor: Any, shape: Any, name: str | None = None) -> Any:
    values = tensor.flat_values if isinstance(tensor, RaggedTensor) else tensor
    if isinstance(shape, DynamicRaggedShape):
        return shape.around(arrays.reshape(values, shape.inner_shape))
    return arrays.reshape(values, convert_to_tensor(shape))


@stands_in(RaggedTensor, arrays.broadcast_to)
@stands_in(DynamicRaggedShape, arrays.broadcast_to)
def broadcast_to(input: Any, shape: Any, name: str | None = None) -> RaggedTensor:
    if not isinstance(shape, DynamicRaggedShape):
        raise TypeError("A RaggedTensor broadcasts only to `tf.shape` of another.")

    def spread(values: Tensor, like: Tensor) -> Tensor:
        return arrays.broadcast_to(values, arrays.shape(like))

    model = fill(shape, False)
    result = model.map_values(spread, (as_operand(input), model))
    if result.shape.rank != model.shape.rank:
        raise ValueError(f"Cannot broadcast to {model.shape}, which has too few axes.")
    # Elementwise ops let either operand grow, but here the shape may not.
    shared_splits([model, result])
    sizes = arrays.size(model), arrays.size(result)
    check(sizes[0] == sizes[1], ["Cannot broadcast", sizes[1], "items to a shape of", sizes[0]])
    return result
