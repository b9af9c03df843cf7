"""The methods that change a part of a Variable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, unbox
from minitf._src.core.dtypes import DType
from minitf._src.graph.op import Effect, Op
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops import arrays
from minitf._src.ops.arrays.gathering import Scatter, positions_in
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor
from minitf._src.ops.indexed_slices import IndexedSlices


@dataclass(frozen=True)
class ResourceScatter(Op):
    """`Scatter` on a Variable, as one step, so that no other thread's update comes between."""

    combine: str
    effect = Effect.WRITES

    def kernel(self, handle: Array, positions: Array, updates: Array) -> tuple[()]:
        cell = unbox(handle)
        with cell.lock:
            cell.value = Scatter(self.combine).kernel(cell.value, positions, updates)
        return ()

    def infer(self, handle: Tensor, positions: Tensor, updates: Tensor) -> tuple[()]:
        positions.shape.assert_is_compatible_with(updates.shape)
        return ()


def _at_coordinates(combine: str, accepts: Sequence[DType] = ()) -> Callable[..., Any]:
    def method(
        self: "Scatters", indices: TensorLike, updates: TensorLike, name: str | None = None
    ) -> Any:
        """Change the items or slices at the coordinates, as the tf.tensor_scatter_nd ops do."""
        whole, items = convert_alike("Variable.scatter_nd", (self, updates), accepts)
        places = arrays.gather_nd(positions_in(whole), indices)
        ResourceScatter(combine).apply(self.handle, places, items)
        return self

    return method


def _at_rows(
    combine: str, accepts: Sequence[DType] = (), is_batched: bool = False
) -> Callable[..., Any]:
    def method(
        self: "Scatters",
        sparse_delta: IndexedSlices,
        use_locking: bool = False,
        name: str | None = None,
    ) -> Any:
        """Change the rows at the slices' indices by their values, which may be one scalar."""
        if not isinstance(sparse_delta, IndexedSlices):
            raise TypeError(f"This needs tf.IndexedSlices, not a {type(sparse_delta).__name__}.")
        whole, items = convert_alike("Variable.scatter", (self, sparse_delta.values), accepts)
        shared = len(sparse_delta.indices.shape) - 1 if is_batched else 0
        places = arrays.gather(positions_in(whole), sparse_delta.indices, batch_dims=shared)
        if items.shape.rank == 0:
            items = arrays.broadcast_to(items, arrays.shape(places))
        ResourceScatter(combine).apply(self.handle, places, items)
        return self

    return method


class Scatters(Operand):
    """The part of `Variable` that writes to some of its items."""

    handle: Tensor

    scatter_nd_update = _at_coordinates("update")
    scatter_nd_add = _at_coordinates("add", dtypes.VALUES)
    scatter_nd_sub = _at_coordinates("subtract", dtypes.NUMBERS)
    scatter_nd_max = _at_coordinates("maximum", dtypes.NUMBERS)
    scatter_nd_min = _at_coordinates("minimum", dtypes.NUMBERS)
    scatter_update = _at_rows("update")
    scatter_add = _at_rows("add", dtypes.NUMBERS)
    scatter_sub = _at_rows("subtract", dtypes.NUMBERS)
    scatter_mul = _at_rows("multiply", dtypes.NUMBERS)
    scatter_div = _at_rows("divide", dtypes.FLOATS)
    scatter_max = _at_rows("maximum", dtypes.NUMBERS)
    scatter_min = _at_rows("minimum", dtypes.NUMBERS)
    batch_scatter_update = _at_rows("update", is_batched=True)

    def _assign_part(self, key: Any, value: Any, name: str | None = None) -> Self:
        places = positions_in(convert_to_tensor(self))[key]
        items = arrays.broadcast_to(convert_to_tensor(value, self.dtype), arrays.shape(places))
        ResourceScatter("update").apply(self.handle, places, items)
        return self


for _name, _method in vars(Scatters).items():
    if "scatter_" in _name:  # Or help() and argument errors would call each of them `method`.
        _method.__name__, _method.__qualname__ = _name, f"Variable.{_name}"
