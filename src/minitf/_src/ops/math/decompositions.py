"""Factoring matrices, and what is computed from the factors.

An eigenvector or a singular vector may have the opposite sign to TensorFlow's: both are right.
"""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.encoding import eye
from minitf._src.ops.arrays.identities import stop_gradient
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_one
from minitf._src.ops.math.arithmetic import divide_no_nan, reciprocal_no_nan
from minitf._src.ops.math.comparison import maximum, where
from minitf._src.ops.math.diagonals import band_part, diag, matrix_transpose
from minitf._src.ops.math.matrix_product import matmul
from minitf._src.ops.math.powers import square
from minitf._src.ops.math.reductions import reduce_max, reduce_sum
from minitf._src.ops.math.solving import (
    LAPACK_FLOATS,
    OnMatrices,
    check_square,
    inv,
    solve,
    triangular_solve,
)


def _symmetric(a: Tensor) -> Tensor:
    return (a + matrix_transpose(a)) / 2


def from_lower_triangle(a: Tensor) -> Tensor:
    lower = band_part(a, -1, 0)
    return lower + matrix_transpose(lower - band_part(a, 0, 0))


def _inverse_gaps(values: Tensor) -> Tensor:
    """1 / (values[j] - values[i]) at [i, j], and 0 where they are equal."""
    return reciprocal_no_nan(values[..., None, :] - values[..., None])


class Cholesky(OnMatrices):
    def kernel(self, a: Array) -> Array:
        check_square(a.shape)
        a = (a + a.mT) / 2
        with contextlib.suppress(np.linalg.LinAlgError):
            return np.linalg.cholesky(a)
        if a.ndim > 2:  # Only the matrices that are not positive definite are spoiled.
            return np.stack([self.kernel(matrix) for matrix in a])
        return np.full_like(a, np.nan)

    def infer(self, a: Tensor) -> TensorSpec:
        check_square(a.shape)
        return a.spec

    def gradient(self, dy: Tensor, y: Tensor, a: Tensor) -> Gradients:
        inner, inverse = matmul(y, dy, transpose_a=True), inv(y)
        halved = band_part(inner, -1, 0) - band_part(inner, 0, 0) / 2
        return (_symmetric(matmul(inverse, halved @ inverse, transpose_a=True)),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, a = super().example(draw)
        definite = np.array([[4, 1, 0], [1, 3, -1], [0, -1, 2]], a.spec.dtype.storage)
        return op, draw.choice([definite, Within(a.spec, 0.1, 3)])


class SelfAdjointEigV2(OnMatrices):
    def kernel(self, a: Array) -> tuple[Array, Array]:
        check_square(a.shape)
        return np.linalg.eigh((a + a.mT) / 2)

    def infer(self, a: Tensor) -> tuple[TensorSpec, ...]:
        check_square(a.shape)
        return TensorSpec(a.shape[:-1], a.dtype), a.spec

    def gradient(self, dy: Any, y: Any, a: Tensor) -> Gradients:
        (d_values, d_vectors), (values, vectors) = dy, y
        turns = _inverse_gaps(values) * matmul(vectors, d_vectors, transpose_a=True)
        return (_symmetric(matmul(vectors @ (diag(d_values) + turns), vectors, transpose_b=True)),)


@dataclass(frozen=True)
class Svd(OnMatrices):
    full_matrices: bool = False

    def kernel(self, a: Array) -> tuple[Array, Array, Array]:
        u, s, v = np.linalg.svd(a, self.full_matrices)
        return s, u, v.mT

    def infer(self, a: Tensor) -> tuple[TensorSpec, ...]:
        stack, rows, columns = a.shape.with_rank_at_least(2)[:-2], a.shape[-2], a.shape[-1]
        rank = None if None in (rows, columns) else min(rows, columns)
        u, v = ([size, size if self.full_matrices else rank] for size in (rows, columns))
        return tuple(TensorSpec(stack + dims, a.dtype) for dims in ([rank], u, v))

    def gradient(self, dy: Any, y: Any, a: Tensor) -> Any:
        if self.full_matrices:
            return NotImplemented  # The further vectors are any that complete the basis.
        (ds, du, dv), (s, u, v) = dy, y
        gaps, across = _inverse_gaps(square(s)), s[..., None, :]
        u_du, v_dv = matmul(u, du, transpose_a=True), matmul(v, dv, transpose_a=True)
        turn_u, turn_v = (each - matrix_transpose(each) for each in (u_du, v_dv))
        within = diag(ds) + gaps * (turn_u * across + s[..., None] * turn_v)
        # The parts of du and dv that point out of the spaces that u and v span.
        out_u, out_v = divide_no_nan(du - u @ u_du, across), divide_no_nan(dv - v @ v_dv, across)
        return (
            matmul(u @ within + out_u, v, transpose_b=True) + matmul(u, out_v, transpose_b=True),
        )

    @classmethod
    def example(cls, draw: Draw) -> Example:
        a = TensorSpec(draw.shape(2, 3), draw.choice(LAPACK_FLOATS))
        return cls(draw.flag()), Within(a, -3, 3)


def cholesky(input: TensorLike, name: str | None = None) -> Tensor:
    """The lower triangular L for which L @ Lᵀ is the matrix. NaN if it is not positive definite."""
    a = convert_one("Cholesky", input, LAPACK_FLOATS)
    # As in TensorFlow, only the lower triangle is read, and yet the gradient is symmetric.
    return Cholesky()(stop_gradient(from_lower_triangle(a)) + (a - stop_gradient(a)))


def cholesky_solve(chol: TensorLike, rhs: TensorLike, name: str | None = None) -> Tensor:
    """`solve` for the matrix whose `cholesky` is given."""
    return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


def eigh(tensor: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A symmetric matrix's eigenvalues, least first, and its eigenvectors as columns."""
    a = convert_one("SelfAdjointEigV2", tensor, LAPACK_FLOATS)
    values, vectors = SelfAdjointEigV2().apply(from_lower_triangle(a))
    return values, vectors


def eigvalsh(tensor: TensorLike, name: str | None = None) -> Tensor:
    """A symmetric matrix's eigenvalues, least first."""
    return eigh(tensor)[0]


def svd(
    tensor: TensorLike,
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> Any:
    """The s, u and v for which the matrix is u @ diag(s) @ vᵀ, or else only s, greatest first."""
    a = convert_one("Svd", tensor, LAPACK_FLOATS)
    is_square = a.shape[-2:].is_fully_defined() and len(set(a.shape[-2:])) == 1
    s, u, v = Svd(bool(full_matrices and compute_uv and not is_square)).apply(a)
    return (s, u, v) if compute_uv else s


def _rounding_error(a: Tensor) -> Tensor:
    """How small a singular value, as a share of the greatest, may be due to rounding alone."""
    longest = maximum(size_along(a, -2), size_along(a, -1))
    return cast(longest, a.dtype) * np.finfo(a.dtype.storage).eps


def matrix_rank(
    a: TensorLike,
    tol: TensorLike | None = None,
    validate_args: bool = False,
    name: str | None = None,
) -> Tensor:
    """How many singular values are above `tol`, which by default allows for rounding."""
    a = convert_one("matrix_rank", a, LAPACK_FLOATS)
    s = svd(a, compute_uv=False)
    least = _rounding_error(a) * reduce_max(s, -1, keepdims=True) if tol is None else tol
    return reduce_sum(cast(s > least, dtypes.int32), -1)


def pinv(
    a: TensorLike,
    rcond: TensorLike | None = None,
    validate_args: bool = False,
    name: str | None = None,
) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the greatest count as 0."""
    a = convert_one("pinv", a, LAPACK_FLOATS)
    s, u, v = svd(a)
    least = reduce_max(s, -1) * (10 * _rounding_error(a) if rcond is None else rcond)
    kept = where(s > least[..., None], s, 0)
    return matmul(divide_no_nan(v, kept[..., None, :]), u, transpose_b=True)


def lstsq(
    matrix: TensorLike,
    rhs: TensorLike,
    l2_regularizer: TensorLike = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Tensor:
    """The shortest x that brings matrix @ x nearest to rhs. Only `fast` applies the regulariser."""
    a, b = convert_alike("lstsq", (matrix, rhs), LAPACK_FLOATS)
    if not fast or (isinstance(l2_regularizer, int | float) and l2_regularizer == 0):
        return pinv(a, _rounding_error(a)) @ b
    ridge = cast(l2_regularizer, a.dtype) * eye(size_along(a, -1), dtype=a.dtype)
    return solve(matmul(a, a, transpose_a=True) + ridge, matmul(a, b, transpose_a=True))
