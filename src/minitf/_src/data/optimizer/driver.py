"""The optimizer: a pipeline in, and a faster one out that no program can tell from it."""

import contextlib
from collections.abc import Callable, Iterator

from minitf._src.core.tasks import Task, drive
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.optimizer.rewrites import REWRITES
from minitf._src.data.options import chunk_size, wants_optimizing
from minitf._src.data.reading.cursor import Cursor, Run
from minitf._src.graph.scope import init_scope

Rewrite = Callable[[DatasetOp], DatasetOp | None]
Witness = Callable[[Rewrite, DatasetOp, DatasetOp], None]  # Given a stage before and after.
_MOST_REWRITES = 1000  # Of one stage. More means that rewrites undo each other.
_rewrites: tuple[Rewrite, ...] = REWRITES


def add_rewrite(rewrite: Rewrite) -> contextlib.AbstractContextManager[None]:
    """Try the rewrite on every stage from now on, before minitf's own.

    Used in a `with` statement, it is removed again when the block ends.

    Args:
        rewrite: Takes a stage, and returns an equivalent one or None.

    >>> def drop_prefetch(stage):
    ...     return stage.inputs[0] if stage.type == "PrefetchDataset" else None
    >>> with tf.extend.add_rewrite(drop_prefetch):
    ...     print("drop_prefetch" in tf.data.Dataset.range(3).prefetch(1).explain())
    True
    """
    global _rewrites
    _rewrites = (rewrite, *_rewrites)
    return _removing(rewrite)


@contextlib.contextmanager
def _removing(rewrite: Rewrite) -> Iterator[None]:
    global _rewrites
    try:
        yield
    finally:
        _rewrites = tuple(each for each in _rewrites if each is not rewrite)


def rewritten(dataset: DatasetOp, witness: Witness | None = None) -> tuple[DatasetOp, list[str]]:
    """The pipeline after all rewrites, from its last stage back, and those that applied."""
    done: dict[DatasetOp, DatasetOp] = {}
    fired: list[str] = []

    def visit(original: DatasetOp) -> Task[DatasetOp]:
        if original not in done:
            stage, inputs = _settled(original, fired, witness), []
            for source in stage.inputs:
                inputs.append((yield visit(source)))
            # A rewritten input may open the way for more.
            done[original] = _settled(stage.with_inputs(inputs), fired, witness)
        return done[original]

    try:
        with init_scope():
            return drive(visit(dataset)), fired
    finally:
        done.clear()  # `visit` refers to itself, and must not keep functions alive.


def _settled(stage: DatasetOp, fired: list[str], witness: Witness | None) -> DatasetOp:
    for _ in range(_MOST_REWRITES):
        for rewrite in _rewrites:
            if (better := rewrite(stage)) is not None:
                if witness:
                    witness(rewrite, stage, better)
                stage = better
                fired.append(rewrite.__name__)
                break
        else:
            return stage
    raise RuntimeError(f"The rewrite {fired[-1]} never stops applying to {stage.type}.")


def optimize(dataset: DatasetOp) -> DatasetOp:
    """The rewritten pipeline, which is worked out once."""
    used, result = vars(dataset).get("optimized", (None, None))
    if used is not _rewrites:
        result = rewritten(dataset)[0]
        vars(dataset)["optimized"] = _rewrites, None if result is dataset else result
    return result or dataset


def open_cursor(dataset: DatasetOp, peek: bool = False) -> Cursor:
    """A new pass over the pipeline, as its options have it. To `peek` uses up no epoch."""
    prepare = optimize if wants_optimizing(dataset) else _as_written
    run, prepared = Run(dataset, prepare, chunk_size(dataset), peek), prepare(dataset)
    return Cursor(prepared, run, state=prepared.start())


def _as_written(dataset: DatasetOp) -> DatasetOp:
    return dataset
