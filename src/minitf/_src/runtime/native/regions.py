"""Cutting a function into regions: runs of ops with native rules, which each become one op."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.func_graph import is_small
from minitf._src.graph.node import Body, Node
from minitf._src.graph.op import Batched, Effect, Op
from minitf._src.graph.primitives import Const, Placeholder
from minitf._src.graph.tensor import Tensor
from minitf._src.runtime import tuning
from minitf._src.runtime.interpreter import Plan
from minitf._src.runtime.native.program import Program
from minitf._src.runtime.native.scalars import is_supported
from minitf._src.runtime.native.translation import Untranslatable, has_rule
from minitf._src.runtime.rows import rows_of


@dataclass(frozen=True, eq=False, repr=False)
class Region(Op):
    """Runs its nodes as machine code. A row that the code gives up is interpreted."""

    body: Body
    program: Program
    batches_uneven = takes_homes = True

    @property
    def ops(self) -> list[Op]:
        return [node.op for node in self.body.nodes if node.inputs]

    @property
    def effect(self) -> Effect:
        return max(op.effect for op in self.ops)

    @cached_property
    def interpret(self) -> Any:
        return Plan(*self.body).run

    def infer(self, *inputs: Tensor) -> list[TensorSpec]:
        return [self.body.specs[value] for value in self.body.outputs]

    def kernel(self, *arrays: Any) -> list[Array]:
        inputs, homes = arrays[: len(self.body.inputs)], arrays[len(self.body.inputs) :]
        found = self.compiled(inputs, homes)
        return self.interpret(inputs) if found is None else found

    def compiled(self, inputs: Sequence[Array], homes: Sequence[Any] = ()) -> list[Array] | None:
        """The outputs, unless the code gives up."""
        rooms = [home if home is None else home[np.newaxis] for home in homes]
        found, done = self.program.run(inputs, (False,) * len(inputs), 1, rooms, is_patient=True)
        if not done:
            return None
        each = itertools.zip_longest(found, rooms, homes)
        return [home if column is room else column[0, ...] for column, room, home in each]

    def batch(self, batched: Batched, *inputs: Tensor) -> Sequence[Tensor]:
        return RegionRows(self, batched).apply(*inputs)


@dataclass(frozen=True, eq=False, repr=False)
class RegionRows(Op):
    """A region on a whole chunk. The loop over its rows is in the machine code."""

    region: Region
    batched: Batched
    takes_homes = True

    @property
    def effect(self) -> Effect:
        return self.region.effect

    def infer(self, *inputs: Tensor) -> list[TensorSpec]:
        return [spec.stacked() for spec in self.region.infer()]

    def kernel(self, *arrays: Any) -> list[Array]:
        batched, parts = self.batched, []
        inputs, homes = arrays[: len(batched)], arrays[len(batched) :]
        left = len(inputs[batched.index(True)])
        while left:
            found, done = self.region.program.run(inputs, batched, left, homes)
            parts += [found] if done else []
            if done == left:
                break
            row = [
                columns.row(x, done) if own else x for x, own in zip(inputs, batched, strict=True)
            ]
            parts.append([output[np.newaxis] for output in self.region.interpret(row)])
            inputs, homes, left = rows_of(inputs, batched, done + 1, left), (), left - done - 1  # type: ignore[assignment]
        return [columns.join(each) for each in zip(*parts, strict=True)]


@dataclass(eq=False)
class Fused:
    """A function's nodes with regions in place of runs of them, and why the others are left."""

    nodes: list[Node]
    cuts: list[tuple[Node, str]]

    @property
    def regions(self) -> list[Region]:
        return [node.op for node in self.nodes if isinstance(node.op, Region)]

    def notes(self) -> Iterator[str]:
        """A line for each region, and for each op outside them, in order."""
        reasons, numbers = {id(node): why for node, why in self.cuts}, itertools.count(1)
        for node in self.nodes:
            if isinstance(node.op, Region):
                types = ", ".join(dict.fromkeys(op.type for op in node.op.ops))
                yield f"native region {next(numbers)}, of {len(node.op.ops)} ops: {types}"
            elif id(node) in reasons:
                yield f"interpreted {node.op.type}: {reasons[id(node)]} ({node.origin})"


def fuse(function: Body, batched: Batched = (), is_eager: bool = False) -> Fused:
    """Nodes keep their order, and so errors and effects do. Eagerly, even one op is a region."""
    work = [node for node in function.nodes if not isinstance(node.op, Const | Placeholder)]
    shared = _shared_work(function, work, batched)
    reasons = {
        id(n): why for n in work if (why := shared.get(id(n)) or _obstacle(n, function.specs))
    }
    constants = {n.outputs[0]: n for n in function.nodes if isinstance(n.op, Const)}
    last_read = {value: place for place, node in enumerate(work) for value in node.inputs}
    last_read |= dict.fromkeys(function.outputs, len(work))
    fused = Fused([node for node in function.nodes if isinstance(node.op, Const | Placeholder)], [])
    start = 0
    while start < len(work):
        if reason := reasons.get(id(first := work[start])):
            fused.nodes.append(first)
            fused.cuts.append((first, reason))
            start += 1
            continue
        longest = work[start : start + tuning.MOST_FUSED]
        run = list(itertools.takewhile(lambda node: id(node) not in reasons, longest))
        made = {value: None for node in run for value in node.outputs}
        read = {value: None for node in run for value in node.inputs if value not in made}
        inputs = tuple(value for value in read if value not in constants)
        outputs = tuple(value for value in made if last_read.get(value, 0) >= start + len(run))
        body = Body(
            [*(constants[v] for v in read if v in constants), *run], function.specs, inputs, outputs
        )
        try:
            _check_edges(body)
            region = Region(body, Program(body))
        except Untranslatable as error:
            reasons[id(error.args[0])] = error.args[1]
            continue
        if batched and not is_eager and _calls_numpy_on_scalars(region):
            reasons.update({id(node): "NumPy is quicker on a whole column" for node in run})
        elif is_eager or len(run) >= tuning.WORTH_FUSING or _saves_passes(region):
            fused.nodes.append(Node(region, inputs, outputs, first.origin))
            start += len(run)
        else:
            reasons.update({id(node): "too little work to repay a call" for node in run})
    return fused


def as_one_region(body: Body) -> Region | None:
    work = [node for node in body.nodes if not isinstance(node.op, Const | Placeholder)]
    edges = (body.specs[value] for value in (*body.inputs, *body.outputs))
    if any(_obstacle(node, body.specs) for node in work) or not all(map(_can_pass, edges)):
        return None
    try:
        return Region(body, Program(body))
    except Untranslatable:
        return None


def _can_pass(spec: TensorSpec) -> bool:
    return spec.shape.rank is not None and is_supported(spec.dtype.storage)


def _calls_numpy_on_scalars(region: Region) -> bool:
    is_straight = not region.program.has_loops and not any(op.functions for op in region.ops)
    return is_straight and region.program.calls_numpy


def _saves_passes(region: Region) -> bool:
    """Whether a few ops are worth it. NumPy runs one elementwise op as fast, and in place."""
    is_chain = len(region.ops) > 1 and not region.program.calls_numpy
    is_slow = any(op.functions or (op.allocates and not op.is_elementwise) for op in region.ops)
    return region.program.has_loops and (
        is_slow or (is_chain and any(op.allocates for op in region.ops))
    )


def _obstacle(node: Node, specs: Sequence[TensorSpec]) -> str | None:
    if not has_rule(node.op):
        return "it has no native rule"
    if node.op.effect not in (Effect.NONE, Effect.CHECKS):
        return "it has effects"
    for dtype in (specs[value].dtype for value in (*node.inputs, *node.outputs)):
        if not is_supported(dtype.storage) and dtype.name != "variant":
            return f"{dtype.name} has no native form"
    return None


def _check_edges(body: Body) -> None:
    """Only plain tensors of known rank go into a region or come out."""
    edges = {
        *body.inputs,
        *body.outputs,
        *(n.outputs[0] for n in body.nodes if isinstance(n.op, Const)),
    }
    for node in (node for node in body.nodes if not isinstance(node.op, Const)):
        for spec in (body.specs[v] for v in (*node.inputs, *node.outputs) if v in edges):
            if not _can_pass(spec):
                raise Untranslatable(node, f"{spec.brief} cannot pass into native code or out")


def _shared_work(function: Body, work: Sequence[Node], batched: Batched) -> dict[int, str]:
    """The large ops that do not depend on the row, and are better run once for a chunk."""
    varying, found = set(itertools.compress(function.inputs, batched)), {}
    for node in work if batched else ():
        specs = [function.specs[value] for value in (*node.inputs, *node.outputs)]
        if not varying.isdisjoint(node.inputs) or any(spec.dtype.is_opaque for spec in specs):
            varying.update(node.outputs)
        elif not all(map(is_small, specs)):
            found[id(node)] = "it is the same for every row"
    return found
