"""What runs on Dask's workers. A task keeps to its thread, since Dask shares out the cores."""

import collections
import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minitf._src.archive.shipping import unpacked
from minitf._src.core.arrays import Array
from minitf._src.core.errors import FailedPreconditionError
from minitf._src.core.tasks import drive
from minitf._src.data.dataset_op import DatasetOp, epochs_of
from minitf._src.data.distribute.splitting import Order, needs_positions, split
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.formats.files.paths import relative_to
from minitf._src.runtime.threads import cores_taken
from minitf._src.runtime.tuning import MOST_ELEMENTS

_MOST_KEPT = 4
_pipelines: collections.OrderedDict[str, DatasetOp] = collections.OrderedDict()
_loading = threading.Lock()


class Pass(NamedTuple):
    """Which pipeline, and what makes its randomness that of the consumer's pass."""

    token: str
    keys: Sequence[Array]
    path: int
    version: str
    folder: str  # The consumer's, which relative names start from.
    imports: Sequence[str]  # Where it finds modules, if the workers are minitf's own.


class Piece(NamedTuple):
    chunk: Chunk
    offsets: Sequence[int]  # For the next piece.
    seconds: float


def version() -> str:
    return sys.modules["minitf"].__version__


@contextlib.contextmanager
def _as_the_consumer(where: Pass) -> Iterator[None]:
    if where.version != version():
        raise FailedPreconditionError(
            f"A worker has minitf {version()}, but the consumer has {where.version}."
        )
    if where.imports:  # Such a worker has one thread, so Python callbacks can have the folder too.
        os.chdir(where.folder)
        sys.path += [folder for folder in where.imports if folder not in sys.path]
    with cores_taken(), np.errstate(all="ignore"), relative_to(where.folder):
        yield


def _loaded(token: str, pipeline: bytes) -> DatasetOp:
    with _loading:
        if token not in _pipelines:
            _pipelines[token] = unpacked(pipeline)
        _pipelines.move_to_end(token)
        if len(_pipelines) > _MOST_KEPT:
            _pipelines.popitem(last=False)
        return _pipelines[token]


def _cursors(pipeline: bytes, where: Pass, order: Order, offsets: Sequence[int]) -> list[Cursor]:
    """A cursor for each stage of the piece. `offsets` says where in the whole each one is."""
    dataset = _loaded(where.token, pipeline)
    run = open_cursor(dataset, peek=True).run
    run.epoch_keys = dict(zip(epochs_of(dataset), where.keys, strict=True))
    cursors: list[Cursor] = []
    for stage, offset in zip(split(dataset).piece(order), offsets, strict=True):
        inputs = {0: cursors[-1]} if cursors else {}
        cursor = Cursor(stage, run, where.path, state=stage.start(), inputs=inputs, offset=offset)
        cursors.append(cursor)
    return cursors


def read_piece(pipeline: bytes, where: Pass, order: Order, offsets: Sequence[int]) -> Piece:
    with _as_the_consumer(where):
        cursors, chunks = _cursors(pipeline, where, order, offsets), []
        began, last = time.perf_counter(), cursors[-1]
        while chunk := drive(last.read(last.affordable, MOST_ELEMENTS)):  # All will be needed.
            chunks.append(chunk)
    after = [cursor.offset + cursor.position for cursor in cursors]
    return Piece(Chunk.join(chunks), after, time.perf_counter() - began)


def offsets_after(pipeline: bytes, where: Pass, order: Order, offsets: Sequence[int]) -> list[int]:
    """Count the piece where a random stage reads it, since its draws depend on position."""
    after = list(offsets)
    with _as_the_consumer(where):
        for place, reader in enumerate(_cursors(pipeline, where, order, offsets)[1:]):
            if needs_positions(reader.dataset):
                after[place] += _length(_cursors(pipeline, where, order, offsets)[place])
    return after


def _length(cursor: Cursor) -> int:
    if (length := cursor.dataset.bounds.length) is not None:
        return length
    while drive(cursor.skip(math.inf)) or drive(cursor.read(1, 1)):
        pass  # Skipping stops at each fault.
    return cursor.position
