"""What is masked out has the gradient 0, whatever its slope, and so do unused poles."""

import numpy as np
import pytest
from expressions import f32

AS_TENSORFLOW = ["tf.sqrt(x)", "tf.math.rsqrt(x)", "tf.math.reciprocal(x)"]
BEYOND = [
    "tf.math.log(x)",
    "tf.math.log1p(x - 1)",
    "1 / x",
    "x**0.5",
    "tf.acos(x - 1)",
    "tf.atanh(x - 1)",
    "tf.acosh(x + 1)",
    "tf.atan2(x, x * x)",
    "tf.exp(-100 * x)",
    "tf.math.lgamma(x)",
    "tf.math.ndtri(x)",
]


def gradient(tf, function, x):
    x = tf.convert_to_tensor(x, tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


@pytest.mark.parametrize(
    "expression", AS_TENSORFLOW + [pytest.param(e, marks=pytest.mark.beyond) for e in BEYOND]
)
def test_a_guarded_function_has_no_nan_gradient(tf, expression):
    function = eval(f"lambda x: {expression}", {"tf": tf})
    slopes = gradient(tf, lambda x: tf.where(x > 0, function(x), 0.0), [0, -1, 0.5])
    np.testing.assert_allclose(slopes, [0, 0, gradient(tf, function, 0.5)], rtol=1e-5)


def test_a_masked_padding_row_does_not_spoil_a_distance_gradient(tf):
    def loss(points):
        return tf.reduce_sum(tf.sqrt(tf.reduce_sum(tf.square(points), 1)) * [1.0, 0.0])

    slopes = gradient(tf, tf.function(loss), [[3, 4], [0, 0]])
    np.testing.assert_allclose(slopes, [[0.6, 0.8], [0, 0]], rtol=1e-6)


@pytest.mark.beyond
def test_a_polynomial_has_a_second_derivative_at_zero(tf):
    def slope(x):
        return gradient(tf, lambda x: tf.pow(x[:, None], [0.0, 1.0, 2.0, 3.0]), x)

    np.testing.assert_allclose(gradient(tf, slope, [-1, 0, 1]), [-4, 2, 8], rtol=1e-5)


@pytest.mark.parametrize(("name", "at", "curvature"), [("sqrt", 1, 0.5), ("exp", 0, 2)])
def test_a_loss_is_curved_at_its_minimum_where_the_gradient_is_zero(tf, name, at, curvature):
    def slope(x):
        return gradient(tf, lambda x: tf.square(getattr(tf, name)(x) - 1), x)

    np.testing.assert_allclose(gradient(tf, slope, at), curvature)


def test_a_product_with_an_infinite_factor(tf):
    slopes = gradient(tf, tf.reduce_prod, [np.inf, -2, 3])
    np.testing.assert_array_equal(slopes, f32([-6, np.inf, -np.inf]))


@pytest.mark.parametrize("is_traced", [False, True])
def test_the_gradient_of_a_variable_for_itself_is_one(tf, is_traced):
    kept, other, frozen = tf.Variable([3.0]), tf.Variable(5.0), tf.Variable(1.0, trainable=False)

    def slopes():
        with tf.GradientTape() as tape:
            pass
        return tape.gradient([kept, frozen], [kept, other, frozen])

    own, unused, untrained = tf.function(slopes)() if is_traced else slopes()
    assert (own.numpy().tolist(), unused, untrained.numpy()) == ([1], None, 1)


@pytest.mark.parametrize("is_traced", [False, pytest.param(True, marks=pytest.mark.beyond)])
def test_what_is_made_of_a_stopped_value_needs_no_gradient(tf, is_traced):
    def weighted(x):
        return x * tf.image.adjust_hue(tf.stop_gradient(x), 0.0)

    slopes = gradient(tf, tf.function(weighted) if is_traced else weighted, [[[0.5, 0.25, 1]]])
    np.testing.assert_allclose(slopes, [[[0.5, 0.25, 1]]], 1e-6)


def test_the_slopes_of_hue_saturation_and_value(tf):
    slopes = gradient(tf, tf.image.rgb_to_hsv, [[1, 0.5, 0.25], [0, 0, 0]])
    np.testing.assert_allclose(slopes, [[1.175926, 0.222222, -1.148148], [1, 0, 0]], 1e-5)
