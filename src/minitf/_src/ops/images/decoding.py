"""From an image file's bytes to a tensor. The bytes tell the format, not the function's name."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.images import bmp, gif, jpeg, png, webp
from minitf._src.formats.images.checks import format_of, is_webp
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Op
from minitf._src.graph.scope import bad_type, bad_value
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.conversion import TensorLike, convert_one, static_int
from minitf._src.ops.elementwise import Elementwise, elementwise, per_item
from minitf._src.ops.images.cropping import ExtractWindow
from minitf._src.ops.images.pixels import convert_image_dtype

_FILE = TensorSpec((), dtypes.string)
_CHANNELS = {"JPEG": (1, 3), "PNG": (1, 3, 4), "GIF": (3,), "BMP": (1, 3, 4), "WebP": (3, 4)}
_IS_FAST_DCT = {"": True, "INTEGER_FAST": True, "INTEGER_ACCURATE": False}


def _file(contents: Array) -> bytes:
    if contents.ndim:
        raise ValueError(f"The contents must be one string, but have shape {contents.shape}.")
    return contents.item()


@dataclass(frozen=True)
class DecodeImage(Op):
    channels: int  # 0 means as many as the file has.
    dtype: DType = dtypes.uint8
    frames: Literal["only", "first", "all"] = "only"  # "all" adds an axis for them.
    formats: tuple[str, ...] = ("JPEG", "PNG", "GIF")  # WebP is taken wherever GIF is.
    ratio: int = 1
    fast_dct: bool = True
    fancy_upscaling: bool = True
    recovers_cut: bool = False
    least_share: float = 1.0  # Of a cut JPEG's rows.
    is_heavy = True

    def kernel(self, contents: Array) -> Array:
        pixels = self._decode(_file(contents))
        if self.dtype is dtypes.float32:
            pixels = pixels * np.float32(1 / np.iinfo(pixels.dtype).max)
        elif pixels.dtype != self.dtype.storage:
            pixels = pixels * np.uint16(256)
        return pixels[np.newaxis] if self.frames == "all" and pixels.ndim == 3 else pixels

    def _decode(self, data: bytes) -> Array:
        name = format_of(data)
        if ("GIF" if name == "WebP" else name) not in self.formats:
            raise ValueError(f"These bytes are a {name} image. Use tf.io.decode_image.")
        if self.channels and self.channels not in _CHANNELS[name]:
            raise ValueError(f"A {name} gives {_CHANNELS[name]} channels, not {self.channels}.")
        if name == "JPEG":
            options = jpeg.Options(self.channels, self.ratio, self.fast_dct, self.fancy_upscaling)
            if self.recovers_cut or self.least_share < 1:
                return jpeg.decode_cut(data, options, self.recovers_cut, self.least_share)
            return jpeg.decode(data, *options)
        if name == "PNG":
            return png.decode(data, self.channels, self.dtype is not dtypes.uint8)
        if name == "BMP":
            return bmp.decode(data, self.channels)
        if name == "WebP":
            frames, count = webp.decode(data, self.channels, self.frames != "all")
        else:
            count, height, width = gif.measure(data)
            frames = gif.decode(data, count if self.frames == "all" else 1, height, width)
        if self.frames == "only" and count > 1:
            raise ValueError(
                f"This {name} has {count} frames, where one image is expected. Use "
                f"tf.io.decode_{name.lower()} for all of them, or tf.io.decode_image with "
                "expand_animations=False for the first."
            )
        return frames if self.frames == "all" else frames[0]

    def infer(self, contents: Tensor) -> TensorSpec:
        contents.shape.assert_has_rank(0)
        sizes = [None] * (3 if self.frames == "all" else 2)
        return TensorSpec([*sizes, self.channels or None], self.dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        dtype = draw.choice([dtypes.uint8, dtypes.uint16, dtypes.float32])
        op = cls(draw.choice([0, 1, 3, 4]), dtype, "all" if draw.flag() else "only")
        return op, OneOf(_FILE, _example_files(draw))


def _example_files(draw: Draw) -> list[bytes]:
    pixels = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
    files = [jpeg.encode(pixels), jpeg.encode(pixels[1:, :, :1]), png.encode(pixels, 1), b""]
    return files[: draw.integer(1, len(files))]


@dataclass(frozen=True)
class ExtractJpegShape(Op):
    dtype: DType

    def kernel(self, contents: Array) -> Array:
        if (name := format_of(_file(contents))) != "JPEG":
            raise ValueError(f"These bytes are a {name} image, not a JPEG.")
        return np.array(jpeg.read_header(contents.item())[:3], self.dtype.storage)

    def infer(self, contents: Tensor) -> TensorSpec:
        contents.shape.assert_has_rank(0)
        return TensorSpec([3], self.dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.choice(dtypes.INDICES)), OneOf(_FILE, _example_files(draw))


class IsJpeg(Elementwise):
    accepts = (dtypes.string,)
    result = dtypes.bool

    def kernel(self, contents: Array) -> Array:
        return per_item(lambda data: data.startswith(b"\xff\xd8\xff"), dtypes.bool, contents)


def _contents(contents: Any) -> Tensor:
    return convert_one("Decoding an image", contents, [dtypes.string])


def _channels(channels: Any) -> int:
    count = static_int(channels or 0, "channels")
    if count not in (0, 1, 3, 4):
        raise bad_value(f"`channels` must be 1, 3, 4, or 0 for the file's own, not {count}.")
    return count


def decode_jpeg(
    contents: TensorLike,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """A JPEG, PNG, or still GIF or WebP, as uint8 of shape `[height, width, channels]`.

    Args:
        contents: The file's bytes, as a string scalar.
        channels: 1 for grey, 3 for RGB, or 0 for what the file has.
        ratio: 1, 2, 4 or 8: how much a JPEG shrinks as it is decoded.
        fancy_upscaling: Whether colour that is stored at a lower resolution is interpolated.
        try_recover_truncated: Whether a JPEG that is cut short is filled with grey, and no error.
        acceptable_fraction: Otherwise, the share of its rows that must be there. The rest are
            black.
        dct_method: "INTEGER_FAST", the default, or "INTEGER_ACCURATE".
        name: Has no effect.

    >>> jpeg = tf.io.encode_jpeg(tf.zeros([8, 16, 3], tf.uint8))
    >>> tf.io.decode_jpeg(jpeg, ratio=2).shape.as_list()
    [4, 8, 3]
    """
    if ratio not in (1, 2, 4, 8):
        raise bad_value(f"`ratio` must be 1, 2, 4 or 8, not {ratio!r}.")
    if dct_method not in _IS_FAST_DCT:
        raise bad_value(f"`dct_method` must be one of {[*_IS_FAST_DCT]}, not {dct_method!r}.")
    op = DecodeImage(
        _channels(channels),
        ratio=int(ratio),
        fast_dct=_IS_FAST_DCT[dct_method],
        fancy_upscaling=bool(fancy_upscaling),
        recovers_cut=bool(try_recover_truncated),
        least_share=float(acceptable_fraction),
    )
    return op(_contents(contents))


def decode_and_crop_jpeg(
    contents: Any,
    crop_window: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The window [top, left, height, width] of a JPEG. All of the image is decoded first."""
    options = fancy_upscaling, try_recover_truncated, acceptable_fraction, dct_method
    image = decode_jpeg(contents, channels, ratio, *options)
    window = convert_sizes("decode_and_crop_jpeg", crop_window)
    if not window.shape.is_compatible_with([4]):
        raise bad_value(f"`crop_window` must be four integers, but has shape {window.shape}.")
    return ExtractWindow("crop")(image, window[:2], window[2:])


def decode_png(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A PNG, JPEG or still GIF as uint8 or uint16."""
    if as_dtype(dtype) not in (dtypes.uint8, dtypes.uint16):
        raise bad_type(f"decode_png gives uint8 or uint16, not {as_dtype(dtype).name}.")
    return DecodeImage(_channels(channels), as_dtype(dtype))(_contents(contents))


def decode_gif(contents: Any, name: str | None = None) -> Tensor:
    """A GIF, JPEG or PNG as uint8 of shape [frames, height, width, 3]."""
    return DecodeImage(3, frames="all")(_contents(contents))


def decode_webp(
    contents: TensorLike, channels: int = 0, dtype: DType = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A WebP as uint8 of shape [frames, height, width, 3 or 4]."""
    if as_dtype(dtype) is not dtypes.uint8:
        raise bad_type(f"decode_webp gives uint8, not {as_dtype(dtype).name}.")
    return DecodeImage(_channels(channels), frames="all")(_contents(contents))


def decode_bmp(contents: Any, channels: int = 0, name: str | None = None) -> Tensor:
    """A BMP as uint8."""
    return DecodeImage(_channels(channels), formats=("BMP",))(_contents(contents))


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """A JPEG, PNG, GIF, BMP or WebP. Without `expand_animations`, only the first frame.

    With it, a GIF or WebP has a first axis of frames. But where the bytes are unknown while
    tracing, the result has three axes, so that it can be resized, and an animation is an error.
    """
    if channels not in (None, 0, 1, 3, 4):
        raise ValueError(f"`channels` must be 1, 3, 4, or None for the file's own, not {channels}.")
    contents, dtype = _contents(contents), as_dtype(dtype)
    known = static_value(contents)
    data = b"" if known is None or known.ndim else known.item()
    has_frames = data.startswith(b"GIF8") or is_webp(data)
    op = DecodeImage(
        _channels(channels),
        dtype if dtype in (dtypes.uint8, dtypes.float32) else dtypes.uint16,
        ("all" if has_frames else "only") if expand_animations else "first",
        ("JPEG", "PNG", "GIF", "BMP"),
    )
    return convert_image_dtype(op(contents), dtype)


def extract_jpeg_shape(
    contents: Any, output_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """[height, width, channels], from the header alone."""
    return ExtractJpegShape(as_dtype(output_type))(_contents(contents))


def is_jpeg(contents: Any, name: str | None = None) -> Tensor:
    """Whether the bytes start as a JPEG does."""
    return elementwise(IsJpeg(), contents)
