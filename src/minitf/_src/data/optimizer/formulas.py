"""Small datasets as formulas: ops that give the length, and the element at an index."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from minitf._src.core import dtypes
from minitf._src.data.bounds import INT64_MAX, UNKNOWN
from minitf._src.data.stages.mapping import is_plain_map
from minitf._src.data.variants import MakeDataset
from minitf._src.functions.control_flow import cond
from minitf._src.graph.call import replay
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Node
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.joining import concat
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import constant
from minitf._src.ops.math.comparison import equal, maximum, minimum, where
from minitf._src.ops.math.reductions import reduce_max
from minitf._src.ops.random.choosing import RandomShuffle
from minitf._src.ops.random.primitives import RandomUniform
from minitf._src.ops.seeds import FoldInto
from minitf._src.runtime.budget import row_bytes

_MOST_COPIED = 2**14  # Bytes, for each inner element, of a tensor that a map captures.
_LONGEST = 128  # Longer datasets repay being built, and are then batched without gathering.
_LONGEST_SHUFFLE = 128  # Each of its elements works out the whole order.


class Formula(NamedTuple):
    length: Callable[[], Tensor]  # INT64_MAX stands for any length that nobody can read through.
    element: Callable[[Tensor], Sequence[Any]]  # Tensors, or a formula for each window.
    is_random: bool = False  # Then it must be read once, by itself, to draw as it would have.
    stacks: bool = False  # Given a vector of indices, `element` gives those elements as a batch.


class NoFormula(Exception):
    pass


def require(condition: Any) -> None:
    if not condition:
        raise NoFormula


def tensors_at(formula: Formula, index: Tensor) -> tuple[Tensor, ...]:
    """The element, which must hold no windows."""
    element = tuple(formula.element(index))
    require(not any(isinstance(x, Formula) for x in element))
    return element


def _int64(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        require(value.shape.rank == 0 and value.dtype is not dtypes.uint64)
        return cast(value, dtypes.int64)
    return constant(value, dtypes.int64)


def _tensors(components: Sequence[Tensor]) -> Formula:
    return Formula(lambda: _int64(1), lambda index: components)


def _slices(components: Sequence[Tensor]) -> Formula:
    require(all(x.shape.is_fully_defined() and _is_cheap_to_copy(x) for x in components))

    def element(index: Tensor) -> Sequence[Tensor]:
        return [gather(x, index) if index.shape.rank else x[index] for x in components]

    return Formula(lambda: _int64(components[0].shape[0]), element, stacks=True)


def _is_cheap_to_copy(x: Tensor) -> bool:
    """Rows whose size is not static are pointed at."""
    return x.shape.rank is not None and (
        not x.shape.is_fully_defined() or row_bytes(x.spec) <= _MOST_COPIED
    )


def _zip(sources: Sequence[Formula]) -> Formula:
    require(not any(source.is_random for source in sources))
    return Formula(
        lambda: functools.reduce(minimum, (source.length() for source in sources)),
        lambda index: [x for source in sources for x in source.element(index)],
        stacks=all(source.stacks for source in sources),
    )


def _counter(start_value: Any, step: Any, dtype: dtypes.DType) -> Formula:
    require(dtype.is_numeric)
    return Formula(
        lambda: _int64(INT64_MAX),
        lambda index: [cast(_int64(start_value) + index * _int64(step), dtype)],
        stacks=True,
    )


def _range(start_value: Any, stop: Any, step: Any, dtype: dtypes.DType) -> Formula:
    require(isinstance(step, int) and step)

    def length() -> Tensor:
        low, high = map(_int64, (start_value, stop) if step > 0 else (stop, start_value))
        steps = cast(high - low - 1, dtypes.uint64) // abs(step)  # Right even if int64 wraps.
        return where(low < high, _int64_above(steps), _int64(0))

    return _counter(start_value, step, dtype)._replace(length=length)


def _int64_above(count: Tensor) -> Tensor:
    return cast(minimum(count, INT64_MAX - 1), dtypes.int64) + 1


def _repeat(source: Formula, count: Any) -> Formula:
    require(not source.is_random)

    def length() -> Tensor:
        once, passes = source.length(), _int64(count)
        is_endless = (passes < 0) | (passes > INT64_MAX // maximum(once, 1))
        return where(is_endless, minimum(once, 1) * INT64_MAX, once * passes)

    return source._replace(length=length, element=lambda i: source.element(i % source.length()))


def _take(source: Formula, count: Any) -> Formula:
    def length() -> Tensor:
        whole, most = source.length(), _int64(count)
        return where(most < 0, whole, minimum(whole, most))

    return source._replace(length=length)


def _skip(source: Formula, count: Any) -> Formula:
    require(isinstance(count, int) and 0 <= count <= _LONGEST)
    return source._replace(
        length=lambda: maximum(source.length() - count, 0),
        element=lambda index: source.element(index + count),
    )


def _shuffle(source: Formula, buffer_size: Any, **seeding: Any) -> Formula:
    """It draws as `ShuffleDataset` does: a slot for each arrival, then an order for those left."""
    require(not source.is_random and isinstance(buffer_size, int))
    total = _known_length(source)
    require(0 < total <= _LONGEST_SHUFFLE)
    held = total if buffer_size == UNKNOWN else min(total, buffer_size - 1)

    def element(index: Tensor) -> Sequence[Tensor]:
        word, times = _word_of_pass(**seeding), range_(_int64(total - held))
        draws = RandomUniform(dtypes.float64)(word, constant([total - held]))
        picks = cast(draws * (held + 1), dtypes.int64)
        left = RandomShuffle()(_folded(word, 1), range_(_int64(held)))
        slot = concat([picks, left], 0)[index]
        last_filled = reduce_max(where(equal(picks, slot) & (times < index), times, _int64(-1)))
        occupant = where(last_filled < 0, slot, held + last_filled)
        return source.element(where(slot < held, occupant, held + index))

    return Formula(source.length, element, is_random=True)


def _word_of_pass(
    key: Tensor,
    path: Tensor,
    each_iteration: bool,
    has_seed: bool = False,
    global_salt: int = 0,
    seed: Any = 0,
) -> Tensor:
    """What `SeededStage.word` gives."""
    require(isinstance(seed, int))
    pair = FoldInto()(key, path) if each_iteration else key * constant([0, 1], dtypes.uint64)
    return _folded(_folded(pair[0], global_salt), seed) if has_seed else pair[1]


def _folded(word: Tensor, number: int) -> Tensor:
    return FoldInto()(word, constant(number % 2**64, dtypes.uint64))


def _known_length(source: Formula) -> int:
    if (length := static_value(source.length())) is None or length > _LONGEST:
        raise NoFormula
    return int(length)


def _batch(source: Formula, batch_size: Any, drop_remainder: bool) -> Formula:
    require(source.stacks and isinstance(batch_size, int) and batch_size <= _LONGEST)
    whole, rest = divmod(total := _known_length(source), batch_size)
    has_short = bool(rest) and not drop_remainder

    def element(index: Tensor) -> Sequence[Tensor]:
        start = index * batch_size
        size = minimum(total - start, batch_size) if has_short else _int64(min(batch_size, total))
        return source.element(start + range_(size))

    require(whole or has_short)
    return Formula(lambda: _int64(whole + has_short), element)


def _window(
    source: Formula, size: Any, shift: Any, stride: Any, drop_remainder: bool, leaf_widths: Any
) -> Formula:
    require(source.stacks and drop_remainder and set(leaf_widths) == {1})
    require(all(isinstance(n, int) and n <= _LONGEST for n in (size, shift, stride)))
    count = max(0, (_known_length(source) - (size - 1) * stride - 1) // shift + 1)

    def window(number: Tensor, place: int) -> Formula:
        def element(index: Tensor) -> Sequence[Tensor]:
            return [source.element(number * shift + index * stride)[place]]

        return Formula(lambda: _int64(size), element, stacks=True)

    return Formula(lambda: _int64(count), lambda i: [window(i, n) for n in range(len(leaf_widths))])


def _flat_map(source: Formula, f: FunctionDef, other_arguments: Any, **_: Any) -> Formula:
    """Only of a function that does nothing but make datasets, each of one known length."""
    makers = [node for node in f.nodes if not isinstance(node.op, Placeholder)]
    require(not (f.keyed or other_arguments or source.is_random))
    require(all(node.op.type in FORMULAS for node in makers))

    def inner(index: Tensor) -> Formula:
        element = source.element(index)
        require(all(isinstance(x, Formula) for x in element))
        return with_formulas(makers, dict(zip(f.inputs, element, strict=True)))[f.outputs[0]]

    require(count := _known_length(source))  # Or there is no first element to look at.
    require(each := _known_length(inner(_int64(0))))
    return Formula(lambda: _int64(count * each), lambda i: inner(i // each).element(i % each))


def _concatenate(source: Formula, another: Formula) -> Formula:
    require(not source.is_random and not another.is_random)

    def length() -> Tensor:
        first = source.length()
        return first + minimum(another.length(), INT64_MAX - first)

    def element(index: Tensor) -> Sequence[Tensor]:
        beyond = index - source.length()
        return cond(
            beyond < 0, lambda: tensors_at(source, index), lambda: tensors_at(another, beyond)
        )

    return Formula(length, element)


def _map(
    source: Formula, f: FunctionDef, other_arguments: Sequence[Tensor], path: Any, **rest: Any
) -> Formula:
    require(is_plain_map(rest) and all(map(_is_cheap_to_copy, other_arguments)))

    def element(index: Tensor) -> Sequence[Tensor]:
        place = cast(index, dtypes.uint64)
        key = [FoldInto()(FoldInto()(rest["key"], path), place)] if f.keyed else []
        require(not any(spec.dtype is dtypes.variant for spec in f.input_specs))
        return replay(f, [*tensors_at(source, index), *other_arguments, *key])

    return Formula(source.length, element, source.is_random or f.keyed)


FORMULAS: dict[str, Callable[..., Formula]] = {
    "TensorDataset": _tensors,
    "TensorSliceDataset": _slices,
    "ZipDataset": _zip,
    "CounterDataset": _counter,
    "RangeDataset": _range,
    "RepeatDataset": _repeat,
    "TakeDataset": _take,
    "SkipDataset": _skip,
    "ShuffleDataset": _shuffle,
    "ConcatenateDataset": _concatenate,
    "MapDataset": _map,
    "BatchDataset": _batch,
    "WindowDataset": _window,
    "FlatMapDataset": _flat_map,
}


def with_formulas(
    makers: Sequence[Node], values: dict[int, Any], path: Tensor | None = None
) -> dict[int, Any]:
    """The values, and a formula for each dataset that the nodes make of them."""
    for node in makers:
        assert isinstance(node.op, MakeDataset)
        arguments = node.op.arguments([values[value] for value in node.inputs])
        arguments |= {"path": path} if node.op.type in ("MapDataset", "ShuffleDataset") else {}
        values[node.outputs[0]] = FORMULAS[node.op.type](**arguments)
    return values
