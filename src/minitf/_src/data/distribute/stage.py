"""The stage that keeps a bounded number of pieces in flight, and yields them in order."""

import collections
import concurrent.futures
import itertools
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from minitf._src.core.errors import OpError, UnavailableError, UnknownError
from minitf._src.core.savable import Savable
from minitf._src.core.tasks import Halt, Task
from minitf._src.data.dataset_op import Access, Passthrough, epochs_of
from minitf._src.data.distribute import worker
from minitf._src.data.distribute.cluster import Cluster
from minitf._src.data.distribute.splitting import Order, needs_positions, split
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor

_PIECE_SECONDS, _PIECE_BYTES, _MOST_INDICES = 0.2, 16 * 2**20, 2**18
_GROWTH = 8
_IN_FLIGHT = 2  # For each worker thread: one running, and one to start on at once.
_TRIES = 3  # At a piece that the cluster has forgotten, as it does when it is restarted.
_CLOSED = "The client given to `distribute` is closed. Read while it is open."


@dataclass(eq=False)
class Progress(Savable):
    offsets: list[int]  # Of the first piece.
    pieces: list[Order] = field(default_factory=list)  # Those in flight.
    size: int = 1


class Flights:
    """The futures of a cursor's pieces. Dask cancels those that are dropped."""

    def __init__(self, stage: "DistributedDataset", cursor: Cursor) -> None:
        self.cluster, self.split = stage.cluster, split(stage.source)
        token, self.pipeline = self.cluster.send(stage.source)
        epochs = epochs_of(self.split.for_workers(stage.source))
        keys = [cursor.run.epoch_keys.get(each, each.key) for each in epochs]
        imports = [] if self.cluster.given else list(sys.path)
        self.where = worker.Pass(token, keys, cursor.path, worker.version(), os.getcwd(), imports)
        self.futures: collections.deque[Any] = collections.deque()
        self.offsets: Any = cursor.state.offsets

    def submit(self, order: Order) -> None:
        arguments = self.pipeline, self.where, order, self.offsets
        self.futures.append(self.cluster.submit(worker.read_piece, *arguments))
        if any(map(needs_positions, self.split.tail)):
            self.offsets = self.cluster.submit(worker.offsets_after, *arguments, priority=1)


class DistributedDataset(Passthrough):
    cluster: Cluster = field(repr=False, default_factory=Cluster)
    can_fail = True

    def infer_access(self) -> Access:
        return min(self.source.access, Access.INDEXED)  # Jumping would leave the workers idle.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        cut = cursor.scratch.split if cursor.scratch else split(self.source)
        if cursor.state is None:
            cursor.inputs[1] = cursor.open(cut.indices)
            cursor.state = Progress([0] * (len(cut.tail) + 1))
        progress, orders = cursor.state, cursor.inputs[1]
        size = -(-progress.size // cut.multiple) * cut.multiple
        # Workers come and go.
        most = _IN_FLIGHT * max(1, (yield from self._asking(cursor, self.cluster.threads)))
        while len(progress.pieces) < most and (chunk := (yield orders.read(size, size))):
            progress.pieces.append(chunk if cut.is_fed else chunk.columns[0])
        if not progress.pieces:
            return END
        piece = yield from self._asking(cursor, lambda: self._first_piece(cursor))
        cursor.scratch.futures.popleft()
        progress.size = _next_size(progress.pieces.pop(0), piece)
        progress.offsets = list(piece.offsets)
        return piece.chunk

    def _first_piece(self, cursor: Cursor) -> worker.Piece:
        flights = cursor.scratch = cursor.scratch or Flights(self, cursor)
        for order in cursor.state.pieces[len(flights.futures) :]:
            flights.submit(order)
        return self.cluster.result(flights.futures[0])

    def _asking(self, cursor: Cursor, question: Callable[[], Any]) -> Task[Any]:
        """Elements' own errors come as results. Any other halts the read, which loses nothing."""
        for tries in itertools.count(1):
            if self.cluster.is_closed:
                yield Halt(RuntimeError(_CLOSED))
                continue
            try:
                return question()
            except Exception as error:
                problem = error
            cursor.scratch = None  # All that is in flight goes again.
            self.cluster.forget()
            if tries % _TRIES == 0 or not isinstance(problem, concurrent.futures.CancelledError):
                yield Halt(_explained(problem))


def _explained(error: Exception) -> Exception:
    if isinstance(error, OpError | ImportError | Warning):
        return error
    explained: OpError = UnknownError(
        f"The cluster could not read a piece: {error!r}. Workers need minitf {worker.version()}."
    )
    if isinstance(error, OSError | concurrent.futures.CancelledError):
        explained = UnavailableError(f"The cluster is lost: {error!r}")
    explained.__cause__ = error
    return explained


def _next_size(order: Order, piece: worker.Piece) -> int:
    size = max(piece.chunk.nbytes, order.nbytes)
    load = max(piece.seconds / _PIECE_SECONDS, size / _PIECE_BYTES, 1 / _GROWTH)
    return max(1, min(int(len(order) / load), _MOST_INDICES))
