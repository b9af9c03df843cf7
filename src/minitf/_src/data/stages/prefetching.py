"""The stage that reads ahead on a thread."""

import contextlib
import threading
import time
import weakref
from collections.abc import Iterator

from minitf._src.core.errors import UnknownError
from minitf._src.core.tasks import Task, drive
from minitf._src.data.dataset_op import Passthrough
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor, Run, Stopped
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.graph.op import Effect

_AUTOTUNED_SIZE = 4
_WORTH_WAKING = 2e-4  # Seconds that the consumer spends elsewhere. A hand-over costs about half.
_POLL_SECONDS, _IDLE_POLLS = 0.01, 50


class PrefetchDataset(Passthrough):
    buffer_size: int

    def check(self) -> None:
        if self.buffer_size < AUTOTUNE:
            raise ValueError(f"`buffer_size` is {self.buffer_size}: use 0 or more, or AUTOTUNE.")

    def start(self) -> list[Chunk]:
        return []  # What has been read ahead.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if cursor.scratch is None:
            size = _AUTOTUNED_SIZE if self.buffer_size == AUTOTUNE else self.buffer_size
            cursor.scratch = Prefetcher(cursor.source, cursor.state, size)
        return cursor.scratch.take(need, room)


class Prefetcher:
    """Fills a buffer from the source whenever the consumer is not reading the source itself.

    A consumer that finds the buffer empty and the source free does not wait for the thread, so
    a quick pipeline runs much as it would without it.
    """

    def __init__(self, source: Cursor, buffer: list[Chunk], size: int) -> None:
        self.source, self.buffer, self.size = source, buffer, size
        self.changed = threading.Condition()
        self.is_busy = False  # Someone is reading the source.
        self.is_running = False
        self.room = 1
        self.left_at = 0.0
        source.run.background.append(weakref.ref(self))

    def take(self, need: int, room: int) -> Task[Chunk]:
        was_away = time.perf_counter() - self.left_at > _WORTH_WAKING
        with self.changed:
            self.room = room
            self.changed.wait_for(lambda: self.buffer or not self.is_busy)
            chunk = self.buffer.pop(0) if self.buffer else None
            self.is_busy |= chunk is None
        try:
            if chunk is None:
                try:
                    chunk = yield self.source.read(need, room)
                finally:
                    self.is_busy = False
            return chunk or END
        finally:
            self._leave(wake=was_away or self.source.run.pausing)

    def _leave(self, wake: bool) -> None:
        with self.changed:
            if not self.is_running and self._has_work():
                self.is_running = True
                threading.Thread(target=self._work, name="minitf-prefetch", daemon=True).start()
            elif wake:
                self.changed.notify_all()
        self.left_at = time.perf_counter()

    def _has_work(self) -> bool:
        source = self.source
        is_spent = source.run.is_stopped or (source.is_ended and not source.pending)
        return not is_spent and sum(map(len, self.buffer)) < self.size

    def _work(self) -> None:
        while self._claim_source():
            is_pure = self.source.dataset.traits.effect < Effect.READS_STATE
            try:
                chunk = drive(self.source.read(1, self.room if is_pure else 1))
            except Stopped:
                chunk = END
            except BaseException as error:  # The consumer must hear of it, not wait for ever.
                problem = UnknownError(f"Prefetching stopped with {error!r}")
                problem.__cause__, self.source.is_ended = error, True
                chunk = self.source.dataset.failed(problem, is_fault=True)
            with self.changed:
                self.buffer += [chunk] if chunk else []
                self.is_busy = False
                self.changed.notify_all()

    def _claim_source(self) -> bool:
        """Wait for work. A thread with none ends soon, and the next read starts another."""
        run = self.source.run
        with self.changed:
            for _ in range(_IDLE_POLLS):
                if self._has_work() and not self.is_busy and not run.pausing:
                    self.is_busy = True
                    return True
                if run.is_stopped:
                    break
                self.changed.wait(_POLL_SECONDS)
            self.is_running = False
            return False


@contextlib.contextmanager
def paused(run: Run) -> Iterator[None]:
    """A block in which no thread moves any of the run's cursors."""
    run.pausing = True
    try:
        for reference in run.background:  # Downstream first. One that finishes may add more.
            if (prefetcher := reference()) is not None:
                with prefetcher.changed:
                    prefetcher.changed.wait_for(lambda own=prefetcher: not own.is_busy)
        yield
    finally:
        run.pausing = False
