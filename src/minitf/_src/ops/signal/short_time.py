"""The short-time Fourier transform: the spectrum of each windowed frame. And its inverse."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import ones
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.conversion import TensorLike, constant, convert_indices, convert_to_tensor
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.complex_numbers import PARTS, complex_dtype
from minitf._src.ops.math.powers import square
from minitf._src.ops.math.reductions import reduce_min, reduce_sum
from minitf._src.ops.signal.fourier import count_bins, forward, irfft, rfft
from minitf._src.ops.signal.framing import count_frames, frame, frames_of, overlap_and_add
from minitf._src.ops.signal.sizes import (
    OnLastAxes,
    as_size,
    fit,
    fitted,
    known_size,
    precomputed,
    with_last,
)
from minitf._src.ops.signal.windows import hann_window

WindowFunction = Callable[..., TensorLike]
_BLOCK = 2**16  # Items. So many windowed samples are still in the cache when they are transformed.


@dataclass(frozen=True)
class Stft(OnLastAxes):
    """Frames are windowed straight into a small padded buffer, and never all exist at once."""

    frame_step: int
    fft_length: int
    pad_end: bool
    is_heavy = True
    allocates = True

    def lower(self, x: Tensor, window: Tensor) -> Tensor:
        frames = frame(x, shape(window)[0], self.frame_step, self.pad_end)
        return rfft(frames * window, [self.fft_length])

    def kernel(self, x: Array, window: Array) -> Array:
        n, silence = self.fft_length, np.zeros((), x.dtype) if self.pad_end else None
        frames, window = frames_of(x, len(window), self.frame_step, silence)[..., :n], window[:n]
        spectra = np.empty((*frames.shape[:-1], n // 2 + 1), np.result_type(x, 1j))
        if not spectra.size:
            return spectra
        *_, count, width = frames.shape
        signals, outputs = frames.reshape(-1, count, width), spectra.reshape(-1, count, n // 2 + 1)
        # A block is some frames of one long signal, or all the frames of some short ones.
        most = max(_BLOCK // n, 8)
        together = max(most // count, 1)
        padded = np.zeros((min(together, len(signals)), min(most, count), n), x.dtype)
        weights = fitted(window, [n])
        for first in range(0, len(signals), together):
            for start in range(0, count, most):
                place = np.s_[first : first + together, start : start + most]
                part = signals[place]
                block = padded[: part.shape[0], : part.shape[1]]
                block[..., :width] = part  # Two passes, but NumPy is quicker on whole rows.
                block *= weights
                out = outputs[place].reshape(-1, n // 2 + 1)
                forward(np.fft.rfft, block.reshape(-1, n), out=out)
        return spectra

    def infer(self, x: Tensor, window: Tensor) -> TensorSpec:
        size = x.shape.with_rank_at_least(1)[-1]
        count = count_frames(size, window.shape[0], self.frame_step, self.pad_end)
        dims = with_last(x.shape, 1, [count, count_bins(self.fft_length)])
        return TensorSpec(dims, complex_dtype(x.dtype))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        dtype = draw.choice(PARTS)
        x = TensorSpec([*draw.shape(0, 2), draw.choice([9, 0, 2, 40])], dtype)
        op = cls(draw.integer(1, 4), draw.choice([4, 5, 8, 70, 2**13]), draw.flag())
        return op, Within(x, -1, 1), np.linspace(0.1, 1, draw.integer(1, 6), dtype=dtype.storage)


def _as_fft_length(fft_length: Any, frame_length: Tensor) -> Tensor:
    def enclosing_power_of_two(length: Tensor) -> Tensor:
        powers = constant([2**exponent for exponent in range(31)])
        return reduce_min(where(powers >= length, powers, 2**30))

    if fft_length is None:
        return precomputed(enclosing_power_of_two, frame_length)
    length = convert_indices("`fft_length`", fft_length)
    return as_size(length[0] if length.shape == [1] else length, "fft_length")


def stft(
    signals: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    fft_length: TensorLike | None = None,
    window_fn: WindowFunction | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The last axis as [frames, fft_length // 2 + 1] complex amplitudes.

    `fft_length` defaults to the least power of two that holds a frame.
    """
    x = convert_to_tensor(signals)
    if x.dtype not in PARTS:
        raise ValueError(f"tf.signal.stft needs float32 or float64, not {x.dtype.name}.")
    x.shape.with_rank_at_least(1)
    length, step = as_size(frame_length, "frame_length"), as_size(frame_step, "frame_step")
    n = _as_fft_length(fft_length, length)
    made = ones([length], x.dtype) if window_fn is None else window_fn(length, dtype=x.dtype)
    window = convert_to_tensor(made, x.dtype)
    width, hop, size = map(known_size, (length, step, n))
    if width and hop and size and size > 0 and window.shape == [width]:
        return Stft(hop, size, bool(pad_end))(x, window)
    return rfft(frame(x, length, step, pad_end) * window, [n])


def inverse_stft(
    stfts: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    fft_length: TensorLike | None = None,
    window_fn: WindowFunction | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """The frames with these spectra, windowed and added up.

    That gives back the signal of `stft` if `window_fn` comes from `inverse_stft_window_fn`.
    """
    spectra, length = convert_to_tensor(stfts), as_size(frame_length, "frame_length")
    spectra.shape.with_rank_at_least(2)
    frames = fit(irfft(spectra, [_as_fft_length(fft_length, length)]), length)
    if window_fn is not None:
        frames = frames * window_fn(length, dtype=frames.dtype)
    return overlap_and_add(frames, frame_step)


def inverse_stft_window_fn(
    frame_step: TensorLike, forward_window_fn: WindowFunction = hann_window, name: str | None = None
) -> Callable[..., Tensor]:
    """The `window_fn` with which `inverse_stft` undoes an `stft` of this step and window."""

    def window_fn(frame_length: TensorLike, dtype: DTypeLike = dtypes.float32) -> Tensor:
        length, step = as_size(frame_length, "frame_length"), as_size(frame_step, "frame_step")
        window = convert_to_tensor(forward_window_fn(length, dtype=dtype))
        # A sample meets the places of the window that lie a whole number of steps apart.
        energy = reduce_sum(frame(square(window), step, step, pad_end=True), 0)
        return window / gather(energy, range_(length) % step)

    return window_fn
