"""Each operator is the matrix that it should be, and its methods are NumPy's on that matrix."""

import numpy as np
import pytest
from expressions import table

A, B = np.float32([[4, 1], [2, 3]]), np.float32([[1, 2], [0, -1]])
ZERO = 0 * A
MATRICES = {
    "tf.linalg.LinearOperatorFullMatrix([A, B])": [A, B],
    "tf.linalg.LinearOperatorLowerTriangular(A)": [[4, 0], [2, 3]],
    "tf.linalg.LinearOperatorAdjoint(a)": A.T,
    "tf.linalg.LinearOperatorInversion(a)": [[0.3, -0.1], [-0.2, 0.4]],
    "tf.linalg.LinearOperatorComposition([a, b])": A @ B,
    "tf.linalg.LinearOperatorKronecker([a, b])": np.kron(A, B),
    "tf.linalg.LinearOperatorBlockDiag([a, b])": np.block([[A, ZERO], [ZERO, B]]),
    "tf.linalg.LinearOperatorBlockLowerTriangular([[a], [b, a]])": np.block([[A, ZERO], [B, A]]),
    "tf.linalg.LinearOperatorLowRankUpdate(a, B[:, 1:], [2.0])": [[12, -3], [-2, 5]],
    "tf.linalg.LinearOperatorDiag(A)": [[[4, 0], [0, 1]], [[2, 0], [0, 3]]],
    "tf.linalg.LinearOperatorIdentity(2, [3])": [np.eye(2)] * 3,
    "tf.linalg.LinearOperatorScaledIdentity(2, [2.0, 3.0])": [2 * np.eye(2), 3 * np.eye(2)],
    "tf.linalg.LinearOperatorHouseholder([1.0, 2.0])": [[0.6, -0.8], [-0.8, -0.6]],
    "tf.linalg.LinearOperatorPermutation([2, 0, 1])": [[0, 0, 1], [1, 0, 0], [0, 1, 0]],
    "tf.linalg.LinearOperatorTridiag([[1.0, 9], [4, 3], [9, 2]])": A,
    "tf.linalg.LinearOperatorToeplitz([1.0, 2, 3], [1.0, 4, 9])": [[1, 4, 9], [2, 1, 4], [3, 2, 1]],
    "tf.linalg.LinearOperatorCirculant(np.complex64([4, 1 + 1j, 2, 1 - 1j]), tf.float32)": [
        np.roll([2, 1, 1, 0], shift) for shift in range(4)
    ],
    "tf.linalg.LinearOperatorCirculant2D([[6.0, 2.0]], tf.float32)": [[4, 2], [2, 4]],
    "tf.linalg.LinearOperatorCirculant3D(A[None] * 4, tf.float32)": [
        [10, 2, 0, 4],
        [2, 10, 4, 0],
        [0, 4, 10, 2],
        [4, 0, 2, 10],
    ],
    "a.matmul(b, adjoint_arg=True)": A @ B.T,
    "a.solve(b)": np.linalg.solve(A, B),
    "b.H.inverse()": np.linalg.inv(B.T),
}


def close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)


@table(MATRICES)
def test_an_operator_acts_as_its_matrix(tf, expression, expected):
    a, b = (tf.linalg.LinearOperatorFullMatrix(x, is_non_singular=True) for x in (A, B))
    names = {"tf": tf, "np": np, "a": a, "b": b, "A": A, "B": B}
    operator, matrix = eval(expression, names), np.float32(expected)
    x = np.arange(matrix.size, dtype=np.float32).reshape(matrix.shape)
    assert operator.shape == matrix.shape == tuple(operator.shape_tensor())
    close(operator.to_dense(), matrix)
    close(operator.matmul(x, adjoint=True), matrix.swapaxes(-1, -2) @ x)
    close(operator.matvec(x[..., 0]), (matrix @ x)[..., 0])
    close(operator.solve(x), np.linalg.solve(matrix, x))
    close(operator.determinant(), np.linalg.det(matrix))
    close(operator.trace(), np.trace(matrix, 0, -2, -1))
    close(tf.function(lambda: operator.add_to_tensor(x))(), matrix + x)


def test_an_operator_follows_its_variable(tf):
    scale = tf.Variable([4.0, 9.0])
    operator = tf.linalg.LinearOperatorDiag(scale, is_positive_definite=True)
    close(operator.cholesky().diag_part(), [2, 3])
    scale.assign([1.0, 2.0])
    with tf.GradientTape() as tape:
        loss = operator.log_abs_determinant()
    close(tape.gradient(loss, operator.trainable_variables), [[1, 0.5]])
    close([operator.cond(), *operator.eigvals()], [2, 1, 2])


def test_a_subclass_needs_only_a_shape_and_a_product(tf):
    class Flip(tf.linalg.LinearOperator):
        def _shape(self):
            return tf.TensorShape([2, 2])

        def _matmul(self, x, adjoint=False, adjoint_arg=False):
            return x[::-1]

    assert Flip(tf.float32).is_square
    close(Flip(tf.float32).solvevec([1.0, 2.0]), [2, 1])


def test_false_claims_are_refused(tf):
    zeros, full = tf.linalg.LinearOperatorZeros(2), tf.linalg.LinearOperatorFullMatrix(A)
    close(zeros.to_dense(), ZERO)
    full.assert_non_singular()
    for claim in (
        zeros.assert_non_singular,
        zeros.assert_positive_definite,
        full.assert_self_adjoint,
    ):
        with pytest.raises(tf.errors.InvalidArgumentError):
            claim()
    with pytest.raises(ValueError):
        full.cholesky()
    with pytest.raises(ValueError):
        tf.linalg.LinearOperatorFullMatrix(A, is_positive_definite=True, is_non_singular=False)
