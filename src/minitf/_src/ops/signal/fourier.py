"""Discrete Fourier transforms over the last one, two or three axes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.arrays.identities import ensure_shape
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reordering import roll
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import (
    TensorLike,
    convert_indices,
    convert_one,
    convert_to_tensor,
    static_ints,
)
from minitf._src.ops.math.comparison import maximum, where
from minitf._src.ops.math.complex_numbers import PARTS, complex_dtype, real
from minitf._src.ops.math.reductions import reduce_prod
from minitf._src.ops.signal.sizes import (
    FitLastAxes,
    OnLastAxes,
    fit_like,
    fitted,
    last_sizes,
    with_last,
)

_SHORT = 64


def forward(transform: Callable[..., Array], x: Array, axis: int = -1, out: Any = None) -> Array:
    """`np.fft.fft` or `np.fft.rfft` of a contiguous array, in its own precision.

    Unless it has to scale the result, NumPy takes float32 through float64, at six times the
    cost. So it divides by n here, which is then undone. That is exact for a power of two, and
    other short transforms, whose results people expect to be round, go the slow way.
    """
    n = x.shape[axis]
    if x.real.dtype == np.float64 or (n < _SHORT and n & (n - 1)):
        return transform(x, axis=axis, out=out)
    y = transform(x, axis=axis, norm="forward", out=out)
    parts = y.view(np.float32)
    parts *= n
    return y


def count_bins(length: int | None) -> int | None:
    """How many frequencies a real signal has. The others are their conjugates."""
    return length and length // 2 + 1


@dataclass(frozen=True)
class Fourier(OnLastAxes):
    rank: int
    is_heavy = True
    allocates = True

    def axes_used(self, *settings: Tensor) -> int:
        return self.rank

    def lengths(self, x: Array, fft_length: Array) -> list[int]:
        if fft_length.shape != (self.rank,) or x.ndim < self.rank or fft_length.min() < 0:
            raise ValueError(
                f"Cannot transform {self.rank} axes of the shape {x.shape} with the `fft_length` "
                f"{fft_length.tolist()}."
            )
        return fft_length.tolist()

    @classmethod
    def drawn(cls, draw: Draw, among: Any) -> tuple[int, Within, Array]:
        x = draw.spec(among, min_rank=1)
        rank = draw.integer(1, len(x.shape))
        lengths = [*draw.shape(rank - 1, rank - 1), draw.choice([4, 5, 1, 0, 16, 70])]
        return rank, Within(x, -9, 9), np.array(lengths, np.int32)


@dataclass(frozen=True)
class FFT(Fourier):
    is_inverse: bool

    def kernel(self, z: Array) -> Array:
        if z.ndim < self.rank:
            raise ValueError(f"Cannot transform {self.rank} axes of the shape {z.shape}.")
        if not z.size:
            return z.copy()
        z = np.ascontiguousarray(z)
        for axis in range(-self.rank, 0):
            z = np.fft.ifft(z, axis=axis) if self.is_inverse else forward(np.fft.fft, z, axis)
        return z

    def infer(self, z: Tensor) -> TensorSpec:
        z.shape.with_rank_at_least(self.rank)
        return z.spec

    def gradient(self, dy: Tensor, y: Tensor, z: Tensor) -> Gradients:
        back = FFT(self.rank, not self.is_inverse)(dy)
        count = cast(reduce_prod(last_sizes(z, self.rank)), z.dtype)
        return (back / count if self.is_inverse else back * count,)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        rank, z, _ = cls.drawn(draw, dtypes.COMPLEX)
        return cls(rank, draw.flag()), z


class RFFT(Fourier):
    def kernel(self, x: Array, fft_length: Array) -> Array:
        x = np.ascontiguousarray(fitted(x, self.lengths(x, fft_length)))
        if not x.size:
            return np.zeros((*x.shape[:-1], count_bins(x.shape[-1]) or 0), np.result_type(x, 1j))
        z = forward(np.fft.rfft, x)
        for axis in range(-self.rank, -1):
            z = forward(np.fft.fft, z, axis)
        return z

    def infer(self, x: Tensor, fft_length: Tensor) -> TensorSpec:
        *outer, last = static_shape(fft_length) or [None] * self.rank
        dims = with_last(x.shape, self.rank, [*outer, count_bins(last)])
        return TensorSpec(dims, complex_dtype(x.dtype))

    def gradient(self, dz: Tensor, z: Tensor, x: Tensor, fft_length: Tensor) -> Gradients:
        back = real(FFT(self.rank, True)(FitLastAxes()(dz, fft_length)))
        return fit_like(back, x, self.rank) * cast(reduce_prod(fft_length), x.dtype), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        rank, x, lengths = cls.drawn(draw, PARTS)
        return cls(rank), x, lengths


class IRFFT(Fourier):
    def kernel(self, z: Array, fft_length: Array) -> Array:
        *outer, last = self.lengths(z, fft_length)
        z = np.ascontiguousarray(fitted(z, [*outer, count_bins(last) or 0]))
        if not z.size:
            return np.zeros((*z.shape[:-1], last), z.real.dtype)
        for axis in range(-self.rank, -1):
            z = np.fft.ifft(z, axis=axis)
        return np.fft.irfft(z, last)

    def infer(self, z: Tensor, fft_length: Tensor) -> TensorSpec:
        lengths = static_shape(fft_length) or [None] * self.rank
        return TensorSpec(with_last(z.shape, self.rank, lengths), z.dtype.real_dtype)

    def gradient(self, dx: Tensor, x: Tensor, z: Tensor, fft_length: Tensor) -> Gradients:
        back = RFFT(self.rank)(dx, fft_length)
        bins = range_(shape(back)[-1])
        uses = where((bins == 0) | (2 * bins == fft_length[-1]), 1, 2)  # With its conjugate.
        shares = cast(uses / maximum(reduce_prod(fft_length), 1), z.dtype)
        return fit_like(back * shares, z, self.rank), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        rank, z, lengths = cls.drawn(draw, dtypes.COMPLEX)
        return cls(rank), z, lengths


def _as_lengths(fft_length: Any, rank: int) -> Tensor:
    lengths = cast(convert_indices("`fft_length`", fft_length), dtypes.int32)
    if not lengths.shape.is_compatible_with([rank]):
        raise ValueError(f"`fft_length` must have the shape [{rank}], not {lengths.shape}.")
    return lengths if lengths.shape == [rank] else ensure_shape(lengths, [rank])


def _complex_transform(rank: int, is_inverse: bool) -> Callable[..., Tensor]:
    def transform(input: TensorLike, name: str | None = None) -> Tensor:
        z = convert_to_tensor(input, dtype_hint=dtypes.complex64)
        return FFT(rank, is_inverse)(convert_one("An FFT", z, dtypes.COMPLEX))

    transform.__doc__ = f"The {'inverse ' * is_inverse}{rank}-D Fourier transform of the last axes."
    return transform


def _real_transform(rank: int) -> Callable[..., Tensor]:
    def transform(
        input_tensor: TensorLike, fft_length: TensorLike | None = None, name: str | None = None
    ) -> Tensor:
        x = convert_to_tensor(input_tensor, dtype_hint=dtypes.float32)
        if x.dtype not in PARTS:
            raise ValueError(f"A real FFT needs float32 or float64, not {x.dtype.name}.")
        x.shape.with_rank_at_least(rank)
        lengths = last_sizes(x, rank) if fft_length is None else _as_lengths(fft_length, rank)
        return RFFT(rank)(x, lengths)

    transform.__doc__ = (
        f"The {rank}-D Fourier transform of a real signal, first cut or padded to `fft_length`. "
        "Its last axis leaves out the negative frequencies."
    )
    return transform


def _inverse_real_transform(rank: int) -> Callable[..., Tensor]:
    def transform(
        input_tensor: TensorLike, fft_length: TensorLike | None = None, name: str | None = None
    ) -> Tensor:
        z = convert_to_tensor(input_tensor, dtype_hint=dtypes.complex64)
        if not z.dtype.is_complex:
            raise ValueError(f"An inverse real FFT needs complex numbers, not {z.dtype.name}.")
        z.shape.with_rank_at_least(rank)
        if fft_length is None:
            *outer, bins = last_sizes(z, rank)
            fft_length = [*outer, maximum(2 * (bins - 1), 0)]
        return IRFFT(rank)(z, _as_lengths(fft_length, rank))

    transform.__doc__ = (
        f"The real signal with this {rank}-D spectrum. Without `fft_length`, its length is even."
    )
    return transform


fft, fft2d, fft3d = (_complex_transform(rank, False) for rank in (1, 2, 3))
ifft, ifft2d, ifft3d = (_complex_transform(rank, True) for rank in (1, 2, 3))
rfft, rfft2d, rfft3d = map(_real_transform, (1, 2, 3))
irfft, irfft2d, irfft3d = map(_inverse_real_transform, (1, 2, 3))


def fftshift(x: TensorLike, axes: TensorLike | None = None, name: str | None = None) -> Tensor:
    """The spectrum with frequency 0 moved to the middle of the axes, or of all."""
    return _half_turn(convert_to_tensor(x), axes, 1)


def ifftshift(x: TensorLike, axes: TensorLike | None = None, name: str | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _half_turn(convert_to_tensor(x), axes, -1)


def _half_turn(x: Tensor, axes: Any, direction: int) -> Tensor:
    listed = list(range(len(x.shape))) if axes is None else static_ints(axes, "axes")
    sizes = shape(x)
    return roll(x, [direction * (sizes[axis] // 2) for axis in listed], listed) if listed else x
