"""`tf.linalg`."""

from minitf._src.core.namespaces import publish
from minitf._src.functions.linear.base import (
    LinearOperator as LinearOperator,
    LinearOperatorAdjoint as LinearOperatorAdjoint,
    LinearOperatorComposition as LinearOperatorComposition,
    LinearOperatorFullMatrix as LinearOperatorFullMatrix,
    LinearOperatorInversion as LinearOperatorInversion,
    LinearOperatorLowerTriangular as LinearOperatorLowerTriangular,
)
from minitf._src.functions.linear.combined import (
    LinearOperatorBlockDiag as LinearOperatorBlockDiag,
    LinearOperatorBlockLowerTriangular as LinearOperatorBlockLowerTriangular,
    LinearOperatorKronecker as LinearOperatorKronecker,
    LinearOperatorLowRankUpdate as LinearOperatorLowRankUpdate,
)
from minitf._src.functions.linear.structured import (
    LinearOperatorCirculant as LinearOperatorCirculant,
    LinearOperatorCirculant2D as LinearOperatorCirculant2D,
    LinearOperatorCirculant3D as LinearOperatorCirculant3D,
    LinearOperatorDiag as LinearOperatorDiag,
    LinearOperatorHouseholder as LinearOperatorHouseholder,
    LinearOperatorIdentity as LinearOperatorIdentity,
    LinearOperatorPermutation as LinearOperatorPermutation,
    LinearOperatorScaledIdentity as LinearOperatorScaledIdentity,
    LinearOperatorToeplitz as LinearOperatorToeplitz,
    LinearOperatorTridiag as LinearOperatorTridiag,
    LinearOperatorZeros as LinearOperatorZeros,
)
from minitf._src.ops.arrays.encoding import eye as eye
from minitf._src.ops.math.banded import (
    banded_triangular_solve as banded_triangular_solve,
    eigh_tridiagonal as eigh_tridiagonal,
    tensor_diag as tensor_diag,
    tensor_diag_part as tensor_diag_part,
    tridiagonal_matmul as tridiagonal_matmul,
    tridiagonal_solve as tridiagonal_solve,
)
from minitf._src.ops.math.contraction import (
    cross as cross,
    einsum as einsum,
    matvec as matvec,
    tensordot as tensordot,
)
from minitf._src.ops.math.decompositions import (
    cholesky as cholesky,
    cholesky_solve as cholesky_solve,
    eigh as eigh,
    eigvalsh as eigvalsh,
    lstsq as lstsq,
    matrix_rank as matrix_rank,
    pinv as pinv,
    svd as svd,
)
from minitf._src.ops.math.diagonals import (
    adjoint as adjoint,
    band_part as band_part,
    diag as diag,
    diag_part as diag_part,
    matrix_transpose as matrix_transpose,
    set_diag as set_diag,
    trace as trace,
)
from minitf._src.ops.math.factors import (
    lu as lu,
    lu_matrix_inverse as lu_matrix_inverse,
    lu_reconstruct as lu_reconstruct,
    lu_solve as lu_solve,
    qr as qr,
)
from minitf._src.ops.math.matrix_functions import (
    eig as eig,
    eigvals as eigvals,
    expm as expm,
    logm as logm,
    sqrtm as sqrtm,
)
from minitf._src.ops.math.matrix_product import matmul as matmul
from minitf._src.ops.math.norms import (
    global_norm as global_norm,
    l2_normalize as l2_normalize,
    norm as norm,
    normalize as normalize,
)
from minitf._src.ops.math.solving import (
    det as det,
    inv as inv,
    logdet as logdet,
    slogdet as slogdet,
    solve as solve,
    triangular_solve as triangular_solve,
)

publish(globals())
