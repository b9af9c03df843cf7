"""What a traced `for` can loop over, and Python's builtins as they work on tensors."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.specs import CompositeTensor
from minitf._src.functions.autograph.expressions import if_exp, is_traced
from minitf._src.functions.tensor_array import TensorArray
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.arrays.ranges import Range
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import RaggedTensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.text.formatting import to_number


class Rows:
    """`count` items, of which `at(index)` gives one. Both take tensors."""

    def __init__(self, count: Tensor, at: Callable[[Tensor], Any]) -> None:
        self.count, self.at = count, at

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("The length is not known while tracing, so only a `for` statement works.")


def is_stream(value: Any) -> bool:
    """Whether it is a dataset or an iterator of one, in a trace."""
    is_ours = isinstance(value, CompositeTensor) and hasattr(value, "element_spec")
    return is_ours and scope.graph is not None


def as_rows(value: Any) -> Rows | None:
    if isinstance(value, Rows):
        return value
    if isinstance(value, RaggedTensor) and scope.graph is not None:
        return Rows(cast(value.nrows(), dtypes.int32), lambda index: value[index])
    if not is_traced(value):
        return None
    tensor = convert_to_tensor(value)
    if tensor.shape.rank == 0:
        raise TypeError("A scalar tensor cannot be iterated over.")
    return _counting(tensor) or Rows(arrays.shape(tensor)[0], lambda i: arrays.gather(tensor, i))


def _counting(tensor: Tensor) -> Rows | None:
    """A loop over `tf.range` only counts, so that the range itself need never be made."""
    if not isinstance(tensor, SymbolicTensor) or not tensor.dtype.is_integer:
        return None
    graph = tensor.graph
    node = next(node for node in reversed(graph.nodes) if tensor.index in node.outputs)
    if not isinstance(node.op, Range):
        return None
    start, stop, step = (SymbolicTensor(graph, i, graph.specs[i], None) for i in node.inputs)
    low, high, stride = (cast(x, dtypes.int64) for x in (start, stop, step))  # int32 may overflow.
    return Rows(cast(-((low - high) // stride), tensor.dtype), lambda index: start + index * step)


def _has_unknown_length(value: Any) -> bool:
    return isinstance(value, Rows) or (is_traced(value) and value.shape[:1].dims in (None, (None,)))


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if is_stream(iterable) and hasattr(iterable, "enumerate"):
        return iterable.enumerate(start)
    if is_stream(iterable):
        raise TypeError("A traced loop cannot enumerate an iterator. Enumerate its dataset.")
    if not _has_unknown_length(iterable):
        return enumerate(iterable, start)
    rows: Any = as_rows(iterable)
    return Rows(rows.count, lambda index: (index + start, rows.at(index)))


def _zip(*iterables: Any, strict: bool = False) -> Any:
    if any(map(is_stream, iterables)):
        if not all(hasattr(each, "zip") for each in iterables):
            raise TypeError("A traced loop can zip a dataset only with other datasets.")
        return iterables[0].zip(iterables)
    if not any(map(_has_unknown_length, iterables)):
        return zip(*iterables, strict=strict)
    parts: list[Any] = [as_rows(x) or as_rows(convert_to_tensor(x)) for x in iterables]
    counts = arrays.stack([cast(part.count, dtypes.int32) for part in parts])
    if strict:
        math.Assert(math.reduce_all(counts == counts[0]), ["zip got unequal lengths:", counts])

    def at(index: Tensor) -> tuple[Any, ...]:
        return tuple(part.at(cast(index, part.count.dtype)) for part in parts)

    return Rows(math.reduce_min(counts), at)


def _len(value: Any) -> Any:
    if isinstance(value, TensorArray):
        return value.size()
    if is_stream(value) and hasattr(value, "cardinality"):
        length = value.cardinality()
        math.Assert(length >= 0, ["len needs a dataset whose length is known and finite."])
        return length
    if isinstance(value, RaggedTensor) and scope.graph is not None:
        return cast(value.nrows(), dtypes.int32) if value.shape[0] is None else value.shape[0]
    if not is_traced(value):
        return len(value)
    tensor = convert_to_tensor(value)
    return arrays.shape(tensor)[0] if _has_unknown_length(tensor) else len(tensor)


def _next(iterator: Any, *default: Any) -> Any:
    if not (is_stream(iterator) and hasattr(iterator, "get_next")):
        return next(iterator, *default)
    if not default:
        return iterator.get_next()
    element = iterator.get_next_as_optional()
    return if_exp(element.has_value(), element.get_value, lambda: default[0])


def _map(function: Any, *iterables: Any) -> Any:
    if not any(map(is_stream, iterables)):
        return map(function, *iterables)
    return _zip(*iterables).map(function)


def _filter(function: Any, iterable: Any) -> Any:
    if not is_stream(iterable):
        return filter(function, iterable)
    return iterable.filter(function)


def _draining(builtin: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: builtin(*map(finite, args), **kwargs)


def finite(iterable: Any) -> Any:
    """What Python is about to read to its end, which a stream never reaches in a trace."""
    if is_stream(iterable):
        raise TypeError(
            "While tracing, Python cannot read a dataset to its end. Use a `for` statement, or "
            "the dataset's `reduce`."
        )
    return iterable


def _range(*bounds: Any) -> Any:
    return arrays.range(*bounds) if any(map(is_traced, bounds)) else range(*bounds)


def _casting(builtin: Any, dtype: Any) -> Callable[..., Any]:
    def convert(*args: Any, **kwargs: Any) -> Any:
        if len(args) != 1 or not is_traced(args[0]):
            return builtin(*args, **kwargs)
        return to_number(args[0], dtype) if args[0].dtype is dtypes.string else cast(args[0], dtype)

    return convert


def _extreme(builtin: Any, pairwise: Any, reduction: Any) -> Callable[..., Any]:
    def extreme(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and is_traced(args[0]) and not kwargs:
            return reduction(args[0], axis=0)
        values = args if len(args) != 1 else list(finite(args[0]))
        if kwargs or not any(map(is_traced, values)):
            return builtin(*values, **kwargs) if len(args) != 1 else builtin(values, **kwargs)
        return functools.reduce(pairwise, values)

    return extreme


# `abs` needs nothing: tensors have the operator.
BUILTINS: dict[Any, Callable[..., Any]] = {
    enumerate: _enumerate,
    zip: _zip,
    len: _len,
    next: _next,
    map: _map,
    filter: _filter,
    **{builtin: _draining(builtin) for builtin in (list, tuple, sum, sorted, any, all)},
    range: _range,
    int: _casting(int, dtypes.int32),
    float: _casting(float, dtypes.float32),
    bool: _casting(bool, dtypes.bool),
    min: _extreme(min, math.minimum, math.reduce_min),
    max: _extreme(max, math.maximum, math.reduce_max),
}
