"""A file of elements. It has parts of about 8 MiB, each split by shard if there are shards."""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np

from minitf._src.archive.container import Reader, Writer, writing
from minitf._src.core.arrays import Array
from minitf._src.core.errors import DataLossError, FailedPreconditionError
from minitf._src.core.specs import TensorSpec
from minitf._src.data.bounds import BatchSizes, Bounds
from minitf._src.data.reading.chunks import EMPTY, Chunk
from minitf._src.data.stages.parts import Parts, Store, edges_of, places_of
from minitf._src.formats.files.stamps import StampedFile
from minitf._src.functions.structure import flat_specs

ElementWriter = Generator[None, Chunk | None, None]
_KIND = "set of elements"
_PART_BYTES = 8 * 2**20
_END_RECORDS_BYTES = 98  # After the directory, at most.


def element_writer(
    path: str, structure: Any, sizes: BatchSizes | None, level: int = 0, has_shards: bool = False
) -> ElementWriter:
    """Send it chunks, and then None. If it is dropped before that, it leaves no file.

    With shards, each chunk has a further column that says where each element goes.
    """
    store, is_last = Store(), False
    shares: list[tuple[int, int, int]] = []
    with writing(path, _KIND, level) as writer:
        while not is_last:
            is_last = (chunk := (yield)) is None
            store.add(chunk or EMPTY, is_last, _PART_BYTES)
            if store.chunks:
                part, number = store.chunks.pop(), len(store.edges) - 2
                if has_shards:
                    shares += _add_by_shard(writer, part, number)
                else:
                    writer.add(part, f"part-{number}")
        counts = np.diff(store.edges).tolist()
        index = {"structure": structure, "counts": counts, "batch_sizes": sizes}
        writer.add(index | {"shares": np.array(shares)} if shares else index)
    yield


def _add_by_shard(writer: Writer, part: Chunk, number: int) -> list[tuple[int, int, int]]:
    *others, owners = part.columns
    shares = []
    for shard, places in places_of(owners).items():
        writer.add((Chunk(others, len(part))[places], places), f"part-{number}-shard-{shard}")
        shares.append((number, shard, len(places)))
    return shares


def _directory_bytes(end: bytes) -> int:
    """A zip's directory has the checksum of every member. The last record gives its length."""
    is_zip = end[-22:].startswith(b"PK\5\6")
    return int.from_bytes(end[-10:-6], "little") + _END_RECORDS_BYTES if is_zip else 0


class ElementFile(Parts):
    """All of an open file, in the order that it was written in, or else one shard."""

    def __init__(self, path: str, stamp: int | None = None, shard: int | None = None) -> None:
        file = StampedFile(path, _directory_bytes, stamp)
        self.reader = Reader(file, _KIND, name=repr(path), may_be_compressed=True)
        index = self.reader.read()
        self.structure, self.sizes = index["structure"], index["batch_sizes"]
        self.stamp, self._latest = file.stamp, (-1, EMPTY)
        # For each document of a sharded file: its part, its shard and its length.
        self.shares: Array = index.get("shares", np.empty((0, 3), np.int64))
        if shard is not None:
            self.shares = self.shares[self.shares[:, 1] == shard]
        self.shard = shard
        self.edges = edges_of(index["counts"] if shard is None else self.shares[:, 2])

    def check(self, specs: Sequence[TensorSpec], length: Bounds) -> None:
        found, count = flat_specs(self.structure), self.edges[-1]
        fits = len(found) == len(specs) and all(map(TensorSpec.is_subtype_of, found, specs))
        if not fits or not length.low <= count <= length.high:
            one, other = (", ".join(spec.brief for spec in side) for side in (found, specs))
            raise FailedPreconditionError(
                f"{self.reader.name} holds {count} elements of ({one}), but this pipeline's are "
                f"({other}) and its length is {length}. Delete the file, or use another name."
            )

    def part(self, number: int) -> Chunk:
        if self._latest[0] != number:
            self._latest = -1, EMPTY  # It can go before the next is made.
            self._latest = number, self.decoded(number)
        return self._latest[1]

    def decoded(self, number: int) -> Chunk:
        if not len(self.shares):
            part = self.reader.read(f"part-{number}")
        elif self.shard is not None:
            part, _ = self._share(self.shares[number])
        else:
            shares = map(self._share, self.shares[self.shares[:, 0] == number])
            part = Chunk.merge(*zip(*shares, strict=True))
        if len(part) != self.edges[number + 1] - self.edges[number]:
            raise DataLossError(f"Part {number} of {self.reader.name} has the wrong length.")
        return part

    def _share(self, share: Array) -> tuple[Chunk, Array]:
        return self.reader.read(f"part-{share[0]}-shard-{share[1]}")
