"""Transposed convolutions, and growing and shrinking masks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_transposed_convolution_is_the_gradient(tf, rank, padding):
    x = tf.constant(RNG.random((2, *[6, 5, 4][:rank], 3), np.float32))
    filters = RNG.random((*[3] * rank, 3, 2), np.float32)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.nn.convolution(x, filters, 2, padding, ["NWC", "NHWC", "NDHWC"][rank - 1])
    own = [tf.nn.conv1d_transpose, tf.nn.conv2d_transpose, tf.nn.conv3d_transpose][rank - 1]
    expected = tape.gradient(y, x, y)
    for spread in (own, tf.nn.conv_transpose):
        assert_allclose(spread(y, filters, x.shape.as_list(), 2, padding), expected, 1e-5)


def test_atrous_taps_are_spread_apart(tf):
    filters = np.float32([1, 2]).reshape(1, 2, 1, 1)
    y = tf.nn.atrous_conv2d_transpose(tf.ones([1, 1, 3, 1]), filters, [1, 1, 5, 1], 2, "VALID")
    assert_array_equal(y[0, 0, :, 0], [1, 1, 3, 2, 2])


@pytest.mark.parametrize("wanted", [[1, 9, 4, 3], [1, 4, 4, 2], [2, 4, 4, 3]])
def test_an_output_shape_that_does_not_fit_is_refused(tf, wanted):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.nn.conv2d_transpose(tf.ones([1, 2, 2, 1]), tf.ones([3, 3, 3, 1]), wanted, 2)


def test_dilation_and_erosion_pass_over_the_padding(tf):
    row = np.float32([-5, -1, -7, -9]).reshape(1, 1, 4, 1)
    how = np.float32([0, 1, 3]).reshape(1, 3, 1), [1] * 4, "SAME", "NHWC", [1] * 4
    assert_array_equal(tf.nn.dilation2d(row, *how)[0, 0, :, 0], [2, 0, -1, -7])
    assert_array_equal(tf.nn.erosion2d(row, *how)[0, 0, :, 0], [-6, -8, -9, -10])


def test_tracing_knows_the_shape_of_a_transposed_convolution(tf):
    def spread(x):
        return tf.nn.conv2d_transpose(x, tf.ones([3, 3, 3, 1]), [tf.shape(x)[0], 4, 4, 3], 2)

    traced = tf.function(spread).get_concrete_function(tf.TensorSpec([None, 2, 2, 1]))
    assert traced.structured_outputs.shape.as_list() == [None, 4, 4, 3]


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_the_gradients_of_a_depthwise_convolution_by_name(tf, padding):
    x, filters = (tf.constant(RNG.random(s, np.float32)) for s in [(2, 6, 5, 3), (3, 2, 3, 2)])
    how = [1, 2, 2, 1], padding
    with tf.GradientTape() as tape:
        tape.watch([x, filters])
        y = tf.nn.depthwise_conv2d(x, filters, *how)
    dx, dfilters = tape.gradient(y, [x, filters], y)
    assert_allclose(tf.nn.depthwise_conv2d_backprop_input(x.shape, filters, y, *how), dx, 1e-5)
    found = tf.nn.depthwise_conv2d_backprop_filter(x, filters.shape, y, *how)
    assert_allclose(found, dfilters, 1e-5)


@pytest.mark.parametrize("in_batch", [False, True])
def test_max_pool_says_where_the_first_maximum_is(tf, in_batch):
    x = np.float32([[[-3, -1, -5], [-1, -2, -4]], [[0, 0, 0], [7, 0, 0]]])[..., None]
    pooled = tf.nn.max_pool_with_argmax(x, 2, 2, "SAME", include_batch_in_index=in_batch)
    assert_array_equal(pooled.output[:, 0, :, 0], [[-1, -4], [7, 0]])
    assert_array_equal(pooled.argmax[:, 0, :, 0], [[1, 5], [9, 8] if in_batch else [3, 2]])
