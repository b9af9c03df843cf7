"""The stages that stream records from files."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import objects
from minitf._src.core.errors import InvalidArgumentError, OpError
from minitf._src.core.files import is_passing
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Halt, Task
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.formats.files.compression import compression_named
from minitf._src.formats.files.lines import begin_text, peek_lines
from minitf._src.formats.files.streams import ByteStream
from minitf._src.formats.records.framing import MOST_RECORD_BYTES, take_records
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import Tensor
from minitf._src.runtime.tuning import BLOCK_BYTES

_FIRST_BLOCK = 2**14  # Bytes. Blocks grow from this, so that a short look at a file is cheap.


@dataclass
class FilePlace(Savable):
    """Where the next record begins."""

    file: int = 0
    offset: int = 0
    # For text:
    ending: bytes = b"\n"
    line: int = 1
    rows: int = 0  # How many came before, headers included.
    mark: int | None = None  # The stream's at that offset, which tells if the file has changed.


class FileStage(DatasetOp):
    """The family of stages that read files in turn. Define `take`.

    A file that is missing or damaged gives one fault, and reading goes on with the next.
    """

    filenames: Tensor
    compression_type: Tensor
    own_effect = Effect.READS_FILES
    can_fail = True

    def infer_specs(self) -> Sequence[TensorSpec]:
        return (TensorSpec((), dtypes.string),)

    def start(self) -> FilePlace:
        return FilePlace()

    def take(self, stream: ByteStream, place: FilePlace, size: int) -> Chunk:
        """The records in about `size` bytes, or END. Raises only if the very next one is bad."""
        raise NotImplementedError

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        return self.on_file(cursor, self.take)

    def on_file(self, cursor: Cursor, take: Any) -> Task[Chunk]:
        """A lost connection halts the read, which can go on from the same place."""
        while True:
            before = copy.copy(cursor.state)
            try:
                return self._next_block(cursor, take)
            except OpError as error:
                cursor.state, cursor.scratch, halt = before, None, Halt(error)
            yield halt

    def _next_block(self, cursor: Cursor, take: Any) -> Chunk:
        place, names = cursor.state, self.filenames.array
        if place.file >= names.size:
            return END
        size = max(_FIRST_BLOCK, min(BLOCK_BYTES, 8 * place.offset))
        try:
            if cursor.scratch is None:
                compression = compression_named(self.compression_type.array.tolist())
                cursor.scratch = ByteStream(names.flat[place.file], compression)
                cursor.scratch.resume(place.offset, place.mark)
            if (chunk := take(cursor.scratch, place, size)) is not END:
                place.offset, place.mark = cursor.scratch.offset, cursor.scratch.mark
                return chunk
            chunk = EMPTY
        except OpError as error:
            if is_passing(error):
                raise
            chunk = self.failed(error, is_fault=True)
        if cursor.scratch is not None:
            cursor.scratch.close()
        cursor.state, cursor.scratch = FilePlace(place.file + 1), None
        return chunk


def strings_chunk(strings: Sequence[bytes]) -> Chunk:
    return Chunk([objects(strings)], len(strings))


class TextLineDataset(FileStage):
    def take(self, stream: ByteStream, place: FilePlace, size: int) -> Chunk:
        if not stream.offset:
            place.ending = begin_text(stream)
        text = peek_lines(stream, size, place.ending)
        if not text:
            return END
        stream.advance(len(text))
        # TensorFlow drops every CR, wherever it is in a line.
        lines = text.replace(b"\r", b"" if place.ending == b"\n" else b"\n").split(b"\n")
        if not lines[-1]:
            lines.pop()
        return strings_chunk(lines)


class TFRecordDataset(FileStage):
    def take(self, stream: ByteStream, place: FilePlace, size: int) -> Chunk:
        return strings_chunk(take_records(stream, size)) or END


class FixedLengthRecordDataset(FileStage):
    record_bytes: int
    header_bytes: int
    footer_bytes: int

    def check(self) -> None:
        for name, least in [("record_bytes", 1), ("header_bytes", 0), ("footer_bytes", 0)]:
            if not least <= getattr(self, name) <= MOST_RECORD_BYTES:
                raise ValueError(f"`{name}` must be {least} to 1 GiB, not {getattr(self, name)}.")

    def take(self, stream: ByteStream, place: FilePlace, size: int) -> Chunk:
        length = self.record_bytes
        if not stream.offset:
            self._begin(stream)
        wanted = max(size, length)
        data = stream.peek(wanted + self.footer_bytes)
        body = min(wanted, len(data) - self.footer_bytes)
        if body < length:
            if body or stream.error:
                raise stream.cut_short()
            return END
        records = np.frombuffer(data, f"V{length}", body // length).tolist()
        stream.advance(len(records) * length)
        return strings_chunk(records)

    def _begin(self, stream: ByteStream) -> None:
        stream.check_is_plain()
        # With no checksums, a size that does not divide is the only sign of wrong arguments.
        if (size := stream.size_on_disk()) is not None:
            body = size - self.header_bytes - self.footer_bytes
            if body < 0 or body % self.record_bytes:
                raise InvalidArgumentError(
                    f"{stream.name} has {size} bytes, which is not header_bytes "
                    f"({self.header_bytes}) and footer_bytes ({self.footer_bytes}) plus an exact "
                    f"multiple of record_bytes ({self.record_bytes})."
                )
        if len(stream.peek(self.header_bytes)) < self.header_bytes:
            raise stream.cut_short()
        stream.advance(self.header_bytes)
