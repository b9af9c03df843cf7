"""Decoding and encoding sound. Samples are float32 from -1 to 1, of shape [count, channels]."""

import collections
from dataclasses import dataclass

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, as_array, only_item
from minitf._src.core.specs import TensorSpec
from minitf._src.formats import wav
from minitf._src.graph.examples import Draw, Example, OneOf, Within
from minitf._src.graph.op import Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor, static_int
from minitf._src.ops.signal.sizes import as_size

_FULL_SCALE = 2**15
Decoded = collections.namedtuple("DecodeWav", "audio sample_rate")  # type: ignore[name-match]


@dataclass(frozen=True)
class DecodeWav(Op):
    channels: int | None
    samples: int | None

    def kernel(self, contents: Array) -> tuple[Array, Array]:
        stored, rate = wav.read(only_item(contents, "contents"))
        stored = stored[: self.samples, : self.channels]
        if self.channels is not None and self.channels > stored.shape[1]:
            stored = stored[:, np.minimum(np.arange(self.channels), stored.shape[1] - 1)]
        audio = np.empty((self.samples or len(stored), stored.shape[1]), np.float32)
        audio[: len(stored)], audio[len(stored) :] = stored, 0
        audio *= 1 / _FULL_SCALE
        return audio, np.array(rate, np.int32)

    def infer(self, contents: Tensor) -> tuple[TensorSpec, TensorSpec]:
        contents.shape.assert_has_rank(0)
        return TensorSpec([self.samples, self.channels]), TensorSpec((), dtypes.int32)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        files = [wav.write(np.arange(6).reshape(-1, channels), 8000) for channels in (1, 2, 3)]
        op = cls(draw.choice([None, 1, 3]), draw.choice([None, 0, 4]))
        return op, OneOf(TensorSpec((), dtypes.string), files)


class EncodeWav(Op):
    def kernel(self, audio: Array, sample_rate: Array) -> Array:
        if audio.ndim != 2:
            raise ValueError(f"`audio` must have the shape [samples, channels], not {audio.shape}.")
        scaled = np.nan_to_num(audio.astype(np.float64)) * _FULL_SCALE
        rounded = np.trunc(scaled + np.copysign(0.5, scaled))  # Halves go away from zero.
        samples = rounded.clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)
        return as_array(wav.write(samples, sample_rate.item()))

    def infer(self, audio: Tensor, sample_rate: Tensor) -> TensorSpec:
        audio.shape.assert_has_rank(2)
        return TensorSpec((), dtypes.string)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        audio = TensorSpec([draw.integer(0, 5), draw.integer(1, 3)])
        return cls(), audio, Within(TensorSpec((), dtypes.int32), 1, 48_000)


def decode_wav(
    contents: TensorLike,
    desired_channels: int = -1,
    desired_samples: int = -1,
    name: str | None = None,
) -> Decoded:
    """The samples and the sample rate of a 16-bit WAV file.

    Too few channels are made up by repeating the last, and too few samples with silence.
    """
    sizes = (
        static_int(desired_channels, "desired_channels"),
        static_int(desired_samples, "desired_samples"),
    )
    if min(sizes) < -1:
        raise bad_value(f"The desired channels and samples must be sizes, or -1, not {sizes}.")
    op = DecodeWav(*(None if size == -1 else size for size in sizes))
    return Decoded(*op.apply(convert_one(op.type, contents, [dtypes.string])))


def encode_wav(audio: TensorLike, sample_rate: TensorLike, name: str | None = None) -> Tensor:
    """The bytes of a 16-bit WAV file. Samples beyond -1 and 1 are clipped."""
    audio = convert_one(
        "EncodeWav", convert_to_tensor(audio, dtype_hint=dtypes.float32), [dtypes.float32]
    )
    return EncodeWav()(audio, as_size(sample_rate, "sample_rate"))
