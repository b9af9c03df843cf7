"""The stage that keeps a bounded number of pieces in flight, and yields them in order."""

import atexit
import collections
import functools
import secrets
import sys
import types
import warnings
from dataclasses import dataclass, field
from typing import Any

from minitf._src.archive.container import to_bytes
from minitf._src.core.arrays import Array
from minitf._src.core.errors import UnknownError
from minitf._src.core.missing import import_extra
from minitf._src.core.savable import Savable
from minitf._src.core.tasks import Task
from minitf._src.data.dataset_op import Access, DatasetOp, Passthrough, epochs_of
from minitf._src.data.distribute import worker
from minitf._src.data.distribute.splitting import split
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor

_PIECE_SECONDS, _PIECE_BYTES, _MOST_INDICES = 0.2, 16 * 2**20, 2**18
_GROWTH = 8
_IN_FLIGHT = 2  # For each worker thread: one running, and one to start on at once.


@functools.cache
def _local_client() -> Any:
    distributed = import_extra("distributed", "dask")
    # A new process runs the main script again, which fails unless the script guards against it.
    # Workers need none of the user's Python, so they are not told of the script.
    script, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    try:
        client = distributed.Client(
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # Dask always serves HTTP, so let it pick a port.
            scheduler_kwargs={"dashboard": False},
            threads_per_worker=1,
            set_as_default=False,
        )
    finally:
        sys.modules["__main__"] = script
    atexit.register(client.close)
    return client


@dataclass(eq=False)
class Cluster(Savable):
    """A client, which is never saved, and the pipeline as it was last sent there."""

    client: Any = field(default=None, init=False)
    sent: Any = field(default=(None, "", None), init=False)

    @staticmethod
    def of(client: Any) -> "Cluster":
        distributed = import_extra("distributed", "dask")
        if client is not None and not isinstance(client, distributed.Client):
            raise TypeError(f"distribute takes a distributed.Client, not {client!r}.")
        cluster = Cluster()
        cluster.client = client
        return cluster

    def send(self, dataset: DatasetOp) -> tuple[str, Any]:
        """A name for the pipeline, and a future of its file, which goes once to each worker."""
        self.client = self.client or _local_client()
        if self.client.status in ("closing", "closed"):
            raise RuntimeError("The client given to `distribute` is closed. Read while it is open.")
        if self.sent[0] is not dataset:
            with warnings.catch_warnings():
                # Unlike scattered data, a task's argument survives the loss of every worker.
                warnings.filterwarnings("ignore", "Sending large graph")
                file = self.client.submit(bytes, to_bytes(dataset, "pipeline"), pure=False)
            self.sent = dataset, secrets.token_hex(8), file
        return self.sent[1:]


@dataclass(eq=False)
class Progress(Savable):
    offsets: list[int]  # Of the first piece.
    pieces: list[Array] = field(default_factory=list)  # Those in flight.
    size: int = 1


class Flights:
    """The futures of a cursor's pieces. Dask cancels those that are dropped."""

    def __init__(self, stage: "DistributedDataset", cursor: Cursor) -> None:
        self.split = split(stage.source)
        token, self.file = stage.cluster.send(stage.source)
        keys = [cursor.run.epoch_keys.get(each, each.key) for each in epochs_of(stage.source)]
        self.client, self.where = stage.cluster.client, worker.Pass(token, keys, cursor.path)
        self.most = _IN_FLIGHT * max(1, sum(self.client.nthreads().values()))
        self.futures: collections.deque[Any] = collections.deque()
        self.offsets: Any = cursor.state.offsets

    def submit(self, indices: Array) -> None:
        arguments = self.file, self.where, indices, self.offsets

        def submit(task: Any, priority: int = 0) -> Any:
            return self.client.submit(task, *arguments, pure=False, priority=priority)

        self.futures.append(submit(worker.read_piece))
        if any(stage.epochs_drawn for stage in self.split.tail):
            self.offsets = submit(worker.offsets_after, priority=1)


class DistributedDataset(Passthrough):
    cluster: Cluster = field(repr=False, default_factory=Cluster)
    can_fail = True

    def infer_access(self) -> Access:
        return min(self.source.access, Access.INDEXED)  # Jumping would leave the workers idle.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if cursor.state is None:
            cut = split(self.source)
            cursor.state = Progress([0] * (len(cut.tail) + 1))
            cursor.inputs[1] = cursor.open(cut.indices)
        progress = cursor.state
        if cursor.scratch is None:
            cursor.scratch = Flights(self, cursor)
            for indices in progress.pieces:
                cursor.scratch.submit(indices)
        flights, multiple = cursor.scratch, cursor.scratch.split.multiple
        size = -(-progress.size // multiple) * multiple
        order = cursor.inputs[1]
        while len(progress.pieces) < flights.most and (chunk := (yield order.read(size, size))):
            progress.pieces.append(chunk.columns[0])
            flights.submit(chunk.columns[0])
        if not progress.pieces:
            return END
        try:
            piece = flights.futures[0].result()
        except Exception as error:  # Dask has given up. Elements' own errors come as results.
            cursor.is_ended, cursor.scratch = True, None
            problem = UnknownError(f"The cluster could not read a piece: {error!r}")
            problem.__cause__ = error
            return self.failed(problem, is_fault=True)
        flights.futures.popleft()
        progress.size = _next_size(len(progress.pieces.pop(0)), piece)
        progress.offsets = list(piece.offsets)
        return piece.chunk


def _next_size(size: int, piece: worker.Piece) -> int:
    load = max(piece.seconds / _PIECE_SECONDS, piece.chunk.nbytes / _PIECE_BYTES, 1 / _GROWTH)
    return max(1, min(int(size / load), _MOST_INDICES))
