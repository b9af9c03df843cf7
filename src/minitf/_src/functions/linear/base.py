"""`LinearOperator`, and the operators that its methods make."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.shapes import TensorShape
from minitf._src.functions.module import Module
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import eye, shape, size
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.math import decompositions, diagonals, solving
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.matrix_product import matmul
from minitf._src.ops.variables import Variable

Hint = bool | None


def held(value: TensorLike, dtype: DType | None = None) -> Any:
    """A Variable is kept as it is, so that the operator follows its updates."""
    return value if isinstance(value, Variable) else convert_to_tensor(value, dtype)


def _of_matrix(function: Callable[[Tensor], Any], doc: str) -> Callable[..., Any]:
    def method(self: LinearOperator, name: str | None = None) -> Any:
        return function(self.to_dense())

    method.__doc__ = doc
    return method


def _condition(matrix: Tensor) -> Tensor:
    values = decompositions.svd(matrix, compute_uv=False)
    return values[..., 0] / values[..., -1]


class LinearOperator(Module):
    """A matrix, or a stack of them. A subclass has `_to_dense`, or else `_shape` and `_matmul`.

    The hints, such as `is_non_singular`, are the caller's promises, and are not checked.
    """

    def __init__(
        self,
        dtype: DType,
        graph_parents: None = None,
        is_non_singular: Hint = None,
        is_self_adjoint: Hint = None,
        is_positive_definite: Hint = None,
        is_square: Hint = None,
        name: str | None = None,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(name or type(self).__name__)
        if is_positive_definite and is_non_singular is False:
            raise ValueError("A positive definite matrix is always non-singular.")
        self.dtype, self.parameters = as_dtype(dtype), parameters
        self.is_non_singular = is_positive_definite or is_non_singular
        self.is_self_adjoint, self.is_positive_definite = is_self_adjoint, is_positive_definite
        self._is_square = self.is_non_singular or is_self_adjoint or is_square
        if is_square is False and self._is_square:
            raise ValueError("A non-singular or self-adjoint matrix is always square.")

    def _to_dense(self) -> Tensor:
        if type(self)._matmul is LinearOperator._matmul:
            raise NotImplementedError(f"{type(self).__name__} needs `_to_dense` or `_matmul`.")
        *stack, _, columns = self.shape
        return self._matmul(eye(columns, batch_shape=stack, dtype=self.dtype))

    def _shape(self) -> TensorShape:
        return self.to_dense().shape

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return matmul(self.to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def to_dense(self, name: str | None = None) -> Tensor:
        """The matrix, written out."""
        return self._to_dense()

    @property
    def shape(self) -> TensorShape:
        return self._shape()

    @property
    def is_square(self) -> Hint:
        if self._is_square is not None:
            return self._is_square
        rows, columns = self.range_dimension, self.domain_dimension
        return None if None in (rows, columns) else rows == columns

    batch_shape = property(lambda self: self.shape[:-2])
    tensor_rank = property(lambda self: self.shape.rank)
    range_dimension = property(lambda self: self.shape[-2])
    domain_dimension = property(lambda self: self.shape[-1])

    shape_tensor = _of_matrix(lambda m: shape(m), "The shape, as a tensor.")
    batch_shape_tensor = _of_matrix(lambda m: shape(m)[:-2], "The shape of the stack.")
    tensor_rank_tensor = _of_matrix(lambda m: size(shape(m)), "The number of axes.")
    range_dimension_tensor = _of_matrix(lambda m: shape(m)[-2], "The number of rows.")
    domain_dimension_tensor = _of_matrix(lambda m: shape(m)[-1], "The number of columns.")
    determinant = _of_matrix(solving.det, "Each matrix's determinant.")
    log_abs_determinant = _of_matrix(solving.logdet, "The logarithm of each |determinant|.")
    diag_part = _of_matrix(diagonals.diag_part, "Each matrix's diagonal.")
    trace = _of_matrix(diagonals.trace, "The sum of each diagonal.")
    cond = _of_matrix(_condition, "The greatest singular value over the least.")

    def eigvals(self, name: str | None = None) -> Tensor:
        """The eigenvalues of a self-adjoint operator, in rising order."""
        if not self.is_self_adjoint:
            raise NotImplementedError("`eigvals` needs an operator with is_self_adjoint=True.")
        return decompositions.eigvalsh(self.to_dense())

    def matmul(
        self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str | None = None
    ) -> Any:
        """The product with a matrix, or with another operator, which gives an operator."""
        if isinstance(x, LinearOperator):
            pair = [self.H if adjoint else self, x.H if adjoint_arg else x]
            return LinearOperatorComposition(pair)
        return self._matmul(convert_to_tensor(x, self.dtype), adjoint, adjoint_arg)

    __matmul__ = matmul

    def matvec(self, x: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
        """The product with a vector."""
        return self.matmul(convert_to_tensor(x, self.dtype)[..., None], adjoint)[..., 0]

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str | None = None
    ) -> Any:
        """The x for which `matmul(x)` is rhs."""
        if isinstance(rhs, LinearOperator):
            return self.inverse().matmul(rhs, adjoint, adjoint_arg)
        b = convert_to_tensor(rhs, self.dtype)
        return solving.solve(self.to_dense(), diagonals.adjoint(b) if adjoint_arg else b, adjoint)

    def solvevec(self, rhs: TensorLike, adjoint: bool = False, name: str | None = None) -> Tensor:
        """`solve` for a vector."""
        return self.solve(convert_to_tensor(rhs, self.dtype)[..., None], adjoint)[..., 0]

    def add_to_tensor(self, x: TensorLike, name: str | None = None) -> Tensor:
        """The matrix plus x."""
        return self.to_dense() + x

    def adjoint(self, name: str | None = None) -> LinearOperator:
        """The conjugate transpose, which is also `H`."""
        return LinearOperatorAdjoint(self)

    H = property(adjoint)

    def inverse(self, name: str | None = None) -> LinearOperator:
        """The operator that undoes this one."""
        return LinearOperatorInversion(self)

    def cholesky(self, name: str | None = None) -> LinearOperator:
        """The lower triangular L for which `L @ L.H` is this operator."""
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise ValueError("`cholesky` needs is_self_adjoint and is_positive_definite.")
        return LinearOperatorLowerTriangular(decompositions.cholesky(self.to_dense()), True)

    def assert_non_singular(self, name: str | None = None) -> None:
        """Raise InvalidArgumentError if a matrix is singular, as far as its dtype can tell."""
        matrix = self.to_dense()
        is_full = decompositions.matrix_rank(matrix) == shape(matrix)[-1]
        check(is_full, [f"{self.name} is singular."])

    def assert_positive_definite(self, name: str | None = None) -> None:
        """Raise InvalidArgumentError unless `x.H @ A @ x` is positive for every x but 0."""
        matrix = self.to_dense()
        values = decompositions.eigvalsh(matrix + diagonals.adjoint(matrix))
        check(values > 0, [f"{self.name} is not positive definite."])

    def assert_self_adjoint(self, name: str | None = None) -> None:
        """Raise InvalidArgumentError unless each matrix equals its adjoint."""
        matrix = self.to_dense()
        check(matrix == diagonals.adjoint(matrix), [f"{self.name} is not self-adjoint."])


def common_dtype(operators: Sequence[LinearOperator]) -> DType:
    if not operators:
        raise ValueError("This needs at least one operator.")
    if len(found := {each.dtype for each in operators}) > 1:
        raise TypeError(f"The operators must have one dtype, but have {found}.")
    return found.pop()


class LinearOperatorFullMatrix(LinearOperator):
    """The given matrix. The hints and the name follow, as in every such class."""

    def __init__(self, matrix: TensorLike, *hints: Any, **named: Any) -> None:
        self._matrix = held(matrix)
        self._matrix.shape.with_rank_at_least(2)
        if self._matrix.dtype not in dtypes.INEXACT:
            raise TypeError(f"An operator cannot hold {self._matrix.dtype.name}. Use tf.cast.")
        super().__init__(self._matrix.dtype, None, *hints, **named)

    def _to_dense(self) -> Tensor:
        return convert_to_tensor(self._matrix)


class LinearOperatorLowerTriangular(LinearOperatorFullMatrix):
    """The lower triangle of the given matrix."""

    def __init__(self, tril: TensorLike, *hints: Any, **named: Any) -> None:
        super().__init__(tril, *hints, **named)

    def _to_dense(self) -> Tensor:
        return diagonals.band_part(self._matrix, -1, 0)


class _Derived(LinearOperator):
    """Made from another operator, whose hints also hold for it."""

    def __init__(self, operator: LinearOperator, *hints: Any, **named: Any) -> None:
        super().__init__(operator.dtype, None, *hints, **named)
        self.operator = operator
        for hint in ("is_non_singular", "is_self_adjoint", "is_positive_definite"):
            if getattr(self, hint) is None:
                setattr(self, hint, getattr(operator, hint))


class LinearOperatorAdjoint(_Derived):
    """Another operator's conjugate transpose."""

    def _to_dense(self) -> Tensor:
        return diagonals.adjoint(self.operator.to_dense())


class LinearOperatorInversion(_Derived):
    """Another operator's inverse."""

    def _to_dense(self) -> Tensor:
        return solving.inv(self.operator.to_dense())


class Combination(LinearOperator):
    def __init__(self, operators: Sequence[LinearOperator], *hints: Any, **named: Any) -> None:
        self.operators = list(operators)
        super().__init__(common_dtype(self.operators), None, *hints, **named)


class LinearOperatorComposition(Combination):
    """The product of the operators."""

    def _to_dense(self) -> Tensor:
        return functools.reduce(matmul, [each.to_dense() for each in self.operators])
