"""The diagonals and bands of the matrices in a tensor's last two axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import fill, zero, zeros_like
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.identities import identity
from minitf._src.ops.arrays.joining import concat, size_along
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import move_axis, reshape
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import (
    TensorLike,
    convert_alike,
    convert_indices,
    convert_to_tensor,
    static_int,
    static_ints,
)
from minitf._src.ops.elementwise import conjugated
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.reductions import reduce_sum


@dataclass(frozen=True)
class OnDiagonal(Op):
    k: int = 0  # How far the diagonal lies above the main one.
    can_raise = False

    def diagonal_shape(self, matrices: TensorShape) -> TensorShape:
        rows, columns = matrices.with_rank_at_least(2)[-2], matrices[-1]
        if rows is None or columns is None:
            return matrices[:-2].concatenate([None])
        length = min(rows + min(self.k, 0), columns - max(self.k, 0))
        if self.k and length <= 0:
            raise ValueError(f"A {rows} by {columns} matrix has no diagonal {self.k}.")
        return matrices[:-2].concatenate([length])

    @classmethod
    def drawn(cls, draw: Draw) -> tuple[Any, TensorSpec]:
        x = draw.spec(min_rank=2)
        rows, columns = x.shape[-2:]
        return cls(draw.integer(1 - rows, columns - 1) if rows and columns else 0), x


class MatrixDiagPart(OnDiagonal):
    def kernel(self, x: Array) -> Array:
        self.diagonal_shape(TensorShape(x.shape))
        return x.diagonal(self.k, -2, -1)

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec(self.diagonal_shape(x.shape), x.dtype)

    def lower(self, x: Tensor) -> Any:
        if not x.shape.is_fully_defined():
            return NotImplemented
        length, (*stack, rows, columns) = self.diagonal_shape(x.shape)[-1], x.shape
        start = self.k if self.k >= 0 else -self.k * columns
        items = reshape(x, [*stack, rows * columns])
        return items[..., start : start + length * (columns + 1) : columns + 1]

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor) -> Gradients:
        return (MatrixSetDiag(self.k)(zeros_like(x), dy),)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls.drawn(draw)


class MatrixSetDiag(OnDiagonal):
    def kernel(self, x: Array, diagonal: Array) -> Array:
        self.diagonal_shape(TensorShape(x.shape)).assert_is_compatible_with(diagonal.shape)
        y, steps = x.copy(), np.arange(diagonal.shape[-1])
        y[..., steps - min(self.k, 0), steps + max(self.k, 0)] = diagonal
        return y

    def infer(self, x: Tensor, diagonal: Tensor) -> TensorSpec:
        self.diagonal_shape(x.shape).assert_is_compatible_with(diagonal.shape)
        return x.spec

    def lower(self, x: Tensor, diagonal: Tensor) -> Any:
        if not (x.shape.is_fully_defined() and diagonal.shape.is_fully_defined()):
            return NotImplemented
        rows, columns = self.infer(x, diagonal).shape[-2:]
        if not (length := diagonal.shape[-1]):
            return identity(x)
        # Each column gets the item that it would hold, of which the mask keeps one.
        items = gather(diagonal, (np.arange(columns) - max(self.k, 0)).clip(0, length - 1), axis=-1)
        return where(np.eye(rows, columns, self.k, bool), items[..., None, :], x)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, diagonal: Tensor) -> Gradients:
        return self(dy, zeros_like(diagonal)), MatrixDiagPart(self.k)(dy)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, x = cls.drawn(draw)
        return op, x, TensorSpec(op.diagonal_shape(x.shape), x.dtype)


def _one_diagonal(function: str, k: Any) -> int:
    """TensorFlow's `k` can also be a band of diagonals, the only use of `align`."""
    offsets = static_ints(k, "k")
    refuse_arguments(f"tf.linalg.{function}", k=len(set(offsets)) != 1)
    return offsets[0]


def diag_part(
    input: TensorLike,
    name: str | None = None,
    k: TensorLike = 0,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Diagonal k of each matrix, where 0 is the main one and 1 is just above it."""
    return MatrixDiagPart(_one_diagonal("diag_part", k))(convert_to_tensor(input))


def set_diag(
    input: TensorLike,
    diagonal: TensorLike,
    name: str | None = None,
    k: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """The matrices with diagonal k replaced."""
    op = MatrixSetDiag(_one_diagonal("set_diag", k))
    return op(*convert_alike(op.type, (input, diagonal)))


def diag(
    diagonal: TensorLike,
    name: str | None = None,
    k: TensorLike = 0,
    num_rows: TensorLike = -1,
    num_cols: TensorLike = -1,
    padding_value: TensorLike = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices with the vectors as diagonal k. They are square unless a size is given."""
    values, offset = convert_to_tensor(diagonal), _one_diagonal("diag", k)
    if values.shape.rank == 0:
        raise bad_value("The diagonal must have at least one axis.")
    length = size_along(values, -1)
    rows, columns = static_int(num_rows, "num_rows"), static_int(num_cols, "num_cols")
    matrix = [length + abs(offset)] * 2
    if max(rows, columns) >= 0:
        matrix[0] = length - min(offset, 0) if rows < 0 else rows
        matrix[1] = length + max(offset, 0) if columns < 0 else columns
    is_default = type(padding_value) is int and padding_value == 0
    padding = zero(values.dtype) if is_default else convert_to_tensor(padding_value, values.dtype)
    return MatrixSetDiag(offset)(fill(concat([shape(values)[:-1], matrix], 0), padding), values)


def trace(x: TensorLike, name: str | None = None) -> Tensor:
    """The sum of each matrix's main diagonal."""
    return reduce_sum(diag_part(x), -1)


def band_part(
    input: TensorLike, num_lower: TensorLike, num_upper: TensorLike, name: str | None = None
) -> Tensor:
    """The matrices, zeroed beyond so many diagonals below and above the main one. -1 keeps all."""
    x = convert_to_tensor(input)
    if x.shape.rank is not None and x.shape.rank < 2:
        raise bad_value(f"band_part needs at least two axes, but got the shape {x.shape}.")
    lower, upper = (
        cast(convert_indices("band_part", n), dtypes.int32) for n in (num_lower, num_upper)
    )
    above = range_(size_along(x, -1)) - range_(size_along(x, -2))[:, None]
    in_band = ((lower < 0) | (-above <= lower)) & ((upper < 0) | (above <= upper))
    return where(in_band, x, zero(x.dtype))


def matrix_transpose(a: TensorLike, name: str | None = None, conjugate: bool = False) -> Tensor:
    """The tensor with its last two axes swapped."""
    a = convert_to_tensor(a)
    a.shape.with_rank_at_least(2)
    return move_axis(conjugated(a) if conjugate else a, -1, -2)


def adjoint(matrix: TensorLike, name: str | None = None) -> Tensor:
    """The conjugate of `matrix_transpose`."""
    return matrix_transpose(matrix, conjugate=True)
