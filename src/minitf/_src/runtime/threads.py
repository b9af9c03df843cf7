"""Work side by side, for kernels that release the GIL."""

import contextlib
import contextvars
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from minitf._src.runtime import tuning
from minitf._src.runtime.tuning import CORES, Pace

Item = TypeVar("Item")
Result = TypeVar("Result")

_this_thread = threading.local()


def are_cores_taken() -> bool:
    return getattr(_this_thread, "is_sharing", False)


@contextlib.contextmanager
def cores_taken() -> Iterator[None]:
    """A block in which `map_on_threads` stays on this thread, since the other cores have work."""
    before, _this_thread.is_sharing = are_cores_taken(), True
    try:
        yield
    finally:
        _this_thread.is_sharing = before


def map_on_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    width: int = CORES,
    stagger: float = 0,
) -> list[Result]:
    """`map` on up to `width` threads, the caller's among them. Raises the first item's error.

    The threads end with the call, so nothing is left to shut down or to survive a fork. With
    `stagger`, each joins in that many seconds after the last, so quick items keep their order.
    """
    if min(width, len(items)) < 2 or are_cores_taken():
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    errors: dict[int, BaseException] = {}
    waiting = iter(range(len(items)))

    finished = threading.Event()

    def work(delay: float = 0) -> None:
        if delay and finished.wait(delay):
            return
        with cores_taken(), np.errstate(all="ignore"):
            while not errors and (index := next(waiting, None)) is not None:
                try:
                    results[index] = function(items[index])
                except BaseException as error:
                    errors[index] = error

    helpers = [
        threading.Thread(
            target=contextvars.copy_context().run, args=[work, stagger * rank], daemon=True
        )
        for rank in range(1, min(width, len(items)))
    ]
    for helper in helpers:
        helper.start()
    work()
    finished.set()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]
    return results


def share(
    work: Callable[[int, int], object],
    count: int,
    pace: Pace,
    most: int | None = None,
    width: int = CORES,
    is_vectorised: bool = False,
) -> None:
    """Call `work(start, stop)` for runs of up to `most` rows, on threads if they have paid."""
    size, done = most or count, 0
    if pace.seconds_per_row is None and not pace.waits:  # A first piece shows the cost.
        done = min(size, count) if is_vectorised else 1
        _in_turn(work, 0, done, done, pace)
    left = count - done
    is_free = left > 1 and not are_cores_taken()
    if not is_free or (threads := pace.threads(left, width)) == 1:
        _in_turn(work, done, count, size, pace)
        return
    size = min(size, -(-left // threads) if is_vectorised else pace.rows_in_a_piece(left, threads))
    clock, began = tuning.now if pace.waits else tuning.busy_time, tuning.now()

    def timed(start: int) -> float:
        before = clock()
        work(start, min(start + size, count))
        return clock() - before

    seconds = map_on_threads(timed, range(done, count, size), threads, pace.stagger)
    pace.record_threads(left, sum(seconds), tuning.now() - began)


def _in_turn(
    work: Callable[[int, int], object], first: int, last: int, size: int, pace: Pace
) -> None:
    if first < last:
        began = tuning.now()
        for start in range(first, last, size):
            work(start, min(start + size, last))
        pace.seconds_per_row = (tuning.now() - began) / (last - first)
