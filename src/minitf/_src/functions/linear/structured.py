"""Operators whose matrices follow from a few numbers."""

from typing import Any, ClassVar

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType
from minitf._src.functions.linear.base import Hint, LinearOperator, held
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, eye, gather, one_hot, reshape, shape, zeros_like
from minitf._src.ops.arrays.coordinates import unravel_index
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.math import diagonals
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.banded import tridiagonal_matrix
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.matrix_product import matmul
from minitf._src.ops.math.reductions import reduce_prod, reduce_sum
from minitf._src.ops.math.scans import cumprod
from minitf._src.ops.signal.fourier import ifft, ifft2d, ifft3d


class _Symmetric(LinearOperator):
    def __init__(self, dtype: DType, *hints: Any, **named: Any) -> None:
        named.pop("assert_proper_shapes", None)  # Shapes are always checked.
        super().__init__(dtype, None, *hints, **named)
        if self.is_self_adjoint is None and not self.dtype.is_complex:
            self.is_self_adjoint = True


class _MultipleOfIdentity(LinearOperator):
    def add_to_tensor(  # type: ignore[override]
        self, mat: Any = None, name: str | None = None, *, x: Any = None
    ) -> Tensor:
        """The matrix plus another, which goes by either name."""
        return super().add_to_tensor(x if mat is None else mat)


class LinearOperatorDiag(_Symmetric):
    """The given diagonal, with zeros elsewhere."""

    def __init__(self, diag: TensorLike, *hints: Any, **named: Any) -> None:
        self.diag = held(diag)
        self.diag.shape.with_rank_at_least(1)
        super().__init__(self.diag.dtype, *hints, **named)

    def _to_dense(self) -> Tensor:
        return diagonals.diag(self.diag)


class LinearOperatorIdentity(_MultipleOfIdentity, _Symmetric):
    """The identity matrix, or a stack of them."""

    def __init__(
        self,
        num_rows: TensorLike,
        batch_shape: TensorLike | None = None,
        dtype: DType | None = None,
        is_non_singular: Hint = True,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = True,
        **named: Any,
    ) -> None:
        hints = is_non_singular, is_self_adjoint, is_positive_definite
        super().__init__(dtype or dtypes.float32, *hints, **named)
        self._sizes = num_rows, None, batch_shape

    def _to_dense(self) -> Tensor:
        return eye(*self._sizes, self.dtype)


class LinearOperatorZeros(_MultipleOfIdentity):
    """A matrix of zeros, or a stack of them."""

    def __init__(
        self,
        num_rows: TensorLike,
        num_columns: TensorLike | None = None,
        batch_shape: TensorLike | None = None,
        dtype: DType | None = None,
        is_non_singular: Hint = False,
        is_self_adjoint: Hint = True,
        is_positive_definite: Hint = False,
        **named: Any,
    ) -> None:
        named.pop("assert_proper_shapes", None)
        hints = is_non_singular, is_self_adjoint, is_positive_definite
        super().__init__(dtype or dtypes.float32, None, *hints, **named)
        self._sizes = num_rows, num_columns, batch_shape

    def _to_dense(self) -> Tensor:
        return zeros_like(eye(*self._sizes, self.dtype))


class LinearOperatorScaledIdentity(_MultipleOfIdentity, _Symmetric):
    """The identity matrix times each multiplier."""

    def __init__(
        self, num_rows: TensorLike, multiplier: TensorLike, *hints: Any, **named: Any
    ) -> None:
        self._rows, self.multiplier = num_rows, held(multiplier)
        super().__init__(self.multiplier.dtype, *hints, **named)

    def _to_dense(self) -> Tensor:
        return self.multiplier[..., None, None] * eye(self._rows, dtype=self.dtype)


class LinearOperatorHouseholder(_Symmetric):
    """The reflection in the plane that is at right angles to the vector."""

    def __init__(self, reflection_axis: TensorLike, *hints: Any, **named: Any) -> None:
        self.reflection_axis = held(reflection_axis)
        super().__init__(self.reflection_axis.dtype, *hints, **named)

    def _to_dense(self) -> Tensor:
        v = self.reflection_axis[..., None]
        along = matmul(v, v, adjoint_b=True) / matmul(v, v, adjoint_a=True)
        return eye(size_along(v, -2), dtype=self.dtype) - 2 * along


class LinearOperatorPermutation(LinearOperator):
    """Moves row `perm[i]` of what it multiplies to place i."""

    def __init__(
        self, perm: TensorLike, dtype: DType = dtypes.float32, *hints: Any, **named: Any
    ) -> None:
        self.perm = held(perm)
        super().__init__(dtype, None, *hints, **named)

    def _to_dense(self) -> Tensor:
        matrix = one_hot(self.perm, size_along(self.perm[...], -1), dtype=dtypes.int32)
        check(reduce_sum(matrix, -2) == 1, ["`perm` is not a permutation:", self.perm])
        return cast(matrix, self.dtype)


class LinearOperatorTridiag(LinearOperator):
    """Three diagonals, given as for `tridiagonal_matmul`."""

    def __init__(
        self, diagonals: Any, diagonals_format: str = "compact", *hints: Any, **named: Any
    ) -> None:
        is_listed = diagonals_format == "sequence"
        self.diagonals = list(map(held, diagonals)) if is_listed else held(diagonals)
        self.diagonals_format = diagonals_format
        super().__init__(self._to_dense().dtype, None, *hints, **named)

    def _to_dense(self) -> Tensor:
        return tridiagonal_matrix(self.diagonals, self.diagonals_format)


class LinearOperatorToeplitz(LinearOperator):
    """The matrix with this first column and first row, and one value along each diagonal."""

    def __init__(self, col: TensorLike, row: TensorLike, *hints: Any, **named: Any) -> None:
        self.col = held(col)
        self.row = held(row, self.col.dtype)
        self.col.shape[-1:].assert_is_compatible_with(self.row.shape[-1:])
        super().__init__(self.col.dtype, None, *hints, **named)

    def _to_dense(self) -> Tensor:
        places = range_(shape(self.col)[-1])
        below = places[:, None] - places
        distances = where(below >= 0, below, 0 - below)
        lower, upper = (gather(x, distances, axis=-1) for x in (self.col, self.row))
        return where(below >= 0, lower, upper)


class LinearOperatorCirculant(LinearOperator):
    """Circular convolution with the kernel whose Fourier transform is the spectrum."""

    block_depth: ClassVar[int] = 1

    def __init__(
        self,
        spectrum: TensorLike,
        input_output_dtype: DType = dtypes.complex64,
        *hints: Any,
        **named: Any,
    ) -> None:
        self.spectrum = held(spectrum)
        self.spectrum.shape.with_rank_at_least(self.block_depth)
        super().__init__(input_output_dtype, None, *hints, **named)

    def convolution_kernel(self, name: str | None = None) -> Tensor:
        """The inverse Fourier transform of the spectrum."""
        is_wide = self.dtype in (dtypes.float64, dtypes.complex128)
        spectrum = cast(self.spectrum, dtypes.complex128 if is_wide else dtypes.complex64)
        return cast((ifft, ifft2d, ifft3d)[self.block_depth - 1](spectrum), self.dtype)

    def _to_dense(self) -> Tensor:
        kernel = self.convolution_kernel()
        stack, grid = shape(kernel)[: -self.block_depth], shape(kernel)[-self.block_depth :]
        count = reduce_prod(grid)
        places = unravel_index(range_(count), grid)
        shifts = (places[:, :, None] - places[:, None]) % grid[:, None, None]
        sources = reduce_sum(shifts * cumprod(grid, 0, True, True)[:, None, None], 0)
        return gather(reshape(kernel, concat([stack, [count]], 0)), sources, axis=-1)


class LinearOperatorCirculant2D(LinearOperatorCirculant):
    """`LinearOperatorCirculant` over a grid of two axes, which the vectors flatten."""

    block_depth = 2


class LinearOperatorCirculant3D(LinearOperatorCirculant):
    """`LinearOperatorCirculant` over a grid of three axes, which the vectors flatten."""

    block_depth = 3
