"""The exponentials, logarithms, square roots and eigenvalues of any square matrices."""

import contextlib
import math

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zeros_like
from minitf._src.ops.arrays.joining import concat, size_along
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.math.diagonals import matrix_transpose
from minitf._src.ops.math.solving import LAPACK_FLOATS, OnMatrices, check_square


class MatrixFunction(OnMatrices):
    def of(self, a: Array) -> Array:
        """The function of one finite matrix in double precision."""
        raise NotImplementedError

    def kernel(self, a: Array) -> Array:
        check_square(a.shape)
        y = np.full(a.shape, np.nan, a.dtype)
        for place in np.ndindex(a.shape[:-2]):
            if a.size and np.isfinite(a[place]).all():
                y[place] = self.of(a[place].astype(np.result_type(a, np.float64), order="C"))
        return y

    def infer(self, a: Tensor) -> TensorSpec:
        check_square(a.shape)
        return a.spec

    def gradient(self, dy: Tensor, y: Tensor, a: Tensor) -> Gradients:
        # The function of [[A, E], [0, A]] has, at its top right, the slope at A along E.
        turned, count = matrix_transpose(a), size_along(a, -1)
        block = concat([concat([turned, dy], -1), concat([zeros_like(a), turned], -1)], -2)
        return (self(block)[..., :count, count:],)


class MatrixExponential(MatrixFunction):
    def of(self, a: Array) -> Array:
        """Taylor's series for a fraction of the matrix, squared until it is whole."""
        halvings = max(0, math.frexp(np.abs(a).sum(0).max())[1])
        small, identity = np.ldexp(a, -halvings), np.eye(len(a))
        total = identity
        for n in range(18, 0, -1):
            total = identity + small @ total / n
        for _ in range(halvings):
            total = total @ total
        return total


def _iterated_root(a: Array) -> Array:
    root, inverse = a, np.eye(len(a))
    with contextlib.suppress(np.linalg.LinAlgError):
        for _ in range(100):  # Denman and Beavers's iteration, which doubles its digits.
            step = (np.linalg.inv(inverse) - root) / 2
            root, inverse = root + step, (inverse + np.linalg.inv(root)) / 2
            if np.abs(step).max() <= 1e-10 * np.abs(root).max():
                return root
    return np.full_like(a, np.nan)


class MatrixLogarithm(MatrixFunction):
    def of(self, a: Array) -> Array:
        """Square roots are taken until the series for log(1 + x) is short."""
        # The iteration fails on the negative real axis, so the spectrum is turned a little, to
        # the side that leaves those eigenvalues with the angle pi.
        angles = np.angle(np.linalg.eigvals(a))
        turn = min(0.5, (np.pi + angles[angles > 1e-9 - np.pi].min(initial=0)) / 2)
        root, identity, halvings = a * np.exp(-1j * turn), np.eye(len(a)), 0
        while np.abs(root - identity).sum(0).max() > 0.25:
            root, halvings = _iterated_root(root), halvings + 1
        x, total = root - identity, 0 * identity
        for n in range(26, 0, -1):
            total = x @ (identity / n - total)
        return total * 2.0**halvings + 1j * turn * identity

    gradient = Op.gradient  # TensorFlow has none either.

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, a = super().example(draw)
        return op, TensorSpec(a.spec.shape, draw.choice(dtypes.COMPLEX))


class MatrixSquareRoot(MatrixFunction):
    def of(self, a: Array) -> Array:
        if (a == a.T).all():  # Unlike the iteration, this allows a singular matrix.
            values, vectors = np.linalg.eigh(a)
            values[np.abs(values) < 1e-15 * len(a) * np.abs(values).max()] = 0
            return vectors * np.sqrt(values) @ vectors.T
        return _iterated_root(a)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, a = super().example(draw)
        rooted = np.array([[4, 1, 0], [2, 3, -1], [0, -1, 2]], a.spec.dtype.storage)
        return op, draw.choice([rooted, a])


class Eig(OnMatrices):
    def kernel(self, a: Array) -> tuple[Array, Array]:
        check_square(a.shape)
        # In complex numbers throughout: otherwise NumPy's dtype would depend on the whole stack.
        values, vectors = np.linalg.eig(a.astype(np.result_type(a, np.complex64)))
        order = np.abs(values).argsort(kind="stable")
        columns = np.take_along_axis(vectors, order[..., None, :], -1)
        return np.take_along_axis(values, order, -1), columns

    def infer(self, a: Tensor) -> tuple[TensorSpec, ...]:
        check_square(a.shape)
        dtype = dtypes.as_dtype(np.result_type(a.dtype.storage, np.complex64))
        return TensorSpec(a.shape[:-1], dtype), TensorSpec(a.shape, dtype)


def expm(input: TensorLike, name: str | None = None) -> Tensor:
    """The exponential of each matrix: the sum of its powers over their factorials."""
    return MatrixExponential()(convert_one("expm", input, LAPACK_FLOATS))


def logm(input: TensorLike, name: str | None = None) -> Tensor:
    """The principal logarithm of each complex matrix. NaN if it is singular."""
    return MatrixLogarithm()(convert_one("MatrixLogarithm", input, dtypes.COMPLEX))


def sqrtm(input: TensorLike, name: str | None = None) -> Tensor:
    """The principal square root of each matrix. NaN if it has no real one."""
    return MatrixSquareRoot()(convert_one("MatrixSquareRoot", input, LAPACK_FLOATS))


matrix_square_root = sqrtm


def eig(tensor: TensorLike, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The complex eigenvalues, nearest to 0 first, and unit eigenvectors as columns."""
    values, vectors = Eig().apply(convert_one("Eig", tensor, (*LAPACK_FLOATS, *dtypes.COMPLEX)))
    return values, vectors


def eigvals(tensor: TensorLike, name: str | None = None) -> Tensor:
    """The complex eigenvalues, nearest to 0 first."""
    return eig(tensor)[0]
