"""Between encoded strings and Unicode code points."""

import codecs
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minitf._src.core import dtypes, runs
from minitf._src.core.arrays import Array, objects
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.scope import bad_value
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.elementwise import elementwise, per_item
from minitf._src.ops.text.families import (
    PerItem,
    Splitting,
    on_strings,
    one_of,
    split_strings,
    static_text,
)
from minitf._src.ops.text.joining import reduce_join

_ERRORS = ("replace", "strict", "ignore")
_OUTPUT_ENCODINGS = ("UTF-8", "UTF-16-BE", "UTF-32-BE")
# Python's names for the encodings in which it surely agrees with TensorFlow's ICU.
_INPUT_ENCODINGS = re.compile(r"utf-8|utf-(16|32)(-[bl]e)?|iso8859-1|ascii")
_REPLACEMENT = 0xFFFD
_BAD = "\ud800"  # Marks malformed input: no valid text decodes to a lone surrogate.
_BAD_OR_CONTROL = re.compile(f"[{_BAD}\0-\x1f]")
codecs.register_error("minitf.mark", lambda error: (_BAD, error.end))


def _fail_if_first(error: Any) -> tuple[str, int]:
    if not error.start:
        raise error
    return "", len(error.object)


codecs.register_error("minitf.first", _fail_if_first)


@dataclass(frozen=True)
class _Decoding:
    """The options that the ops which decode have in common."""

    encoding: str = "utf-8"
    errors: str = "replace"
    replacement_char: int = _REPLACEMENT
    replace_control_characters: bool = False

    def without_mark(self, text: bytes) -> tuple[bytes, str]:
        """The text after any byte order mark, and its encoding, which is big-endian by default."""
        if (encoding := self.encoding) not in ("utf-16", "utf-32"):
            return text, encoding
        encoding += "-le" if text.startswith("\ufeff".encode(f"{encoding}-le")) else "-be"
        return text.removeprefix("\ufeff".encode(encoding)), encoding

    def decode(self, text: bytes) -> str:
        text, encoding = self.without_mark(text)
        decoded = text.decode(encoding, "strict" if self.errors == "strict" else "minitf.mark")
        if self.replace_control_characters:
            decoded = _BAD_OR_CONTROL.sub(_BAD, decoded)
        return decoded.replace(_BAD, "" if self.errors == "ignore" else chr(self.replacement_char))


@dataclass(frozen=True)
class UnicodeDecode(_Decoding, Splitting):
    result = dtypes.int32

    def split(self, texts: list[bytes]) -> Sequence[Array]:
        decoded = list(map(self.decode, texts))
        wide = "".join(decoded).encode("utf-32-le", "surrogatepass")
        return np.frombuffer(wide, "<i4").astype(np.int32), runs.splits_of(list(map(len, decoded)))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op = cls("utf-8", draw.choice(_ERRORS), ord("?"), draw.flag())
        return op, draw.spec([dtypes.string], 1, 1)


@dataclass(frozen=True)
class UnicodeOffsets(_Decoding, Splitting):
    """The byte at which each character that UnicodeDecode gives begins."""

    result = dtypes.int64
    can_raise = False

    def split(self, texts: list[bytes]) -> Sequence[Array]:
        rows = list(map(self._offsets, texts))
        values = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
        return values, runs.splits_of(list(map(len, rows)))

    def _offsets(self, text: bytes) -> list[int]:
        body, encoding = self.without_mark(text)
        if encoding == "utf-8" and body.isascii() and not self.replace_control_characters:
            return list(range(len(body)))
        offsets, at, mark = [], 0, len(text) - len(body)
        keeps_bad = self.errors != "ignore"
        least = 0 if keeps_bad or not self.replace_control_characters else ord(" ")
        while at < len(body):
            try:  # No character has more than four bytes.
                character = body[at : at + 4].decode(encoding, "minitf.first")[0]
                size, is_kept = len(character.encode(encoding)), ord(character) >= least
            except UnicodeDecodeError as error:
                size, is_kept = error.end, keeps_bad
            if is_kept:
                offsets.append(at and at + mark)  # A mark counts as part of the first character.
            at += size
        return offsets

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls("utf-8", draw.choice(_ERRORS)), draw.spec([dtypes.string], 1, 1)


@dataclass(frozen=True)
class UnicodeTranscode(_Decoding, PerItem):
    output_encoding: str = "UTF-8"
    can_raise = True

    def kernel(self, texts: Array) -> Array:
        return per_item(self._transcode, dtypes.string, texts)

    def _transcode(self, text: bytes) -> bytes:
        decoded = self.decode(text)
        is_checked = self.errors == "strict" and self.replace_control_characters
        if is_checked and decoded != replace(self, replace_control_characters=False).decode(text):
            raise ValueError("The string has a control character, and `errors` is 'strict'.")
        return decoded.encode(self.output_encoding)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(output_encoding=draw.choice(_OUTPUT_ENCODINGS)), draw.spec([dtypes.string])


@dataclass(frozen=True)
class EncodeCodePoints(PerItem):
    """Each code point as a string of one character."""

    encoding: str = "UTF-8"
    errors: str = "replace"
    replacement_char: int = _REPLACEMENT
    accepts = (dtypes.int32,)
    result = dtypes.string
    can_raise = True

    def kernel(self, points: Array) -> Array:
        distinct, which = np.unique(points.ravel(), return_inverse=True)
        return objects(list(map(self._encode, distinct.tolist())))[which].reshape(points.shape)

    def _encode(self, point: int) -> bytes:
        if 0 <= point < 0xD800 or 0xE000 <= point <= 0x10FFFF:
            return chr(point).encode(self.encoding)
        if self.errors == "strict":
            raise ValueError(f"{point} is a surrogate, or out of range for Unicode.")
        return b"" if self.errors == "ignore" else chr(self.replacement_char).encode(self.encoding)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op = cls(draw.choice(_OUTPUT_ENCODINGS), draw.choice(_ERRORS))
        return op, OneOf(draw.spec(cls.accepts), [97, 0, 0x1F642, 0xD800, -1])


def _error_handling(errors: str, replacement_char: int) -> tuple[str, int]:
    if not 0 <= replacement_char <= 0x10FFFF:
        raise bad_value(f"`replacement_char` must be a code point, not {replacement_char}.")
    return one_of(errors, "errors", *_ERRORS), int(replacement_char)


def _decoding(
    encoding: str, errors: str, replacement_char: int, replace_control_characters: bool
) -> tuple[str, str, int, bool]:
    try:
        codec = codecs.lookup(static_text(encoding, "input_encoding").decode()).name
    except LookupError:
        raise bad_value(f"There is no encoding called {encoding!r}.") from None
    if not _INPUT_ENCODINGS.fullmatch(codec):
        raise NotImplementedError(
            f"minitf decodes UTF-8, UTF-16, UTF-32, Latin-1 and ASCII, but not {encoding}."
        )
    return codec, *_error_handling(errors, replacement_char), bool(replace_control_characters)


def _encoder(encoding: str, errors: str, replacement_char: int) -> EncodeCodePoints:
    encoding = one_of(encoding, "output_encoding", *_OUTPUT_ENCODINGS)
    return EncodeCodePoints(encoding, *_error_handling(errors, replacement_char))


def unicode_decode(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """The code points: a vector from one string, a RaggedTensor from a vector."""
    options = _decoding(input_encoding, errors, replacement_char, replace_control_characters)
    return split_strings(UnicodeDecode(*options), input)


def unicode_split(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    name: str | None = None,
) -> Any:
    """The characters: a vector from one string, a RaggedTensor from a vector."""
    encoder = _encoder(input_encoding, errors, replacement_char)
    return elementwise(encoder, unicode_decode(input, input_encoding, errors, replacement_char))


def unicode_decode_with_offsets(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, Any]:
    """What `unicode_decode` gives, and the byte at which each character begins."""
    options = _decoding(input_encoding, errors, replacement_char, replace_control_characters)
    points = split_strings(UnicodeDecode(*options), input)
    return points, split_strings(UnicodeOffsets(*options), input)


def unicode_split_with_offsets(
    input: TensorLike,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    name: str | None = None,
) -> tuple[Any, Any]:
    """What `unicode_split` gives, and the byte at which each character begins."""
    points, offsets = unicode_decode_with_offsets(input, input_encoding, errors, replacement_char)
    return elementwise(_encoder(input_encoding, errors, replacement_char), points), offsets


def unicode_encode(
    input: TensorLike,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    name: str | None = None,
) -> Any:
    """A string from the code points along the last axis."""
    return reduce_join(_characters(_encoder(output_encoding, errors, replacement_char), input), -1)


@on_values("points")
def _characters(encoder: EncodeCodePoints, points: Any) -> Any:
    points = convert_to_tensor(points, None, "int32")
    points.shape.with_rank_at_least(1)
    return elementwise(encoder, points)


def unicode_transcode(
    input: TensorLike,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = _REPLACEMENT,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """Each string in another encoding."""
    options = _decoding(input_encoding, errors, replacement_char, replace_control_characters)
    output_encoding = one_of(output_encoding, "output_encoding", *_OUTPUT_ENCODINGS)
    return on_strings(UnicodeTranscode(*options, output_encoding), input)
