"""The zip itself. It holds a header, and documents, each a JSON file with its `.npy` arrays."""

import contextlib
import io
import json
import math
import os
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, Any, BinaryIO, Self

import numpy as np

from minitf._src.archive.decoding import Decoder
from minitf._src.archive.encoding import Encoder
from minitf._src.core.arrays import Array
from minitf._src.core.errors import DataLossError, FailedPreconditionError, OpError, as_op_error
from minitf._src.core.files import PathLike, replacing
from minitf._src.core.tasks import drive
from minitf._src.graph.scope import init_scope

VERSION = 1
MOST_JSON_BYTES = 2**28
_MOST_EXPANSION, _SMALL = 20, 2**24
_HEADER = "minitf.json"


class Writer:
    def __init__(self, file: BinaryIO, kind: str) -> None:
        self.zip = zipfile.ZipFile(file, "w")
        self._write_json(_HEADER, {"format": "minitf", "version": VERSION, "kind": kind})

    def _write_json(self, name: str, value: Any) -> None:
        text = json.dumps(value, separators=(",", ":"))
        if len(text) > MOST_JSON_BYTES:
            raise ValueError(
                f"This needs {len(text)} bytes of JSON; the limit is {MOST_JSON_BYTES}."
            )
        self.zip.writestr(zipfile.ZipInfo(name), text)

    def add(
        self, value: Any, document: str = "main", known: Mapping[int, Any] | None = None
    ) -> None:
        """Write a value. The objects in `known`, by id, are referred to and not written."""

        def store(array: Array) -> str:
            name = f"{document}/{len(self.zip.filelist)}.npy"
            with self.zip.open(
                zipfile.ZipInfo(name), "w", force_zip64=array.nbytes > 2**30
            ) as file:
                np.lib.format.write_array(file, np.asarray(array, order="C"), (1, 0), False)
            return name

        encoder = Encoder(store, known)
        root = drive(encoder.encode([value]))
        self._write_json(f"{document}.json", {"objects": encoder.objects, "root": root[0]})


@contextlib.contextmanager
def writing(target: PathLike | io.BytesIO, kind: str) -> Iterator[Writer]:
    """A file appears whole when the block ends, or not at all."""
    with (
        contextlib.nullcontext(target)
        if isinstance(target, io.BytesIO)
        else replacing(target) as file
    ):
        writer = Writer(file, kind)
        with writer.zip:
            yield writer


class Reader:
    """Whatever is wrong with the file raises a `tf.errors` class that names it."""

    def __init__(self, source: PathLike | io.BytesIO, *kinds: str, name: str = "") -> None:
        is_file = not isinstance(source, io.BytesIO)
        self.name = name or repr(os.fsdecode(source))  # type: ignore[arg-type]
        try:
            self._file: IO[bytes] = open(source, "rb") if is_file else source  # type: ignore[arg-type, assignment] # noqa: SIM115
        except OSError as error:
            raise as_op_error(error) from None
        with self._blaming_the_file():
            self.zip = zipfile.ZipFile(self._file)
            self._check_sizes()
            header = self._json(_HEADER)
            version, self.kind = int(header["version"]), header["kind"]
        if version > VERSION:
            raise FailedPreconditionError(
                f"{self.name} has format version {version}, and this minitf reads only up to "
                f"{VERSION}. Upgrade minitf."
            )
        if self.kind not in kinds:
            raise FailedPreconditionError(
                f"{self.name} is of the kind {self.kind!r}, not {' or '.join(map(repr, kinds))}."
            )

    def _check_sizes(self) -> None:
        """minitf compresses nothing, but a file that was zipped again should still open."""
        members, size = self.zip.infolist(), self._file.seek(0, os.SEEK_END)
        if sum(each.file_size for each in members) > _MOST_EXPANSION * size + _SMALL:
            raise ValueError(f"its {size} bytes claim to hold far more")

    @contextlib.contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, FailedPreconditionError):
                raise FailedPreconditionError(f"{self.name} cannot be read: {error}") from None
            cause = error if isinstance(error, OpError | ValueError) else repr(error)
            raise DataLossError(
                f"{self.name} is cut short, altered, or not minitf's: {cause}"
            ) from None

    def _json(self, name: str) -> Any:
        if self.zip.getinfo(name).file_size > MOST_JSON_BYTES:
            raise ValueError(f"{name} is over the limit of {MOST_JSON_BYTES} bytes")
        return json.loads(self.zip.read(name))

    def _array(self, name: str) -> Array:
        data = self.zip.read(name)  # All of it, so that its checksum is checked.
        header = io.BytesIO(data[: 2**16 + 16])
        np.lib.format.read_magic(header)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(header)
        if (
            is_fortran
            or dtype.kind not in "biuf"
            or math.prod(shape) * dtype.itemsize != len(data) - header.tell()
        ):
            raise ValueError(f"{name} does not hold the {dtype}{list(shape)} that it claims")
        array = np.frombuffer(data, dtype, offset=header.tell()).reshape(shape)
        return np.require(array, dtype.newbyteorder("="), ["A", "W"])

    def read(self, document: str = "main", known: Mapping[str, Any] | None = None) -> Any:
        with self._blaming_the_file(), init_scope():
            content = self._json(f"{document}.json")
            return Decoder(self._array, known).decode(content["objects"], content["root"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.__del__()

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()


def to_bytes(value: Any, kind: str) -> bytes:
    with writing(buffer := io.BytesIO(), kind) as writer:
        writer.add(value)
    return buffer.getvalue()
