"""The stage that reads ahead on a thread."""

import contextlib
import contextvars
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from minitf._src.core import interrupts
from minitf._src.core.errors import FailedPreconditionError, OpError, UnknownError
from minitf._src.core.tasks import Halt, Task, drive, resume
from minitf._src.data.dataset_op import Passthrough
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor, Run
from minitf._src.data.stages.function_stage import AUTOTUNE
from minitf._src.graph.op import Effect
from minitf._src.runtime import tuning

_AUTOTUNED_SIZE = 4
_lingering: set[int] = set()  # The threads that have no work, and wait a little for some.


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
        self.reading: list[Task[Any]] = []  # The thread's read, which a Halt may leave unfinished.
        self.halt: Halt | None = None  # Until the consumer has heard of it.
        self.loss: OpError | None = None  # Why the source cannot be trusted any more.
        self.process = os.getpid()
        self.room = 1
        self.left_at = 0.0
        source.run.background.append(weakref.ref(self))

    def take(self, need: int, room: int) -> Task[Chunk]:
        was_away = tuning.now() - self.left_at > tuning.WORTH_WAKING
        self._notice_fork()
        with self.changed:
            self.room = room
            while self.is_busy and not self.buffer:
                if interrupts.waiting:
                    return EMPTY
                self.changed.wait(tuning.POLL_SECONDS)
            chunk = self.buffer.pop(0) if self.buffer else None
            self.is_busy |= chunk is None
        try:
            if chunk is None:
                try:
                    yield from self.finish_reading()
                    chunk = (
                        self.buffer.pop() if self.buffer else (yield self.source.read(need, room))
                    )
                finally:
                    self.is_busy = False
            return chunk or END
        finally:
            self._leave(wake=was_away or self.source.run.pausing)

    def finish_reading(self) -> Task[None]:
        """Pass on whatever stopped the thread, and go on with its read."""
        while self.loss:
            yield Halt(self.loss)
        while self.reading:
            if halt := self.halt:
                self.halt = None
                yield halt
            self._keep(resume(self.reading))

    def _keep(self, result: Chunk | Halt) -> None:
        if isinstance(result, Halt):
            self.halt = result
        elif result:
            self.buffer.append(result)

    def _notice_fork(self) -> None:
        """A child process has the thread's half-done work, but not the thread."""
        if self.process != os.getpid():
            if self.is_busy:
                self.loss = FailedPreconditionError(
                    "This process was forked while `prefetch` was reading ahead, so it cannot go "
                    "on with that iterator. Make a new one here."
                )
            self.process, self.changed = os.getpid(), threading.Condition()
            self.is_busy = self.is_running = False

    def _leave(self, wake: bool) -> None:
        with self.changed:
            if not self.is_running and self._has_work():
                self.is_running = True
                context = contextvars.copy_context()
                threading.Thread(
                    None, context.run, "minitf-prefetch", [self._work], daemon=True
                ).start()
            elif wake:
                self.changed.notify_all()
        self.left_at = tuning.now()

    def _is_over(self) -> bool:
        return bool(self.source.run.is_stopped or self.source.is_spent or self.reading or self.loss)

    def _has_work(self) -> bool:
        return not self._is_over() and sum(map(len, self.buffer)) < self.size

    def _work(self) -> None:
        while self._claim_source():
            is_pure = self.source.dataset.traits.effect < Effect.READS_STATE
            self.reading = [self.source.read(1, self.room if is_pure else 1)]
            try:
                with np.errstate(all="ignore"):
                    result = resume(self.reading)
            except BaseException as error:  # The consumer must hear of it, not wait for ever.
                result, self.loss = EMPTY, UnknownError(f"Prefetching stopped with {error!r}")
                self.loss.__cause__ = error
            with self.changed:
                self._keep(result)
                self.is_busy = False
                self.changed.notify_all()

    def _claim_source(self) -> bool:
        """Wait for work. A thread with none ends soon, and the next read starts another."""
        me, until = threading.get_ident(), tuning.now() + tuning.LINGER_SECONDS
        with self.changed:
            while not (
                has_work := self._has_work() and not self.is_busy and not self.source.run.pausing
            ):
                _lingering.add(me)
                if (
                    self._is_over()
                    or tuning.now() > until
                    or len(_lingering) > tuning.MOST_LINGERING
                ):
                    break
                self.changed.wait(tuning.POLL_SECONDS)
            _lingering.discard(me)
            self.is_running, self.is_busy = has_work, self.is_busy or has_work
            return has_work

    def rest(self) -> None:
        self._notice_fork()
        with self.changed:
            self.changed.wait_for(lambda: not self.is_busy)


@contextlib.contextmanager
def paused(run: Run) -> Iterator[None]:
    """A block in which no thread moves any of the run's cursors, and no read is half done."""
    run.pausing = True
    try:
        for reference in run.background:  # Downstream first. One that finishes may add more.
            if (prefetcher := reference()) is not None:
                prefetcher.rest()
                drive(prefetcher.finish_reading())
        yield
    finally:
        run.pausing = False
