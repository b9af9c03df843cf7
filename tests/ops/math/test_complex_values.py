"""Where complex numbers need more than the formula for real ones."""

import numpy as np
import pytest

Z = np.array([[1 + 2j, 3 - 1j], [2j, 1]], np.complex64)


def test_distances_use_magnitudes(tf):
    z, ones = tf.constant(Z), tf.ones([2, 2], tf.complex64)
    assert tf.math.squared_difference(z, 2 * z).numpy().tolist() == [[5, 10], [4, 1]]
    assert tf.math.reduce_euclidean_norm(z).numpy() == pytest.approx(20**0.5)
    assert tf.nn.weighted_moments(z, [0, 1], ones)[1].numpy() == pytest.approx(Z.var())
    assert tf.nn.sufficient_statistics(z, [0], z[0, 0])[2].numpy().tolist() == [1, 17]


@pytest.mark.beyond
def test_so_do_the_statistics_that_tensorflow_refuses(tf):
    assert tf.nn.moments(Z, [0, 1])[1].numpy() == pytest.approx(Z.var())
    assert tf.linalg.global_norm([Z]).numpy() == pytest.approx(20**0.5)


def test_the_adjoint_of_a_ragged_matrix_is_conjugated(tf):
    product = tf.matmul(tf.RaggedTensor.from_tensor(Z), Z, adjoint_a=True, grad_a=False)
    np.testing.assert_array_equal(product, Z.conj().T @ Z)
    batch = tf.RaggedTensor.from_row_lengths(Z, [2])
    assert tf.matmul(batch, batch, adjoint_b=True).to_list() == [(Z @ Z.conj().T).tolist()]


def test_as_string_shows_both_parts(tf):
    assert tf.as_string(Z[0], precision=1).numpy().tolist() == [b"(1.0,2.0)", b"(3.0,-1.0)"]


@pytest.mark.beyond
def test_print_shows_both_parts(tf, capsys):
    tf.print(tf.constant([0.1 - 2j], tf.complex64))
    assert capsys.readouterr().err == "[(0.1,-2)]\n"
