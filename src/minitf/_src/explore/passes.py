"""The passes that a function or a pipeline goes through, each with its result and a run of it."""

import collections
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.optimizer.driver import Rewrite, rewritten
from minitf._src.data.optimizer.explain import vectorising_notes
from minitf._src.data.optimizer.rewrites import vectorise_function
from minitf._src.data.options import native_mode, wants_optimizing
from minitf._src.data.stages.function_stage import FunctionStage
from minitf._src.explore.diagrams import Panel, TooLarge, panels_of
from minitf._src.explore.flow import Flow
from minitf._src.explore.names import Known
from minitf._src.explore.recording import Recording, counted
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Origin
from minitf._src.graph.op import Batched, Effect
from minitf._src.runtime import switch
from minitf._src.transforms.row_loop import row_loops
from minitf._src.transforms.simplify import simplify
from minitf._src.transforms.vectorise import vectorise

CHUNK_SIZE = 4
_ONLY_IN_PIPELINES = "A pipeline does this to its functions. A direct call skips it."
_WHEN_NATIVE = "Compiled at once here. By default, only code that has run for a while is."


@dataclass
class Pass:
    name: str
    summary: str
    notes: list[str]
    result: FunctionDef | DatasetOp | None = None
    run: Callable[[Any], None] | None = None  # Fills a recording.
    listings: dict[str, str] = field(default_factory=dict)
    panels: Sequence[Panel] = ()
    recording: Recording | None = None


def function_passes(concrete: ConcreteFunction, inputs: Sequence[Array]) -> Iterator[Pass]:
    def with_run(function: FunctionDef, given: Sequence[Array] = inputs) -> Any:
        return function, lambda recording: recording.run(function, given)

    traced = concrete.function_def
    note = "The Python ran once, on placeholders, and each op that it called became a node."
    yield Pass("Traced", counted(_ops(traced).total(), "op"), [note], *with_run(traced))

    simpler = simplify(traced)
    notes = [_changes(traced, simpler), "Calls are inlined, constants folded and repeats merged."]
    summary = f"{_ops(traced).total()} \N{RIGHTWARDS ARROW} {counted(_ops(simpler).total(), 'op')}"
    summary = "no change" if simpler is traced else summary
    yield Pass("Simplified", summary, [*notes, _ONLY_IN_PIPELINES], *with_run(simpler))

    count = len(inputs) - len(concrete.captured_inputs) - traced.keyed
    batched = tuple(n < count and not x.dtype.is_opaque for n, x in enumerate(traced.input_specs))
    if traced.effect > Effect.READS_STATE:
        yield Pass("Vectorised", "not run", ["Its effects must keep their order, row by row."])
    elif not any(batched):
        yield Pass("Vectorised", "not run", ["It has no tensor argument to take rows of."])
    else:
        many = vectorise(simpler, batched).function
        rows = columns.widened(inputs, [False] * len(inputs), batched, 2)
        loops = [f"{n.op.op.type} may loop over rows: {n.op.reason}." for n in row_loops(many)]  # type: ignore[attr-defined]
        notes = ["Each argument gains an axis of rows. Here there are two, alike."]
        notes += [_changes(simpler, many), *dict.fromkeys(loops), _ONLY_IN_PIPELINES]
        yield Pass("Vectorised", "by chunks", notes, *with_run(many, rows))

    native = _native_pass(None)
    if native.summary != "not run":
        native.result, native.run = with_run(_fused(traced, (), native))
    yield native


def pipeline_passes(dataset: DatasetOp) -> Iterator[Pass]:
    def with_run(pipeline: DatasetOp, chunk_size: int) -> Any:
        return pipeline, lambda flow: flow.read(pipeline, chunk_size)

    note = "The stages as written, each function traced once. Each makes only what is needed."
    summary = counted(len([*stages(dataset)]), "stage")
    yield Pass("Traced", summary, [note], *with_run(dataset, 1))
    if not wants_optimizing(dataset):
        yield Pass("Simplified", "not run", ["The optimizer is off for this pipeline."])
        return

    notes: list[str] = []

    def witness(rewrite: Rewrite, before: DatasetOp, after: DatasetOp) -> None:
        _hand_down_origins(before, after)
        if rewrite is not vectorise_function:
            purpose = (inspect.getdoc(rewrite) or "").partition("\n")[0]
            notes.append(f"{rewrite.__name__}, on {before.type}. {purpose}")

    optimized = rewritten(dataset, witness)[0]
    simpler = _with_functions(optimized, lambda stage: stage.replace(is_vectorised=False))
    summary = counted(len(notes), "rewrite")
    yield Pass("Simplified", summary, notes or ["No rewrite applies."], *with_run(simpler, 1))

    callers = [stage for stage in stages(optimized) if isinstance(stage, FunctionStage)]
    summary = counted(sum(stage.is_vectorised for stage in callers), "function")
    notes = [
        f"vectorise_function. {vectorise_function.__doc__}",
        *(f"{stage.type}: {'; '.join(vectorising_notes(stage))}." for stage in callers),
        f"Steps move {CHUNK_SIZE} elements at most. A real run moves up to thousands at once.",
    ]
    yield Pass("Vectorised", summary, notes, *with_run(optimized, CHUNK_SIZE))

    def compiled(stage: FunctionStage) -> DatasetOp:
        return stage.replace(f=_fused(stage.f, stage.batched * stage.is_vectorised, native))

    native = _native_pass(native_mode(dataset))
    if native.summary != "not run":
        native.result, native.run = with_run(_with_functions(optimized, compiled), CHUNK_SIZE)
    yield native


def draw_and_run(passes: Sequence[Pass], captured: Sequence[Any], known: Known) -> None:
    """Give each pass its panels and, unless that would repeat effects, a recording."""
    why_not = ""
    for each in passes:
        if each.result is None or each.run is None:
            continue
        try:
            each.panels = panels_of(each.result, captured, known)
        except TooLarge as error:
            if each is passes[0]:
                raise
            each.notes.append(str(error))
            continue
        _keep_to_written_lines(each.panels, passes[0].panels)
        if why_not:
            each.notes.append(f"There are no steps here, because {why_not}.")
            continue
        if isinstance(each.result, DatasetOp):
            each.recording = Flow(each.panels, effect := each.result.traits.effect)
        else:
            each.recording = Recording(each.panels, effect := each.result.effect)
        each.run(each.recording)
        if effect >= Effect.CALLS_PYTHON:
            why_not = "a second run would repeat its effects"
        elif each.recording.is_stopped:
            why_not = "an earlier run had to be stopped"


def _native_pass(mode: str | None) -> Pass:
    if (mode or switch.from_environment()) == switch.NEVER:
        return Pass("Native", "not run", ["Native code is turned off."])
    if problem := switch.problem():
        return Pass("Native", "not run", [f"Everything is interpreted, since {problem}."])
    return Pass("Native", "no regions", [_WHEN_NATIVE])


def _fused(function: FunctionDef, batched: Batched, native: Pass) -> FunctionDef:
    """The function with native regions, whose notes and code are added to the pass."""
    fused = switch.compiler(switch.ALWAYS).fuse(function.run.body, batched, is_eager=True)
    native.notes[-1:-1] = [f"{function.stem}: {note}." for note in fused.notes()]
    for number, region in enumerate(fused.regions, 1):
        native.listings[f"LLVM {number} of {function.name}"] = region.program.source
    native.summary = counted(len(native.listings), "region")
    used = {*function.outputs, *(value for node in fused.nodes for value in node.inputs)}
    nodes = [node for node in fused.nodes if node.op.type != "Const" or node.outputs[0] in used]
    return function.start(nodes, function.outputs, "native")


def _with_functions(dataset: DatasetOp, change: Callable[[Any], DatasetOp]) -> DatasetOp:
    """The pipeline with a change to each stage that calls a function."""
    copies: dict[DatasetOp, DatasetOp] = {}
    for stage in stages(dataset):
        copy = stage.with_inputs([copies[source] for source in stage.inputs])
        copies[stage] = change(copy) if isinstance(copy, FunctionStage) else copy
    return copies[dataset]


def _hand_down_origins(before: DatasetOp, after: DatasetOp) -> None:
    """The stages that a rewrite makes stand for the lines of those that it removes."""
    old, new = set(stages(before)), set(stages(after))
    origins = tuple(sorted({origin for stage in old - new for origin in stage.origins}))
    for stage in new - old:
        vars(stage)["origins"] = origins


def _keep_to_written_lines(panels: Sequence[Panel], written: Sequence[Panel]) -> None:
    """An op that a rewrite made up stands for the lines of the stage that runs it."""
    lines = {origin for panel in written for box in panel.boxes for origin in box.origins}
    callers: dict[str, Sequence[Origin]] = {}
    for panel in panels:
        for box in (box for box in panel.boxes if box.origins):
            own = [origin for origin in box.origins if origin in lines]
            box.origins = own or callers.get(panel.name, ())
            callers |= dict.fromkeys(box.functions, box.origins)


def _ops(function: FunctionDef) -> collections.Counter[str]:
    nodes = (node for each in function.reached() for node in each.nodes)
    return collections.Counter(node.op.type for node in nodes if node.op.type != "Placeholder")


def _changes(before: FunctionDef, after: FunctionDef) -> str:
    sides = {"Removed": _ops(before) - _ops(after), "Added": _ops(after) - _ops(before)}
    said = (
        f"{verb} {', '.join(f'{count} {kind}' for kind, count in ops.items())}."
        for verb, ops in sides.items()
        if ops
    )
    return " ".join(said) or "The ops stay the same."
