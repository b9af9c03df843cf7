"""Tensors: eager ones hold an array, symbolic ones stand for a value in a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import BY_STORAGE, DType
from minitf._src.core.errors import InvalidArgumentError, OperatorNotAllowedInGraphError
from minitf._src.core.missing import NamesMissingMethods
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec

if TYPE_CHECKING:
    from minitf._src.graph.func_graph import FuncGraph
    from minitf._src.graph.node import Operation


class Operand(NamesMissingMethods):
    """Whatever takes part in tensor arithmetic. `ops/operators.py` binds the operators."""

    __slots__ = ()
    __array_priority__ = 100  # So that `array + tensor` is the tensor's to compute.

    if TYPE_CHECKING:

        @property
        def dtype(self) -> DType: ...

        Binary = Callable[["Operand", Any], "Tensor"]
        __add__: Binary
        __radd__: Binary
        __sub__: Binary
        __rsub__: Binary
        __mul__: Binary
        __rmul__: Binary
        __truediv__: Binary
        __rtruediv__: Binary
        __floordiv__: Binary
        __rfloordiv__: Binary
        __mod__: Binary
        __rmod__: Binary
        __pow__: Binary
        __rpow__: Binary
        __matmul__: Binary
        __rmatmul__: Binary
        __and__: Binary
        __rand__: Binary
        __or__: Binary
        __ror__: Binary
        __xor__: Binary
        __rxor__: Binary
        __lt__: Binary
        __le__: Binary
        __gt__: Binary
        __ge__: Binary
        __getitem__: Binary
        __neg__: Callable[[Operand], Tensor]
        __abs__: Callable[[Operand], Tensor]
        __invert__: Callable[[Operand], Tensor]

        def __eq__(self, other: object) -> Any: ...
        def __ne__(self, other: object) -> Any: ...

    def __hash__(self) -> int:
        raise TypeError(f"{type(self).__name__} is unhashable. Use its .ref() as the key.")

    def ref(self) -> Reference:
        """A hashable stand-in, equal only to another for the same object."""
        return Reference(self)


class Reference:
    def __init__(self, target: Any) -> None:
        self._target = target

    def deref(self) -> Any:
        return self._target

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._target is self._target

    def __hash__(self) -> int:
        return id(self._target)


class Tensor(Operand):
    """An immutable array with a dtype and a static shape.

    Make one with `tf.constant`. It has NumPy's operators and basic indexing. While a function is
    traced it is symbolic: it has no value, and so no `numpy()`.

    >>> x = tf.constant([[1, 2], [3, 4]])
    >>> x.shape.as_list(), x.dtype, (x[0] * 10).numpy().tolist()
    ([2, 2], tf.int32, [10, 20])
    """

    __slots__ = ()
    dtype: DType
    device = "/job:localhost/replica:0/task:0/device:CPU:0"

    if TYPE_CHECKING:

        @property
        def array(self) -> Array: ...
        @property
        def shape(self) -> TensorShape: ...
        @property
        def spec(self) -> TensorSpec: ...
        @property
        def known(self) -> Array | None: ...
        def __int__(self) -> int: ...
        def __float__(self) -> float: ...
        def __index__(self) -> int: ...
        def numpy(self) -> Any: ...
        def set_shape(self, shape: Any) -> None: ...

    @property
    def ndim(self) -> int | None:
        return self.shape.rank

    def get_shape(self) -> TensorShape:
        return self.shape

    def __len__(self) -> int:
        if self.shape.rank == 0:
            raise TypeError("A scalar tensor has no len() and cannot be iterated over.")
        if self.shape[0] is None:
            raise OperatorNotAllowedInGraphError(
                f"The length of {self!r} is not known while tracing. Use tf.shape(x)[0], or "
                "a `for` statement, which AutoGraph converts."
            )
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))


class EagerTensor(Tensor):
    """A tensor that has its value. The array is never written to, so tensors may share it."""

    __slots__ = ("__weakref__", "array", "dtype")
    array: Array

    def __init__(self, array: Array) -> None:
        self.array = array
        self.dtype = BY_STORAGE[array.dtype]

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self.array.shape)

    @property
    def spec(self) -> TensorSpec:
        return TensorSpec(self.array.shape, self.dtype)

    @property
    def known(self) -> Array:
        return self.array

    def numpy(self) -> Any:
        """A copy of the value: an array, or a NumPy scalar or bytes if it has no axes."""
        if self.dtype.is_opaque:
            raise InvalidArgumentError(f"A {self.dtype.name} tensor has no NumPy value.")
        return self.array.copy() if self.array.ndim else self.array[()]

    def set_shape(self, shape: Any) -> None:
        self.shape.assert_is_compatible_with(shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            if self.dtype.is_opaque or (dtype is not None and dtype != self.array.dtype):
                raise ValueError(f"A {self.dtype.name} tensor cannot be had so without a copy.")
            # Unlike a plain view, this one cannot be made writable again.
            return np.lib.stride_tricks.as_strided(self.array, writeable=False)
        return np.array(self.array, dtype, order="C")

    def __buffer__(self, flags: int) -> memoryview:
        """For `memoryview(tensor)`, which looks here from Python 3.12 on."""
        if self.array.dtype.hasobject or self.dtype is dtypes.bfloat16:
            raise BufferError(f"A {self.dtype.name} tensor has no buffer: use .numpy().")
        return np.asarray(self.array, order="C").data.toreadonly()

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.copy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()

    def __bool__(self) -> bool:
        return bool(self.array)

    def __int__(self) -> int:
        return int(self._only_item())

    def __float__(self) -> float:
        return float(self._only_item())

    def __complex__(self) -> complex:
        return complex(self._only_item())

    def _only_item(self) -> Any:
        if self.array.size != 1:
            raise TypeError(f"A tensor of shape {self.shape} is not one Python number.")
        return self.array.item()

    def __index__(self) -> int:
        return self.array.__index__()

    def __format__(self, format_spec: str) -> str:
        return format(self._shown(), format_spec)

    def _shown(self) -> Any:
        return f"<{self.dtype.name}>" if self.dtype.is_opaque else self.array[()]

    def __str__(self) -> str:
        gap = "\n" if self.array.ndim > 1 else ""
        return f"tf.Tensor({gap}{self._shown()!s}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        shown = repr(self._shown()) if self.array.ndim else str(self._shown())
        gap = "\n" if "\n" in shown else ""
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={gap}{shown}>"


class SymbolicTensor(Tensor):
    """Value number `index` of a graph. `known` is its value, as far as tracing can tell."""

    __slots__ = ("__weakref__", "dtype", "graph", "index", "known", "shape", "spec")
    shape: TensorShape
    spec: TensorSpec
    known: Array | None

    def __init__(self, graph: FuncGraph, index: int, spec: TensorSpec, known: Array | None) -> None:
        self.graph, self.index, self.known = graph, index, known
        self.spec, self.dtype, self.shape = spec, spec.dtype, spec.shape

    @property
    def op(self) -> Operation:
        """The operation that computes this tensor."""
        return self.graph.producer(self.index)

    @property
    def name(self) -> str:
        op = self.op
        return f"{op.name}:{op.node.outputs.index(self.index)}"

    @property
    def array(self) -> NoReturn:
        raise self.out_of_scope()

    def out_of_scope(self) -> TypeError:
        return TypeError(
            f"{self!r} is out of scope: it was made while tracing {self.graph.name!r} and has no "
            "value outside that trace. Return it from the function instead of storing it."
        )

    def numpy(self) -> NoReturn:
        raise AttributeError(
            f"{self!r} is symbolic and has no .numpy(). Use tf ops on it, or move this code "
            "into tf.py_function."
        )

    def _has_no_value(self, wanted: str, advice: str) -> NoReturn:
        note = f" {self.graph.unconverted}" if self.graph.unconverted else ""
        raise OperatorNotAllowedInGraphError(
            f"{self!r} is symbolic, so it cannot be used as a Python {wanted}. {advice}{note}"
        )

    def __bool__(self) -> NoReturn:
        self._has_no_value("bool", "Use tf.cond, tf.where or tf.while_loop.")

    def __index__(self) -> NoReturn:
        self._has_no_value("int", "Use tf.gather to index with it, or tf.cast.")

    def __float__(self) -> NoReturn:
        self._has_no_value("float", "Use tf.cast, and tf ops in place of `math`.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise NotImplementedError(
            f"{self!r} is symbolic and cannot become a NumPy array. Use tf ops on it, or move "
            "this code into tf.numpy_function."
        )

    def __repr__(self) -> str:
        return f"<tf.Tensor {self.name!r} shape={self.shape} dtype={self.dtype.name}>"


def static_value(tensor: Tensor) -> Array | None:
    """The tensor's value, if all of it is known before the graph runs."""
    known = tensor.known
    is_partial = known is not None and known.dtype.kind == "O" and tensor.dtype is not dtypes.string
    return None if is_partial else known


def static_shape(sizes: Tensor) -> list[Any] | None:
    """The integers in a vector, with None for each unknown one. None if even their count is."""
    if sizes.known is not None:
        return sizes.known.reshape(-1).tolist()
    count = sizes.shape.num_elements()
    return None if count is None else [None] * count
