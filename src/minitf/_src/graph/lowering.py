"""Ops that say what they are made of, and get their other rules from that."""

from collections.abc import Sequence
from typing import Any

from minitf._src.core.arrays import Array
from minitf._src.graph.func_graph import is_small
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.op import Op, as_tuple
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import EagerTensor, Tensor


class Composed(Op):
    """The family of ops that need define only `lower`. A faster `kernel` must give its bits.

    >>> class Cube(tf.extend.Composed):
    ...     def lower(self, x):
    ...         return x * x * x
    >>> int(Cube()(tf.constant(2)))
    8
    """

    def kernel(self, *inputs: Any, **_: Any) -> Any:
        with init_scope():
            arrays: list[Array] = [y.array for y in as_tuple(self.lower(*map(EagerTensor, inputs)))]
        return arrays[0] if len(arrays) == 1 else arrays

    def infer(self, *inputs: Any, **_: Any) -> Any:
        function = lowered(self, inputs)
        if function is None:
            raise NotImplementedError(f"{self.type} has no shape rule.")
        return function.output_specs[0] if len(function.outputs) == 1 else function.output_specs


def lowered(op: Op, inputs: Sequence[Tensor]) -> FunctionDef | None:
    """What the op is made of, for inputs like these, or None if it is a primitive."""
    if type(op).lower is Op.lower:
        return None
    with detached_graph(op.type) as graph:
        holes = [Placeholder(x.spec, x.known if is_small(x.spec) else None) for x in inputs]
        arguments = [graph.record(hole, ())[0] for hole in holes]
        if (results := op.lower(*arguments)) is NotImplemented:
            return None
    return freeze(graph, arguments, as_tuple(results), keep_failures=True)
