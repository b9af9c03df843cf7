"""Gradients at kinks, ties and zeros, where finite differences cannot say what is right."""

import numpy as np
from expressions import assert_close, compiled, f32, table

# Of the sum of the result, for the first input. The vector is [3, -1, 0, 2, 2].
FIRST = {
    "tf.abs(vector)": f32([1, -1, 0, 1, 1]),
    "tf.sign(vector)": f32([0, 0, 0, 0, 0]),
    "tf.floor(vector)": None,
    "tf.stop_gradient(vector) * vector": f32([3, -1, 0, 2, 2]),
    "tf.maximum(vector, 2.0)": f32([1, 0, 0, 1, 1]),
    "tf.maximum(2.0, vector)": f32([1, 0, 0, 0, 0]),
    "tf.clip_by_value(vector, 0, 2)": f32([0, 0, 1, 1, 1]),
    "tf.nn.relu(vector)": f32([1, 0, 0, 1, 1]),
    "tf.nn.relu6(vector * 2)": f32([0, 0, 0, 2, 2]),
    "tf.nn.leaky_relu(vector)": f32([1, 0.2, 0.2, 1, 1]),
    "tf.nn.elu(vector)": f32([1, np.exp(-1), 1, 1, 1]),
    "tf.nn.sigmoid_cross_entropy_with_logits(0.25, vector[2])": f32([0, 0, 0.25, 0, 0]),
    "tf.math.divide_no_nan(1.0, vector)": f32([-1 / 9, -1, 0, -0.25, -0.25]),
    "tf.math.xlogy(vector, np.float32(2))": f32([np.log(2)] * 5),
    "2.0 ** vector[:3] + 0.0 ** vector[0]": f32([8, 0.5, 1, 0, 0]) * f32(np.log(2)),
    "tf.norm(vector * 0)": f32([0, 0, 0, 0, 0]),
    "tf.clip_by_norm(vector[2:3], 1.0)": f32([0, 0, 1, 0, 0]),
    "tf.reduce_max(matrix, 1)": f32([[1, 0, 0], [0.5, 0.5, 0]]),
    "tf.reduce_prod(vector)": f32([0, 0, -12, 0, 0]),
    "tf.math.cumprod(vector)": f32([0, 3, -21, 0, 0]),
    "tf.math.top_k(vector, 2).values": f32([1, 0, 0, 1, 0]),
    "tf.sort(vector)[1]": f32([0, 0, 1, 0, 0]),
    "tf.math.unsorted_segment_max(vector, [0, -1, 1, 1, 1], 2)": f32([1, 0, 0, 0.5, 0.5]),
    "tf.tensor_scatter_nd_max(vector, [[0], [1], [3]], [0, 0, 2])": f32([1, 0, 1, 0.5, 1]),
    "tf.gather(vector, [0, 0, 3])": f32([2, 0, 0, 1, 0]),
    "tf.pad(vector, [[2, 0]], 'REFLECT')": f32([1, 2, 2, 1, 1]),
    "tf.dynamic_stitch([[0, 1, 2, 3, 4], [1]], [vector, [9.0]])": f32([1, 0, 1, 1, 1]),
}

# Of the sum of the first gradient.
SECOND = {
    "vector**3": f32([18, -6, 0, 12, 12]),
    "tf.nn.relu(vector) ** 2": f32([2, 0, 0, 2, 2]),
    "tf.nn.elu(vector)": f32([0, np.exp(-1), 1, 0, 0]),
    "tf.reduce_prod(vector[:3])": f32([-1, 3, 2, 0, 0]),
    "tf.gather(vector, [0, 0]) * vector[1]": f32([2, 2, 0, 0, 0]),
    "tf.math.reduce_variance(vector)": f32([0, 0, 0, 0, 0]),
    "tf.nn.moments(vector, [0])[1]": f32([0, 0, 0, 0, 0]),
}


def differentiated(tf, function):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.reduce_sum(function(x))
        slope = tape.gradient(y, x)
        return None if slope is None else tf.convert_to_tensor(slope)

    return gradient


@table(FIRST)
def test_first_order(tf, expression, expected):
    function, (x,) = compiled(tf, expression)
    gradient = differentiated(tf, function)
    assert_close(gradient(x), expected)
    vague = tf.function(gradient, input_signature=[tf.TensorSpec([None] * len(x.shape))])
    assert_close(vague(x), expected)


@table(SECOND)
def test_second_order(tf, expression, expected):
    function, (x,) = compiled(tf, expression)
    assert_close(differentiated(tf, differentiated(tf, function))(x), expected)
