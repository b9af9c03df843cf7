"""The rewrite that runs a `flat_map` or `interleave` of small datasets without building them.

A dataset such as `from_tensors(x).repeat(n)` is a formula for its length, and one for its element
at an index. So one map can work out every length, a stage can copy each outer element that many
times, and another map can apply the second formula. Both maps vectorise.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.data.bounds import INT64_MAX
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.stages.copying import ExpandByTurnsDataset, ExpandDataset
from minitf._src.data.stages.mapping import MapDataset, is_plain_map
from minitf._src.data.stages.nesting import FlatMapDataset, InterleaveDataset
from minitf._src.data.variants import MakeDataset
from minitf._src.functions.control_flow import cond
from minitf._src.graph.call import copy_inputs, replay
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import constant
from minitf._src.ops.math.comparison import maximum, minimum, where
from minitf._src.ops.seeds import FoldInto
from minitf._src.runtime.budget import row_bytes

_MOST_COPIED = 2**14  # Bytes, for each inner element, of a tensor that a map captures.


class Formula(NamedTuple):
    length: Callable[[], Tensor]  # INT64_MAX stands for any length that nobody can read through.
    element: Callable[[Tensor], Sequence[Tensor]]
    is_random: bool = False  # Then it must be read once, by itself, to draw as it would have.


class NoFormula(Exception):
    pass


def _require(condition: Any) -> None:
    if not condition:
        raise NoFormula


def _int64(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        _require(value.shape.rank == 0 and value.dtype is not dtypes.uint64)
        return cast(value, dtypes.int64)
    return constant(value, dtypes.int64)


def _tensors(components: Sequence[Tensor]) -> Formula:
    return Formula(lambda: _int64(1), lambda index: components)


def _slices(components: Sequence[Tensor]) -> Formula:
    _require(all(x.shape.is_fully_defined() and _is_cheap_to_copy(x) for x in components))
    return Formula(lambda: _int64(components[0].shape[0]), lambda i: [x[i] for x in components])


def _is_cheap_to_copy(x: Tensor) -> bool:
    """Rows whose size is not static are pointed at."""
    return x.shape.rank is not None and (
        not x.shape.is_fully_defined() or row_bytes(x.spec) <= _MOST_COPIED
    )


def _zip(sources: Sequence[Formula]) -> Formula:
    _require(not any(source.is_random for source in sources))
    return Formula(
        lambda: functools.reduce(minimum, (source.length() for source in sources)),
        lambda index: [x for source in sources for x in source.element(index)],
    )


def _range(start_value: Any, stop: Any, step: Any, dtype: dtypes.DType) -> Formula:
    _require(isinstance(step, int) and step and dtype.is_numeric)

    def length() -> Tensor:
        low, high = map(_int64, (start_value, stop) if step > 0 else (stop, start_value))
        steps = cast(high - low - 1, dtypes.uint64) // abs(step)  # Right even if int64 wraps.
        return where(low < high, _int64_above(steps), _int64(0))

    return Formula(length, lambda index: [cast(_int64(start_value) + index * step, dtype)])


def _int64_above(count: Tensor) -> Tensor:
    return cast(minimum(count, INT64_MAX - 1), dtypes.int64) + 1


def _repeat(source: Formula, count: Any) -> Formula:
    _require(not source.is_random)

    def length() -> Tensor:
        once, passes = source.length(), _int64(count)
        is_endless = (passes < 0) | (passes > INT64_MAX // maximum(once, 1))
        return where(is_endless, minimum(once, 1) * INT64_MAX, once * passes)

    return Formula(length, lambda index: source.element(index % source.length()))


def _take(source: Formula, count: Any) -> Formula:
    def length() -> Tensor:
        whole, most = source.length(), _int64(count)
        return where(most < 0, whole, minimum(whole, most))

    return source._replace(length=length)


def _concatenate(source: Formula, another: Formula) -> Formula:
    _require(not source.is_random and not another.is_random)

    def length() -> Tensor:
        first = source.length()
        return first + minimum(another.length(), INT64_MAX - first)

    def element(index: Tensor) -> Sequence[Tensor]:
        beyond = index - source.length()
        return cond(
            beyond < 0, lambda: (*source.element(index),), lambda: (*another.element(beyond),)
        )

    return Formula(length, element)


def _map(
    source: Formula, f: FunctionDef, other_arguments: Sequence[Tensor], path: Any, **rest: Any
) -> Formula:
    _require(is_plain_map(rest) and all(map(_is_cheap_to_copy, other_arguments)))

    def element(index: Tensor) -> Sequence[Tensor]:
        place = cast(index, dtypes.uint64)
        key = [FoldInto()(FoldInto()(rest["key"], path), place)] if f.keyed else []
        return replay(f, [*source.element(index), *other_arguments, *key])

    return Formula(source.length, element, source.is_random or f.keyed)


_FORMULAS: dict[str, Callable[..., Formula]] = {
    "TensorDataset": _tensors,
    "TensorSliceDataset": _slices,
    "ZipDataset": _zip,
    "RangeDataset": _range,
    "RepeatDataset": _repeat,
    "TakeDataset": _take,
    "ConcatenateDataset": _concatenate,
    "MapDataset": _map,
}


def flatten_nesting(stage: DatasetOp) -> DatasetOp | None:
    """Turn a `flat_map` whose datasets have formulas into two maps, with copying between them."""
    if not isinstance(stage, FlatMapDataset) or stage.f.effect >= Effect.READS_STATE:
        return None
    if (
        takes_turns := isinstance(stage, InterleaveDataset)
    ) and stage.traits.effect >= Effect.READS_STATE:
        return None
    try:
        before, after = stage.f.derive("flattened", lambda: _halves(stage.f))
    except NoFormula:
        return None
    order = {name: getattr(stage, name) for name in ("cycle_length", "block_length") * takes_turns}
    kind: Any = ExpandByTurnsDataset if takes_turns else ExpandDataset
    copies = kind(stage.as_map(before), stage.inner[1], **order, has_paths=stage.f.keyed)
    return MapDataset(copies, after, ())


def _halves(function: FunctionDef) -> tuple[FunctionDef, FunctionDef]:
    """From an element to the dataset's tensors and length, and from those and an index onwards."""
    makers = [node for node in function.nodes if isinstance(node.op, MakeDataset)]
    others = tuple(node for node in function.nodes if not isinstance(node.op, MakeDataset))
    made = {node.outputs[0] for node in makers}
    given = tuple(dict.fromkeys(v for node in makers for v in node.inputs if v not in made))
    _require(function.outputs[0] in made and all(node.op.type in _FORMULAS for node in makers))
    _require(all(made.isdisjoint(node.inputs) for node in others))
    _require(not any(function.specs[value].dtype.is_opaque for value in given))

    def formula(tensors: Sequence[Tensor], path: Tensor | None = None) -> Formula:
        values: dict[int, Any] = dict(zip(given, tensors, strict=True))
        for node in makers:
            assert isinstance(node.op, MakeDataset)
            arguments = node.op.arguments([values[value] for value in node.inputs])
            arguments |= {"path": path} if node.op.type == "MapDataset" else {}
            values[node.outputs[0]] = _FORMULAS[node.op.type](**arguments)
        return values[function.outputs[0]]

    start = function.start(others, given)
    with detached_graph(f"length_of_{function.stem}") as graph:
        inputs = copy_inputs(graph, start)
        tensors = replay(start, inputs)
        outputs = [*tensors, formula(tensors).length()]
    before = freeze(graph, inputs, outputs, keyed=function.keyed, keep_failures=True)
    with detached_graph(f"element_of_{function.stem}") as graph:
        tensors = [graph.placeholder(spec, "element") for spec in start.output_specs]
        path = [
            graph.placeholder(TensorSpec((), dtypes.uint64), "path") for _ in range(function.keyed)
        ]
        index = graph.placeholder(TensorSpec((), dtypes.int64), "index")
        element = formula(tensors, *path).element(index)
    return before, freeze(graph, [*tensors, *path, index], element, keep_failures=True)
