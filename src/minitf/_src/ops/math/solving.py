"""Inverses, determinants and linear systems. LAPACK takes one matrix at a time, so rows agree."""

from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape, broadcast_shapes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import aligned
from minitf._src.ops.broadcasting import unbroadcast
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_one
from minitf._src.ops.math.diagonals import band_part, matrix_transpose
from minitf._src.ops.math.matrix_product import matmul

LAPACK_FLOATS = (dtypes.float32, dtypes.float64)


class OnMatrices(Op):
    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        if any(
            len(x.shape) - is_batched < 2 for is_batched, x in zip(batched, inputs, strict=True)
        ):
            return NotImplemented
        outputs = self.apply(*aligned(batched, inputs))
        return outputs if len(outputs) > 1 else outputs[0]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        shape = draw.shape(0, 2) + [draw.integer(0, 4)] * 2
        return cls(), Within(TensorSpec(shape, draw.choice(LAPACK_FLOATS)), -3, 3)


def check_square(shape: Any) -> None:
    rows, columns = TensorShape(shape).with_rank_at_least(2)[-2], shape[-1]
    if rows != columns and None not in (rows, columns):
        raise ValueError(f"The matrices must be square, but the shape is {shape}.")


class MatrixInverse(OnMatrices):
    def kernel(self, a: Array) -> Array:
        check_square(a.shape)
        return np.linalg.inv(a)

    def infer(self, a: Tensor) -> TensorSpec:
        check_square(a.shape)
        return a.spec

    def gradient(self, dy: Tensor, y: Tensor, a: Tensor) -> Gradients:
        return (-matmul(y, matmul(dy, y, transpose_b=True), transpose_a=True),)


class MatrixDeterminant(OnMatrices):
    def kernel(self, a: Array) -> Array:
        check_square(a.shape)
        return np.linalg.det(a)

    def infer(self, a: Tensor) -> TensorSpec:
        check_square(a.shape)
        return TensorSpec(a.shape[:-2], a.dtype)

    def gradient(self, dy: Tensor, y: Tensor, a: Tensor) -> Gradients:
        return ((dy * y)[..., None, None] * inv(a, adjoint=True),)


class LogMatrixDeterminant(OnMatrices):
    def kernel(self, a: Array) -> tuple[Array, Array]:
        check_square(a.shape)
        return np.linalg.slogdet(a)

    def infer(self, a: Tensor) -> tuple[TensorSpec, ...]:
        return (MatrixDeterminant().infer(a),) * 2

    def gradient(self, dy: Any, y: Any, a: Tensor) -> Gradients:
        return (dy[1][..., None, None] * inv(a, adjoint=True),)


class SignedLog(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


class MatrixSolve(OnMatrices):
    def kernel(self, a: Array, b: Array) -> Array:
        self._check(a.shape, b.shape)
        return np.linalg.solve(a, b)

    def _check(self, a: Any, b: Any) -> None:
        check_square(a)
        if TensorShape(b).with_rank_at_least(2)[-2] != a[-1] and None not in (a[-1], b[-2]):
            raise ValueError(f"The shapes {a} and {b} must have equally many rows.")

    def infer(self, a: Tensor, b: Tensor) -> TensorSpec:
        self._check(a.shape, b.shape)
        return TensorSpec(broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:], a.dtype)

    def gradient(self, dy: Tensor, y: Tensor, a: Tensor, b: Tensor) -> Gradients:
        db = solve(a, dy, adjoint=True)
        return unbroadcast(-matmul(db, y, transpose_b=True), a), unbroadcast(db, b)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, a = super().example(draw)
        *stack, size, _ = a.spec.shape
        shape = [*draw.broadcastable(stack), size, draw.integer(0, 3)]
        return op, a, TensorSpec(shape, a.spec.dtype)


def inv(input: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each matrix, or of its transpose. A singular one raises."""
    a = convert_one("MatrixInverse", input, LAPACK_FLOATS)
    return MatrixInverse()(matrix_transpose(a) if adjoint else a)


def det(input: TensorLike, name: str | None = None) -> Tensor:
    """The determinant of each matrix."""
    return MatrixDeterminant()(convert_one("MatrixDeterminant", input, LAPACK_FLOATS))


def slogdet(input: TensorLike, name: str | None = None) -> SignedLog:
    """Each determinant's sign, and the logarithm of its absolute value."""
    return SignedLog(*LogMatrixDeterminant().apply(convert_one("slogdet", input, LAPACK_FLOATS)))


def logdet(matrix: TensorLike, name: str | None = None) -> Tensor:
    """The logarithm of the absolute value of each determinant."""
    return slogdet(matrix).log_abs_determinant


def solve(
    matrix: TensorLike, rhs: TensorLike, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The x for which matrix @ x is rhs. `adjoint` transposes the matrix first."""
    a, b = convert_alike("MatrixSolve", (matrix, rhs), LAPACK_FLOATS)
    return MatrixSolve()(matrix_transpose(a) if adjoint else a, b)


def triangular_solve(
    matrix: TensorLike,
    rhs: TensorLike,
    lower: bool = True,
    adjoint: bool = False,
    name: str | None = None,
) -> Tensor:
    """`solve`, reading only the matrix's lower or upper triangle."""
    return solve(band_part(matrix, *((-1, 0) if lower else (0, -1))), rhs, adjoint)
