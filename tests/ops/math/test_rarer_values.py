"""Special functions, matrix factors and rarer names. The expected values are TensorFlow's."""

import re
import time

import numpy as np
import pytest
from expressions import assert_close, check_error, check_value, compiled, f32, i32, inf, nan, table

VALUES = {
    "tf.math.bessel_i0(vector)": f32([4.88079, 1.26607, 1, 2.27959, 2.27959]),
    "tf.math.bessel_i1(vector)": f32([3.95337, -0.565159, 0, 1.59064, 1.59064]),
    "tf.math.bessel_i0e(vector * 9)": f32([0.0771396, 0.13496, 1, 0.0947063, 0.0947063]),
    "tf.math.bessel_i1e(vector * 9)": f32([0.0756974, -0.127225, 0, 0.0920368, 0.0920368]),
    "tf.math.igamma(positive, vector)": f32([0.985694, nan, 0, 0.323324, 0.982714]),
    "tf.math.igammac(positive * 20, 30.0)": f32([7.12176e-06, 0.0218735, 0.953747, 0.999999, 0]),
    "tf.math.betainc(positive, positive * 3, positive / 3)": f32(
        [0.504975, 0.703704, 0.993141, 1, 0.485803]
    ),
    "tf.math.zeta(positive + 0.5, positive)": f32([inf, 2.61238, 0.341487, 0.0383455, nan]),
    "tf.math.zeta(2.0, vector - 0.5)": f32([0.490358, 9.37925, 8.9348, 0.934802, 0.934802]),
    "tf.math.polygamma(tf.abs(vector), positive)": f32(
        [97.4091, 1.64493, 0.422784, -0.154114, -129.328]
    ),
    "tf.math.cumulative_logsumexp(vector * 100)": f32([300, 300, 300, 300, 300]),
    "tf.math.cumulative_logsumexp(matrix, 1, True, True)": f32(
        [[0.126928, 0, -inf], [4.00005, -6, -inf]]
    ),
    "tf.math.nextafter(positive, 1.0) > positive": np.array([True, False, False, False, True]),
    "tf.math.accumulate_n([ints, ints], [5], tf.int32)": i32([14, -14, 0, 6, 6]),
    "tf.nn.approx_max_k(positive, 2)": [f32([3, 2]), i32([3, 2])],
    "tf.linalg.tensor_diag(order)": i32([[2, 0, 0], [0, 0, 0], [0, 0, 1]]),
    "tf.linalg.tensor_diag_part(tf.reshape(cube[:, :2], [2, 2, 2, 2]))": f32([[0, 5], [14, 19]]),
    "tf.linalg.qr(matrix)": [
        f32([[-0.242536, -0.970143], [-0.970143, 0.242536]]),
        f32([[-4.12311, -3.3955, 5.82086], [0, 2.91043, -1.45521]]),
    ],
    "tf.linalg.qr(tf.transpose(matrix), full_matrices=True)": [
        f32(
            [
                [-0.447214, -0.596285, 0.666667],
                [0.894427, -0.298142, 0.333333],
                [0, 0.745356, 0.666667],
            ]
        ),
        f32([[-2.23607, 1.78885], [0, -8.04984], [0, 0]]),
    ],
    "tf.linalg.lu(definite[::-1])": [
        f32([[4, 1, 0.5], [0.25, 2.75, -0.125], [0.125, -0.0454545, 1.93182]]),
        i32([2, 1, 0]),
    ],
    "tf.linalg.lu_reconstruct(definite, order)": f32([[4, 4, 0.5], [2, 0.5, 2.25], [4, 1, 0.5]]),
    "tf.linalg.lu_solve(definite, order, definite[:, :1])": f32([[-0.213542], [1.16667], [0.375]]),
    "tf.linalg.lu_matrix_inverse(definite, order)": f32(
        [[-0.0833333, -0.0625, 0.364583], [0.333333, 0, -0.333333], [0, 0.5, -0.25]]
    ),
    "tf.linalg.expm(matrix[:, :2])": f32([[-14.1253, -6.87892], [13.7578, -3.80694]]),
    "tf.linalg.sqrtm(definite)": f32(
        [
            [1.97585, 0.271793, 0.148879],
            [0.271793, 1.71054, -0.0129827],
            [0.148879, -0.0129825, 1.4063],
        ]
    ),
    "tf.matrix_square_root(matrix[:, :2])": f32([[1.29255, -0.579085], [1.15817, 2.16118]]),
    "tf.sort(tf.abs(tf.linalg.eigvals(definite)))": f32([1.81386, 2.5, 4.68614]),
    "tf.abs(tf.eigvals(matrix[:, :2]))": f32([3.4641, 3.4641]),
    "tf.sort(tf.abs(tf.linalg.eig(definite)[1][0]))": f32([0.33471, 0.408248, 0.849295]),
    "tf.math.real(tf.eig(matrix[:, :2])[0])": f32([2.5, 2.5]),
    "tf.linalg.eigh_tridiagonal(vector, positive[1:])": f32(
        [-3.42506, -0.252687, 1.99313, 3.19777, 4.48685]
    ),
    "tf.linalg.eigh_tridiagonal(vector, positive[1:], select='i', select_range=(1, 2))": f32(
        [-0.252687, 1.99313]
    ),
    "tf.linalg.eigh_tridiagonal(vector, positive[1:], select='v', select_range=(0.0, 3.0))": f32(
        [1.99313]
    ),
    "tf.linalg.tridiagonal_matmul(definite, definite[:, :2])": f32([[8, 13], [3.5, 9], [2, 6]]),
    "tf.linalg.tridiagonal_matmul(definite, definite[:, :1], 'matrix')": f32([[17], [7], [1]]),
    "tf.linalg.tridiagonal_solve(definite + 1, vector[:3])": f32([0.111111, 0.555556, -1.66667]),
    "tf.linalg.tridiagonal_solve((vector[1:], positive, vector[:4]), "
    "vector[:, None], 'sequence')": f32(
        [[0.571429], [-2.71429], [-2.43407], [1.07692], [-0.615385]]
    ),
    "tf.linalg.banded_triangular_solve(definite[:2], definite[:, :1])": f32([[1], [-2], [1]]),
    "tf.linalg.banded_triangular_solve(definite[:2] + 1, definite[:, :1], lower=False)": f32(
        [[2], [0], [0.5]]
    ),
    "tf.space_to_batch(matrix, [2], [[1, 0]])": f32([[0, -2], [0, 4], [1, 0], [4, -6]]),
    "tf.nn.space_to_batch(cube[:1, :, :1], [3], [[0, 0]])": f32([[[0]], [[4]], [[8]]]),
    "tf.space_to_batch_nd(cube[:1], [2, 2], [[0, 1], [0, 0]])": f32(
        [[[0, 2], [8, 10]], [[1, 3], [9, 11]], [[4, 6], [0, 0]], [[5, 7], [0, 0]]]
    ),
    "tf.batch_to_space(tf.reshape(cube, [4, 2, 3]), [2, 2], [[1, 0], [0, 2]])": f32(
        [[[12, 18, 13, 19], [3, 9, 4, 10], [15, 21, 16, 22]]]
    ),
    "tf.required_space_to_batch_paddings(order + 3, [2, 2, 3], [[1, 0], [0, 0], [0, 1]])": [
        i32([[1, 0], [0, 1], [0, 2]]),
        i32([[0, 0], [0, 1], [0, 1]]),
    ],
    "tf.math.real(tf.linalg.logm(tf.complex(matrix[:, :2], 0.0)))": f32(
        [[0.764189, -0.637686], [1.275372, 1.720718]]
    ),
    "tf.math.imag(tf.linalg.logm(tf.complex(-definite[1:, 1:], 0.0)))": f32(np.eye(2) * np.pi),
    "tf.conv(cube[:1, :, :, None], tf.ones([3, 2, 1, 1]), [1, 1, 2, 1], 'VALID')": f32(
        [[[[27], [39]]]]
    ),
    "tf.fingerprint(words[:1])": np.uint8([[227, 117, 223, 182, 101, 66, 69, 179]]),
    "tf.fingerprint(tf.stack([[words[0], 'bc']]))": np.uint8(
        [[85, 27, 103, 37, 147, 177, 144, 87]]
    ),
    "tf.fingerprint(pairs[1:])": np.uint8([[76, 18, 253, 133, 168, 204, 240, 10]]),
    "tf.guarantee_const(order)": i32([2, 0, 1]),
    "tf.tuple([order, scalar])": [i32([2, 0, 1]), f32(1.5)],
    "tf.function(lambda x: tf.parallel_stack([x, x]), autograph=False)"
    "(tf.ensure_shape(order, [3]))": i32([[2, 0, 1], [2, 0, 1]]),
    "tf.nn.sufficient_statistics(matrix, [1], scalar)": [
        f32(3),
        f32([-5.5, -2.5]),
        f32([14.75, 68.75]),
        f32(1.5),
    ],
    "tf.nn.normalize_moments(scalar, vector, positive, scalar)": [
        f32([3.5, 0.833333, 1.5, 2.83333, 2.83333]),
        f32([-3.66667, 0.222222, 1.33333, 0.222222, -1.61111]),
    ],
    "tf.nn.batch_norm_with_global_normalization("
    "vector, scalar, positive, 1.0, 2.0, 0.1, True)": f32(
        [4.87298, -3.76731, -1.0702, 1.56796, 2.69031]
    ),
    "tf.nn.local_response_normalization(cube[None, :1, :2], 1, 2.0, 0.5, 0.75)": f32(
        [[[[0, 0.323661, 0.3849, 0.602639], [0.387189, 0.311443, 0.289231, 0.406282]]]]
    ),
    "tf.nn.lrn(matrix[None, None])": f32(
        [[[[0.408248, -0.816497, 0], [0.481543, 0.481543, -0.722315]]]]
    ),
    "tf.nn.scale_regularization_loss(vector)": f32(6),
    "tf.zeros_initializer()([2], tf.int32) + two": i32([2, 2]),
    "tf.ones_initializer()([2]) * scalar": f32([1.5, 1.5]),
    "tf.constant_initializer([1, 2, 3, 4])([2, 2], tf.float32) * scalar": f32([[1.5, 3], [4.5, 6]]),
}


@table(VALUES)
def test_values(tf, expression, expected):
    if tf.__name__ == "tensorflow" and re.search("eigh_tri|'sequence'|parallel_", expression):
        function, inputs = compiled(tf, expression)  # It cannot run these in a map of any sizes.
        assert_close(function(*inputs), expected)
    else:
        check_value(tf, expression, expected)


def test_random_initializers_keep_to_their_distributions(tf):
    normal = tf.random_normal_initializer(3.0, 0.5, seed=1)
    draws = normal.from_config(normal.get_config())([4000]).numpy()
    np.testing.assert_allclose([draws.mean(), draws.std()], [3, 0.5], atol=0.05)
    assert set(tf.random_uniform_initializer(2, 5)([300], tf.int32).numpy()) == {2, 3, 4}


def test_a_timestamp_is_taken_at_each_call(tf):
    now = tf.function(tf.timestamp)
    now()
    assert time.time() - 1e-3 <= now().numpy() <= time.time() + 1e-3


def test_settings_and_scopes_are_remembered(tf):
    tf.debugging.disable_traceback_filtering()
    assert not tf.debugging.is_traceback_filtering_enabled()
    tf.debugging.enable_traceback_filtering()
    tf.debugging.set_log_device_placement(False)
    assert tf.debugging.is_traceback_filtering_enabled()
    assert not tf.debugging.get_log_device_placement()
    with tf.name_scope("a"), tf.name_scope("b"):
        assert tf.get_current_name_scope() == "a/b"


def test_a_spec_describes_a_tensor_array(tf):
    items = tf.TensorArray(tf.int32, 1, element_shape=[2]).write(0, [1, 2])
    assert tf.TensorArraySpec(dtype=tf.int32).is_compatible_with(items)
    assert not tf.TensorArraySpec([3], tf.int32).is_compatible_with(items)


def test_checks_of_dtypes_and_collections(tf):
    assert tf.debugging.assert_same_float_dtype([tf.ones(1, tf.float64), None]) == tf.float64
    with pytest.raises(ValueError):
        tf.debugging.assert_same_float_dtype([tf.ones(1)], tf.float64)
    tf.debugging.assert_proper_iterable([tf.ones(1)])
    with pytest.raises(TypeError):
        tf.debugging.assert_proper_iterable(tf.ones(1))


ERRORS = {
    "tf.linalg.eigh_tridiagonal(vector, vector[1:], select='i')": ValueError,
    "tf.dynamic_stitch([[0, 1], [2, 3]], [matrix, tf.ones([6, 1])])": "InvalidArgumentError",
    "tf.function(lambda: tf.range(0.0, np.inf), autograph=False)()": ValueError,
    "tf.constant([1, 2], shape=[-1])": ValueError,
    "tf.random.fixed_unigram_candidate_sampler([[0]], 1, 1, False, 1, '', 1, -1, 1, 0, [1, 2])": (
        "InvalidArgumentError"
    ),
    "tf.linalg.lu(definite * 0)": "InvalidArgumentError",
    "tf.linalg.tensor_diag_part(matrix)": "InvalidArgumentError",
    "tf.space_to_batch(matrix, [2], [[0, 0]])": "InvalidArgumentError",
    "tf.batch_to_space(matrix, [3], [[0, 0]])": "InvalidArgumentError",
    "tf.batch_to_space(matrix, [2], [[4, 3]])": "InvalidArgumentError",
}


@table(ERRORS)
def test_errors(tf, expression, expected):
    check_error(tf, expression, expected)
