"""`tf.linalg`."""

from minitf.core.missing import missing_names
from minitf.ops.arrays.encoding import eye as eye
from minitf.ops.math.contraction import (
    cross as cross,
    einsum as einsum,
    matvec as matvec,
    tensordot as tensordot,
)
from minitf.ops.math.decompositions import (
    cholesky as cholesky,
    cholesky_solve as cholesky_solve,
    eigh as eigh,
    eigvalsh as eigvalsh,
    logdet as logdet,
    lstsq as lstsq,
    matrix_rank as matrix_rank,
    pinv as pinv,
    svd as svd,
)
from minitf.ops.math.diagonals import (
    adjoint as adjoint,
    band_part as band_part,
    diag as diag,
    diag_part as diag_part,
    matrix_transpose as matrix_transpose,
    set_diag as set_diag,
    trace as trace,
)
from minitf.ops.math.matrix_product import matmul as matmul
from minitf.ops.math.norms import (
    global_norm as global_norm,
    l2_normalize as l2_normalize,
    norm as norm,
    normalize as normalize,
)
from minitf.ops.math.solving import (
    det as det,
    inv as inv,
    slogdet as slogdet,
    solve as solve,
    triangular_solve as triangular_solve,
)

__getattr__ = missing_names(__name__)
