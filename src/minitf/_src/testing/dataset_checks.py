"""The general check of a pipeline: every way of reading it must give the same."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, contents
from minitf._src.core.errors import NotSavableError, OpError
from minitf._src.core.tasks import drive
from minitf._src.data.api.elements import has_batchables
from minitf._src.data.bounds import UNKNOWN
from minitf._src.data.dataset_op import Access, DatasetOp, stages
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading import resuming
from minitf._src.data.reading.counting import count_up_to
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.prefetching import paused
from minitf._src.data.stages.selecting import AssertCardinalityDataset
from minitf._src.runtime import switch
from minitf._src.testing.compare import Outcome, assert_fits, assert_same, reloaded
from minitf._src.testing.native_checks import can_compile, natively
from minitf.data import Dataset, Options

_CHUNK_SIZES = (2, 7, 1024)


def check_dataset(dataset: Dataset, limit: int = 200, native: bool = False) -> None:
    """Read up to `limit` elements in many ways, and raise AssertionError at the first difference.

    With the optimizer off they are the reference for: the optimizer at several chunk sizes, the
    element spec, the cardinality, indexing, skipping, resuming, saving and, with `native`,
    compiled functions. The pipeline must give the same elements each time that one pass is read.

    Args:
        dataset: The pipeline to check.
        limit: The most elements to read each time.
        native: Whether to compare compiled functions too.

    >>> tf.testing.check_dataset(tf.data.Dataset.range(5).batch(2), native=True)
    """
    _check_promises(dataset._stage)
    plain = _configured(dataset, apply_default_optimizations=False)
    with switch.choosing(switch.NEVER):
        expected = _read(open_cursor(plain, peek=True), limit)
    if native and can_compile():
        with natively():
            _assert_same_run(
                expected, _read(open_cursor(dataset._stage, peek=True), limit), "Compiled"
            )
    for place, element in enumerate(expected):
        assert_fits(plain.specs, element, f"`element_spec`, at element {place},")
    for size in _CHUNK_SIZES:
        stage = _configured(dataset, apply_default_optimizations=True, chunk_size=size)
        _assert_same_run(
            expected,
            _read(open_cursor(stage, peek=True), limit),
            f"With the optimizer on and chunks of {size}",
        )
        if size != _CHUNK_SIZES[0]:
            _check_resuming(stage, expected, limit)
    if (copy := reloaded(plain)) is not None:
        _assert_same_run(expected, _read(open_cursor(copy, peek=True), limit), "Saved and loaded")
    is_sound = not any(isinstance(element, OpError) for element in expected)
    if is_sound and not any(_has_failures(stage, limit) for stage in stages(plain)):
        _check_length(dataset, expected, is_whole=len(expected) < limit)
        for stage in (plain, dataset._stage):
            _check_jumps(stage, expected)


def _configured(dataset: Dataset, **settings: Any) -> DatasetOp:
    options = Options()
    for name, value in settings.items():
        setattr(options.experimental_optimization, name, value)
    return dataset.with_options(options)._stage


def _elements(cursor: Cursor) -> Iterator[Outcome]:
    while True:
        with np.errstate(all="ignore"):
            chunk = drive(cursor.read_first(cursor.run.chunk_size))
        if not chunk:
            return
        yield failure.error if (failure := chunk.failure(0)) else chunk.element(0)


def _read(cursor: Cursor, limit: int) -> list[Outcome]:
    try:
        return list(itertools.islice(_elements(cursor), limit))
    finally:
        cursor.run.stop()


def _has_failures(stage: DatasetOp, limit: int) -> bool:
    """Counts assume that no element fails, not even one that a later stage drops."""
    read = _read(open_cursor(stage, peek=True), limit) if stage.can_fail else ()
    return any(isinstance(element, OpError) for element in read)


def _assert_same_run(expected: Sequence[Outcome], got: Sequence[Outcome], what: str) -> None:
    for place, (wanted, found) in enumerate(zip(expected, got, strict=False)):
        assert_same(wanted, found, f"{what}, element {place} differs")
        if not isinstance(wanted, OpError):
            for one, other in zip(_held(wanted), _held(found), strict=True):  # type: ignore[arg-type]
                first, second = (
                    _read(open_cursor(each, peek=True), len(expected) + 9) for each in (one, other)
                )
                _assert_same_run(first, second, f"{what}, in the dataset at {place}")
    if len(expected) != len(got):
        raise AssertionError(f"{what}, there are {len(got)} elements instead of {len(expected)}")


def _held(element: Sequence[Array]) -> list[DatasetOp]:
    boxes = (contents(x).flat for x in element if x.dtype == dtypes.variant.storage)
    return [each for each in itertools.chain(*boxes) if isinstance(each, DatasetOp)]


def _check_promises(dataset: DatasetOp) -> None:
    for stage in stages(dataset):
        if isinstance(stage, AssertCardinalityDataset) and stage.cardinality >= 0:
            if (count := count_up_to(stage.source, stage.cardinality + 1)) != stage.cardinality:
                found = "more" if count > stage.cardinality else count
                raise AssertionError(
                    f"assert_cardinality promises {stage.cardinality} elements, "
                    f"but there are {found}"
                )


def _check_length(dataset: Dataset, expected: Sequence[Any], is_whole: bool) -> None:
    stage, count = dataset._stage, len(expected)
    is_assumed = stage.traits.assumes_elements
    if count > stage.bounds.high or (is_whole and count < stage.bounds.low and not is_assumed):
        at_least = "" if is_whole else "at least "
        raise AssertionError(
            f"The cardinality is {stage.bounds}, but there are {at_least}{count} elements"
        )
    if not is_whole or (is_assumed and stage.traits.is_random):  # Any pass may be empty.
        return
    if (exact := int(dataset.cardinality(exact=True))) not in (count, UNKNOWN):
        raise AssertionError(f"cardinality(exact=True) is {exact}, but there are {count} elements")
    if stage.batch_sizes and not is_assumed and all(spec.shape.rank for spec in stage.specs[:1]):
        rows, claimed = sum(len(element[0]) for element in expected), int(dataset.num_examples())
        if claimed not in (rows, UNKNOWN) and not has_batchables(dataset.element_spec):
            raise AssertionError(f"num_examples() is {claimed}, but there are {rows} rows")


def _check_jumps(stage: DatasetOp, expected: Sequence[Outcome]) -> None:
    for place in sorted({0, len(expected) // 2, len(expected) - 1} if expected else ()):
        cursor, wanted = open_cursor(stage, peek=True), expected[place : place + 3]
        drive(cursor.skip(place))
        _assert_same_run(wanted, _read(cursor, len(wanted)), f"After skipping {place}")
        if stage.access is not Access.IN_ORDER:
            with np.errstate(all="ignore"):
                chunk = drive(open_cursor(stage, peek=True).gather(np.array([place])))
            got = failure.error if (failure := chunk.failure(0)) else chunk.element(0)
            _assert_same_run(wanted[:1], [got], f"By index {place}")


def _check_resuming(stage: DatasetOp, expected: Sequence[Outcome], limit: int) -> None:
    for stop in {min(1, len(expected)), len(expected) * 2 // 3}:
        cursor = open_cursor(stage, peek=True)
        try:
            list(itertools.islice(_elements(cursor), stop))
            with paused(cursor.run):
                state = resuming.saved_state(stage, cursor)
        except NotSavableError:
            return
        finally:
            cursor.run.stop()
        rest = _read(resuming.restored(stage, state)[0], limit - stop)
        _assert_same_run(expected[stop:], rest, f"Resumed after {stop}")
