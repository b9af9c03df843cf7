"""Loading a sequence's batches on threads or in processes, in order."""

import collections
from collections.abc import Iterable, Iterator
from concurrent import futures
from typing import Any, NamedTuple


class Loading(NamedTuple):
    workers: int
    use_multiprocessing: bool
    max_queue_size: int

    @property
    def is_in_background(self) -> bool:
        return self.workers > 1 or (self.workers == 1 and self.use_multiprocessing)


_sequence: Any = None  # In a worker process.


def _adopt(sequence: Any) -> None:
    global _sequence
    _sequence = sequence


def _adopted_item(index: int) -> Any:
    return _sequence[index]


def loaded(sequence: Any, indices: Iterable[int], loading: Loading) -> Iterator[Any]:
    """The workers last one pass, so the next sees what `on_epoch_end` changed."""
    if not loading.is_in_background:
        yield from map(sequence.__getitem__, indices)
        return
    workers = loading.workers
    pool: futures.Executor
    if loading.use_multiprocessing:
        pool = futures.ProcessPoolExecutor(workers, initializer=_adopt, initargs=(sequence,))
    else:
        pool = futures.ThreadPoolExecutor(workers)
    load = _adopted_item if loading.use_multiprocessing else sequence.__getitem__
    waiting: collections.deque[futures.Future[Any]] = collections.deque()
    try:
        for index in indices:
            waiting.append(pool.submit(load, index))
            if len(waiting) > loading.max_queue_size:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
