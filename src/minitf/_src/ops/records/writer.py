"""Writing TFRecord files."""

import dataclasses
import os
import weakref
import zlib
from typing import IO, Any, Self

from minitf._src.core.errors import FailedPreconditionError, InvalidArgumentError
from minitf._src.core.files import file_error, file_errors
from minitf._src.formats.files.compression import FORMAT_BITS, compression_named
from minitf._src.formats.files.opening import open_to_write
from minitf._src.formats.files.paths import file_name
from minitf._src.formats.records.framing import MOST_RECORD_BYTES, crc32c, framed
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.hints import FileName


@dataclasses.dataclass
class TFRecordOptions:
    """How a TFRecordWriter compresses. The settings are zlib's; buffer sizes change nothing."""

    compression_type: Any = None
    flush_mode: int | None = None
    input_buffer_size: int | None = None
    output_buffer_size: int | None = None
    window_bits: int | None = None
    compression_level: int | None = None
    compression_method: int | None = None
    mem_level: int | None = None
    compression_strategy: int | None = None

    def __post_init__(self) -> None:
        self.get_compression_type_string(self.compression_type)

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """The `compression_type` that a reader needs for files written with these options."""
        return compression_named(getattr(options, "compression_type", options))


class TFRecordWriter:
    """Writes records to a new file. `options` is a TFRecordOptions, "GZIP" or "ZLIB"."""

    def __init__(self, path: FileName, options: Any = None) -> None:
        if not isinstance(options, TFRecordOptions):
            options = TFRecordOptions(options)
        crc32c()  # A missing library should not cost the user a file.
        self._name, self._flush_mode = file_name(path), options.flush_mode
        self._deflater = _deflater(options)
        with file_errors(self._name):
            self._file = open_to_write(self._name, "wb")
        # A writer that is dropped unclosed still leaves a whole file.
        self._user = [os.getpid()]  # The process that last wrote, which is the one to finish.
        self._finish = weakref.finalize(self, _finish, self._file, self._deflater, self._user)

    def write(self, record: Any) -> None:
        """Add one record: bytes, or a str as UTF-8."""
        self._check_is_open()
        if type(record) is not bytes:
            record = _as_bytes(record)
        if len(record) > MOST_RECORD_BYTES:
            raise InvalidArgumentError(
                f"A record of {len(record):,} bytes is over the 1 GiB limit."
            )
        data = framed(record)
        if self._deflater:
            self._user[0] = os.getpid()
            data = self._deflater.compress(data)
            data += self._deflater.flush(self._flush_mode or zlib.Z_NO_FLUSH)
        try:
            self._file.write(data)
        except OSError as error:
            raise file_error(self._name, error) from None

    def flush(self) -> None:
        """Hand all the records so far to the operating system."""
        self._check_is_open()
        with file_errors(self._name):
            if self._deflater:
                self._file.write(self._deflater.flush(zlib.Z_SYNC_FLUSH))
            self._file.flush()

    def close(self) -> None:
        """Finish the file."""
        with file_errors(self._name):
            self._finish()

    def _check_is_open(self) -> None:
        if self._file.closed:
            raise FailedPreconditionError(f"The writer of {self._name} is closed.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _deflater(options: TFRecordOptions) -> Any:
    if not (compression := compression_named(options.compression_type)):
        return None
    # Only the window's size is taken from `window_bits`, lest it contradict the compression type.
    window = abs(options.window_bits or zlib.MAX_WBITS) % 16
    settings = {
        "level": options.compression_level,
        "method": options.compression_method,
        "wbits": window + FORMAT_BITS[compression],
        "memLevel": options.mem_level,
        "strategy": options.compression_strategy,
    }
    try:
        given: dict[str, Any] = {name: v for name, v in settings.items() if v is not None}
        return zlib.compressobj(**given)
    except (ValueError, zlib.error):
        raise InvalidArgumentError(f"zlib does not accept {options}.") from None


def _finish(file: IO[bytes], deflater: Any, user: list[int]) -> None:
    with file:
        if deflater and user == [os.getpid()]:
            file.write(deflater.flush())


def _as_bytes(record: Any) -> bytes:
    record = record.numpy() if isinstance(record, Tensor) else record
    if isinstance(record, str):
        return record.encode()
    if isinstance(record, bytes | bytearray | memoryview):
        return bytes(record)
    advice = " Call its SerializeToString()." if hasattr(record, "SerializeToString") else ""
    raise TypeError(f"A record must be bytes, not {type(record).__name__}.{advice}")
