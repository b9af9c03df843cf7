"""Ops on whole files."""

import os
from dataclasses import dataclass

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, as_array, objects, only_item
from minitf._src.core.files import file_errors, is_url, replacing
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.files.opening import open_to_write, read_whole
from minitf._src.formats.files.paths import file_name, matches
from minitf._src.graph.op import Effect, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.files.names import as_names
from minitf._src.ops.hints import FileName, FileNames


class ReadFile(Op):
    effect = Effect.READS_FILES

    def kernel(self, filename: Array) -> Array:
        return as_array(read_whole(file_name(only_item(filename, "filename"))))

    def infer(self, filename: Tensor) -> TensorSpec:
        filename.shape.with_rank(0)
        return TensorSpec((), dtypes.string)


class WriteFile(Op):
    effect = Effect.WRITES

    def kernel(self, filename: Array, contents: Array) -> tuple[()]:
        path, data = file_name(only_item(filename, "filename")), only_item(contents, "contents")
        if is_url(path):
            with open_to_write(path, "wb") as upload:
                upload.write(data)
            return ()
        with file_errors(path):
            if not os.path.lexists(folder := os.path.dirname(path) or "."):
                os.makedirs(folder, exist_ok=True)
            with replacing(path, durable=False) as file:
                file.write(data)
        return ()

    def infer(self, filename: Tensor, contents: Tensor) -> tuple[()]:
        filename.shape.with_rank(0)
        contents.shape.with_rank(0)
        return ()


@dataclass(frozen=True)
class MatchingFiles(Op):
    must_match: bool = False
    effect = Effect.READS_FILES

    def kernel(self, patterns: Array) -> Array:
        listed = patterns.ravel().tolist()
        found = sorted(os.fsencode(name) for pattern in listed for name in matches(pattern))
        if self.must_match and not found:
            raise ValueError(f"No files matched pattern: {', '.join(map(os.fsdecode, listed))}")
        return objects(found)

    def infer(self, patterns: Tensor) -> TensorSpec:
        return TensorSpec([None], dtypes.string)


def read_file(filename: FileName, name: str | None = None) -> Tensor:
    """All the bytes of a file, as a string scalar.

    Args:
        filename: A path or a URL.
        name: Has no effect.

    >>> tf.io.write_file("note.txt", "hello")
    >>> tf.io.read_file("note.txt").numpy()
    b'hello'
    """
    return ReadFile()(as_names(filename, "filename"))


def write_file(filename: FileName, contents: TensorLike, name: str | None = None) -> None:
    """Write a string scalar as a file, making its folder if need be."""
    data = convert_one("write_file", contents, [dtypes.string])
    WriteFile().apply(as_names(filename, "filename"), data)


def matching_files(pattern: FileNames, name: str | None = None) -> Tensor:
    """The sorted names of the files that match a pattern, or each of several."""
    return MatchingFiles()(as_names(pattern, "pattern"))
