"""The stages that stream records from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from minitf.core import dtypes
from minitf.core.arrays import objects
from minitf.core.errors import OpError
from minitf.core.plain import Plain
from minitf.core.specs import TensorSpec
from minitf.data.chunks import EMPTY, END, Chunk
from minitf.data.cursor import CHUNK_BYTES, Cursor
from minitf.data.dataset_op import DatasetOp
from minitf.graph.op import Effect
from minitf.graph.tensor import Tensor
from minitf.ops.files.compression import compression_named
from minitf.ops.files.lines import begin_text, line_ending, peek_lines
from minitf.ops.files.streams import ByteStream

_FIRST_BLOCK = 2**14  # Bytes. Blocks grow from this, so that a short look at a file is cheap.


@dataclass
class FilePlace(Plain):
    """Where the next record begins."""

    file: int = 0
    offset: int = 0
    line: int = 1
    ending: bytes = b"\n"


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

    def read(self, cursor: Cursor, need: int, room: int) -> Chunk:
        return self.on_file(cursor, self.take, int(room * cursor.element_bytes))

    def on_file(self, cursor: Cursor, take: Any, wanted_bytes: int) -> Chunk:
        place, names = cursor.state, self.filenames.array
        if place.file >= names.size:
            return END
        size = max(_FIRST_BLOCK, min(wanted_bytes, CHUNK_BYTES, 8 * place.offset))
        try:
            if cursor.scratch is None:
                compression = compression_named(self.compression_type.array.tolist())
                cursor.scratch = ByteStream(names.flat[place.file], compression, place.offset)
            if (chunk := take(cursor.scratch, place, size)) is not END:
                place.offset = cursor.scratch.offset
                return chunk
            chunk = EMPTY
        except OpError as error:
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
            begin_text(stream)
            place.ending = line_ending(stream)
        text = peek_lines(stream, size, place.ending)
        if not text:
            return END
        stream.advance(len(text))
        # TensorFlow drops every CR, wherever it is in a line.
        lines = text.replace(b"\r", b"" if place.ending == b"\n" else b"\n").split(b"\n")
        if not lines[-1]:
            lines.pop()
        return strings_chunk(lines)
