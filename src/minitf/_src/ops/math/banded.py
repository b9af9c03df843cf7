"""Matrices that are given by their diagonals. Solving writes them out in full."""

from collections.abc import Sequence
from typing import Any

from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zeros_like
from minitf._src.ops.arrays.gathering import gather
from minitf._src.ops.arrays.joining import concat, size_along, unstack
from minitf._src.ops.arrays.masking import boolean_mask
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import reshape
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_to_tensor
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.decompositions import eigh
from minitf._src.ops.math.diagonals import diag, diag_part, matrix_transpose
from minitf._src.ops.math.solving import LAPACK_FLOATS, check_square, solve


def tensor_diag(diagonal: TensorLike, name: str | None = None) -> Tensor:
    """A tensor with each axis twice, which has `diagonal[i]` at `[*i, *i]` and zeros elsewhere."""
    x = convert_to_tensor(diagonal)
    if x.shape.rank == 0:
        raise bad_value("The diagonal must have at least one axis.")
    return reshape(diag(reshape(x, [-1])), concat([shape(x), shape(x)], 0))


def tensor_diag_part(input: TensorLike, name: str | None = None) -> Tensor:
    """The inverse of `tensor_diag`."""
    x = convert_to_tensor(input)
    half, sizes = len(x.shape) // 2, shape(x)
    if not half or not x.shape[:half].is_compatible_with(x.shape[half:]):
        raise bad_value(f"The two halves of the shape {x.shape} must be the same.")
    check(sizes[:half] == sizes[half:], ["The two halves of the shape", sizes, "must be the same."])
    count = size_along(x, 0)
    for axis in range(1, half):
        count *= size_along(x, axis)
    return reshape(diag_part(reshape(x, [count, count])), sizes[:half])


def _three_diagonals(diagonals: Any, layout: str) -> Sequence[Tensor]:
    """Those above, on and below the main diagonal, without the padding of the outer two."""
    if layout == "matrix":
        matrix = convert_to_tensor(diagonals)
        check_square(matrix.shape)
        beside = matrix[..., :-1, 1:], matrix, matrix[..., 1:, :-1]
        return [diag_part(each) for each in beside]
    if layout not in ("compact", "sequence"):
        raise ValueError(f"`diagonals_format` is compact, sequence or matrix, not {layout!r}.")
    listed = unstack(diagonals, 3, -2) if layout == "compact" else diagonals
    above, main, below = convert_alike("A tridiagonal matrix", listed)
    count = size_along(main, -1)
    for outer in (above, below):
        spare = convert_to_tensor(count - size_along(outer, -1))
        check((spare == 0) | (spare == 1), ["The diagonals' lengths do not fit one matrix."])
    return above[..., : count - 1], main, below[..., size_along(below, -1) - count + 1 :]


def _written_out(above: Tensor, main: Tensor, below: Tensor) -> Tensor:
    if main.shape[-1] == 1:
        return diag(main)
    return diag(above, k=1) + diag(main) + diag(below, k=-1)


def tridiagonal_matrix(diagonals: Any, layout: str) -> Tensor:
    return _written_out(*_three_diagonals(diagonals, layout))


def tridiagonal_matmul(
    diagonals: Any, rhs: TensorLike, diagonals_format: str = "compact", name: str | None = None
) -> Tensor:
    """The product of a tridiagonal matrix and rhs. The upper diagonal comes first."""
    above, main, below = (each[..., None] for each in _three_diagonals(diagonals, diagonals_format))
    b = convert_to_tensor(rhs, main.dtype)
    fits = convert_to_tensor(size_along(b, -2) == size_along(main, -2))
    check(fits, ["The matrix and `rhs` must have equally many rows."])
    nothing = zeros_like(y := main * b)[..., :1, :]
    from_next = concat([above * b[..., 1:, :], nothing], -2)
    return y + from_next + concat([nothing, below * b[..., :-1, :]], -2)


def tridiagonal_solve(
    diagonals: Any,
    rhs: TensorLike,
    diagonals_format: str = "compact",
    transpose_rhs: bool = False,
    conjugate_rhs: bool = False,
    name: str | None = None,
    partial_pivoting: bool = True,
    perturb_singular: bool = False,
) -> Tensor:
    """`solve` for a tridiagonal matrix, and for vectors too. It always pivots."""
    refuse_arguments("tf.linalg.tridiagonal_solve", perturb_singular=perturb_singular)
    matrix = tridiagonal_matrix(diagonals, diagonals_format)
    matrix, b = convert_alike("TridiagonalSolve", (matrix, rhs), LAPACK_FLOATS)
    if len(b.shape) == len(matrix.shape) - 1:
        return solve(matrix, b[..., None])[..., 0]
    return solve(matrix, matrix_transpose(b) if transpose_rhs else b)


def banded_triangular_solve(
    bands: TensorLike,
    rhs: TensorLike,
    lower: bool = True,
    adjoint: bool = False,
    name: str | None = None,
) -> Tensor:
    """`solve` for a triangular matrix given as rows of diagonals, uppermost first.

    Lower diagonals are padded at their starts, and upper ones at their ends.
    """
    bands, rhs = convert_alike("BandedTriangularSolve", (bands, rhs), LAPACK_FLOATS)
    count, width = size_along(bands, -2), size_along(bands, -1)
    rows = range_(width)[:, None]
    band = rows - range_(width) + (0 if lower else count - 1)  # The one that holds each item.
    is_held = (band >= 0) & (band < count)
    items = reshape(bands, concat([shape(bands)[:-2], [count * width]], 0))
    matrix = where(is_held, gather(items, where(is_held, band, 0) * width + rows, axis=-1), 0)
    return solve(matrix, rhs, adjoint)


def eigh_tridiagonal(
    alpha: TensorLike,
    beta: TensorLike,
    eigvals_only: bool = True,
    select: str = "a",
    select_range: Any = None,
    tol: float | None = None,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    """`eigh` of the matrix with alpha on its diagonal and beta on both sides, to full precision.

    `select` keeps all ("a"), those with indices from low to high ("i"), or values in (low, high].
    """
    main, beside = convert_alike("eigh_tridiagonal", (alpha, beta), LAPACK_FLOATS)
    values, vectors = eigh(_written_out(beside, main, beside))
    if select not in ("a", "i", "v"):
        raise ValueError(f"`select` must be 'a', 'i' or 'v', not {select!r}.")
    if select != "a":
        if select_range is None:
            raise ValueError(f"select={select!r} needs a `select_range`.")
        low, high = select_range
        places = range_(size_along(values, 0))
        kept = (
            (places >= low) & (places <= high)
            if select == "i"
            else (values > low) & (values <= high)
        )
        values, vectors = values[kept], boolean_mask(vectors, kept, 1)
    return values if eigvals_only else (values, vectors)
