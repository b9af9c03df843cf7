"""From a tensor to the bytes of an image file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.images import jpeg, png
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import (
    TensorLike,
    convert_indices,
    convert_one,
    convert_to_tensor,
    static_int,
)
from minitf._src.ops.images.decoding import decode_jpeg
from minitf._src.ops.images.layout import example_images
from minitf._src.ops.images.pixels import convert_image_dtype

_FORMAT_CHANNELS = {"": (1, 3), "grayscale": (1,), "rgb": (3,)}
_UNITS_PER_INCH = {"in": 1.0, "cm": 2.54}


def _check_image(shape: tuple[int, ...], channels: tuple[int, ...]) -> None:
    if len(shape) != 3 or 0 in shape or shape[-1] not in channels:
        raise ValueError(
            f"Expected an image of shape [height, width, channels], with {channels} channels and "
            f"at least one pixel, not {list(shape)}."
        )


@dataclass(frozen=True)
class EncodeJpeg(Op):
    """Takes an image and a quality."""

    channels: tuple[int, ...] = (1, 3)  # The numbers allowed.
    options: tuple[tuple[str, Any], ...] = ()  # Pillow's.
    is_heavy = True

    def kernel(self, image: Array, quality: Array) -> bytes:
        _check_image(image.shape, self.channels)
        if quality.ndim or not 0 <= quality <= 100:
            raise ValueError(f"The quality must be one integer from 0 to 100, not {quality}.")
        if max(image.shape) > 65_500:
            raise ValueError(f"A JPEG has at most 65,500 pixels a side, not {image.shape[:2]}.")
        return jpeg.encode(image, quality=max(int(quality), 1), **dict(self.options))

    def infer(self, image: Tensor, quality: Tensor) -> TensorSpec:
        image.shape.assert_has_rank(3)
        return TensorSpec((), dtypes.string)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        image = TensorSpec([*draw.shape(2, 2), draw.choice([1, 3])], dtypes.uint8)
        return cls(), image, Within(TensorSpec((), dtypes.int32), 0, 100)


@dataclass(frozen=True)
class EncodePng(Op):
    compression: int
    is_heavy = True

    def kernel(self, images: Array) -> Array:
        _check_image(images.shape[-3:], (1, 2, 3, 4))
        leading = images.shape[:-3]
        files = [png.encode(images[place], self.compression) for place in np.ndindex(leading)]
        return objects(files).reshape(leading)

    def infer(self, images: Tensor) -> TensorSpec:
        return TensorSpec(images.shape.with_rank_at_least(3)[:-3], dtypes.string)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(draw.integer(-1, 9)), example_images(draw, [dtypes.uint8, dtypes.uint16])


def encode_jpeg(
    image: TensorLike,
    format: str = "",
    quality: TensorLike = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str | bytes = "",
    name: str | None = None,
) -> Tensor:
    """A grey or RGB uint8 image as the bytes of a JPEG file."""
    if format not in _FORMAT_CHANNELS or density_unit not in _UNITS_PER_INCH:
        raise bad_value(
            f"`format` must be one of {[*_FORMAT_CHANNELS]} and `density_unit` one of "
            f"{[*_UNITS_PER_INCH]}, not {format!r} and {density_unit!r}."
        )
    options = {
        "progressive": bool(progressive),
        "optimize": bool(optimize_size),
        "subsampling": "4:2:0" if chroma_downsampling else "4:4:4",
        "dpi": tuple(dots * _UNITS_PER_INCH[density_unit] for dots in (x_density, y_density)),
        "xmp": xmp_metadata.encode() if isinstance(xmp_metadata, str) else xmp_metadata,
    }
    op = EncodeJpeg(_FORMAT_CHANNELS[format], tuple(options.items()))
    return op(_pixels(op, image, dtypes.uint8), convert_indices(op.type, quality))


def encode_png(image: TensorLike, compression: int = -1, name: str | None = None) -> Tensor:
    """Each uint8 or uint16 image as the bytes of a PNG file. `compression` is zlib's level."""
    op = EncodePng(static_int(compression, "compression"))
    if not -1 <= op.compression <= 9:
        raise bad_value(f"`compression` must be from 0 to 9, or -1, not {compression}.")
    return op(_pixels(op, image, dtypes.uint8, dtypes.uint16))


def _pixels(op: Op, image: Any, *accepts: dtypes.DType) -> Tensor:
    hint = dtypes.uint8 if isinstance(image, list | tuple) else None
    return convert_one(op.type, convert_to_tensor(image, dtype_hint=hint), accepts)


def adjust_jpeg_quality(
    image: TensorLike, jpeg_quality: TensorLike, dct_method: str = "", name: str | None = None
) -> Tensor:
    """The image after a trip through JPEG, at a quality from 0 to 100."""
    image = convert_to_tensor(image)
    file = encode_jpeg(
        convert_image_dtype(image, dtypes.uint8, saturate=True), quality=jpeg_quality
    )
    decoded = decode_jpeg(file, image.shape[-1] or 0, dct_method=dct_method)
    adjusted = convert_image_dtype(decoded, image.dtype, saturate=True)
    adjusted.set_shape(image.shape)
    return adjusted
