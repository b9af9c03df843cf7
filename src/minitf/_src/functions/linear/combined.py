"""Operators that are put together from others."""

import functools
from collections.abc import Sequence
from typing import Any

from minitf._src.functions.linear.base import Combination, LinearOperator, common_dtype, held
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import broadcast_dynamic_shape, broadcast_to, concat, reshape, shape
from minitf._src.ops.arrays.filling import zeros
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.math.matrix_product import matmul


def _joined(rows: Sequence[Sequence[Tensor | None]]) -> Tensor:
    """One matrix of rows of blocks, each of which ends on the diagonal. None stands for zeros."""
    given = [block for row in rows for block in row if block is not None]
    stack = functools.reduce(broadcast_dynamic_shape, [shape(block)[:-2] for block in given])
    sizes = [shape(row[-1]) for row in rows]  # type: ignore[arg-type]

    def block(i: int, j: int) -> Tensor:
        found = rows[i][j] if j <= i else None
        wanted = concat([stack, sizes[i][-2:-1], sizes[j][-1:]], 0)
        if found is None:
            return zeros(wanted, given[0].dtype)
        return broadcast_to(found, concat([stack, shape(found)[-2:]], 0))

    places = range(len(rows))
    return concat([concat([block(i, j) for j in places], -1) for i in places], -2)


class LinearOperatorBlockDiag(Combination):
    """The operators along a diagonal, with zeros elsewhere."""

    def _to_dense(self) -> Tensor:
        return _joined([[*[None] * i, each.to_dense()] for i, each in enumerate(self.operators)])


class LinearOperatorBlockLowerTriangular(LinearOperator):
    """Rows of one, two, three and more operators, with zeros to their right."""

    def __init__(
        self, operators: Sequence[Sequence[LinearOperator]], *hints: Any, **named: Any
    ) -> None:
        self.operators = [list(row) for row in operators]
        if any(len(row) != count for count, row in enumerate(self.operators, 1)):
            raise ValueError("The first row needs one operator, the second two, and so on.")
        dtype = common_dtype([each for row in self.operators for each in row])
        super().__init__(dtype, None, *hints, **named)

    def _to_dense(self) -> Tensor:
        return _joined([[each.to_dense() for each in row] for row in self.operators])


def _kronecker(a: Tensor, b: Tensor) -> Tensor:
    product = a[..., :, None, :, None] * b[..., None, :, None, :]
    return reshape(product, concat([shape(product)[:-4], shape(a)[-2:] * shape(b)[-2:]], 0))


class LinearOperatorKronecker(Combination):
    """The Kronecker product of the operators."""

    def _to_dense(self) -> Tensor:
        return functools.reduce(_kronecker, [each.to_dense() for each in self.operators])


class LinearOperatorLowRankUpdate(LinearOperator):
    """`base_operator + u @ diag(diag_update) @ v.H`, where v is u unless given."""

    def __init__(
        self,
        base_operator: LinearOperator,
        u: TensorLike,
        diag_update: TensorLike | None = None,
        v: TensorLike | None = None,
        is_diag_update_positive: bool | None = None,
        *hints: Any,
        **named: Any,
    ) -> None:
        super().__init__(dtype := base_operator.dtype, None, *hints, **named)
        self.base_operator, self.is_diag_update_positive = base_operator, is_diag_update_positive
        self.u = held(u, dtype)
        self.v = self.u if v is None else held(v, dtype)
        self.diag_update = None if diag_update is None else held(diag_update, dtype)

    def _to_dense(self) -> Tensor:
        scaled = self.u if self.diag_update is None else self.u * self.diag_update[..., None, :]
        return self.base_operator.to_dense() + matmul(scaled, self.v, adjoint_b=True)
