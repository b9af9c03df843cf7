"""Discrete cosine transforms, each made of one real Fourier transform."""

import math
from typing import Any

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.joining import concat, split
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.complex_numbers import complex_, imag, real
from minitf._src.ops.math.powers import rsqrt
from minitf._src.ops.math.trigonometry import cos, sin
from minitf._src.ops.signal.fourier import irfft, rfft
from minitf._src.ops.signal.framing import frame, overlap_and_add
from minitf._src.ops.signal.short_time import WindowFunction
from minitf._src.ops.signal.sizes import as_size, fit, known_size, precomputed
from minitf._src.ops.signal.windows import vorbis_window

_INVERSE_TYPE = {1: 1, 2: 3, 3: 2, 4: 4}


def dct(
    input: TensorLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The cosine transform of type 1 to 4 of the last axis, first cut or padded to `n`.

    It is scaled as SciPy's is, and with `norm="ortho"` it keeps a vector's length.
    """
    x = convert_to_tensor(input)
    x.shape.with_rank_at_least(1)
    if axis != -1:
        raise NotImplementedError(f"A DCT works only on the axis -1, not on {axis}.")
    if type not in _INVERSE_TYPE:
        raise ValueError(f"A DCT's `type` is 1, 2, 3 or 4, not {type!r}.")
    if norm not in (None, "ortho") or (norm and type == 1):
        raise ValueError(f"A DCT of type {type} cannot have the `norm` {norm!r}.")
    if n is not None:
        if n < 1:
            raise ValueError(f"`n` must be None or at least 1, not {n}.")
        x = fit(x, as_size(n, "n"))
    size = shape(x)[-1]
    if type == 1:
        if x.shape[-1] in (0, 1):
            raise ValueError("A DCT of type 1 needs at least two items.")
        return real(rfft(concat([x, x[..., -2:0:-1]], -1)))
    if type == 4:
        y = dct(fit(x, 2 * size), 2)[..., 1::2]
        return y * rsqrt(cast(2 * size, x.dtype)) if norm else y
    # Shifting a signal by half a sample turns each frequency by an angle of its own.
    along, across = (_turn(part, size, type, bool(norm), x.dtype) for part in (cos, sin))
    if type == 3:
        return fit(irfft(complex_(x * along, x * across), [2 * size]), size)
    spectrum = fit(rfft(x, [2 * size]), size)
    return real(spectrum) * along + imag(spectrum) * across


def _turn(part: Any, size: Tensor, type: int, is_orthonormal: bool, dtype: Any) -> Tensor:
    """The cosine or sine of each frequency's angle, times its scale."""

    def factors(size: Tensor) -> Tensor:
        bins, count = cast(range_(size), dtypes.float64), cast(size, dtypes.float64)
        scale: Any = 2 if type == 2 else 2 * count
        if is_orthonormal:
            first = 4 * count if type == 2 else count
            scale = scale * rsqrt(where(bins == 0, first, 2 * count))
        return cast(scale * part(math.pi / 2 * bins / count), dtype)

    return precomputed(factors, size)


def idct(
    input: TensorLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `dct`. Without `norm="ortho"`, it is too large by about twice the length."""
    return dct(input, _INVERSE_TYPE.get(type, type), n, axis, norm)


def _windowed(frames: Tensor, length: Tensor, window_fn: WindowFunction | None) -> Tensor:
    return frames * (math.sqrt(0.5) if window_fn is None else window_fn(length, dtype=frames.dtype))


def mdct(
    signals: TensorLike,
    frame_length: TensorLike,
    window_fn: WindowFunction | None = vorbis_window,
    pad_end: bool = False,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The last axis as [frames, frame_length // 2] cosine amplitudes of half-overlapping frames."""
    length = as_size(frame_length, "frame_length")
    if (known_size(length) or 0) % 4:
        raise ValueError(f"`frame_length` must be a multiple of 4, not {known_size(length)}.")
    frames = _windowed(frame(signals, length, length // 2, pad_end), length, window_fn)
    a, b, c, d = split(frames, 4, -1)
    return dct(concat([-c[..., ::-1] - d, a - b[..., ::-1]], -1), 4, norm=norm)


def inverse_mdct(
    mdcts: TensorLike,
    window_fn: WindowFunction | None = vorbis_window,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The signal that `mdct` was given, but for half a frame at each end."""
    amplitudes = convert_to_tensor(mdcts)
    amplitudes.shape.with_rank_at_least(2)
    step, folded = shape(amplitudes)[-1], dct(amplitudes, 4, norm=norm)
    first, second = split(folded if norm else folded / cast(2 * step, folded.dtype), 2, -1)
    frames = concat([second, -second[..., ::-1], -first[..., ::-1], -first], -1)
    return overlap_and_add(_windowed(frames, 2 * step, window_fn), step)
