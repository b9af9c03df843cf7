"""`tf.TensorArray`: a list of tensors that a traced loop can fill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.savable import Savable
from minitf._src.core.shapes import TensorShape, as_shape
from minitf._src.core.specs import VARIANT, CompositeTensor, TensorSpec, TypeSpec
from minitf._src.functions.looping import loop
from minitf._src.graph.scope import executing_eagerly
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays, lists, math
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_indices, convert_to_tensor
from minitf._src.ops.hints import IntLike


@dataclass(frozen=True)
class TensorArraySpec(TypeSpec, Savable):
    """Describes a TensorArray."""

    element_shape: TensorShape = None  # type: ignore[assignment]  # What writes have shown so far.
    dtype: DType = dtypes.float32
    dynamic_size: bool = False
    infer_shape: bool = True
    size: int | None = None

    def __post_init__(self) -> None:
        vars(self).update(element_shape=as_shape(self.element_shape), dtype=as_dtype(self.dtype))

    @classmethod
    def from_value(cls, value: "TensorArray") -> "TensorArraySpec":
        return value.spec

    @property
    def component_specs(self) -> Sequence[TensorSpec]:
        return (VARIANT,)

    def from_components(self, components: Sequence[Tensor]) -> "TensorArray":
        array = TensorArray.__new__(TensorArray)
        array._spec, array._items = self, components[0]
        return array

    def is_compatible_with(  # type: ignore[override]
        self, other: Any = None, spec_or_value: Any = None
    ) -> bool:
        """Whether some TensorArray could fit both. The argument goes by either name."""
        return super().is_compatible_with(spec_or_value if other is None else other)

    def join(self, other: TypeSpec) -> Self | None:
        """All items have one shape, so a write on any path tells it."""
        if not isinstance(other, TensorArraySpec) or other.dtype is not self.dtype:
            return None
        if not self.element_shape.is_compatible_with(other.element_shape):
            return None
        shape = self.element_shape.merge_with(other.element_shape)
        size = self.size if self.size == other.size else None
        return replace(self, element_shape=shape, size=size)


class TensorArray(CompositeTensor):
    """A list of tensors for traced loops. `write` returns the changed array: keep that.

    Args:
        dtype: The items' dtype.
        size: How many places it starts with.
        dynamic_size: Whether writing past the end makes it grow.
        clear_after_read: Has no effect: an item can be read again.
        tensor_array_name: Has no effect.
        handle: Must be None.
        flow: Must be None.
        infer_shape: Whether all items must have the same shape.
        element_shape: What is known of the items' shape.
        colocate_with_first_write_call: Has no effect.
        name: Has no effect.

    >>> squares = tf.TensorArray(tf.int32, size=3)
    >>> for i in tf.range(3):
    ...     squares = squares.write(i, i * i)
    >>> squares.stack().numpy().tolist()
    [0, 1, 4]
    """

    _last_shape = TensorShape(None)
    _is_mixed = False  # Whether it is known to have been given items of different shapes.

    def __init__(
        self,
        dtype: DTypeLike,
        size: IntLike | None = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Any = None,
        flow: Any = None,
        infer_shape: bool = True,
        element_shape: ShapeLike = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if isinstance(handle, bool):  # These two places once held the next two arguments.
            infer_shape, handle = handle, None
            element_shape, flow = element_shape if flow is None else flow, None
        refuse_arguments("tf.TensorArray", handle=handle is not None, flow=flow is not None)
        count = convert_indices("TensorArray", 0 if size is None else size)
        known = None if dynamic_size else static_value(count)
        self._items = lists.TensorListReserve()(count)
        self._spec = TensorArraySpec(
            as_shape(element_shape),
            as_dtype(dtype),
            bool(dynamic_size),
            infer_shape,
            None if known is None else int(known),
        )

    @property
    def spec(self) -> TensorArraySpec:
        return self._spec

    @property
    def components(self) -> Sequence[Tensor]:
        return (self._items,)

    @property
    def dtype(self) -> DType:
        return self._spec.dtype

    @property
    def element_shape(self) -> TensorShape:
        return self._spec.element_shape

    @property
    def dynamic_size(self) -> bool:
        return self._spec.dynamic_size

    def _holding(self, items: Tensor, shape: TensorShape, size: int | None) -> "TensorArray":
        if not self.element_shape.is_compatible_with(shape):
            raise ValueError(
                f"Cannot write the shape {shape} to a TensorArray of {self.element_shape}. "
                "Pass infer_shape=False for items that differ."
            )
        known = self.element_shape.merge_with(shape if self._spec.infer_shape else None)
        changed = replace(self._spec, element_shape=known, size=size).from_components([items])
        changed._last_shape = shape
        changed._is_mixed = self._is_mixed or not shape.is_compatible_with(self._last_shape)
        # TensorFlow's eager array changes in place, and programs rely on it.
        if executing_eagerly():
            vars(self).update(vars(changed))
        return changed

    def write(self, index: Any, value: Any, name: str | None = None) -> "TensorArray":
        """The array with an item set."""
        item, place = convert_to_tensor(value, self.dtype), convert_indices("write", index)
        items = lists.TensorListSetItem(self.dynamic_size)(self._items, place, item)
        return self._holding(items, item.shape, self._spec.size)

    def unstack(self, value: Any, name: str | None = None) -> "TensorArray":
        """The array of the tensor's rows."""
        rows = convert_to_tensor(value, self.dtype)
        size = None if self.dynamic_size else rows.shape[0]
        return self._holding(lists.TensorListFromTensor()(rows), rows.shape[1:], size)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> "TensorArray":
        """The array with the tensor's rows set at the indices."""
        rows, places = convert_to_tensor(value, self.dtype), convert_indices("scatter", indices)
        if not places.shape[:1].is_compatible_with(rows.shape[:1]):
            raise BadArgumentError(f"There are {len(places)} indices for {len(rows)} rows.")
        if places.shape[0] is None:
            return self._write_each(arrays.size(places), lambda i: (places[i], rows[i]))
        array = self
        for row, index in enumerate(places):
            array = array.write(index, rows[row])
        return array

    def split(self, value: Any, lengths: Any, name: str | None = None) -> "TensorArray":
        """The array of consecutive runs of the tensor's rows: the opposite of `concat`."""
        rows = convert_to_tensor(value, self.dtype)
        sizes = cast(convert_indices("split", lengths), dtypes.int32)
        adds_up = math.reduce_all(sizes >= 0) & (math.reduce_sum(sizes) == arrays.shape(rows)[0])
        math.Assert(adds_up, ["`lengths` must add up to the number of rows, but are", sizes])
        ends = math.cumsum(sizes)
        if executing_eagerly():  # The runs may differ in length.
            self._spec = replace(self._spec, infer_shape=False)
        return self._write_each(
            arrays.size(sizes), lambda i: (i, rows[ends[i] - sizes[i] : ends[i]])
        )

    def _write_each(self, count: Tensor, index_and_item: Callable[[Any], Any]) -> "TensorArray":
        def step(i: Any, array: TensorArray) -> Any:
            return i + 1, array.write(*index_and_item(i))

        if not executing_eagerly():
            return loop(lambda i, _: i < count, step, {"i": 0, "array": self})[1]
        for i in range(count):
            self.write(*index_and_item(i))
        return self

    def identity(self) -> "TensorArray":
        """The same array."""
        return self

    def mark_used(self) -> None:
        """Accepted. An array that is never used draws no warning here."""

    def close(self, name: str | None = None) -> None:
        """Accepted. An array is freed with its last reference."""

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """One item."""
        op = lists.TensorListGetItem(TensorSpec(self.element_shape, self.dtype))
        return op(self._items, convert_indices("read", index))

    def stack(self, name: str | None = None) -> Tensor:
        """The items along a new first axis."""
        spec = TensorSpec(self.element_shape, self.dtype).stacked(self._spec.size)
        return lists.TensorListStack(spec)(self._items)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """Some of the items, stacked."""
        if self._is_mixed and (places := convert_indices("gather", indices)).shape[0]:
            return arrays.stack(list(map(self.read, places)))
        return arrays.gather(self.stack(), indices)

    def concat(self, name: str | None = None) -> Tensor:
        """The items joined along their first axis."""
        spec = TensorSpec(self.element_shape[1:], self.dtype).stacked()
        return lists.TensorListConcat(spec, self.element_shape[0])(self._items)

    def size(self, name: str | None = None) -> Tensor:
        """The number of items."""
        if self._spec.size is not None:
            return convert_to_tensor(self._spec.size, dtypes.int32)
        return lists.TensorListLength()(self._items)
