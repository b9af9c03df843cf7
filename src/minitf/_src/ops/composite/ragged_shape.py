"""`tf.shape` of a ragged tensor, and the functions that give a tensor such a shape."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.dtypes import as_dtype
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays
from minitf._src.ops.casting import cast
from minitf._src.ops.composite.nested import shared_splits
from minitf._src.ops.composite.ragged import RaggedTensor, as_operand
from minitf._src.ops.composite.rows import axis_of
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.dispatch import HasValues, stands_in
from minitf._src.ops.math.assertions import check


@stands_in(RaggedTensor, arrays.shape)
class RaggedShape(HasValues):
    """The rows of a ragged tensor without its values, and the size of any axis but ragged ones."""

    advice = "Index it for the size of an axis, or use .bounding_shape()."

    def __init__(self, input: RaggedTensor, out_type: Any = None, name: str | None = None) -> None:
        self._ragged, self.dtype = input, as_dtype(out_type or dtypes.int32)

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
        return f"<ragged shape {self._ragged.shape}>"

    def around(self, flat_values: Tensor) -> RaggedTensor:
        """Those values in these rows."""
        return self._ragged.with_flat_values(flat_values).with_row_splits_dtype(self.dtype)


@stands_in(RaggedShape, arrays.fill)
def fill(dims: RaggedShape, value: Any, name: Any = None, layout: None = None) -> RaggedTensor:
    return dims.around(arrays.fill(dims.inner_shape, value, name, layout))


@stands_in(RaggedTensor, arrays.reshape)
@stands_in(RaggedShape, arrays.reshape)
def reshape(tensor: Any, shape: Any, name: str | None = None) -> Any:
    values = tensor.flat_values if isinstance(tensor, RaggedTensor) else tensor
    if isinstance(shape, RaggedShape):
        return shape.around(arrays.reshape(values, shape.inner_shape))
    return arrays.reshape(values, convert_to_tensor(shape))


@stands_in(RaggedTensor, arrays.broadcast_to)
@stands_in(RaggedShape, arrays.broadcast_to)
def broadcast_to(input: Any, shape: Any, name: str | None = None) -> RaggedTensor:
    if not isinstance(shape, RaggedShape):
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
