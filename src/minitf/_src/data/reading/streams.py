"""The API boundary, where chunks become elements: what every kind of iterator is built on."""

import contextlib
import itertools
import operator
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np

from minitf._src.core import columns, interrupts, nest
from minitf._src.core.arrays import Array
from minitf._src.core.errors import FailedPreconditionError
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.core.tasks import Halt, Task, resume
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.options import native_mode
from minitf._src.data.reading import resuming
from minitf._src.data.reading.chunks import EMPTY, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.prefetching import paused
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import EagerTensor
from minitf._src.runtime import switch
from minitf._src.runtime.tuning import MOST_ELEMENTS

# Many programs look at only the first few elements, so reads start small and grow.
_FIRST_ROOM, _GROWTH = 64, 32


class Stream:
    """One pass over a dataset. Threads may share it: each element goes to exactly one."""

    def __init__(self, dataset: DatasetOp, structure: Any) -> None:
        self._dataset, self._structure = dataset, structure
        self._lock, self._native_mode = threading.RLock(), native_mode(dataset)
        self._use(open_cursor(dataset))

    def _use(self, cursor: Cursor) -> None:
        self._cursor, self._room, self._is_reading = (
            cursor,
            vars(self._dataset).get("room", _FIRST_ROOM),
            False,
        )
        self._halted: list[Task[Any]] = []  # A read that is to go on where it stopped.
        self._chunk = EMPTY
        self._ready: Iterator[Any] = iter(())  # The chunk's elements that have not been taken.
        self._stop = weakref.finalize(self, cursor.run.stop)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        while True:
            for element in self._ready:  # Atomic, so it needs no lock.
                return element
            with self._lock, init_scope(), interrupts.held():
                if not operator.length_hint(self._ready):
                    self._chunk = EMPTY  # Let it go before the next is made.
                    self._make_ready(self._good_run())

    def _make_ready(self, chunk: Chunk) -> None:
        try:
            ready = iter(elements(self._structure, chunk, self._leaves))
        except BaseException:  # An interrupt that would not wait, say.
            self._put_back(chunk)
            raise
        self._chunk, self._ready, self._is_reading = chunk, ready, False

    def _put_back(self, chunk: Chunk) -> None:
        self._cursor.unread(chunk)
        self._is_reading = False

    def _read(self) -> Chunk:
        """It counts as still reading until the caller has put the elements somewhere safe."""
        self._check_whole()
        room = min(self._room, self._cursor.run.chunk_size)
        self._is_reading, self._halted = True, self._halted or [self._cursor.read(1, room)]
        token = switch.chosen.set(self._native_mode or switch.chosen.get())
        try:
            with np.errstate(all="ignore"):
                result = resume(self._halted)
        finally:
            switch.chosen.reset(token)
        self._is_reading = type(result) is not Halt and result.count > 0
        if type(result) is Halt:
            raise result.error
        return result

    def _good_run(self) -> Chunk:
        """The elements up to the next failure, which is raised when it comes first."""
        chunk = self._read()
        if not chunk:
            vars(self._dataset)["room"] = self._room  # The next pass will likely be as long.
            raise StopIteration
        self._room = min(self._room * _GROWTH, MOST_ELEMENTS)
        if chunk.failures is None:
            return chunk
        good = chunk.first_failure()
        self._cursor.unread(chunk[good or 1 :])
        self._room = max(_FIRST_ROOM, 2 * good)  # Each failure costs a pass over what is read.
        if not good:
            self._is_reading = False
            raise chunk.failures[0].exception()
        return chunk[:good]

    def _check_whole(self) -> None:
        if self._is_reading:
            raise FailedPreconditionError(
                "A read of this iterator was interrupted, so it may have lost elements. Make a "
                "new iterator, or call set_state."
            )

    def _leaves(self, spec: TypeSpec, components: list[Array]) -> Iterable[Any]:
        """What one place in the structure holds in each element."""
        raise NotImplementedError

    def get_state(self) -> bytes:
        """Where the iterator is, for `set_state` on one over the same pipeline, in any process."""
        with self._lock, init_scope(), interrupts.held():
            self._check_whole()
            if self._halted:  # Only between reads is every element in a cursor.
                self._put_back(self._read())
            with paused(self._cursor.run):
                untaken = len(list(self._ready))
                self._cursor.unread(self._chunk[len(self._chunk) - untaken :])
                self._chunk, self._room = EMPTY, _FIRST_ROOM
                return resuming.saved_state(self._dataset, self._cursor)

    def set_state(self, state: bytes) -> None:
        """Go on exactly as the iterator that gave the state would have, later epochs included."""
        self.prepare_state(state)()

    def prepare_state(self, state: bytes) -> Callable[[], None]:
        """Check the state, and return the action that takes it up, which cannot fail."""
        cursor, set_later_epochs = resuming.restored(self._dataset, state)

        def take_up() -> None:
            with self._lock:
                self._stop()
                set_later_epochs()
                self._use(cursor)

        return take_up


def last_element(stream: Any, default: Any) -> Any:
    """Read to the end, and make an element of only the last."""
    last = EMPTY
    with init_scope(), contextlib.suppress(StopIteration):
        while True:
            last, stream._is_reading = stream._good_run()[-1:], False
    return elements(stream._structure, last, stream._leaves)[0] if last else default


Leaves = Callable[[TypeSpec, list[Array]], Iterable[Any]]


def elements(structure: Any, chunk: Chunk, leaves: Leaves) -> list[Any]:
    """The chunk as a list of nests."""
    return list(_each(structure, iter(chunk.columns), len(chunk), leaves))


def _each(node: Any, unused: Iterator[Array], count: int, leaves: Leaves) -> Iterable[Any]:
    """A part of the structure for each element. It works by columns, to keep the loops in C."""
    if isinstance(node, TypeSpec):
        return leaves(node, [next(unused) for _ in node.component_specs])
    items = nest.children(node) if nest.is_nested(node) else None
    if not items:
        return itertools.repeat(node, count)
    parts = {key: _each(child, unused, count, leaves) for key, child in items.items()}
    if type(node) is tuple:
        return zip(*parts.values(), strict=True)
    if type(node) is dict:
        rows = zip(*map(parts.get, node), strict=True)
        return map(dict, map(zip, itertools.repeat(tuple(node)), rows))
    rows = zip(*parts.values(), strict=True)
    return (nest.with_children(node, dict(zip(items, row, strict=True))) for row in rows)


def tensor_leaves(spec: TypeSpec, components: list[Array]) -> Iterable[Any]:
    tensors = [map(EagerTensor, columns.to_rows(column)) for column in components]
    if type(spec) is TensorSpec:
        return tensors[0]
    return map(spec.from_components, zip(*tensors, strict=True))


def numpy_leaves(spec: TypeSpec, components: list[Array]) -> Iterable[Any]:
    if type(spec) is not TensorSpec:
        return map(operator.methodcaller("as_numpy_element"), tensor_leaves(spec, components))
    if columns.is_uneven(components[0]):
        return [_read_only(row)[()] for row in columns.to_rows(components[0])]
    return _read_only(components[0])


def _read_only(array: Array) -> Array:
    """A view, since the array may be the dataset's own."""
    view = (array if array.flags.c_contiguous else array.copy()).view()
    view.flags.writeable = False
    return view


class NumpyIterator(Stream):
    """Yields elements as read-only NumPy arrays, NumPy scalars and bytes."""

    _leaves = staticmethod(numpy_leaves)

    save, restore = Stream.get_state, Stream.set_state  # TensorFlow's names.

    def next(self) -> Any:
        return next(self)
