"""The assertions of `tf.debugging` about shapes and dtypes.

What static shapes disprove raises ValueError at once. The rest is checked as the graph runs.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import CompositeTensor
from minitf._src.graph.tensor import Operand, Tensor, static_value
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.arrays.measuring import rank as rank_of, shape
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor
from minitf._src.ops.math.assertions import check, preface
from minitf._src.ops.math.comparison import equal
from minitf._src.ops.math.reductions import reduce_any


def _require(condition: Tensor, data: Sequence[Any], summarize: int | None = -1) -> None:
    known = static_value(condition)
    if known is None:
        check(condition, data, summarize)
    elif not known:
        raise ValueError(" ".join(map(_as_text, data)))


def _as_text(item: Any) -> str:
    known = static_value(item) if isinstance(item, Tensor) else None
    return str(item if known is None else known.tolist())


def _shown_shape(x: Tensor) -> Any:
    return shape(x) if x.shape.rank is None else str(x.shape)


def _require_rank(x: Any, ranks: Any, message: Any, or_more: bool = False) -> None:
    x, wanted = convert_to_tensor(x), cast(convert_indices("assert_rank", ranks), dtypes.int32)
    holds = reduce_any(rank_of(x) >= wanted if or_more else rank_of(x) == wanted)
    claim = "The tensor must have rank at least" if or_more else "The tensor must have rank"
    _require(holds, [*preface(message), claim, wanted, "but has the shape", _shown_shape(x)])


def assert_rank(
    x: TensorLike, rank: TensorLike, message: TensorLike | None = None, name: str | None = None
) -> None:
    """Raise unless x has this many axes."""
    _require_rank(x, rank, message)


def assert_rank_at_least(
    x: TensorLike, rank: TensorLike, message: TensorLike | None = None, name: str | None = None
) -> None:
    """Raise unless x has this many axes or more."""
    _require_rank(x, rank, message, or_more=True)


def assert_rank_in(
    x: TensorLike, ranks: Any, message: TensorLike | None = None, name: str | None = None
) -> None:
    """Raise unless x's number of axes is among those given."""
    _require_rank(x, list(ranks), message)


def assert_scalar(
    tensor: TensorLike, message: TensorLike | None = None, name: str | None = None
) -> None:
    """Raise unless the tensor has no axes."""
    _require_rank(tensor, 0, message)


def assert_shapes(
    shapes: Any,
    data: Any = None,
    summarize: int | None = None,
    message: TensorLike | None = None,
    name: str | None = None,
) -> None:
    """Raise unless each `(tensor, sizes)` pair agrees.

    A size is a number, a name that stands for the same size throughout, or None or "." for any.
    Sizes that begin with `...` or "*" describe only the last axes. A scalar counts as shape [1].
    """
    named: dict[Any, Any] = {}
    for place, (value, described) in enumerate(
        shapes.items() if isinstance(shapes, dict) else shapes
    ):
        if described is None:
            continue
        x, (sizes, is_open) = convert_to_tensor(value), _parsed(described)
        sizes = sizes if sizes or is_open else [1]
        x = x[None] if x.shape.rank == 0 else x
        opening = [*preface(message), *(data or ()), f"Tensor {place} of shape", _shown_shape(x)]
        fits = rank_of(x) >= len(sizes) if is_open else rank_of(x) == len(sizes)
        _require(fits, [*opening, f"has the wrong rank for {described!r}."], summarize)
        for axis, size in enumerate(sizes, -len(sizes)):
            if size is None or (isinstance(size, str) and size == "."):
                continue
            found = size_along(x, axis)
            wanted = _number(size)
            if wanted is None and (wanted := named.setdefault(size, found)) is found:
                continue
            ending = [f"does not fit {described!r}: axis {axis} should have size", wanted]
            _require(equal(found, wanted), opening + ending, summarize)


def _parsed(described: Any) -> tuple[list[Any], bool]:
    """The sizes, and whether any number of axes may come before them."""
    if not isinstance(described, Iterable):
        raise ValueError(f"A shape must be a sequence of sizes, not {described!r}.")
    sizes = list(described)
    is_open = [size is ... or (isinstance(size, str) and size == "*") for size in sizes]
    if any(is_open[1:]):
        raise ValueError(f"`...` or '*' can only come first, but got {described!r}.")
    return sizes[any(is_open) :], any(is_open)


def _number(size: Any) -> Any:
    """The size if it is a number, and None if it is a name."""
    if isinstance(size, Operand):
        return cast(size, dtypes.int32)
    try:
        return int(size)
    except (TypeError, ValueError):
        return None


def assert_type(
    tensor: TensorLike,
    tf_type: DTypeLike,
    message: TensorLike | None = None,
    name: str | None = None,
) -> None:
    """Raise TypeError unless the tensor has this dtype."""
    found = _dtype_of(tensor)
    if found is not as_dtype(tf_type):
        raise _wrong_type(message, repr(as_dtype(tf_type)), found)


def assert_integer(
    x: TensorLike, message: TensorLike | None = None, name: str | None = None
) -> None:
    """Raise TypeError unless x has an integer dtype."""
    if not (found := _dtype_of(x)).is_integer:
        raise _wrong_type(message, "integer", found)


def assert_same_float_dtype(
    tensors: Iterable[Any] | None = None, dtype: dtypes.DType | None = None
) -> dtypes.DType:
    """The one float dtype of the tensors, and of `dtype` if given. With neither, float32."""
    found = [_dtype_of(x) for x in tensors or () if x is not None]
    found += [] if dtype is None else [as_dtype(dtype)]
    if len(set(found)) > 1 or not all(each.is_floating for each in found):
        raise ValueError(f"Expected one float dtype, but got {found}.")
    return found[0] if found else dtypes.float32


def assert_proper_iterable(values: Any) -> None:
    """Raise TypeError unless this is a collection, as opposed to one tensor, array or text."""
    is_single = isinstance(values, Tensor | CompositeTensor | np.ndarray | str | bytes)
    if is_single or not isinstance(values, Iterable):
        raise TypeError(f"Expected a collection, such as a list, not a {type(values).__name__}.")


def is_numeric_tensor(tensor: Any) -> bool:
    """Whether this is a tensor of integers or floats."""
    return isinstance(tensor, Tensor) and tensor.dtype.is_numeric


def _dtype_of(x: Any) -> dtypes.DType:
    found = getattr(x, "dtype", None)
    return found if isinstance(found, dtypes.DType) else convert_to_tensor(x).dtype


def _wrong_type(message: Any, wanted: str, found: dtypes.DType) -> TypeError:
    claim = f"The tensor must be of type {wanted}, but is of type {found!r}."
    return TypeError(" ".join(map(_as_text, [*preface(message), claim])))
