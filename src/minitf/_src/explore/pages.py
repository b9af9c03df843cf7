"""`page`: source, traced graph and optimised graph side by side, with a recorded run."""

import contextlib
import html
import importlib.resources
import json
import linecache
import os
import string
from collections.abc import Iterable, Sequence
from typing import Any

from minitf._src.core import nest
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.core.files import PathLike, replacing
from minitf._src.core.specs import TensorSpec
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.optimizer.driver import optimize
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor, Run
from minitf._src.data.stages.function_stage import FunctionStage
from minitf._src.explore.diagrams import as_id, stage_keys
from minitf._src.explore.pictures import draw
from minitf._src.explore.profiling import observe
from minitf._src.explore.stepping import Step, Watched, prepared_call, watching
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.function import Function
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.listing import brief
from minitf._src.graph.node import Origin
from minitf._src.graph.op import Effect
from minitf._src.ops.arrays import fill, ones
from minitf._src.transforms.simplify import simplify
from minitf.data import Dataset

MOST_STEPS = 2000  # Recorded of each run.
_RUN_ELSEWHERE = ("PrefetchDataset", "DistributedDataset")  # Left out, so that steps can be seen.
_ELEMENTS, _CHUNK_SIZE = 2, 4


class _Enough(BaseException):
    pass


class _Recording:
    def __init__(self, pane: str) -> None:
        self.pane, self.steps = pane, list[dict[str, Any]]()

    def add(self, key: str, text: str, origin: Origin | None = None) -> None:
        if len(self.steps) == MOST_STEPS:
            raise _Enough
        self.steps.append({"pane": self.pane, "op": as_id(key), "text": text, "origin": origin})

    def add_step(self, step: Step) -> None:
        self.add(f"{step.function}/{step.op.name}", repr(step).strip(), step.op.node.origin)

    def of_function(self, function: FunctionDef, inputs: Sequence[Array]) -> None:
        try:
            Watched(function, self.add_step, 0).run(inputs)
        except OpError as error:
            self.add("", f"{type(error).__name__}: {error}")

    def of_pipeline(self, dataset: DatasetOp, chunk_size: int) -> None:
        copies: dict[DatasetOp, DatasetOp] = {}
        for stage in stages(dataset):
            copy = stage.with_inputs([copies[source] for source in stage.inputs])
            if isinstance(stage, FunctionStage):
                copy = copy.replace(num_parallel_calls=1)
                # One that is vectorised calls its plain function on single elements, undrawn.
                name = "vectorised" if stage.vectorised else "f"
                vars(copy)[name] = watching(getattr(stage, name), self.add_step, 1)
            copies[stage] = copy.source if stage.type in _RUN_ELSEWHERE else copy  # type: ignore[attr-defined]
        keys = {copies[stage]: key for stage, key in reversed(stage_keys(dataset).items())}

        def add_chunk(stage: DatasetOp, chunk: Chunk, seconds: float) -> None:
            if chunk:
                failure = chunk.failure(chunk.first_failure() % len(chunk))
                shown = failure.error if failure else ", ".join(map(brief, chunk.columns))
                self.add(keys[stage], f"{stage.type} makes a chunk of {len(chunk)}: {shown}")

        root = copies[dataset]
        run = Run(root, lambda inner: inner, chunk_size, peek=True)
        observe(Cursor(root, run, state=root.start()), max(_ELEMENTS, chunk_size), add_chunk)


def page(subject: Any, path: PathLike, *args: Any, **kwargs: Any) -> None:
    """Write one self-contained HTML file that steps through a run of a function or a Dataset.

    A function runs on the arguments, or on ones if it is traced already and there are none. A
    dataset makes its first few elements. The run is real, so where there are side effects, only
    the graph as it was traced is run.
    """
    before, after = _Recording("traced"), _Recording("optimised")
    if isinstance(subject, Dataset):
        graphs: Any = subject._stage, optimize(subject._stage)
        runs = [(before.of_pipeline, graphs[0], 1), (after.of_pipeline, graphs[1], _CHUNK_SIZE)]
    else:
        concrete, inputs = prepared_call(
            subject, args or (() if kwargs else _ones(subject)), kwargs
        )
        graphs = concrete.function_def, simplify(concrete.function_def)
        runs = [(before.of_function, graphs[0], inputs), (after.of_function, graphs[1], inputs)]  # type: ignore[list-item]
    effect = graphs[0].traits.effect if isinstance(subject, Dataset) else graphs[0].effect
    for record, *arguments in runs[: 1 if effect >= Effect.CALLS_PYTHON else 2]:
        with contextlib.suppress(_Enough):
            record(*arguments)  # type: ignore[arg-type]
    steps = before.steps + after.steps
    lines = _source_lines(step["origin"] for step in steps if step["origin"])
    for step in steps:
        step["line"] = lines.get(step.pop("origin"))
    template = importlib.resources.files(__package__).joinpath("page.html").read_text("utf-8")
    text = string.Template(template).substitute(
        source=_source_html(lines),
        traced=draw(graphs[0]).svg,
        optimised=draw(graphs[1]).svg,
        steps=json.dumps(steps).replace("<", "\\u003c"),
    )
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def _ones(function: Any) -> Any:
    if isinstance(function, Function) and function.input_signature is not None:
        function = function.get_concrete_function()
    if not isinstance(function, ConcreteFunction):
        return ()

    def example(spec: Any) -> Any:
        if not isinstance(spec, TensorSpec):
            return spec
        shape = [2 if size is None else size for size in spec.shape.dims or ()]
        return fill(shape, "1") if spec.dtype == "string" else ones(shape, spec.dtype)

    return nest.map_leaves(example, function.structured_input_signature[0])


def _source_lines(origins: Iterable[Origin]) -> dict[Origin, int]:
    """A number for each line that made an op, and for its neighbours."""
    near = {Origin(file, line + step) for file, line in set(origins) for step in range(-3, 4)}
    return {
        origin: number
        for number, origin in enumerate(sorted(x for x in near if linecache.getline(*x)))
    }


def _source_html(lines: dict[Origin, int]) -> str:
    rows, previous = [], Origin("", 0)
    for origin, number in lines.items():
        if previous != (origin.file, origin.line - 1):
            rows.append(f"<h3>{html.escape(os.path.basename(origin.file))}</h3>")
        text, previous = html.escape(linecache.getline(*origin).rstrip()), origin
        rows.append(f'<div data-line="{number}"><span>{origin.line}</span>{text}</div>')
    return "\n".join(rows) or "<h3>The source is not available.</h3>"
