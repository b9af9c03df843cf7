"""The matrix product."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.core.shapes import TensorShape, broadcast_shapes
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.batching import aligned
from minitf._src.ops.broadcasting import unbroadcast
from minitf._src.ops.conversion import TensorLike, convert_alike
from minitf._src.ops.dispatch import composite_dispatch
from minitf._src.ops.elementwise import apply_accepted, conjugated

_ON_ONE_THREAD = 2**18  # Multiplications, above which BLAS starts threads of its own.
_LEAST_BAND, _MOST_BANDS = 8, 256


def _product(a: Array, b: Array) -> Array:
    """A tall matrix goes in bands. BLAS's threads would only spin, on cores that rows need."""
    (rows, inner), columns = a.shape[-2:], b.shape[-1]
    band = _ON_ONE_THREAD // max(inner * columns, 1)
    if not (_LEAST_BAND <= band < rows <= band * _MOST_BANDS and a.flags.c_contiguous):
        return np.matmul(a, b)
    stack, count = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), rows // band
    y, end = np.empty((*stack, rows, columns), a.dtype), count * band
    bands, results = (
        x[..., :end, :].reshape(*x.shape[:-2], count, band, x.shape[-1]) for x in (a, y)
    )
    np.matmul(bands, b[..., np.newaxis, :, :], out=results)
    np.matmul(a[..., end:, :], b, out=y[..., end:, :])
    return y


@dataclass(frozen=True)
class MatMul(Op):
    """Multiplies the matrices in the last two axes. The axes before them broadcast."""

    transpose_a: bool = False
    transpose_b: bool = False
    can_raise = False
    allocates = True

    def kernel(self, a: Array, b: Array) -> Array:
        self._matrix_shape(a.shape, b.shape)
        # How a product rounds depends on the layout, and on whether both operands are one array.
        a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
        if self.transpose_a != self.transpose_b and np.may_share_memory(a, b):
            b = b.copy()
        return _product(a.mT if self.transpose_a else a, b.mT if self.transpose_b else b)

    def _matrix_shape(self, a: Any, b: Any) -> list[int | None]:
        if len(a) < 2 or len(b) < 2:
            raise ValueError(
                f"Both operands need at least two axes, but their shapes are {a} and {b}. "
                "For a vector, use tf.linalg.matvec or tf.tensordot."
            )
        rows, inner = (a[-1], a[-2]) if self.transpose_a else (a[-2], a[-1])
        other, columns = (b[-1], b[-2]) if self.transpose_b else (b[-2], b[-1])
        if inner != other and inner is not None and other is not None:
            raise ValueError(f"Cannot multiply the shapes {a} and {b}: {inner} is not {other}.")
        return [rows, columns]

    def infer(self, a: Tensor, b: Tensor) -> TensorSpec:
        if a.shape.rank is None or b.shape.rank is None:
            return TensorSpec(None, a.dtype)
        matrix = TensorShape(self._matrix_shape(a.shape, b.shape))
        return TensorSpec(broadcast_shapes(a.shape[:-2], b.shape[:-2]) + matrix, a.dtype)

    def batch(self, batched: Batched, a: Tensor, b: Tensor) -> Any:
        if len(a.shape) - batched[0] < 2 or len(b.shape) - batched[1] < 2:
            return NotImplemented
        # One product for each row. Folding the rows into one matrix would round differently.
        return self(*aligned(batched, (a, b)))

    def gradient(self, dy: Tensor, y: Tensor, a: Tensor, b: Tensor) -> Gradients:
        a, b = conjugated(a), conjugated(b)
        flip_a, flip_b = self.transpose_a, self.transpose_b
        da = MatMul(flip_b, True)(b, dy) if flip_a else MatMul(False, not flip_b)(dy, b)
        db = MatMul(True, flip_a)(dy, a) if flip_b else MatMul(not flip_a, False)(a, dy)
        return unbroadcast(da, a), unbroadcast(db, b)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, dtype = cls(draw.flag(), draw.flag()), draw.choice(dtypes.NUMBERS[:5] + dtypes.COMPLEX)
        stack, (rows, inner, columns) = draw.shape(0, 2), draw.shape(3, 3)
        a = [inner, rows] if op.transpose_a else [rows, inner]
        b = [columns, inner] if op.transpose_b else [inner, columns]
        return op, *(TensorSpec(draw.broadcastable(stack) + shape, dtype) for shape in (a, b))


@composite_dispatch
def matmul(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: DTypeLike | None = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of the matrices in the last two axes. The other axes broadcast.

    Args:
        a: Matrices of shape `[..., n, k]`.
        b: Matrices of shape `[..., k, m]`, with the same dtype.
        transpose_a: Whether to transpose `a` first.
        transpose_b: Whether to transpose `b` first.
        adjoint_a: Whether to transpose and conjugate `a` first.
        adjoint_b: Whether to transpose and conjugate `b` first.
        a_is_sparse: Has no effect.
        b_is_sparse: Has no effect.
        output_type: If given, it must be the operands' dtype.
        grad_a: Has no effect.
        grad_b: Has no effect.
        name: Has no effect.

    >>> tf.matmul([[1, 2]], [[3], [4]]).numpy().tolist()
    [[11]]
    """
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("An operand can be transposed or adjoint, but not both.")
    a, b = convert_alike("MatMul", (a, b))
    if a.shape.rank in (0, 1) or b.shape.rank in (0, 1):
        MatMul().infer(a, b)  # A vector is a ValueError in eager code too.
    if output_type is not None:
        refuse_arguments("tf.matmul", output_type=as_dtype(output_type) is not a.dtype)
    op = MatMul(bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b))
    a, b = conjugated(a) if adjoint_a else a, conjugated(b) if adjoint_b else b
    return apply_accepted(op, dtypes.SUMMABLE, a, b)
