"""Gradients without a tape: while tracing, the graph itself is the record of what was done."""

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

from minitf._src.functions.gradients import UnconnectedGradients
from minitf._src.functions.jacobians import jacobians
from minitf._src.graph.call import PartitionedCall
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.op import Effect, Gradients, Op
from minitf._src.graph.primitives import Const
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import SymbolicTensor, Tensor
from minitf._src.ops.arrays import ones_like, zeros_like
from minitf._src.ops.arrays.identities import StopGradient
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.variables import Variable
from minitf._src.transforms.backprop import Entry, Wanted, backprop
from minitf._src.transforms.differentiate import ControlFlow, op_rule, pullback


class AggregationMethod(enum.IntEnum):
    """How TensorFlow may add up a value's gradients. minitf always adds them one by one."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def _rule(op: Op, has_writes: bool, wanted: Wanted, dys: Gradients, ys: Any, xs: Any) -> Gradients:
    if not isinstance(op, PartitionedCall | ControlFlow):
        return op_rule(op, wanted, dys, ys, xs)
    if has_writes and op.effect >= Effect.READS_STATE:
        raise LookupError(
            f"tf.gradients would run this {op.type} again, and its state may have changed. "
            "Use a GradientTape."
        )
    if isinstance(op, PartitionedCall):
        return pullback(op.f, xs, wanted, dys)
    return op.backward(wanted, dys, ys, xs)


def _pull(graph: FuncGraph, xs: Sequence[Any], stops: Sequence[Any]) -> Callable[..., Gradients]:
    """A function from targets, each with its gradient, to the gradients of the sources."""

    def place(x: Any) -> int:
        return graph.capture(x.handle if isinstance(x, Variable) else x).index

    sources, stopped = list(map(place, xs)), set(map(place, stops))
    known = {node.outputs[0]: node.op.value for node in graph.nodes if isinstance(node.op, Const)}

    @functools.cache  # `backprop` tells tensors apart by their identity.
    def value(index: int) -> Tensor:
        return SymbolicTensor(graph, index, graph.specs[index], known.get(index))

    def result(index: int) -> Tensor:
        """Where the gradient stops, a copy, which no gradient reaches."""
        return value.__wrapped__(index) if index in stopped else value(index)

    has_writes = any(node.op.effect >= Effect.CALLS_PYTHON for node in graph.nodes)
    entries = [
        Entry(
            functools.partial(_rule, node.op, has_writes),
            list(map(value, node.inputs)),
            list(map(result, node.outputs)),
            isinstance(node.op, StopGradient),
        )
        for node in graph.nodes
    ]
    return lambda seeds: backprop(
        entries, [(value(place(y)), dy) for y, dy in seeds], list(map(value, sources))
    )


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _graph() -> FuncGraph:
    if scope.graph is None or scope.tapes:
        raise RuntimeError("tf.gradients works only in a tf.function, and outside a GradientTape.")
    return scope.graph


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = None,
    gate_gradients: bool = False,
    aggregation_method: AggregationMethod | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
) -> list[Tensor | None]:
    """Inside a traced function, the gradient of the sum of `ys` for each of `xs`."""
    graph, sources = _graph(), _listed(xs)
    wants_zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    targets = list(map(convert_to_tensor, _listed(ys)))
    given = [None] * len(targets) if grad_ys is None else _listed(grad_ys)
    seeds = [
        (y, ones_like(y) if dy is None else convert_to_tensor(dy, y.dtype))
        for y, dy in zip(targets, given, strict=True)
    ]
    found = _pull(graph, sources, [] if stop_gradients is None else _listed(stop_gradients))(seeds)
    pairs = zip(sources, found, strict=True)
    return [zeros_like(x) if dx is None and wants_zeros else dx for x, dx in pairs]


def hessians(
    ys: Any,
    xs: Any,
    gate_gradients: bool = False,
    aggregation_method: AggregationMethod | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """Inside a traced function, the second derivatives of the sum of `ys` for each of `xs`."""

    def hessian(x: Any, slope: Tensor | None) -> Any:
        if slope is None:
            raise ValueError(f"`ys` does not depend on {x!r}.")
        pull = _pull(_graph(), [x], [])

        def row(dy: Tensor) -> Gradients:
            return [zeros_like(x) if dx is None else dx for dx in pull([(slope, dy)])]

        return jacobians(row, slope, [x], vectorised=True)[0]

    return list(map(hessian, _listed(xs), gradients(ys, xs)))
