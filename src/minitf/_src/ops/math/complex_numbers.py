"""Making complex numbers, and taking them apart.

A complex tensor's gradient holds those of its real and imaginary parts, as one complex number.
"""

from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zeros_like
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor
from minitf._src.ops.dispatch import HasValues, first_composite
from minitf._src.ops.elementwise import Conj, Elementwise, conjugated, elementwise
from minitf._src.ops.math.comparison import where

PARTS = (dtypes.float32, dtypes.float64)


def complex_dtype(part: DType) -> DType:
    return dtypes.complex64 if part is dtypes.float32 else dtypes.complex128


def _joined(real: Array, imag: Array) -> Array:
    z = np.empty(np.broadcast(real, imag).shape, np.result_type(real, np.complex64))
    z.real, z.imag = real, imag
    return z


class Complex(Elementwise):
    arity = 2
    accepts = PARTS
    allocates = True

    def kernel(self, real: Array, imag: Array) -> Array:
        return _joined(real, imag)

    def infer(self, real: Tensor, imag: Tensor) -> TensorSpec:
        return TensorSpec(super().infer(real, imag).shape, complex_dtype(real.dtype))

    def partials(self, dz: Tensor, z: Tensor, real: Tensor, imag: Tensor) -> Gradients:
        return Real()(dz), Imag()(dz)


class ComplexMul(Elementwise):
    """NumPy's own complex product fuses its steps or not, as the strides fall."""

    arity = 2
    accepts = dtypes.COMPLEX
    allocates = True

    def kernel(self, x: Array, y: Array) -> Array:
        return _joined(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)

    def partials(self, dz: Tensor, z: Tensor, x: Tensor, y: Tensor) -> Gradients:
        return dz * y, dz * x


class OfComplex(Elementwise):
    """A real function of a complex number. Define `gradient`."""

    accepts = dtypes.COMPLEX

    def infer(self, z: Tensor) -> TensorSpec:
        return TensorSpec(z.shape, z.dtype.real_dtype)


class Real(OfComplex):
    def kernel(self, z: Array) -> Array:
        return z.real

    def gradient(self, dy: Tensor, y: Tensor, *z: Tensor) -> Gradients:
        return (Complex()(dy, zeros_like(dy)),)


class Imag(OfComplex):
    def kernel(self, z: Array) -> Array:
        return z.imag

    def gradient(self, dy: Tensor, y: Tensor, *z: Tensor) -> Gradients:
        return (Complex()(zeros_like(dy), dy),)


class ComplexAbs(OfComplex):
    allocates = True

    def kernel(self, z: Array) -> Array:
        return np.absolute(np.asarray(z, order="C"))  # Other strides would round differently.

    def gradient(self, dy: Tensor, y: Tensor, *z: Tensor) -> Gradients:
        return (cast(dy / where(y == 0, 1, y), z[0].dtype) * z[0],)


class Angle(OfComplex):
    allocates = True

    def kernel(self, z: Array) -> Array:
        return np.arctan2(z.imag.flatten(), z.real.flatten()).reshape(z.shape)

    def gradient(self, dy: Tensor, y: Tensor, *z: Tensor) -> Gradients:
        divisor = where((dy == 0) & (z[0] == 0), 1, conjugated(z[0]))  # Masked out, so not NaN.
        return (Complex()(zeros_like(dy), dy) / divisor,)


def complex_(real: TensorLike, imag: TensorLike, name: str | None = None) -> Tensor:
    """real + imag * 1j, from float32 or float64."""
    if first_composite((real, imag)) is not None:
        return elementwise(Complex(), real, imag)
    parts = convert_alike("Complex", (real, imag))
    if parts[0].dtype not in PARTS:
        raise TypeError(f"tf.complex needs float32 or float64, not {parts[0].dtype.name}.")
    return Complex()(*parts)


def _converted(x: Any) -> Any:
    return x if isinstance(x, HasValues) else convert_to_tensor(x)


def real(input: TensorLike, name: str | None = None) -> Tensor:
    """The real part."""
    z = _converted(input)
    return elementwise(Real(), z) if z.dtype.is_complex else z


def imag(input: TensorLike, name: str | None = None) -> Tensor:
    """The imaginary part, which is 0 for a real number."""
    z = _converted(input)
    return elementwise(Imag(), z) if z.dtype.is_complex else zeros_like(z)


def conj(x: TensorLike, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    z = _converted(x)
    if not z.dtype.is_numeric:
        raise TypeError(f"tf.math.conj needs numbers, not {z.dtype.name}.")
    return elementwise(Conj(), z) if z.dtype.is_complex else z


def angle(input: TensorLike, name: str | None = None) -> Tensor:
    """The angle from the positive real axis, from -pi to pi."""
    z = _converted(input)
    return elementwise(Angle(), z) if z.dtype.is_complex else where(z < 0, np.pi, zeros_like(z))
