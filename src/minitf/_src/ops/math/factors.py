"""The QR and LU factors of matrices, and solving with the latter."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import ones_like
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.joining import concat, size_along
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.sorting import argsort, sort
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_one
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.decompositions import from_lower_triangle
from minitf._src.ops.math.diagonals import band_part, diag_part, matrix_transpose, set_diag
from minitf._src.ops.math.matrix_product import matmul
from minitf._src.ops.math.solving import LAPACK_FLOATS, OnMatrices, check_square, inv, solve


@dataclass(frozen=True)
class Qr(OnMatrices):
    full_matrices: bool = False

    def kernel(self, a: Array) -> Any:
        return np.linalg.qr(a, "complete" if self.full_matrices else "reduced")

    def infer(self, a: Tensor) -> tuple[TensorSpec, ...]:
        stack, rows, columns = a.shape.with_rank_at_least(2)[:-2], a.shape[-2], a.shape[-1]
        least = None if None in (rows, columns) else min(rows, columns)
        inner = rows if self.full_matrices else least
        return tuple(
            TensorSpec(stack + dims, a.dtype) for dims in ([rows, inner], [inner, columns])
        )

    def gradient(self, dy: Any, y: Any, a: Tensor) -> Any:
        if self.full_matrices:
            return NotImplemented  # The further columns are any that complete the basis.
        (dq, dr), (q, r) = dy, y
        # The first columns of a decide q. Any others are only turned by it.
        count = size_along(r, -2)
        square, d_square, d_rest = r[..., :count], dr[..., :count], dr[..., count:]
        dq += matmul(a[..., count:], d_rest, transpose_b=True)
        m = matmul(square, d_square, transpose_b=True) - matmul(dq, q, transpose_a=True)
        d_first = matrix_transpose(solve(square, matrix_transpose(dq + q @ from_lower_triangle(m))))
        return (concat([d_first, q @ d_rest], -1),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        a = TensorSpec(draw.shape(2, 3), draw.choice(LAPACK_FLOATS))
        return cls(draw.flag()), Within(a, -3, 3)


@dataclass(frozen=True)
class Lu(OnMatrices):
    index_type: DType = dtypes.int32

    def kernel(self, a: Array) -> tuple[Array, Array]:
        check_square(a.shape)
        packed, order = a.copy(), np.empty(a.shape[:-1], self.index_type.storage)
        order[...] = np.arange(a.shape[-1])
        for place in np.ndindex(a.shape[:-2]):
            _eliminate(packed[place], order[place])
        return packed, order

    def infer(self, a: Tensor) -> tuple[TensorSpec, ...]:
        check_square(a.shape)
        return a.spec, TensorSpec(a.shape[:-1], self.index_type)


def _eliminate(matrix: Array, order: Array) -> None:
    """Gaussian elimination in place, with the largest item of each column as its pivot."""
    for step in range(len(matrix)):
        pivot, after = step + int(np.abs(matrix[step:, step]).argmax()), slice(step + 1, None)
        if matrix[pivot, step] == 0:
            raise ValueError("The matrix is not invertible.")
        for rows in (matrix, order):
            rows[[step, pivot]] = rows[[pivot, step]]
        matrix[after, step] /= matrix[step, step]
        matrix[after, after] -= np.outer(matrix[after, step], matrix[step, after])


class QrFactors(NamedTuple):
    q: Tensor
    r: Tensor


class LuFactors(NamedTuple):
    lu: Tensor
    p: Tensor


def qr(input: TensorLike, full_matrices: bool = False, name: str | None = None) -> QrFactors:
    """The orthonormal q and upper triangular r whose product is the matrix."""
    a = convert_one("Qr", input, LAPACK_FLOATS)
    rows, columns = a.shape.with_rank_at_least(2)[-2], a.shape[-1]
    is_wide = None not in (rows, columns) and rows <= columns
    return QrFactors(*Qr(bool(full_matrices) and not is_wide).apply(a))


def lu(
    input: TensorLike, output_idx_type: DTypeLike = dtypes.int32, name: str | None = None
) -> LuFactors:
    """L and U in one matrix, without L's diagonal of ones, and the order of rows that L @ U has."""
    if (index_type := as_dtype(output_idx_type)) not in dtypes.INDICES:
        raise TypeError(f"`output_idx_type` must be int32 or int64, not {index_type.name}.")
    return LuFactors(*Lu(index_type).apply(convert_one("Lu", input, LAPACK_FLOATS)))


def lu_reconstruct(
    lower_upper: TensorLike, perm: TensorLike, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """The matrix whose `lu` is given. The arguments are always checked."""
    packed = convert_one("lu_reconstruct", lower_upper, LAPACK_FLOATS)
    order = cast(convert_indices("lu_reconstruct", perm), dtypes.int32)
    check_square(packed.shape)
    check(sort(order) == range_(size_along(packed, -1)), [order, "is not an order of the rows."])
    lower = set_diag(band_part(packed, -1, 0), ones_like(diag_part(packed)))
    product = lower @ band_part(packed, 0, -1)
    return gather(product, argsort(order), axis=-2, batch_dims=len(order.shape) - 1)


def lu_solve(
    lower_upper: TensorLike,
    perm: TensorLike,
    rhs: TensorLike,
    validate_args: bool = False,
    name: str | None = None,
) -> Tensor:
    """`solve` for the matrix whose `lu` is given."""
    return solve(lu_reconstruct(lower_upper, perm), rhs)


def lu_matrix_inverse(
    lower_upper: TensorLike, perm: TensorLike, validate_args: bool = False, name: str | None = None
) -> Tensor:
    """`inv` for the matrix whose `lu` is given."""
    return inv(lu_reconstruct(lower_upper, perm))
