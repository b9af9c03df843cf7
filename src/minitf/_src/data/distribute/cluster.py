"""The connection to Dask, and the pipeline as it was last sent there."""

import atexit
import functools
import secrets
import sys
import types
import warnings
from dataclasses import dataclass, field
from typing import Any

from minitf._src.archive.shipping import packed
from minitf._src.core.missing import import_extra
from minitf._src.core.savable import Savable
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.distribute.splitting import split
from minitf._src.graph.op import Effect

_PATIENCE_SECONDS = 2


@functools.cache
def _local_client() -> Any:
    distributed = import_extra("distributed", "dask")
    # A new process runs the main script again, which fails unless the script guards against it.
    # The script's functions are sent to workers by value, so they are not told of the script.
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
    """Its client is never saved. With none given, it is a local cluster of minitf's own."""

    given: Any = field(default=None, init=False)
    sent: Any = field(default=(None, "", None), init=False)

    @staticmethod
    def of(client: Any) -> "Cluster":
        distributed = import_extra("distributed", "dask")
        if client is not None and not isinstance(client, distributed.Client):
            raise TypeError(f"distribute takes a distributed.Client, not {client!r}.")
        cluster = Cluster()
        cluster.given = client
        return cluster

    @property
    def client(self) -> Any:
        return self.given or _local_client()

    @property
    def is_closed(self) -> bool:
        return self.client.status in ("closing", "closed")

    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    def send(self, dataset: DatasetOp) -> tuple[str, Any]:
        """A name for the pipeline, and a future of it, which goes once to each worker."""
        last, _, future = self.sent
        # What a Python function holds may have changed since the last pass.
        is_stale = last is not dataset or dataset.traits.effect >= Effect.CALLS_PYTHON
        if is_stale or future.status in ("cancelled", "error"):
            data = packed(split(dataset).for_workers(dataset))
            self.sent = dataset, secrets.token_hex(8), self.submit(bytes, data)
        return self.sent[1:]

    def forget(self) -> None:
        self.sent = None, "", None

    def submit(self, task: Any, *arguments: Any, priority: int = 0) -> Any:
        with warnings.catch_warnings():
            # Unlike scattered data, a task's argument survives the loss of every worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(task, *arguments, pure=False, priority=priority)

    def result(self, future: Any) -> Any:
        """Wait for as long as it takes, but say so if there is nobody to do the work."""
        has_warned = False
        while not future.done():
            try:
                future.exception(timeout=_PATIENCE_SECONDS)
            except TimeoutError:
                if not has_warned and (has_warned := not self.threads()):
                    where = self.client.scheduler.address
                    warnings.warn(f"distribute is waiting: {where} has no workers.", stacklevel=1)
        return future.result()
