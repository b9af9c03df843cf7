"""Turning what users pass into tensors. Public functions do this; ops take only tensors."""

import bisect
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike, ShapeLike, show_by_name
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import CompositeTensor
from minitf._src.graph.primitives import Const
from minitf._src.graph.scope import bad_type, bad_value, scope
from minitf._src.graph.tensor import EagerTensor, Operand, Tensor, static_value
from minitf._src.ops.literals import holds_numbers, to_array
from minitf._src.ops.movement import Pack

# Whatever `convert_to_tensor` takes, or a ragged or sparse tensor where a function allows one.
TensorLike: TypeAlias = Operand | CompositeTensor | ArrayLike | Sequence[Any] | str | bytes
TENSOR_LIKE: Any = TensorLike  # The union itself, which programs can look into.
show_by_name(globals(), "TensorLike")

_CONVERTERS: list[tuple[int, tuple[type, ...], Callable[..., Any]]] = []


def from_array(array: Array) -> Tensor:
    """A tensor of an array that nobody will write to."""
    return EagerTensor(array) if scope.graph is None else scope.graph.record(Const(array), ())[0]


@functools.lru_cache(maxsize=1024, typed=True)
def _number(value: float, dtype: DType | None) -> Array:
    return to_array(value, dtype)


def convert_to_tensor(
    value: object,
    dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """The value as a tensor. `dtype_hint` is used where the value allows.

    A tensor must have `dtype` already. A NumPy array, or a list of tensors, is cast to it.

    Args:
        value: A tensor, a Variable, whatever `tf.constant` takes, or a list of those.
        dtype: The dtype that the result must have.
        dtype_hint: The dtype to try first, if there is no `dtype`.
        name: Has no effect.

    >>> tf.convert_to_tensor([1, 2], dtype_hint=tf.int64)
    <tf.Tensor: shape=(2,), dtype=int64, numpy=array([1, 2])>
    """
    if dtype is None:
        return _converted(value, None, dtype_hint)
    wanted = as_dtype(dtype)
    if isinstance(value, np.ndarray | np.generic):
        value = _cast_array(value, wanted)
    elif isinstance(value, list | tuple) and holds_tensors(value):
        value = _cast_items(value, wanted, may_round=True)
    return _converted(value, wanted)


@np.errstate(all="ignore")
def _cast_array(array: Any, dtype: DType) -> Any:
    is_real = array.dtype.kind in "fiub" or (array.dtype.kind == "O" and holds_numbers(array))
    if not is_real or not (dtype.is_integer or dtype.is_bool):
        return array
    try:
        return array.astype(dtype.storage, copy=False)
    except OverflowError:
        raise ValueError(
            f"The array holds a number that is out of range for {dtype.name}."
        ) from None


def _cast_items(value: Any, dtype: DType, may_round: bool) -> Any:
    """A nested list with its tensors in the dtype. Floats become integers only if `may_round`."""
    if isinstance(value, list | tuple):
        return [_cast_items(item, dtype, may_round) for item in value]
    if not isinstance(value, Tensor) or value.dtype is dtype:
        return value
    if not all(t.is_integer or t.is_floating for t in (value.dtype, dtype)):
        return value
    if not isinstance(value, EagerTensor) or (scope.tapes and dtype.is_floating):
        from minitf._src.ops.elementwise import Cast  # That module builds on this one.

        widens = dtype.is_floating or (value.dtype.is_integer and dtype is dtypes.int64)
        return Cast(dtype)(value) if may_round or widens else value
    array = to_array(_cast_array(value.array, dtype), dtype)
    return array if may_round or dtype.is_floating or np.array_equal(array, value.array) else value


def _converted(value: Any, wanted: DType | None, dtype_hint: Any = None) -> Tensor:
    if isinstance(value, Operand):
        tensor = value if isinstance(value, Tensor) else _read(value)
        if wanted is not None and tensor.dtype is not wanted:
            raise ValueError(
                f"Expected a tensor of dtype {wanted.name}, but got one of {tensor.dtype.name}. "
                "Use tf.cast to convert it."
            )
        return tensor
    if wanted is None and dtype_hint is not None:
        try:
            return _converted(value, as_dtype(dtype_hint))
        except (TypeError, ValueError):
            pass
    if isinstance(value, list | tuple) and (held := _first_operand(value)) is not None:
        return Pack()(*(_converted(item, wanted or held.dtype) for item in value))
    return _literal(value, wanted)


def register_tensor_conversion_function(
    base_type: type | tuple[type, ...], conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Let instances be arguments of ops. The function may decline, by returning NotImplemented.

    It is called as `conversion_func(value, dtype=, name=, as_ref=)`, the lowest priority first.
    """
    kinds = base_type if isinstance(base_type, tuple) else (base_type,)
    if not all(isinstance(kind, type) for kind in kinds) or not callable(conversion_func):
        raise TypeError("This needs a type or a tuple of types, and a function.")
    if any(issubclass(kind, int | float | np.generic | np.ndarray | Tensor) for kind in kinds):
        raise TypeError("The conversion of numbers, arrays and tensors cannot be changed.")
    bisect.insort(_CONVERTERS, (priority, kinds, conversion_func), key=lambda each: each[0])


def _by_own_rule(value: Any, dtype: DType | None) -> Tensor | None:
    """The tensor that an object's `__tf_tensor__` or a registered function makes of it."""
    if hasattr(type(value), "__tf_tensor__"):
        return _converted(value.__tf_tensor__(dtype, None), dtype)
    for _, kinds, convert in _CONVERTERS:
        if isinstance(value, kinds):
            tensor = convert(value, dtype=dtype, name=None, as_ref=False)
            if tensor is not NotImplemented:
                return _converted(tensor, dtype)
    return None


def _literal(value: Any, dtype: DType | None) -> Tensor:
    # 0.0 and -0.0 are equal, so the cache could not tell them apart.
    is_cached = type(value) is int or (type(value) is float and value != 0)
    if is_cached:
        return from_array(_number(value, dtype))
    tensor = _by_own_rule(value, dtype)
    return from_array(to_array(value, dtype)) if tensor is None else tensor


def _read(value: Any) -> Tensor:
    if not hasattr(value, "read_value"):
        raise ValueError(f"This needs a dense tensor, not a {type(value).__name__}.")
    return value.read_value()


def _first_operand(items: Sequence[Any]) -> Any:
    if any(issubclass(kind, Operand | list | tuple) for kind in set(map(type, items))):
        for item in items:
            found = _first_operand(item) if isinstance(item, list | tuple) else item
            if isinstance(found, Operand):
                return found
    return None


def constant(
    value: TensorLike,
    dtype: DTypeLike | None = None,
    shape: TensorLike | ShapeLike = None,
    name: str | None = None,
) -> Tensor:
    """A tensor with a copy of the value. With `shape`, a scalar is repeated to fill it.

    Args:
        value: A number, a string, an array, or nested lists of them.
        dtype: By default, Python's integers become int32 and its floats float32.
        shape: The shape to put the values in.
        name: Has no effect.

    >>> tf.constant([1, 2], tf.float32)
    <tf.Tensor: shape=(2,), dtype=float32, numpy=array([1., 2.], dtype=float32)>
    """
    wanted = None if dtype is None else as_dtype(dtype)
    if isinstance(value, EagerTensor) and shape is None and wanted in (None, value.dtype):
        return value if scope.graph is None else from_array(value.array)
    if isinstance(value, np.ndarray | np.generic) and wanted:
        value = _cast_array(value, wanted)
    array = _known(value, wanted)
    if array is None:
        raise TypeError("tf.constant needs a value, not a symbolic tensor: use tf.identity.")
    if shape is not None:
        sizes = TensorShape(static_ints(shape, "shape")).as_list()
        if array.size not in (1, np.prod(sizes)):
            raise TypeError(f"tf.constant cannot put {array.size} values in the shape {sizes}.")
        array = np.broadcast_to(array.reshape(()), sizes) if array.size == 1 else array
        array = array.reshape(sizes)
    return from_array(array)


def holds_tensors(value: Any) -> bool:
    return _first_operand([value]) is not None


def _known(value: Any, dtype: DType | None = None) -> Array | None:
    if holds_tensors(value):
        return static_value(convert_to_tensor(value, dtype))
    return to_array(value, dtype)


def convert_alike(op: str, values: Sequence[Any], accepts: Sequence[DType] = ()) -> list[Tensor]:
    """Tensors of one dtype, as an op's operands: plain values follow tensors, which never promote.

    `op` is for messages. With `accepts`, any other dtype is refused.
    """
    for value in values:
        if isinstance(value, Tensor):
            dtype = value.dtype
            break
    else:
        dtype = _common_dtype(values)
    tensors = []
    for value in values:
        if not isinstance(value, Tensor):
            if type(value) is float or type(value) is int:
                value = _literal(value, dtype)
            elif holds_tensors(value):
                value = _converted(_cast_items(value, dtype, may_round=False), None, dtype)
            else:
                value = _converted(value, dtype)
        if value.dtype is not dtype:
            raise bad_type(
                f"{op} needs operands of one dtype, but got {dtype.name} and {value.dtype.name}. "
                "Use tf.cast to convert one of them."
            )
        tensors.append(value)
    if accepts and dtype not in accepts:
        raise not_taken(op, dtype, accepts)
    return tensors


def not_taken(op: str, dtype: DType, accepts: Sequence[DType]) -> Exception:
    listed = ", ".join(each.name for each in accepts)
    return bad_type(f"{op} does not take {dtype.name}, only {listed}. Use tf.cast first.")


def _common_dtype(values: Sequence[Any]) -> DType:
    if (held := _first_operand(values)) is not None:
        return held.dtype
    for value in values:
        if (tensor := _by_own_rule(value, None)) is not None:
            return tensor.dtype
    typed = [value for value in values if hasattr(value, "__array__")]
    found = [to_array(value).dtype for value in typed[:1] or values]
    return as_dtype(max(found, key=lambda dtype: (dtype.kind == "c", dtype.kind == "f")))


def convert_one(op: str, value: Any, accepts: Sequence[DType] = ()) -> Tensor:
    """`convert_alike` for a single operand."""
    return convert_alike(op, [value], accepts)[0]


def convert_indices(op: str, value: Any) -> Tensor:
    """An integer tensor, for an argument that is a shape, a size or an index."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f":
        whole = _cast_array(value, dtypes.int32)  # Such as `np.ceil` gives.
        value = whole if np.array_equal(whole, value) else value
    is_empty = isinstance(value, list | tuple) and not value
    tensor = convert_to_tensor(value, dtypes.int32 if is_empty else None)
    return convert_one(op, tensor, dtypes.INTEGERS)


def static_ints(value: Any, argument: str) -> list[int]:
    """An argument that must be known while tracing, such as an axis, as a list of integers."""
    if type(value) is int:
        return [value]
    known = _known(value)
    if known is None:
        raise NotImplementedError(f"minitf needs `{argument}` to be known while tracing.")
    if known.size and known.dtype.kind not in "iu":
        raise TypeError(f"`{argument}` must be an integer or integers, not {value!r}.")
    return known.reshape(-1).tolist()


def static_int(value: Any, argument: str) -> int:
    integers = static_ints(value, argument)
    if len(integers) != 1:
        raise TypeError(f"`{argument}` must be one integer, not {value!r}.")
    return integers[0]


def positive_int(value: Any, argument: str) -> int:
    if (number := static_int(value, argument)) < 1:
        raise bad_value(f"`{argument}` must be at least 1, not {number}.")
    return number


def is_tensor(x: Any) -> bool:
    """Whether x is a tensor or stands for one, as a Variable does."""
    return isinstance(x, Operand)


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The tensor's value as NumPy if it is known without running a graph, otherwise None."""
    if not isinstance(tensor, Tensor):
        return None if isinstance(tensor, Operand) else tensor
    known = tensor.known if partial else static_value(tensor)
    return None if known is None else known.copy()[()]
