"""What a picture shows: a panel for each function or pipeline, with a box for each op."""

import urllib.parse
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.optimizer.explain import shown_arguments
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.function import Function
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.listing import brief, shown_attributes
from minitf._src.graph.node import NodeList, Operation
from minitf._src.graph.primitives import Const, Placeholder
from minitf.data import Dataset

MOST_OPS = 2000
_WIDEST_LINE, _MOST_LINES = 44, 5
PIPELINE = "pipeline"


@dataclass(eq=False)
class Box:
    key: str  # Its panel's title and its own name.
    kind: str  # input, constant, op, stage or output.
    lines: list[str]
    makes: str = ""  # What its outgoing edges carry.
    reads: list["Box"] = field(default_factory=list)
    functions: Sequence[Any] = ()  # Their names, once their own panels are made.

    def __post_init__(self) -> None:
        extra = ["..."] if len(self.lines) > _MOST_LINES else []
        self.lines, self.makes = (
            [*map(_fitted, self.lines[:_MOST_LINES]), *extra],
            _fitted(self.makes),
        )


def _fitted(text: str) -> str:
    text = "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)
    return text if len(text) <= _WIDEST_LINE else f"{text[: _WIDEST_LINE - 3]}..."


@dataclass(eq=False)
class Panel:
    name: str
    boxes: list[Box]
    depth: int = 0  # How many names lead to it from the first panel.

    @property
    def title(self) -> str:
        return _fitted(self.name)


def panels_of(subject: Any) -> list[Panel]:
    """The subject's panel, and then one for each function that it reaches."""
    if isinstance(subject, Function):
        subject = subject.get_concrete_function()
    if isinstance(subject, Dataset | ConcreteFunction):
        subject = subject._stage if isinstance(subject, Dataset) else subject.function_def
    if not isinstance(subject, DatasetOp | NodeList):
        raise TypeError(f"Expected a Dataset, a ConcreteFunction or a FuncGraph, not {subject!r}.")
    panels = [_pipeline(subject) if isinstance(subject, DatasetOp) else _graph(subject, 0)]
    seen, count = set[FunctionDef](), 0
    for panel in panels:
        if (count := count + len(panel.boxes)) > MOST_OPS:
            raise ValueError(f"A picture holds at most {MOST_OPS} ops. Draw one part at a time.")
        for box in panel.boxes:
            panels += [
                _graph(each, panel.depth + 1)
                for each in dict.fromkeys(box.functions)
                if each not in seen
            ]
            seen.update(box.functions)
            box.functions = [function.name for function in box.functions]
    return panels


def stage_keys(dataset: DatasetOp) -> dict[DatasetOp, str]:
    return {stage: f"{PIPELINE}/{number}" for number, stage in enumerate(stages(dataset))}


def _pipeline(dataset: DatasetOp) -> Panel:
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


def _graph(graph: NodeList, depth: int) -> Panel:
    boxes, makers = [], dict[int, Box]()
    outputs = getattr(graph, "outputs", None)
    used = {*(outputs or ()), *(value for node in graph.nodes for value in node.inputs)}
    for op in graph.get_operations():
        # Branches all take what any one captures, and the picture is clearer without those.
        if op.node.label != "captured" or op.node.outputs[0] in used:
            boxes.append(
                _box(f"{graph.name}/{op.name}", op, [makers[value] for value in op.node.inputs])
            )
            makers |= dict.fromkeys(op.node.outputs, boxes[-1])
    if outputs:
        boxes.append(Box(f"{graph.name}/", "output", ["return"], "", [makers[v] for v in outputs]))
    return Panel(graph.name, boxes, depth)


def _box(key: str, op: Operation, reads: list[Box]) -> Box:
    makes, inner = ", ".join(spec.brief for spec in op.output_specs), op.node.op
    if isinstance(inner, Placeholder):
        return Box(key, "input", [op.name], makes)
    if isinstance(inner, Const):
        return Box(
            key, "constant", [brief(inner.value) if inner.value.size <= 4 else "Const"], makes
        )
    settings = [each for each in shown_attributes(op) if not each.startswith(_FOR_MACHINES)]
    return Box(key, "op", [op.type, *_packed(settings)], makes, reads, inner.functions)


_FOR_MACHINES = ("spec", "batched", "reason=", "is_if=", "salt", "parts=", "inner=", "structure=")


def as_id(key: str) -> str:
    """A box's key in characters that are safe anywhere."""
    return urllib.parse.quote(key, errors="replace")
