"""Names for what a function captures. In the graph itself, each is only "captured"."""

import linecache
import re
from collections.abc import Mapping, Sequence
from typing import Any

from minitf._src.data.variants import MakeDataset
from minitf._src.functions.batched_loop import BatchedWhile
from minitf._src.functions.branching import BatchedCase, Case
from minitf._src.functions.looping import While
from minitf._src.graph.call import PartitionedCall
from minitf._src.graph.node import Operation
from minitf._src.graph.primitives import Const
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.variables import Variable, variables_among

Known = Mapping[int, str]  # Names in the program, by the id of a tensor's array.
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*[-+*/%@]*=[^=]")


def known_in(variables: Mapping[str, Any]) -> dict[int, str]:
    """The names of the tensors and Variables among a program's variables."""
    return {
        _identity(value.handle if isinstance(value, Variable) else value): name
        for name, value in variables.items()
        if issubclass(type(value), EagerTensor | Variable)
    }


def outside_names(tensors: Sequence[Tensor], known: Known) -> list[str]:
    """Each tensor's name in the program, or else its Variable's own, or else nothing."""
    own = {_identity(x.handle): x.name.removesuffix(":0") for x in variables_among(tensors)}
    return [known.get(key) or own.get(key, "") for key in map(_identity, tensors)]


def _identity(tensor: Tensor) -> int:
    """A stage wraps what it captures in tensors of its own, but keeps the arrays."""
    return id(tensor.array if isinstance(tensor, EagerTensor) else tensor)


def names_given(op: Operation, inputs: Mapping[int, str]) -> list[Sequence[str]]:
    """For each of the op's functions, the names of its last inputs before the key."""
    inner = op.node.op
    if not inner.functions:
        return []
    names = [inputs.get(value) or _assigned(op, value) for value in op.node.inputs]
    if isinstance(inner, MakeDataset):
        return [inner.arguments(names).get("other_arguments", ())]
    if isinstance(inner, Case | BatchedCase):
        given = [[names[1 + place] for place in places] for places in inner.takes]
    elif isinstance(inner, While | BatchedWhile | PartitionedCall):
        given = [names] * len(inner.functions)
    else:
        return []
    return [own[: len(own) - f.keyed] for own, f in zip(given, inner.functions, strict=True)]


def _assigned(reader: Operation, value: int) -> str:
    """The variable that an earlier line put the value in, or else what made it."""
    maker = reader.graph.producer(value)
    found = _ASSIGNMENT.match(linecache.getline(*maker.node.origin))
    last = [node for node in reader.graph.nodes if node.origin == maker.node.origin][-1]
    if found and last.outputs == (value,):
        return found[1]
    if isinstance(maker.node.op, Const) and maker.node.op.value.size == 1:
        return "constant"
    return f"outer {maker.output_names[maker.node.outputs.index(value)]}"
