"""Cursors, which hold how far each stage has been read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from minitf._src.core import interrupts, keys
from minitf._src.core.arrays import Array
from minitf._src.core.savable import Savable
from minitf._src.core.tasks import Halt, Task
from minitf._src.data.bounds import INT64_MAX
from minitf._src.data.dataset_op import Access, DatasetOp, epochs_of
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.epochs import Epochs
from minitf._src.graph.op import Effect
from minitf._src.runtime.budget import row_bytes
from minitf._src.runtime.tuning import CHUNK_BYTES, MOST_BYTES, MOST_ELEMENTS

_GROWTH = 16


class Stopped(BaseException):
    """Ends a background read whose iterator is gone."""


class Run:
    """What all the cursors of one iterator share."""

    def __init__(
        self,
        dataset: DatasetOp,
        prepare: Callable[[DatasetOp], DatasetOp],
        chunk_size: int,
        peek: bool = False,
    ) -> None:
        self.prepare = prepare  # The optimizer, for datasets that are made while reading.
        self.chunk_size = chunk_size
        self.is_stopped = False
        self.pausing = False
        self.background: list[Any] = []  # Weak references to whatever reads ahead.
        self.epoch_keys = {epochs: epochs.next_key(peek) for epochs in epochs_of(dataset)}

    def stop(self) -> None:
        self.is_stopped = True


@dataclass(eq=False)
class Cursor(Savable):
    """One pass over one stage. It is plain data, so saving an iterator is saving its cursors.

    minitf makes it, and gives it to the stage's `read`.

    >>> class One(tf.extend.DatasetOp):
    ...     source: tf.extend.DatasetOp
    ...     def read(self, cursor, need, room):
    ...         chunk = None if cursor.position else (yield cursor.source.read(1, 1))
    ...         return chunk or tf.extend.END
    >>> ds = tf.data.Dataset.range(7, 10)
    >>> [int(x) for x in ds.from_op(One, ds.element_spec, source=ds)]
    [7]
    """

    dataset: DatasetOp
    run: Run
    path: int = 0  # A hash of the repeats and outer elements that this pass is inside.
    position: int = 0  # How many elements the stage has made.
    state: Any = None
    is_ended: bool = False
    has_jumped: bool = False  # It has skipped, and now reads by `gather`, leaving its inputs be.
    pending: list[Chunk] = field(default_factory=list)  # Made but not taken. The last is next.
    inputs: dict[int, Cursor] = field(default_factory=dict)
    offset: int = 0  # The elements before its first, if it reads one piece of the whole.
    element_bytes: float = field(default=0, init=False)
    scratch: Any = field(default=None, init=False)  # For the stage, and not saved.

    def __post_init__(self) -> None:
        specs = self.dataset.specs
        self.is_sized = all(
            s.shape.is_fully_defined() and not s.dtype.storage.hasobject for s in specs
        )
        # Elements of unknown size are taken to be large until some have been seen.
        self.element_bytes = (
            max(1, sum(map(row_bytes, specs))) if self.is_sized else CHUNK_BYTES / 4
        )

    def as_saved(self) -> Self:
        if self.dataset.access is not Access.DIRECT:
            return self
        # Its position says it all, so whatever it has made ahead need not be kept.
        start, taken = self.dataset.start(), self.taken
        return type(self)(self.dataset, self.run, self.path, taken, start, has_jumped=taken > 0)

    def open(self, dataset: DatasetOp, *place: int) -> Cursor:
        """A new cursor within this one. `place` tells its draws from those of the others."""
        is_keyed = place and dataset.traits.is_random
        path = int(keys.fold(self.path, *place)) if is_keyed else self.path
        return type(self)(dataset, self.run, path, state=dataset.start())

    def input(self, index: int) -> Cursor:
        if index not in self.inputs:
            sources = self.dataset.inputs
            # Two uses of one shuffle must differ, while two shuffles seeded alike must agree.
            place = [index] if _shares_randomness(sources[index], sources[:index]) else []
            self.inputs[index] = self.open(sources[index], *place)
        return self.inputs[index]

    @property
    def source(self) -> Cursor:
        return self.inputs.get(0) or self.input(0)

    def key(self, epochs: Epochs) -> Array:
        """The stage's pair of words for this pass."""
        key = self.run.epoch_keys.get(epochs, epochs.key)
        return keys.fold(key, self.path) if epochs.advances else key

    @property
    def buffered(self) -> int:
        return sum(map(len, self.pending))

    @property
    def taken(self) -> int:
        """The position of the element that a read would begin with."""
        return self.position - self.buffered

    @property
    def is_spent(self) -> bool:
        """Whether it is plain, without asking the stage, that no element is left."""
        is_counted = self.dataset.access is Access.DIRECT
        return not self.pending and (
            self.is_ended or (is_counted and self.position == self.dataset.bounds.high)
        )

    @property
    def affordable(self) -> int:
        """How many elements make a chunk of the usual size."""
        return max(1, int(CHUNK_BYTES / self.element_bytes))

    def read(self, need: int, room: int) -> Task[Chunk]:
        """From `need` to `room` elements. Fewer means that they are the last."""
        room, count, further = max(need, room), 0, 0
        parts: list[Chunk] = []
        while count < need or (self.pending and not parts):
            if self.pending:
                chunk = self.pending.pop()
            elif self.is_ended:
                break
            else:
                chunk = yield from self._make(need - count, room - count + further)
                if not chunk.count:  # A filter that keeps little should look at more each time.
                    further = min(2 * further + room, MOST_ELEMENTS)
            if not parts and need <= chunk.count <= room:
                return chunk
            if count + chunk.count > room:
                self.pending.append(chunk[room - count :])
                chunk = chunk[: room - count]
            if chunk.count:
                parts.append(chunk)
                count += chunk.count
        return parts[0] if len(parts) == 1 else Chunk.join(parts)

    def _make(self, need: int, room: int) -> Task[Chunk]:
        if self.run.is_stopped:
            raise Stopped
        if interrupts.waiting:
            try:
                interrupts.deliver()
            except BaseException as error:
                yield Halt(error)
        need, room = within_budget(need, min(room, self.run.chunk_size), self.element_bytes)
        if self.has_jumped:
            if self.dataset.traits.effect >= Effect.READS_STATE:  # Only pure work runs ahead.
                room = need
            if self.dataset.traits.is_random:  # Each pass of a repeat costs a gather of its own.
                room = max(need, min(room, 1024))
            stop = min(self.position + room, self.dataset.bounds.high, INT64_MAX)
            chunk = (
                (yield self.gather(np.arange(self.position, stop))) if stop > self.position else END
            )
        else:
            reading = self.dataset.read(self, need, room)
            chunk = reading if type(reading) is Chunk else (yield from reading)  # type: ignore[misc]
        if chunk is END:
            self._end()
        self.position += chunk.count
        if chunk.count and not self.is_sized:
            self.element_bytes = max(chunk.nbytes / chunk.count, self.element_bytes / _GROWTH, 1)
        return chunk

    def _end(self) -> None:
        """A source that is read by index never meets its own end, so its files are closed here."""
        self.is_ended, unended = True, [self] * (self.dataset.traits.effect > Effect.NONE)
        for cursor in unended:
            unended += (each for each in list(cursor.inputs.values()) if not each.is_ended)
            if getattr(cursor.dataset, "holds_files", False):
                cursor.scratch = None

    def read_first(self, room: int) -> Task[Chunk]:
        """One element, while letting pure stages work on those after it."""
        chunk = yield from self.read(1, 1 if self.pending else room)
        self.unread(chunk[1:])
        return chunk[:1]

    def unread(self, chunk: Chunk) -> None:
        """Give back the last elements that were read."""
        if chunk.count:
            self.pending.append(chunk)

    def skip(self, count: Any) -> Task[int]:
        """Pass over elements, and say how many: fewer at the end, or before a fault."""
        skipped = 0
        while skipped < count and (self.pending or not self.is_ended):
            left = count - skipped
            jumped = NotImplemented if self.pending else (yield from self._jump(left))
            if jumped is not NotImplemented:
                self.position += jumped
                return skipped + jumped
            need = 1 if self.pending else min(left, self.affordable)
            chunk = yield from self.read(need, min(left, MOST_ELEMENTS))
            if faults := chunk.faults():
                self.unread(chunk[faults[0] :])
                return skipped + faults[0]
            skipped += chunk.count
        return skipped

    def _jump(self, count: Any) -> Task[Any]:
        if self.dataset.access is not Access.DIRECT:
            return (yield self.dataset.skip(self, count))
        self.has_jumped = True
        return min(count, self.dataset.bounds.high - self.position)

    def gather(self, indices: Array) -> Task[Chunk]:
        return (yield self.dataset.gather(self, indices)) if len(indices) else EMPTY


def within_budget(need: int, room: int, element_bytes: float) -> tuple[int, int]:
    """`need` cut to what memory allows, and `room` to the cache and to a multiple of `need`."""
    if need * element_bytes > MOST_BYTES:
        need = int(MOST_BYTES / element_bytes) or 1
    if room * element_bytes > CHUNK_BYTES:
        room = int(CHUNK_BYTES / element_bytes)
    return need, (room // need or 1) * need


def _shares_randomness(dataset: DatasetOp, others: Sequence[DatasetOp]) -> bool:
    random = [other for other in others if other.traits.is_random and dataset.traits.is_random]
    return any(not set(epochs_of(other)).isdisjoint(epochs_of(dataset)) for other in random)
