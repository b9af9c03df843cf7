"""GradientTape, and gradients through functions, branches, loops and maps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose


def slope(tf, function, at, order=1):
    x = tf.constant(at, tf.float64)

    def derivative(level):
        if not level:
            return function(x)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = derivative(level - 1)
        return tape.gradient(y, x)

    return derivative(order).numpy()


def branch(tf, x):
    return x**3 if x > 1 else tf.sin(x) * x


def loop(tf, x):
    y = x
    while y < 20:
        y = y * x + 1
    return y


def loop_with_a_branch(tf, x):
    y = tf.ones_like(x)
    for i in tf.range(4):
        y = y * x if i % 2 == 0 else y + tf.cos(x)
    return y


def array(tf, x):
    items = tf.TensorArray(tf.float64, 3, clear_after_read=False).write(0, x)
    for i in tf.range(1, 3):
        items = items.write(i, items.read(i - 1) * x)
    return tf.reduce_sum(items.stack() ** 2)


def mapped(tf, x):
    return tf.reduce_sum(
        tf.map_fn(
            lambda k: tf.gather(tf.stack([x, x * x]), 1) ** k, tf.constant([1.0, 2.0], tf.float64)
        )
    )


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    "program", [branch, loop, loop_with_a_branch, array, mapped], ids=lambda p: p.__name__
)
def test_traced_gradients_equal_eager_ones_with_the_tape_outside_or_inside(tf, program, order):
    def run(x):
        return program(tf, x)

    def inside(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = run(x)
        return tape.gradient(y, x)

    nudged = [float(run(tf.constant(1.5 + step, tf.float64))) for step in (-1e-4, 0, 1e-4)]
    expected = np.diff(nudged, order).mean() / 1e-4**order
    assert_allclose(slope(tf, run, 1.5, order), expected, rtol=1e-4)
    assert_allclose(slope(tf, tf.function(run), 1.5, order), expected, rtol=1e-4)
    assert_allclose(slope(tf, tf.function(inside), 1.5, order - 1), expected, rtol=1e-4)


def test_per_example_gradients_through_a_branch_and_a_loop(tf):
    w = tf.Variable(2.0)

    def gradient(x):
        with tf.GradientTape() as tape:
            y = w * x if x > 2 else x
            for _ in tf.range(tf.cast(x, tf.int32) % 3):
                y = y * w
        return tape.gradient(y, w, unconnected_gradients="zero")

    xs = np.arange(7, dtype=np.float32)
    powers = (xs > 2) + xs % 3
    got = list(tf.data.Dataset.from_tensor_slices(xs).map(gradient).as_numpy_iterator())
    assert_allclose(got, xs * powers * 2 ** (powers - 1))


def test_a_gradient_uses_the_values_that_variables_had_and_repeats_no_effect(tf, capfd):
    w, calls = tf.Variable(2.0), tf.Variable(0)

    @tf.function
    def f(x):
        for _ in tf.range(2):
            x = x * w
            w.assign_add(1.0)
            calls.assign_add(1)
            tf.print("trip")
        return x

    x = tf.constant(1.0)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = f(x)
    w.assign(100.0)
    for _ in range(2):
        assert [float(g) for g in tape.gradient(y, [x, w])] == [6, 5]
    assert (int(calls), float(w), capfd.readouterr().err.count("trip")) == (2, 100, 2)


def test_what_is_watched_and_what_is_not(tf):
    trained, frozen, x = tf.Variable(1.0), tf.Variable(2.0, trainable=False), tf.constant(3.0)
    with tf.GradientTape(persistent=True) as tape:
        y = trained * frozen * x + tf.stop_gradient(trained)
        with tape.stop_recording():
            hidden = trained * 100
        y += hidden
    found = tape.gradient(y, {"a": trained, "b": frozen, "c": x})
    assert (float(found["a"]), found["b"], found["c"]) == (6, None, None)
    assert float(tape.gradient(y, x, unconnected_gradients=tf.UnconnectedGradients.ZERO)) == 0
    assert float(tape.gradient(y, trained, output_gradients=tf.constant(2.0))) == 12
    assert [v is trained for v in tape.watched_variables()] == [True]


def test_a_tape_is_spent_after_one_gradient_and_reset_forgets(tf):
    w = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = w * w
        tape.reset()
        y += w
    assert float(tape.gradient(y, w)) == 1
    with pytest.raises(RuntimeError, match="persistent"):
        tape.gradient(y, w)


@pytest.mark.parametrize("traced", [False, True])
def test_a_custom_gradient_replaces_the_true_one(tf, traced):
    w = tf.Variable(2.0)

    @tf.custom_gradient
    def scaled(x):
        y = x * w
        return y, lambda dy, variables: (dy * y, [dy * 7])

    x = tf.constant(3.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = 2 * (tf.function(scaled) if traced else scaled)(x)
    assert [float(g) for g in (y, *tape.gradient(y, [x, w]))] == [12, 12, 14]


def test_a_gradient_flows_through_py_function(tf):
    f = tf.function(lambda x: tf.py_function(lambda t: t * t * float(t > 0), [x], tf.float64))
    assert slope(tf, f, 3.0) == 6


@pytest.mark.own_api
def test_a_call_under_a_tape_registers_a_forward_and_a_backward_function(tf):
    def cube(x):
        return x**3

    concrete = tf.ConcreteFunction(cube, tf.float64)
    assert slope(tf, concrete, 2.0) == 12
    stems = {name.rpartition("_")[0] for name in tf.context().list_functions()}
    assert {"forward_cube", "backward_cube"} <= stems


@pytest.mark.own_api
def test_what_cannot_be_differentiated_says_what_to_change(tf):
    from minitf.extend import Op

    class Opaque(Op):
        def kernel(self, x):
            return x

        def infer(self, x):
            return x.spec

    with pytest.raises(LookupError, match=r"Opaque has no gradient.*stop_gradient"):
        slope(tf, Opaque(), 1.0)

    @tf.function
    def summed(x):
        for k in tf.data.Dataset.range(3, output_type=tf.float64):
            x *= k
        return x

    with pytest.raises(LookupError, match="move the GradientTape inside"):
        slope(tf, summed, 1.0)


def test_a_custom_gradient_may_have_any_name_and_take_variables_among_keywords(tf):
    w, x = tf.Variable(2.0), tf.constant(1.0)

    @tf.custom_gradient
    def shape(x):
        return w * x, lambda dy, **named: (dy * 7, [dy * 9 for _ in named["variables"]])

    with tf.GradientTape() as tape:
        tape.watch(x)
        y = shape(x)
    assert [g.numpy() for g in tape.gradient(y, [x, w])] == [7, 9]


def test_a_target_must_be_a_tensor(tf):
    with tf.GradientTape() as tape:
        loss = 0.0
    with pytest.raises(TypeError):
        tape.gradient(loss, tf.Variable(1.0))
