"""The zip itself. It holds a header, and documents, each a JSON file with its `.npy` arrays."""

import collections
import contextlib
import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, Self

import numpy as np

from minitf._src.archive.decoding import Decoder
from minitf._src.archive.encoding import Encoder
from minitf._src.core.arrays import Array
from minitf._src.core.errors import (
    NO_FAULT_OF_THE_DATA,
    DataLossError,
    FailedPreconditionError,
    NotSavableError,
    OpError,
    ResourceExhaustedError,
)
from minitf._src.core.files import PathLike, file_errors, replacing
from minitf._src.core.tasks import drive
from minitf._src.formats.files.opening import Readable, open_to_read
from minitf._src.formats.files.paths import local_path
from minitf._src.graph.scope import init_scope

VERSION = 1
MOST_JSON_BYTES = 2**28
_MOST_EXPANSION, _SMALL = 20, 2**24
_MOST_COMPRESSED = 2**28  # Bytes of one document, before compression.
_HEADER = "minitf.json"
Check = Callable[[Any], object]  # Raises unless a value is of the form that its kind of file has.


def _text(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _checksum(content: Mapping[str, Any]) -> int:
    """Of a document, however it is spaced. The zip's own is renewed by whatever edits a member."""
    return zlib.crc32(_text([content["objects"], content["root"]]).encode())


class Writer:
    def __init__(self, archive: zipfile.ZipFile, kind: str, level: int = 0) -> None:
        self.zip, self.level = archive, level
        self._write_json(_HEADER, {"format": "minitf", "version": VERSION, "kind": kind})

    def _write_json(self, name: str, value: Any) -> None:
        text = _text(value)
        if len(text) > MOST_JSON_BYTES:
            raise ValueError(
                f"This needs {len(text)} bytes of JSON; the limit is {MOST_JSON_BYTES}."
            )
        self.zip.writestr(zipfile.ZipInfo(name), text)

    def add(
        self,
        value: Any,
        document: str = "main",
        known: Mapping[int, Any] | None = None,
        check: Check | None = None,
    ) -> None:
        """Write a value. The objects in `known`, by id, are referred to and not written.

        With the `check` that its reader will make, it is refused unless it can be read back.
        """
        arrays: dict[str, Array] = {}

        def store(array: Array) -> str:
            name = f"{document}/{len(self.zip.filelist)}.npy"
            size = array.nbytes + sum(each.nbytes for each in arrays.values() if self.level)
            is_compressed = self.level and size <= _MOST_COMPRESSED
            self.zip.compression = zipfile.ZIP_DEFLATED if is_compressed else zipfile.ZIP_STORED
            with self.zip.open(name, "w", force_zip64=array.nbytes > 2**30) as file:
                np.lib.format.write_array(file, np.asarray(array, order="C"), (1, 0), False)
            arrays[name] = array
            return name

        encoder = Encoder(store, known)
        root = drive(encoder.encode([value]))
        content = {"objects": encoder.objects, "root": root[0]}
        if check:
            _read_back(content, arrays, check)
        self._write_json(f"{document}.json", content | {"checksum": _checksum(content)})


def _read_back(content: Mapping[str, Any], arrays: Mapping[str, Array], check: Check) -> None:
    decoder = Decoder(arrays.__getitem__, None)
    try:
        with init_scope():
            check(decoder.decode(*json.loads(_text([content["objects"], content["root"]]))))
    except Exception as error:
        raise NotSavableError(f"Cannot save this, since it could not be loaded: {error}") from None
    finally:
        decoder.unregister()


@contextlib.contextmanager
def writing(target: PathLike | io.BytesIO, kind: str, level: int = 0) -> Iterator[Writer]:
    """A file appears whole when the block ends, or not at all."""
    with (
        contextlib.nullcontext(target)
        if isinstance(target, io.BytesIO)
        else replacing(local_path(target)) as file,
        zipfile.ZipFile(file, "w", compresslevel=level) as archive,
    ):
        yield Writer(archive, kind, level)


class Reader:
    """Whatever is wrong with the file raises a `tf.errors` class that names it."""

    def __init__(
        self,
        source: PathLike | io.BytesIO | Readable,
        *kinds: str,
        name: str = "",
        may_be_compressed: bool = False,
    ) -> None:
        self.name = name or repr(os.fsdecode(source))  # type: ignore[arg-type]
        with file_errors(self.name):
            self._file: IO[bytes] = (
                source
                if isinstance(source, io.BytesIO)
                else io.BufferedReader(
                    source if isinstance(source, Readable) else open_to_read(source)
                )
            )
        with self._blaming_the_file():
            self.zip = zipfile.ZipFile(self._file)
            self._check_sizes(may_be_compressed)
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

    def _check_sizes(self, by_document: bool) -> None:
        """Only sets of elements are compressed, but a file that was zipped again should open."""
        claims, size = collections.Counter[str](), self._file.seek(0, os.SEEK_END)
        for member in self.zip.infolist():
            document = member.filename.partition("/")[0].removesuffix(".json")
            claims[document if by_document else ""] += member.file_size
        spare = _SMALL + _MOST_COMPRESSED * by_document
        if max(claims.values(), default=0) > _MOST_EXPANSION * size + spare:
            raise ValueError(f"its {size} bytes claim to hold far more")

    @contextlib.contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except NO_FAULT_OF_THE_DATA:
            raise
        except MemoryError as error:
            raise ResourceExhaustedError(f"{self.name} does not fit in memory: {error}") from None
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
            or dtype.kind not in "biufc"
            or math.prod(shape) * dtype.itemsize != len(data) - header.tell()
        ):
            raise ValueError(f"{name} does not hold the {dtype}{list(shape)} that it claims")
        array = np.frombuffer(data, dtype, offset=header.tell()).reshape(shape)
        return np.require(array, dtype.newbyteorder("="), ["A", "W"])

    def read(
        self,
        document: str = "main",
        known: Mapping[str, Any] | None = None,
        check: Check | None = None,
    ) -> Any:
        with self._blaming_the_file(), init_scope():
            content = self._json(f"{document}.json")
            decoder = Decoder(self._array, known)
            try:
                value = decoder.decode(content["objects"], content["root"])
                if check:
                    check(value)
                if "checksum" in content and content["checksum"] != _checksum(content):
                    raise ValueError(f"{document}.json does not match its checksum")
            except Exception:
                decoder.unregister()
                raise
            return value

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
