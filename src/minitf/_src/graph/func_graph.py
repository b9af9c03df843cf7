"""`FuncGraph`: the graph that ops are recorded in while a function is traced."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from types import CodeType
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.node import Node, NodeList, Origin, user_line
from minitf._src.graph.op import Op, as_tuple, folded
from minitf._src.graph.primitives import SMALL, Placeholder
from minitf._src.graph.scope import entered, scope
from minitf._src.graph.tensor import SymbolicTensor, Tensor, static_value

KEY = TensorSpec([2], dtypes.uint64)  # See `ops/seeds.py`.


class FuncGraph(NodeList):
    """A growing list of nodes.

    It refers to values by number and holds none of its own tensors, so there is no cycle, and
    the functions that it names are released as soon as it is.

    Args:
        name: What listings call it.

    >>> graph = tf.FuncGraph("double")
    >>> with graph.as_default():
    ...     x = tf.placeholder(tf.float32, [])
    ...     y = x + x
    >>> len(graph.nodes)
    2
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.nodes: list[Node] = []
        self.specs: list[TensorSpec] = []
        self.outer = scope.graph  # The trace that this one began in, whose tensors it may use.
        self.captures: dict[Any, tuple[Tensor, int]] = {}
        self.arguments: dict[int, Tensor] = {}  # What placeholders stand for in the first call.
        self.key_input: int | None = None
        self.random_sites = 0
        self.inner_functions: list[str] = []
        self.origin: Origin | None = None  # Set while nodes are copied, so they keep theirs.
        self.converted: list[CodeType] = []  # The code that AutoGraph rewrote for this trace.
        self.unconverted = ""  # Why AutoGraph left some of the traced code as it was.
        self.refuse_variables: str = self.outer.refuse_variables if self.outer else ""
        self.made_variables = False
        self.ends: tuple[Sequence[int], Sequence[int]] = (), ()  # Of a finished function's copy.

    @property
    def inputs(self) -> list[SymbolicTensor]:
        return self.tensors(self.ends[0])

    @property
    def outputs(self) -> list[SymbolicTensor]:
        return self.tensors(self.ends[1])

    def as_default(self) -> contextlib.AbstractContextManager[FuncGraph]:
        """Record this thread's ops here until the block ends."""
        return entered(self)

    def record(self, op: Op, inputs: Sequence[Tensor], label: str | None = None) -> list[Tensor]:
        own = [self.capture(tensor) for tensor in inputs]
        try:
            specs = as_tuple(op.infer(*own))
        except ValueError as error:
            raise ValueError(f"{op.type}: {error}") from None
        return self.append(op, own, specs, label)

    def append(
        self, op: Op, own: Sequence[Any], specs: Sequence[TensorSpec], label: str | None = None
    ) -> list[Tensor]:
        """Add a node that reads this graph's own tensors, and whose output specs are settled."""
        values = tuple(range(len(self.specs), len(self.specs) + len(specs)))
        self.specs += specs
        reads = tuple([tensor.index for tensor in own])
        self.nodes.append(Node(op, reads, values, self.origin or user_line(), label))
        known = _known_values(op, own, specs)
        return [SymbolicTensor(self, *each) for each in zip(values, specs, known, strict=True)]

    def placeholder(self, spec: TensorSpec, name: str | None = None) -> Tensor:
        return self.record(Placeholder(TensorSpec(spec.shape, spec.dtype)), (), name)[0]

    def capture(self, tensor: Tensor) -> SymbolicTensor:
        """The tensor as a value of this graph: one from outside becomes a further input."""
        identity: Any = id(tensor)
        if isinstance(tensor, SymbolicTensor):
            if tensor.graph is self:
                return tensor
            if not self._is_inside(tensor.graph):
                raise tensor.out_of_scope()
            identity = id(tensor.graph), tensor.index
        known = tensor.known
        if known is not None and (known.size > SMALL or tensor.dtype.is_opaque):
            known = None
        if identity not in self.captures:
            self.captures[identity] = tensor, len(self.specs)
            self.record(Placeholder(tensor.spec, known), (), "captured")
        return SymbolicTensor(self, self.captures[identity][1], tensor.spec, known)

    def _is_inside(self, other: FuncGraph) -> bool:
        graph = self.outer
        while graph is not None and graph is not other:
            graph = graph.outer
        return graph is not None

    @property
    def captured_inputs(self) -> list[Tensor]:
        return [tensor for tensor, _ in self.captures.values()]

    def key(self) -> Tensor:
        """The hidden last input that tells random ops which call or element this is."""
        if self.key_input is None:
            self.key_input = len(self.specs)
            self.placeholder(KEY, "key")
        return SymbolicTensor(self, self.key_input, KEY, None)


def _known_values(
    op: Op, inputs: Sequence[Tensor], specs: Sequence[TensorSpec]
) -> Sequence[Array | None]:
    """What can be told of the outputs already. Shape rules need it: shapes are tensors too."""
    nothing = [None] * len(specs)
    if not inputs:
        return [op.partial_value()] if len(specs) == 1 else nothing
    values = [static_value(tensor) for tensor in inputs]
    is_constant = all(value is not None for value in values)
    if not (is_constant or (specs and specs[0].dtype.is_integer)) or not all(map(is_small, specs)):
        return nothing
    if is_constant:
        return folded(op, values) or nothing  # type: ignore[arg-type]
    partial = op.partial_value(*inputs)
    if partial is None:
        return nothing
    return [
        part if None in part.reshape(-1).tolist() else part.astype(spec.dtype.storage)
        for part, spec in zip(as_tuple(partial), specs, strict=True)
    ]


def is_small(spec: TensorSpec) -> bool:
    size = spec.shape.num_elements()
    return size is not None and size <= SMALL and not spec.dtype.is_opaque


def placeholder(dtype: DTypeLike, shape: ShapeLike = None, name: str | None = None) -> Tensor:
    """An input of the graph being built.

    Args:
        dtype: Its dtype.
        shape: What is known of its shape. By default, nothing.
        name: What listings call it.

    >>> with tf.FuncGraph("f").as_default():
    ...     print(tf.placeholder(tf.float32, [None, 3]).shape)
    (None, 3)
    """
    if scope.graph is None:
        raise RuntimeError(
            "tf.placeholder needs a graph. Call it inside `with tf.FuncGraph(name).as_default():`."
        )
    return scope.graph.placeholder(TensorSpec(shape, dtype), name)
