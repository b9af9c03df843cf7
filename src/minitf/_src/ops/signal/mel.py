"""The mel scale, on which equal steps sound equally far apart."""

from minitf._src.core import dtypes
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.padding import pad
from minitf._src.ops.arrays.spacing import linspace
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.math.comparison import maximum, minimum
from minitf._src.ops.math.powers import log, rsqrt
from minitf._src.ops.signal.cosines import dct
from minitf._src.ops.signal.sizes import as_size, known_size, precomputed


def _mels(hertz: Tensor) -> Tensor:
    return 1127.0 * log(1.0 + hertz / 700.0)


def _triangles(bands: Tensor, bins: Tensor, rate: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Each band rises from the middle of the one below it, and falls to that of the one above."""
    heard = _mels(linspace(0 * rate, rate / 2, bins)[1:, None])
    edges = linspace(_mels(low), _mels(high), bands + 2)
    below, middle, above = edges[:-2], edges[1:-1], edges[2:]
    rising, falling = (heard - below) / (middle - below), (above - heard) / (above - middle)
    return pad(maximum(minimum(rising, falling), 0), [[1, 0], [0, 0]])  # Nothing takes 0 Hz.


def linear_to_mel_weight_matrix(
    num_mel_bins: TensorLike = 20,
    num_spectrogram_bins: TensorLike = 129,
    sample_rate: TensorLike = 8000,
    lower_edge_hertz: TensorLike = 125.0,
    upper_edge_hertz: TensorLike = 3800.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The [num_spectrogram_bins, num_mel_bins] matrix that sums a spectrogram into mel bands."""
    if not (dtype := as_dtype(dtype)).is_floating:
        raise ValueError(f"`dtype` must be a float, not {dtype.name}.")
    bands = as_size(num_mel_bins, "num_mel_bins")
    bins = as_size(num_spectrogram_bins, "num_spectrogram_bins")
    if (count := known_size(bands)) is not None and count < 1:
        raise ValueError(f"`num_mel_bins` must be at least 1, not {count}.")
    wide = dtype if dtype is dtypes.float64 else dtypes.float32
    hertz = [cast(each, wide) for each in (sample_rate, lower_edge_hertz, upper_edge_hertz)]
    rate, low, high = map(static_value, hertz)
    if low is not None and high is not None and not 0 <= low < high:
        raise ValueError(
            f"Need 0 <= lower_edge_hertz < upper_edge_hertz, but got {low} and {high}."
        )
    if rate is not None and high is not None:
        if high > rate / 2:
            raise ValueError(
                f"`upper_edge_hertz` is {high}, above the Nyquist frequency: half of the "
                f"`sample_rate`, {rate}."
            )
    weights = precomputed(lambda *known: cast(_triangles(*known), dtype), bands, bins, *hertz)
    weights.set_shape([known_size(bins), count])
    return weights


def mfccs_from_log_mel_spectrograms(
    log_mel_spectrograms: TensorLike, name: str | None = None
) -> Tensor:
    """The mel-frequency cepstral coefficients: a cosine transform of the last axis, as in HTK."""
    x = convert_to_tensor(log_mel_spectrograms)
    if x.shape.with_rank_at_least(1)[-1] == 0:
        raise ValueError(f"There must be at least one mel bin, but the shape is {x.shape}.")
    return dct(x) * rsqrt(cast(2 * shape(x)[-1], x.dtype))
