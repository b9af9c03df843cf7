"""The optimizer's rewrites. Each takes a stage, and returns an equivalent one or None."""

from collections.abc import Sequence
from typing import Any

from minitf._src.data.bounds import ANY_LENGTH, UNKNOWN
from minitf._src.data.dataset_op import Access, DatasetOp, stages
from minitf._src.data.optimizer.flattening import flatten_nesting
from minitf._src.data.stages.batching import BatchDataset, UnbatchDataset
from minitf._src.data.stages.combining import ZipDataset
from minitf._src.data.stages.function_stage import AUTOTUNE, FunctionStage
from minitf._src.data.stages.mapping import FilterDataset, MapDataset, is_plain_map
from minitf._src.data.stages.nesting import FlatMapDataset
from minitf._src.data.stages.selecting import TakeDataset
from minitf._src.data.stages.shuffling import GatherDataset, ShuffleDataset
from minitf._src.data.stages.sources import CounterDataset, TensorSliceDataset
from minitf._src.data.stages.windows import StackedWindowDataset, WindowDataset
from minitf._src.data.variants import MakeDataset
from minitf._src.graph.call import replay
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.node import Node
from minitf._src.graph.op import Effect
from minitf._src.graph.primitives import Placeholder
from minitf._src.transforms.simplify import Simplifier, simplify


def fuse_maps(stage: DatasetOp) -> DatasetOp | None:
    """Turn a run of pure maps into one, so that its values stay in the cache."""
    run: list[Any] = []
    source: Any = stage
    while _can_fuse(source):
        run.append(source)
        source = source.source
    if len(run) < 2:
        return None
    run.reverse()
    widths = [each.num_parallel_calls for each in run]
    return MapDataset(
        source,
        run[0].f.derive("fused", lambda: _composed(run), [each.f for each in run[1:]]),
        tuple(tensor for each in run for tensor in each.other_arguments),
        num_parallel_calls=AUTOTUNE if AUTOTUNE in widths else max(widths),
        keeps_rows=all(each.batch_sizes == source.batch_sizes for each in run),
    )


def _can_fuse(stage: DatasetOp) -> bool:
    return (
        type(stage) is MapDataset
        and stage.f.effect < Effect.READS_STATE
        and not stage.f.keyed
        and stage.preserve_cardinality
        and stage.fits
    )


def _composed(run: Sequence[MapDataset]) -> FunctionDef:
    stems = [stage.f.stem for stage in run]
    name = "_then_".join(stems) if len(run) <= 3 else f"{stems[0]}_and_{len(run) - 1}_more"
    with detached_graph(name) as graph:
        first = run[0].f.input_specs[: len(run[0].source.specs)]
        arguments = values = [graph.placeholder(spec, "element") for spec in first]
        visit = Simplifier(graph).visit
        for stage in run:
            others = [graph.placeholder(s, "captured") for s in stage.f.input_specs[len(values) :]]
            arguments = [*arguments, *others]
            values = replay(stage.f, [*values, *others], visit)
    return freeze(graph, arguments, values, keep_failures=True)


def simplify_function(stage: DatasetOp) -> DatasetOp | None:
    """Inline a function's calls, fold its constants, and merge its repeated ops."""
    if isinstance(stage, FunctionStage) and (simpler := simplify(stage.f)) is not stage.f:
        return stage.replace(f=simpler)
    return None


def vectorise_function(stage: DatasetOp) -> DatasetOp | None:
    """Call a map's or a filter's function once for each chunk, not for each element."""
    if isinstance(stage, MapDataset | FilterDataset) and not stage.is_vectorised:
        if why_not_vectorised(stage) is None:
            return stage.replace(is_vectorised=True)
    return None


def why_not_vectorised(stage: FunctionStage) -> str | None:
    if not isinstance(stage, MapDataset | FilterDataset):
        return f"{stage.type} calls its function for one element at a time"
    if stage.f.effect > Effect.READS_STATE:
        nodes = (node for function in stage.f.reached() for node in function.nodes)
        node = next(n for n in nodes if n.op.effect > Effect.READS_STATE and not n.op.functions)
        return f"{node.op.type} has effects, which must keep their order ({node.origin})"
    if not stage.fits:
        return "its elements may not suit its function"
    return None if stage.source.specs else "its elements have no tensors"


def shuffle_indices(stage: DatasetOp) -> DatasetOp | None:
    """Shuffle the indices of a source with random access, so that no buffer holds elements."""
    match stage:
        case ShuffleDataset(source=source) if (
            source.access is Access.DIRECT
            and source.bounds.cardinality != UNKNOWN
            and (not source.traits.can_fail or all(map(_fails_in_place, stages(source))))
            and not isinstance(source, CounterDataset)
        ):
            return GatherDataset(source, stage.order())
    return None


def _fails_in_place(stage: DatasetOp) -> bool:
    """Whether a failure of its own takes one element's place, in any order of reading."""
    return not stage.can_fail or isinstance(stage, MapDataset | BatchDataset)


def cancel_unbatch(stage: DatasetOp) -> DatasetOp | None:
    """Remove a `batch` that is undone at once."""
    match stage:
        case UnbatchDataset(source=BatchDataset() as batch) if (
            type(batch) is BatchDataset
            and not batch.traits.can_fail
            and batch.traits.effect < Effect.READS_STATE
        ):
            if not batch.drop_remainder:
                return batch.source
            if stage.bounds.length is not None:
                return TakeDataset(batch.source, stage.bounds.length)
    return None


def hoist_inner_map(stage: DatasetOp) -> DatasetOp | None:
    """Run a map that ends every inner dataset, and is the same for all, on their joined stream."""
    if not isinstance(stage, FlatMapDataset) or stage.traits.effect >= Effect.READS_STATE:
        return None
    if (last := _last_stage(stage.f, MapDataset)) is None or len(last.inputs) > 1:
        return None  # Its further inputs would be what it captures, or its random key.
    fixed = last.op.fixed  # type: ignore[attr-defined]
    if not is_plain_map(fixed):
        return None
    inner = (fixed["f"].input_specs, stage.inner[1], None)
    return MapDataset(stage.replace(f=_without_last(stage.f), inner=inner), **fixed)


def hoist_inner_filter(stage: DatasetOp) -> DatasetOp | None:
    """Likewise a filter, except from an `interleave`, whose turns it would change."""
    if type(stage) is not FlatMapDataset or stage.traits.effect >= Effect.READS_STATE:
        return None
    if (last := _last_stage(stage.f, FilterDataset)) is None or len(last.inputs) > 1:
        return None
    unfiltered = stage.replace(f=_without_last(stage.f), inner=(stage.specs, ANY_LENGTH, None))
    return FilterDataset(unfiltered, **last.op.fixed)  # type: ignore[attr-defined]


def _last_stage(function: FunctionDef, kind: type[DatasetOp]) -> Node | None:
    """The node that makes the dataset which the function returns, if it is of that kind."""
    last = function.nodes[-1]
    is_wanted = isinstance(last.op, MakeDataset) and last.op.stage_class is kind
    return last if is_wanted and last.outputs == function.outputs else None


def _without_last(function: FunctionDef) -> FunctionDef:
    """The function that returns its last node's inputs instead."""
    *others, last = function.nodes
    return function.start(others, last.inputs)


def unbatch_instead_of_slicing(stage: DatasetOp) -> DatasetOp | None:
    """Map to the tensors that a `flat_map` would only slice, and unbatch them."""
    if type(stage) is not FlatMapDataset or stage.f.effect >= Effect.READS_STATE:
        return None
    last = _last_stage(stage.f, TensorSliceDataset)
    if not last or not last.inputs or any(stage.f.specs[v].dtype.is_opaque for v in last.inputs):
        return None
    slices = UnbatchDataset(stage.as_map(_without_last(stage.f)))
    # Tensors whose lengths might disagree are left to fail in their own words.
    return None if slices.can_fail else slices


def stack_windows(stage: DatasetOp) -> DatasetOp | None:
    """Cut sliding windows straight from chunks, where each would only be batched whole."""
    if type(stage) is not FlatMapDataset or type(window := stage.source) is not WindowDataset:
        return None
    is_even = all(spec.shape.is_fully_defined() for spec in window.source.specs)
    batches = _as_batches(stage.f, window) if is_even and not stage.other_arguments else None
    if batches is None:
        return None
    components, size, drops = batches
    if size < window.size or (drops and size > window.size):
        return None
    if drops > window.drop_remainder and window.traits.can_fail:
        return None  # A failure in a short last window would go unseen.
    arguments: Any = window.arguments | {"drop_remainder": window.drop_remainder or drops}
    return StackedWindowDataset(**arguments, components=components, output_specs=stage.specs)


def _as_batches(function: FunctionDef, window: WindowDataset) -> Any:
    """`(components, batch size, drops)`, if it only zips windows and batches them once."""
    if function.keyed or any(width != 1 for width in window.leaf_widths):
        return None
    values: dict[int, Any] = {v: ((place,), None) for place, v in enumerate(function.inputs)}
    for node in function.nodes:
        op = node.op
        if isinstance(op, Placeholder):
            continue
        if not isinstance(op, MakeDataset):
            return None
        inputs = [values[value] for value in node.inputs]
        batchings = {batching for _, batching in inputs}
        components = tuple(component for each, _ in inputs for component in each)
        if op.stage_class is BatchDataset and batchings == {None} and len(inputs) == 1:
            values[node.outputs[0]] = (
                components,
                (op.fixed["batch_size"], op.fixed["drop_remainder"]),
            )
        elif op.stage_class is ZipDataset and len(batchings) == 1:
            values[node.outputs[0]] = components, batchings.pop()
        else:
            return None
    components, batching = values[function.outputs[0]]
    return batching and (components, *batching)


REWRITES = (
    fuse_maps,
    simplify_function,
    vectorise_function,
    shuffle_indices,
    cancel_unbatch,
    hoist_inner_map,
    hoist_inner_filter,
    unbatch_instead_of_slicing,
    flatten_nesting,
    stack_windows,
)
