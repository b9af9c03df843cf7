"""Strings that hold other bytes: base64, and compressed data."""

import base64
import binascii
import re
import zlib
from dataclasses import dataclass

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.errors import DataLossError
from minitf._src.formats.files.compression import compression_of, inflated
from minitf._src.formats.records.framing import MOST_RECORD_BYTES
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.elementwise import per_item
from minitf._src.ops.text.families import PerItem, as_strings, on_strings, one_of

# The two alphabets trade places, so that the standard one's own characters are refused.
_TO_STANDARD = bytes.maketrans(b"-_+/", b"+/-_")
_NOT_BASE64 = re.compile(rb"[^\w-]")
_PIECE_BYTES = 2**16


@dataclass(frozen=True)
class EncodeBase64(PerItem):
    pad: bool = False

    def kernel(self, texts: Array) -> Array:
        return per_item(self._encode, dtypes.string, texts)

    def _encode(self, text: bytes) -> bytes:
        padded = base64.urlsafe_b64encode(text)
        return padded if self.pad else padded.rstrip(b"=")

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.flag()), draw.spec(cls.accepts)


class DecodeBase64(PerItem):
    can_raise = True

    def kernel(self, texts: Array) -> Array:
        return per_item(_from_base64, dtypes.string, texts)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        texts = [b"", b"YQ", b"YQ==", b"-_8A", b"YQ="][: draw.integer(4, 5)]
        return cls(), OneOf(draw.spec(cls.accepts), texts)


def _from_base64(text: bytes) -> bytes:
    bare = text if len(text) % 4 else text.removesuffix(b"=").removesuffix(b"=")
    if b"=" not in bare:
        try:
            padded = bare.translate(_TO_STANDARD) + b"=" * (-len(bare) % 4)
            return binascii.a2b_base64(padded, strict_mode=True)
        except binascii.Error:
            pass
    if not (found := _NOT_BASE64.search(bare)):
        raise ValueError(f"Base64 cannot be {len(bare)} characters long. Is it cut short?")
    advice = " Only the web-safe alphabet is read: replace + with -, and / with _."
    raise ValueError(
        f"Invalid character {found[0]!r} at offset {found.start()} of base64."
        + advice * (found[0] in b"+/")
    )


@dataclass(frozen=True)
class DecodeCompressed(PerItem):
    compression_type: str
    can_raise = True

    def kernel(self, texts: Array) -> Array:
        results, room = [], MOST_RECORD_BYTES
        for text in texts.ravel().tolist():
            results.append(self._inflate(text, room))
            room -= len(results[-1])
        return objects(results).reshape(texts.shape)

    def _inflate(self, text: bytes, room: int) -> bytes:
        parts = []
        pieces = (text[at : at + _PIECE_BYTES] for at in range(0, len(text), _PIECE_BYTES))
        try:
            for part in inflated(pieces, self.compression_type):
                if (room := room - len(part)) < 0:
                    raise ValueError("The data inflates to more than the limit of 1 GiB.")
                parts.append(part)
        except zlib.error as error:
            found = compression_of(text)
            advice = f' Set compression_type="{found}".' * (
                found not in ("", self.compression_type)
            )
            raise DataLossError(
                f"A string is not sound {self.compression_type} data ({error}).{advice}"
            ) from None
        return b"".join(parts)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        texts = [b"", zlib.compress(b""), zlib.compress(b"ab" * 9), b"x"][: draw.integer(3, 4)]
        return cls("ZLIB"), OneOf(draw.spec(cls.accepts), texts)


def encode_base64(input: TensorLike, pad: bool = False, name: str | None = None) -> Tensor:
    """Each string in web-safe base64, which has - and _ in place of + and /."""
    return on_strings(EncodeBase64(bool(pad)), input)


def decode_base64(input: TensorLike, name: str | None = None) -> Tensor:
    """The bytes that each string spells in web-safe base64, padded or not."""
    return on_strings(DecodeBase64(), input)


@on_values("bytes")
def decode_compressed(
    bytes: TensorLike, compression_type: str = "", name: str | None = None
) -> Tensor:
    """Each string inflated from "GZIP" or "ZLIB". Together they may come to 1 GiB at most."""
    if compression_type in ("ZSTD", b"ZSTD"):
        raise NotImplementedError("minitf inflates GZIP and ZLIB, but not ZSTD.")
    kind = one_of(compression_type, "compression_type", "", "GZIP", "ZLIB")
    return (
        on_strings(DecodeCompressed(kind), bytes) if kind else as_strings("DecodeCompressed", bytes)
    )
