"""Axes whose values are known only as a function runs."""

import numpy as np
import pytest

CUBE = np.sin(np.arange(24.0)).reshape(2, 3, 4)
CASES = {
    "tf.reduce_sum(x, axis)": -2,
    "tf.reduce_mean(x, axis, keepdims=True)": [0, 2],
    "tf.reduce_max(x, axis)": [2, 0],
    "tf.reduce_prod(x, axis)": 1,
    "tf.math.reduce_std(x, axis)": 2,
    "tf.reduce_logsumexp(x, axis)": [1],
    "tf.math.l2_normalize(x, axis)": 1,
    "tf.argmax(x, axis)": 1,
    "tf.cumsum(x, axis, reverse=True)": 1,
    "tf.math.cumprod(x, axis)": -1,
    "tf.concat([x, x * 2], axis)": 1,
    "tf.split(x, 2, axis)[1]": 2,
    "tf.split(x, [1, -1], axis)[1]": -1,
    "tf.expand_dims(x, axis)": -1,
    "tf.transpose(x, axis)": [1, 2, 0],
    "tf.reverse(x, axis)": [0, -1],
    "tf.roll(x, [1, 2], axis)": [1, 2],
    "tf.gather(x, [1, 1, 0], axis=axis)": 2,
}


def with_gradient(tf, expression):
    function = eval(f"lambda x, axis: {expression}", {"tf": tf})

    def both(x, axis):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x, axis)
            loss = tf.reduce_sum(tf.cast(y, x.dtype) ** 2)
        return y, tf.convert_to_tensor(tape.gradient(loss, x, unconnected_gradients="zero"))

    return both


@pytest.mark.parametrize("shape", [CUBE.shape, None], ids=["known", "unknown"])
@pytest.mark.parametrize(("expression", "axis"), CASES.items(), ids=list(CASES))
def test_a_traced_axis_gives_what_a_plain_one_does(tf, expression, axis, shape):
    both = with_gradient(tf, expression)
    specs = [tf.TensorSpec(shape, tf.float64), tf.TensorSpec(np.shape(axis), tf.int32)]
    traced = tf.function(both, specs, autograph=False).get_concrete_function()
    expected = both(tf.constant(CUBE), axis)
    for got, wanted in zip(traced(tf.constant(CUBE), tf.constant(axis)), expected, strict=True):
        np.testing.assert_allclose(got, wanted, strict=True)
    assert traced.structured_outputs[0].shape.is_compatible_with(expected[0].shape)


def test_each_element_may_have_its_own_axis(tf):
    ds = tf.data.Dataset.from_tensor_slices([0, 1, -1, 3])
    sums = iter(ds.map(lambda axis: tf.reduce_sum([[1, 2, 3], [4, 5, 6]], axis)))
    assert [next(sums).numpy().tolist() for _ in range(3)] == [[5, 7, 9], [6, 15], [6, 15]]
    with pytest.raises(tf.errors.InvalidArgumentError):
        next(sums)


def test_all_but_the_first_axis_of_a_tensor_of_any_rank(tf):
    @tf.function(input_signature=[tf.TensorSpec(None)])
    def totals(x):
        return tf.reduce_sum(x, tf.range(1, tf.rank(x)))

    assert totals(tf.ones([2, 3, 4])).numpy().tolist() == [12, 12]
    assert totals(tf.ones([1, 5])).numpy().tolist() == [5]


@pytest.mark.own_api
def test_a_function_with_traced_axes_can_be_saved(tf, tmp_path):
    both = tf.function(with_gradient(tf, "tf.nn.softmax(x, axis)"))
    tf.save(both.get_concrete_function(CUBE, tf.constant(0)), tmp_path / "f.mtf")
    got = tf.load(tmp_path / "f.mtf")(tf.constant(CUBE), tf.constant(1))
    np.testing.assert_array_equal(got, both(tf.constant(CUBE), 1))
