"""Finding a length that no rule knows, with as little reading as possible."""

import math
import sys
from collections.abc import Iterator
from typing import Any

from minitf._src.core.tasks import drive
from minitf._src.data.bounds import ENDLESS, Bounds
from minitf._src.data.dataset_op import DatasetOp, OpaqueDataset, stages
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.stages.combining import RepeatDataset
from minitf._src.data.stages.mapping import TakeWhileDataset
from minitf._src.data.stages.selecting import TakeDataset
from minitf._src.runtime.tuning import MOST_ELEMENTS

_SECONDS_WITHOUT_A_BAR = 2


def counted(dataset: DatasetOp) -> DatasetOp:
    """A stand-in for the dataset whose bounds are exact, unless counting could never end."""
    stage, followers = _without_assumptions(dataset), []
    if stage.traits.assumes_elements and stage.traits.is_random and stage.bounds.high < math.inf:
        return _standing_in(stage, Bounds.exactly(count_up_to(stage)))  # Any pass may be empty.
    while (source := _deciding_input(stage)) is not None:
        followers.append((stage, source))
        stage = source
    if stage.traits.is_random:  # Alone, it would draw otherwise than in a repeat or a zip.
        for place, (follower, _) in enumerate(followers):
            if isinstance(follower, RepeatDataset) or len(follower.inputs) > 1:
                stage, followers = follower, followers[:place]
                break
    if not stage.bounds.is_exact and not _never_ends(stage):
        stage = _standing_in(stage, Bounds.exactly(count_up_to(stage)))
    for follower, source in reversed(followers):
        stage = _with_input(follower, source, stage)
    return stage


def _without_assumptions(dataset: DatasetOp) -> DatasetOp:
    """The pipeline in which whatever is repeated for ever is known not to be empty."""
    if not dataset.traits.assumes_elements:
        return dataset
    checked: dict[DatasetOp, DatasetOp] = {}
    for original in stages(dataset):
        stage = original.with_inputs([checked[source] for source in original.inputs])
        if isinstance(stage, RepeatDataset) and stage.count < 0 and stage.source.bounds.low == 0:
            stage = stage if count_up_to(stage, 1) else TakeDataset(stage.source, 0)
        checked[original] = stage
    return checked[dataset]


def _deciding_input(stage: DatasetOp) -> DatasetOp | None:
    """The one input whose length would settle the stage's, if the stage reads all of it."""
    unsettled = [source for source in stage.inputs if not source.bounds.is_exact]
    if stage.bounds.is_exact or len(unsettled) != 1:
        return None
    some, endless = (
        _with_input(stage, unsettled[0], _standing_in(unsettled[0], length)).bounds
        for length in (Bounds.exactly(1000), ENDLESS)
    )
    return unsettled[0] if some.is_exact and endless == ENDLESS else None


def _standing_in(stage: DatasetOp, length: Bounds) -> DatasetOp:
    return OpaqueDataset(stage.specs, length, stage.batch_sizes)


def _with_input(stage: DatasetOp, old: DatasetOp, new: DatasetOp) -> DatasetOp:
    return stage.with_inputs([new if source is old else source for source in stage.inputs])


def _never_ends(stage: DatasetOp) -> bool:
    while stage.bounds.high == math.inf and len(stage.inputs) == 1:
        if isinstance(stage, TakeWhileDataset):
            return False
        if (stage := stage.inputs[0]).bounds == ENDLESS:
            return True
    return False


def count_up_to(dataset: DatasetOp, most: Any = math.inf) -> int:
    from tqdm import tqdm  # It takes 30 ms to load.

    count, pause = 0, 0.1 if sys.stderr.isatty() else 10
    with tqdm(desc="Counting", delay=_SECONDS_WITHOUT_A_BAR, leave=False, mininterval=pause) as bar:
        for skipped in _skipping(dataset, most):
            count += skipped
            bar.update(skipped)
    return count


def _skipping(dataset: DatasetOp, most: Any) -> Iterator[int]:
    cursor, step = open_cursor(dataset, peek=True), 1
    try:
        while cursor.taken < most:
            yield (skipped := drive(cursor.skip(step := min(step, most - cursor.taken))))
            if skipped < step:
                if fault := drive(cursor.read(1, 1)):
                    raise fault.failures[0].exception()  # type: ignore[index]
                return
            step = min(step * 4, MOST_ELEMENTS)
    finally:
        cursor.run.stop()


def why_no_length(dataset: DatasetOp) -> str:
    if dataset.bounds == ENDLESS:
        return "The dataset is infinite, so it has no len(). Cut it with take(n)."
    if dataset.bounds.is_exact:
        return f"The dataset has {dataset.bounds} elements, which is too many for len()."
    stage = dataset
    while unsettled := [source for source in stage.inputs if not source.bounds.is_exact]:
        stage = unsettled[0]
    return (
        f"The dataset's length is unknown, because that of its {stage.type} is. Count it with "
        "ds.cardinality(exact=True), or state it with "
        "ds.apply(tf.data.experimental.assert_cardinality(n))."
    )
