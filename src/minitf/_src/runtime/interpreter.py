"""Runs a function's nodes in order, on arrays."""

import collections
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError, as_op_error
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.node import Node
from minitf._src.graph.op import as_outputs
from minitf._src.graph.packing import with_packed_strings
from minitf._src.graph.primitives import Const, Placeholder
from minitf._src.runtime.tuning import WORTH_REUSING


class Plan:
    """A function prepared for running: all that does not depend on its arguments is done once."""

    def __init__(
        self,
        nodes: Sequence[Node],
        specs: Sequence[TensorSpec],
        inputs: Sequence[int],
        outputs: Sequence[int],
    ) -> None:
        if any(spec.dtype is dtypes.string for spec in specs):
            nodes = with_packed_strings(nodes, specs, outputs)
        self.inputs, self.outputs, self.fetch_outputs = inputs, outputs, _fetcher(outputs)
        self.constants: list[Any] = [None] * len(specs)
        last_reader = {value: node for node in nodes for value in (*node.outputs, *node.inputs)}
        for value in outputs:
            last_reader.pop(value, None)
        scratch = _scratch_values(nodes, specs) - set(outputs)
        self.steps = []
        for node in nodes:
            if isinstance(node.op, Const):
                self.constants[node.outputs[0]] = node.op.value
            elif not isinstance(node.op, Placeholder):
                dead = [v for v in {*node.inputs, *node.outputs} if last_reader.get(v) is node]
                kernel = _kernel_for(node, specs, scratch)
                fetch = _fetcher(node.inputs + node.outputs * node.op.takes_homes)
                self.steps.append((node, kernel, fetch, node.outputs, dead))

    @np.errstate(all="ignore")
    def run(self, arguments: Sequence[Array], homes: dict[int, Array] | None = None) -> list[Array]:
        """An output may be written straight into its home, if it is given one, by its place."""
        values = self.constants.copy()
        for place, home in homes.items() if homes else ():
            if values[self.outputs[place]] is None:
                values[self.outputs[place]] = home
        for index, argument in zip(self.inputs, arguments, strict=True):
            values[index] = argument
        for node, kernel, fetch, outputs, dead in self.steps:
            try:
                result = kernel(*fetch(values))
            except ImportError:  # A missing library is not one element's failure.
                raise
            except Exception as error:
                raise located(error, node) from error.__cause__
            if type(result) is np.ndarray:
                values[outputs[0]] = result
            else:
                for index, array in zip(outputs, as_outputs(result), strict=True):
                    values[index] = array
            for index in dead:
                values[index] = None
        return list(self.fetch_outputs(values))


def located(error: Exception, node: Node) -> OpError:
    """The error as one of `tf.errors`, naming the innermost op and the line that made it."""
    ours = as_op_error(error)
    if not ours.is_located:
        ours = type(ours)(f"{ours}\n  in op {node.op.type}, made at {node.origin}")
        ours.is_located = True
    return ours


def _fetcher(indices: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    if len(indices) > 1:
        return operator.itemgetter(*indices)
    return operator.itemgetter(slice(indices[0], indices[0] + 1) if indices else slice(0))


def _scratch_values(nodes: Sequence[Node], specs: Sequence[TensorSpec]) -> set[int]:
    """The new arrays that a single op reads, and that it may therefore overwrite."""
    reads = collections.Counter(value for node in nodes for value in node.inputs)
    fresh = (value for node in nodes if node.op.allocates for value in node.outputs)
    return {
        value
        for value in fresh
        if reads[value] == 1
        and (specs[value].shape.num_elements() or WORTH_REUSING) >= WORTH_REUSING
    }


def _kernel_for(node: Node, specs: Sequence[TensorSpec], scratch: set[int]) -> Callable[..., Any]:
    if node.op.works_in_place:
        for place, value in enumerate(node.inputs):
            if value in scratch and specs[value] == specs[node.outputs[0]]:
                return functools.partial(_overwriting, node.op.kernel, place)
    return node.op.kernel


def _overwriting(kernel: Callable[..., Any], place: int, *arrays: Array) -> Any:
    target = arrays[place]
    if target.size >= WORTH_REUSING and target.shape == np.broadcast(*arrays).shape:
        return kernel(*arrays, out=target)
    return kernel(*arrays)
