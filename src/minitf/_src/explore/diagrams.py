"""What a picture shows: a panel for each function or pipeline, with a box for each op."""

import itertools
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.optimizer.explain import shown_arguments
from minitf._src.explore.names import Known, names_given, outside_names
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.function import Function
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.listing import brief, shortened, shown_attributes
from minitf._src.graph.node import Node, Operation, Origin
from minitf._src.graph.primitives import Const, Placeholder
from minitf._src.graph.tensor import Tensor
from minitf.data import Dataset

MOST_OPS = 2000
_WIDEST_LINE, _MOST_LINES = 44, 5
PIPELINE = "pipeline"


class TooLarge(ValueError):
    pass


@dataclass(eq=False)
class Box:
    key: str  # Its panel's title and its own name.
    kind: str  # input, constant, op, native, stage or output.
    lines: list[str]
    makes: str = ""  # What its outgoing edges carry.
    reads: list["Box"] = field(default_factory=list)
    functions: Sequence[Any] = ()  # Their names, once their own panels are made.
    gives: Sequence[Sequence[str]] = ()  # For each function, the names of what it is passed.
    origins: Sequence[Origin] = ()

    def __post_init__(self) -> None:
        extra = ["..."] if len(self.lines) > _MOST_LINES else []
        self.lines, self.makes = (
            [*map(_fitted, self.lines[:_MOST_LINES]), *extra],
            _fitted(self.makes),
        )


def _fitted(text: str) -> str:
    text = "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)
    return shortened(text, _WIDEST_LINE)


@dataclass(eq=False)
class Panel:
    name: str
    boxes: list[Box]
    depth: int = 0  # How many names lead to it from the first panel.

    @property
    def title(self) -> str:
        return _fitted(self.name)


def panels_of(
    subject: Any, captured: Sequence[Tensor] = (), known: Known | None = None
) -> list[Panel]:
    """The subject's panel, and then one for each function that it reaches."""
    known = known or {}
    if isinstance(subject, Function):
        subject = subject.get_concrete_function()
    if isinstance(subject, ConcreteFunction):
        subject, captured = subject.function_def, subject.captured_inputs
    subject = subject._stage if isinstance(subject, Dataset) else subject
    if isinstance(subject, DatasetOp):
        panels = [_pipeline(subject, known)]
    elif isinstance(subject, FuncGraph | FunctionDef):
        panels = [_graph(subject, 0, outside_names(captured, known))]
    else:
        raise TypeError(f"Expected a Dataset, a ConcreteFunction or a FuncGraph, not {subject!r}.")
    seen, count = set[FunctionDef](), 0
    for panel in panels:
        if (count := count + len(panel.boxes)) > MOST_OPS:
            raise TooLarge(f"A picture holds at most {MOST_OPS} ops. Draw one part at a time.")
        for box in panel.boxes:
            gives = itertools.chain(box.gives, itertools.repeat(()))
            for function, given in zip(box.functions, gives, strict=False):
                if function not in seen:
                    seen.add(function)
                    panels.append(_graph(function, panel.depth + 1, given))
            box.functions = [function.name for function in box.functions]
    return panels


def stage_keys(dataset: DatasetOp) -> dict[DatasetOp, str]:
    return {stage: f"{PIPELINE}/{number}" for number, stage in enumerate(stages(dataset))}


def _pipeline(dataset: DatasetOp, known: Known) -> Panel:
    boxes: dict[DatasetOp, Box] = {}
    for stage, key in stage_keys(dataset).items():
        vectorised = getattr(stage, "vectorised", None)
        settings = [
            each for each in shown_arguments(stage) if not (vectorised and each.startswith("f="))
        ]
        settings += [f"f={vectorised.function.name}"] if vectorised else []
        boxes[stage] = Box(
            key,
            "stage",
            [stage.type, *_packed(settings)[: _MOST_LINES - 2], f"cardinality {stage.bounds}"],
            ", ".join(spec.brief for spec in stage.specs),
            [boxes[source] for source in stage.inputs],
            [vectorised.function] if vectorised else stage.functions,
            [outside_names(getattr(stage, "other_arguments", ()), known)],
            stage.origins,
        )
    return Panel(PIPELINE, list(boxes.values()))


def _packed(settings: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for setting in settings:
        if lines and len(lines[-1]) + len(setting) < 24:
            lines[-1] += f", {setting}"
        else:
            lines.append(setting)
    return lines


def _graph(graph: FuncGraph | FunctionDef, depth: int, given: Sequence[str]) -> Panel:
    """`given` names its last inputs before the key, as its caller knows them."""
    boxes, makers = [], dict[int, Box]()
    inputs, outputs = graph.ends if isinstance(graph, FuncGraph) else (graph.inputs, graph.outputs)
    inputs = inputs[: len(inputs) - getattr(graph, "keyed", False)]
    names = dict(zip(reversed(inputs), reversed(given), strict=False))
    used = {*outputs, *(value for node in graph.nodes for value in node.inputs)}
    for op in graph.get_operations():
        is_captured = op.node.label == "captured"
        # Branches all take what any one captures, and the picture is clearer without those.
        if is_captured and op.node.outputs[0] not in used:
            continue
        if isinstance(op.node.op, Placeholder):
            value = op.node.outputs[0]
            names[value] = (is_captured and names.get(value)) or op.name
        boxes.append(_box(op, [makers[value] for value in op.node.inputs], names))
        makers |= dict.fromkeys(op.node.outputs, boxes[-1])
    if outputs:
        boxes.append(Box(f"{graph.name}/", "output", ["return"], "", [makers[v] for v in outputs]))
    return Panel(graph.name, boxes, depth)


def op_key(op: Operation) -> str:
    return f"{op.graph.name}/{op.name}"


def _box(op: Operation, reads: list[Box], names: Mapping[int, str]) -> Box:
    key, makes, inner = op_key(op), ", ".join(spec.brief for spec in op.output_specs), op.node.op
    if isinstance(inner, Placeholder):
        return Box(key, "input", [names[op.node.outputs[0]]], makes)
    origins = list(origins_within(op.node))
    if isinstance(inner, Const):
        shown = brief(inner.value) if inner.value.size <= 4 else "Const"
        return Box(key, "constant", [shown], makes, origins=origins)
    if fused := getattr(getattr(inner, "region", inner), "ops", None):
        settings = list(dict.fromkeys(each.type for each in fused))
        return Box(key, "native", [op.type, *_packed(settings)], makes, reads, origins=origins)
    settings = [each for each in shown_attributes(op) if not each.startswith(_FOR_MACHINES)]
    lines, gives = [op.type, *_packed(settings)], names_given(op, names)
    return Box(key, "op", lines, makes, reads, inner.functions, gives, [op.node.origin])


def origins_within(node: Node) -> Iterator[Origin]:
    """The lines that made an op, the ops of its functions, or those of a native region."""
    region: Any = getattr(node.op, "region", node.op)
    inner = [each for function in node.op.functions for each in function.nodes]
    if not isinstance(node.op, Placeholder):
        yield node.origin
    for each in region.body.nodes if hasattr(region, "program") else inner:
        yield from origins_within(each)


_FOR_MACHINES = (
    "spec",
    "batched",
    "reason=",
    "is_if=",
    "takes=",
    "salt",
    "parts=",
    "inner=",
    "structure=",
)


def as_id(key: str) -> str:
    """A box's key in characters that are safe anywhere."""
    return urllib.parse.quote(key, errors="replace")
