"""Reverse-mode differentiation: one walk back over a list of what ops read and made."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.lists import add_gradients, zeros_of
from minitf._src.ops.variable_cells import ReadVariableOp

Wanted = tuple[bool, ...]
# `rule(wanted, dys, outputs, inputs)`: a gradient, or None, for each input.
Rule = Callable[[Wanted, Gradients, Sequence[Tensor], Sequence[Tensor]], Gradients]


class Entry(NamedTuple):
    rule: Rule
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    is_stop: bool = False  # If so, what is made of the outputs alone needs no gradient rule.


def is_differentiable(tensor: Tensor) -> bool:
    """Floats and complex numbers are, and so are the lists and handles that may stand for them."""
    return tensor.dtype.is_inexact or tensor.dtype.is_opaque


def zero_gradient(x: Tensor, spec: TensorSpec) -> Tensor:
    """Zeros for x, whose gradient has that spec. A Variable's handle does not tell its own."""
    return zeros_of(ReadVariableOp(spec)(x) if x.dtype is dtypes.resource else x)


def backprop(
    entries: Sequence[Entry], seeds: Iterable[tuple[Tensor, Any]], sources: Sequence[Tensor]
) -> Gradients:
    """The gradient of each source, or None, given that of some targets."""
    reached, path = {id(source) for source in sources if is_differentiable(source)}, []
    for entry in entries:
        if not entry.is_stop and any(wanted := tuple(id(x) in reached for x in entry.inputs)):
            reached.update(id(y) for y in entry.outputs if is_differentiable(y))
            path.append((entry, wanted))
    sums: dict[int, Tensor] = {}

    def accumulate(pairs: Iterable[tuple[Tensor, Any]]) -> None:
        for x, dx in pairs:
            if dx is not None and id(x) in reached:
                sums[id(x)] = add_gradients(sums[id(x)], dx) if id(x) in sums else dx

    accumulate(seeds)
    kept = set(map(id, sources))
    for (rule, inputs, outputs, _), wanted in reversed(path):
        dys = [sums.get(id(y)) if id(y) in kept else sums.pop(id(y), None) for y in outputs]
        if any(dy is not None for dy in dys):
            accumulate(zip(inputs, rule(wanted, dys, outputs, inputs), strict=True))
    return [sums.get(id(source)) for source in sources]
