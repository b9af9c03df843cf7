"""`tf.linalg`."""

from minitf.core.missing import missing_names
from minitf.ops.arrays.encoding import eye
from minitf.ops.math.contraction import cross, einsum, matvec, tensordot
from minitf.ops.math.decompositions import (
    cholesky,
    cholesky_solve,
    eigh,
    eigvalsh,
    lstsq,
    matrix_rank,
    pinv,
    svd,
)
from minitf.ops.math.diagonals import (
    adjoint,
    band_part,
    diag,
    diag_part,
    matrix_transpose,
    set_diag,
    trace,
)
from minitf.ops.math.matrix_product import matmul
from minitf.ops.math.norms import global_norm, l2_normalize, norm, normalize
from minitf.ops.math.solving import det, inv, logdet, slogdet, solve, triangular_solve

__all__ = [
    "adjoint",
    "band_part",
    "cholesky",
    "cholesky_solve",
    "cross",
    "det",
    "diag",
    "diag_part",
    "eigh",
    "eigvalsh",
    "einsum",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "logdet",
    "lstsq",
    "matmul",
    "matrix_rank",
    "matrix_transpose",
    "matvec",
    "norm",
    "normalize",
    "pinv",
    "set_diag",
    "slogdet",
    "solve",
    "svd",
    "tensordot",
    "trace",
    "triangular_solve",
]
__getattr__ = missing_names(__name__)
