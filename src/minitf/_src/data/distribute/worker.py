"""What runs on Dask's workers. A task keeps to its thread, since Dask shares out the cores."""

import collections
import io
import math
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minitf._src.archive.container import Reader
from minitf._src.core.arrays import Array
from minitf._src.core.tasks import drive
from minitf._src.data.dataset_op import DatasetOp, epochs_of
from minitf._src.data.distribute.splitting import split
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading.chunks import Chunk
from minitf._src.data.reading.cursor import Cursor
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


class Piece(NamedTuple):
    chunk: Chunk
    offsets: Sequence[int]  # For the next piece.
    seconds: float


def _loaded(token: str, file: bytes) -> DatasetOp:
    with _loading:
        if token not in _pipelines:
            _pipelines[token] = Reader(io.BytesIO(file), "pipeline", name="The pipeline").read()
        _pipelines.move_to_end(token)
        if len(_pipelines) > _MOST_KEPT:
            _pipelines.popitem(last=False)
        return _pipelines[token]


def _cursors(file: bytes, where: Pass, indices: Array, offsets: Sequence[int]) -> list[Cursor]:
    """A cursor for each stage of the piece. `offsets` says where in the whole each one is."""
    dataset = _loaded(where.token, file)
    run = open_cursor(dataset, peek=True).run
    run.epoch_keys = dict(zip(epochs_of(dataset), where.keys, strict=True))
    cursors: list[Cursor] = []
    for stage, offset in zip(split(dataset).piece(indices), offsets, strict=True):
        inputs = {0: cursors[-1]} if cursors else {}
        cursor = Cursor(stage, run, where.path, state=stage.start(), inputs=inputs, offset=offset)
        cursors.append(cursor)
    return cursors


@cores_taken()
@np.errstate(all="ignore")
def read_piece(file: bytes, where: Pass, indices: Array, offsets: Sequence[int]) -> Piece:
    cursors, chunks = _cursors(file, where, indices, offsets), []
    began = time.perf_counter()
    while chunk := drive(cursors[-1].read(1, MOST_ELEMENTS)):
        chunks.append(chunk)
    after = [cursor.offset + cursor.position for cursor in cursors]
    return Piece(Chunk.join(chunks), after, time.perf_counter() - began)


@cores_taken()
@np.errstate(all="ignore")
def offsets_after(file: bytes, where: Pass, indices: Array, offsets: Sequence[int]) -> list[int]:
    """Count the piece where a random stage reads it, since its draws depend on position."""
    after = list(offsets)
    for place, reader in enumerate(_cursors(file, where, indices, offsets)[1:]):
        if reader.dataset.epochs_drawn:
            source = _cursors(file, where, indices, offsets)[place]
            while drive(source.skip(math.inf)) or drive(source.read(1, 1)):
                pass  # Skipping stops at each fault.
            after[place] += source.position
    return after
