"""Work side by side, for kernels that release the GIL."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_this_thread = threading.local()


@contextlib.contextmanager
def cores_taken() -> Iterator[None]:
    """A block in which `map_on_threads` stays on this thread, since the other cores have work."""
    before, _this_thread.is_sharing = getattr(_this_thread, "is_sharing", False), True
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
    if min(width, len(items)) < 2 or getattr(_this_thread, "is_sharing", False):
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
        threading.Thread(target=work, args=[stagger * rank], daemon=True)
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
