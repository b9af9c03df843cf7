"""The rewrite that runs a `flat_map` or `interleave` of small datasets without building them.

A dataset such as `from_tensors(x).repeat(n)` is a formula for its length, and one for its element
at an index. So one map can work out every length, a stage can copy each outer element that many
times, and another map can apply the second formula. Both maps vectorise.
"""

from collections.abc import Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.optimizer.formulas import (
    FORMULAS,
    Formula,
    NoFormula,
    require,
    tensors_at,
    with_formulas,
)
from minitf._src.data.stages.copying import ExpandByTurnsDataset, ExpandDataset
from minitf._src.data.stages.mapping import MapDataset
from minitf._src.data.stages.nesting import FlatMapDataset, InterleaveDataset
from minitf._src.data.variants import MakeDataset
from minitf._src.graph.call import copy_inputs, replay
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import Tensor


def flatten_nesting(stage: DatasetOp) -> DatasetOp | None:
    """Turn a `flat_map` whose datasets have formulas into two maps, with copying between them."""
    if not isinstance(stage, FlatMapDataset) or stage.f.effect >= Effect.READS_STATE:
        return None
    if (
        takes_turns := isinstance(stage, InterleaveDataset)
    ) and stage.traits.effect >= Effect.READS_STATE:
        return None
    try:
        before, after = stage.f.derive("flattened", lambda: _halves(stage.f))
    except NoFormula:
        return None
    order = {name: getattr(stage, name) for name in ("cycle_length", "block_length") * takes_turns}
    kind: Any = ExpandByTurnsDataset if takes_turns else ExpandDataset
    copies = kind(stage.as_map(before), stage.inner[1], **order, has_paths=stage.f.keyed)
    return MapDataset(copies, after, ())


def _halves(function: FunctionDef) -> tuple[FunctionDef, FunctionDef]:
    """From an element to the dataset's tensors and length, and from those and an index onwards."""
    makers = [node for node in function.nodes if isinstance(node.op, MakeDataset)]
    others = tuple(node for node in function.nodes if not isinstance(node.op, MakeDataset))
    made = {node.outputs[0] for node in makers}
    given = tuple(dict.fromkeys(v for node in makers for v in node.inputs if v not in made))
    require(function.outputs[0] in made and all(node.op.type in FORMULAS for node in makers))
    require(all(made.isdisjoint(node.inputs) for node in others))
    require(not any(function.specs[value].dtype.is_opaque for value in given))

    def formula(tensors: Sequence[Tensor], path: Tensor | None = None) -> Formula:
        return with_formulas(makers, dict(zip(given, tensors, strict=True)), path)[
            function.outputs[0]
        ]

    start = function.start(others, given)
    with detached_graph(f"length_of_{function.stem}") as graph:
        inputs = copy_inputs(graph, start)
        tensors = replay(start, inputs)
        outputs = [*tensors, formula(tensors).length()]
    before = freeze(graph, inputs, outputs, keyed=function.keyed, keep_failures=True)
    with detached_graph(f"element_of_{function.stem}") as graph:
        tensors = [graph.placeholder(spec, "element") for spec in start.output_specs]
        path = [
            graph.placeholder(TensorSpec((), dtypes.uint64), "path") for _ in range(function.keyed)
        ]
        index = graph.placeholder(TensorSpec((), dtypes.int64), "index")
        element = tensors_at(formula(tensors, *path), index)
    return before, freeze(graph, [*tensors, *path, index], element, keep_failures=True)
