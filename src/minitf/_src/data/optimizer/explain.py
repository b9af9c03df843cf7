"""A pipeline as text: as it was written, as it runs, and what kept functions from vectorising."""

import dataclasses
from collections.abc import Iterable, Iterator

from minitf._src.core.dtypes import DType
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.optimizer.driver import rewritten
from minitf._src.data.optimizer.rewrites import why_not_vectorised
from minitf._src.data.options import native_mode, wants_optimizing
from minitf._src.data.stages.function_stage import FunctionStage
from minitf._src.data.stages.mapping import ScanDataset
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.listing import brief
from minitf._src.runtime import switch
from minitf._src.transforms.row_loop import row_loops


def explain(dataset: DatasetOp) -> str:
    lines = ["As written:", *_listing(dataset, with_notes=False)]
    if not wants_optimizing(dataset):
        return "\n".join([*lines, "The optimizer is off."])
    optimized, fired = rewritten(dataset)
    applied = ", ".join(dict.fromkeys(fired)) or "no rewrite applies"
    return "\n".join([*lines, f"Optimized ({applied}):", *_listing(optimized, with_notes=True)])


def _listing(dataset: DatasetOp, with_notes: bool) -> Iterator[str]:
    numbers: dict[DatasetOp, str] = {}
    for stage in stages(dataset):
        numbers[stage] = f"#{len(numbers) + 1}"
        arguments = ", ".join([*(numbers[each] for each in stage.inputs), *shown_arguments(stage)])
        specs = ", ".join(spec.brief for spec in stage.specs)
        yield f"  {numbers[stage]} {stage.type}({arguments}) -> {specs}; length {stage.bounds}"
        if with_notes:
            notes = [*vectorising_notes(stage), *_native_notes(stage, native_mode(dataset))]
            yield from (f"       {note}" for note in dict.fromkeys(notes))


def shown_arguments(stage: DatasetOp) -> Iterator[str]:
    """`name=value` for each function and plain setting that is not at its default."""
    for field in dataclasses.fields(stage):  # type: ignore[arg-type]
        value = getattr(stage, field.name)
        if isinstance(value, FunctionDef):
            yield f"{field.name}={value.name}"
        elif field.repr and isinstance(value, int | float | str | bytes | DType):
            if value != field.default:
                yield f"{field.name}={brief(value)}"


def vectorising_notes(stage: DatasetOp) -> list[str]:
    if not isinstance(stage, FunctionStage):
        return []
    if stage.vectorised is None:
        return [f"not vectorised: {why_not_vectorised(stage) or 'the optimizer is off'}"]
    loops = [
        f"but {node.op.op.type} may loop over rows: {node.op.reason} ({node.origin})"  # type: ignore[attr-defined]
        for node in row_loops(stage.vectorised.function)
    ]
    return [f"vectorised as {stage.vectorised.function.name}", *dict.fromkeys(loops)]


def _native_notes(stage: DatasetOp, mode: str | None) -> Iterable[str]:
    mode = mode or switch.from_environment()
    if not isinstance(stage, FunctionStage) or mode == switch.NEVER:
        return []
    if (compiler := switch.compiler(switch.WHEN_HOT)) is None:
        return [f"all interpreted, since {switch.problem()}"]
    is_whole = isinstance(stage, ScanDataset) and compiler.as_one_region(stage.f.run.body)
    batched = stage.batched if stage.vectorised else ()
    return compiler.fuse(stage.f.run.body, batched, bool(is_whole) or mode == switch.ALWAYS).notes()
