"""Jacobians, and gradients that are read off a graph."""

import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize("pfor", [True, False])
def test_a_jacobian_has_the_axes_of_the_target_and_then_of_each_source(tf, pfor):
    x, unused = tf.Variable([2.0, 3.0]), tf.Variable(1.0)
    with tf.GradientTape(persistent=True) as tape:
        y = tf.stack([[x[0] * x[1]], [x[1] ** 2], [x[0]]])
    found = tape.jacobian(y, {"x": x, "unused": unused}, experimental_use_pfor=pfor)
    assert_allclose(found["x"], np.float32([[[3, 2]], [[0, 6]], [[1, 0]]]), 1e-6, strict=True)
    assert found["unused"] is None
    zeros = tape.jacobian(y, unused, tf.UnconnectedGradients.ZERO, experimental_use_pfor=pfor)
    assert zeros.numpy().tolist() == [[0], [0], [0]]


def test_a_hessian_is_the_jacobian_of_a_jacobian(tf):
    x = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = tf.function(lambda: x[0] ** 2 * x[1] ** 3)()
        slope = inner.jacobian(y, x)
    assert_allclose(outer.jacobian(slope, x), [[16, 24], [24, 12]], 1e-6)


def test_each_row_has_its_own_jacobian_at_any_batch_size(tf):
    weights = np.float32([[1, 2, 3], [4, 5, 6]])

    def slopes(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.square(x) @ weights
        return tape.batch_jacobian(y, x)

    traced = tf.function(slopes, [tf.TensorSpec([None, 2])])
    assert traced.get_concrete_function().structured_outputs.shape[1:] == [3, 2]
    for x in (np.float32([[1, 2], [3, 4]]), np.ones((1, 2), np.float32)):
        for function in (slopes, traced):
            assert_allclose(function(tf.constant(x)), 2 * x[:, None] * weights.T)


def test_rows_must_match_and_a_jacobian_spends_its_tape(tf):
    x = tf.Variable([[1.0, 2.0]])
    with tf.GradientTape() as tape:
        y = x * x
    with pytest.raises(ValueError):
        tape.batch_jacobian(y[0], x)
    assert tape.jacobian(y, x).shape == [1, 2, 1, 2]
    with pytest.raises(RuntimeError):
        tape.gradient(y, x)


def test_gradients_and_hessians_need_no_tape_in_a_function(tf):
    scale = tf.Variable(2.0)

    @tf.function
    def found(x):
        squares = tf.function(tf.square)(x)
        y = tf.cond(x[0] > 0, lambda: scale * squares * x, lambda: x)
        plain = 2 * x * x
        method = tf.AggregationMethod.DEFAULT
        stopped = tf.gradients(plain * x, x, stop_gradients=plain, aggregation_method=method)
        return *tf.gradients(y, [x, scale]), *stopped, *tf.hessians(squares * x, x)

    expected = [6, 24], 9, [2, 8], [[6, 0], [0, 12]]
    for got, wanted in zip(found(tf.constant([1.0, 2.0])), expected, strict=True):
        assert_allclose(got, wanted)
    with pytest.raises(RuntimeError):
        tf.gradients(scale * 2, scale)


def test_a_gradient_passes_through_rounding_and_a_recomputed_function(tf):
    x = tf.Variable([1.4, 2.6])
    with tf.GradientTape() as tape:
        y = tf.recompute_grad(lambda x: x * x)(tf.grad_pass_through(tf.round)(x))
    assert tape.gradient(y, x).numpy().tolist() == [2, 6]
