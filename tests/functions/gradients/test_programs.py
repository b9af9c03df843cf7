"""Whole programs with Variables and gradients."""

import itertools

import numpy as np
import pytest
from helpers import values
from numpy.testing import assert_allclose
from sklearn import datasets


def digit_pictures(count):
    digits = datasets.load_digits()
    return (digits.images[:count] * 15).astype(np.uint8), digits.target[:count]


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def standardised(table):
    return ((table - table.mean(0)) / table.std(0)).astype(np.float32)


def test_a_recurrent_cell_unrolls_over_any_length_and_is_differentiable(tf):
    rng = np.random.default_rng(0)
    into, around = rng.normal(0, 0.3, (8, 5)), rng.normal(0, 0.3, (5, 5))
    w_in, w_state = tf.Variable(into), tf.Variable(around)
    sequences = digit_pictures(6)[0] / 255

    @tf.function(input_signature=[tf.TensorSpec([None, None, 8], tf.float64)])
    def unroll(batch):
        steps = tf.shape(batch)[1]
        states = tf.TensorArray(tf.float64, size=steps)
        state = tf.zeros([tf.shape(batch)[0], 5], tf.float64)
        for step in tf.range(steps):
            state = tf.tanh(batch[:, step] @ w_in + state @ w_state)
            states = states.write(step, state)
        return tf.transpose(states.stack(), [1, 0, 2])

    def reference(batch, matrix):
        states = [np.zeros((len(batch), 5))]
        for step in range(batch.shape[1]):
            states.append(np.tanh(batch[:, step] @ into + states[-1] @ matrix))
        return np.stack(states[1:], axis=1)

    for batch in (sequences, sequences[:2, :3]):
        assert_allclose(unroll(batch), reference(batch, around), atol=1e-10)
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(unroll(sequences))
    slopes = [
        (reference(sequences, around + nudge) - reference(sequences, around - nudge)).sum() / 2e-6
        for nudge in 1e-6 * np.eye(25).reshape(25, 5, 5)
    ]
    assert_allclose(tape.gradient(loss, w_state), np.reshape(slopes, (5, 5)), atol=1e-5)
    assert unroll.experimental_get_tracing_count() == 1


def test_linear_regression_follows_the_same_path_as_numpy(tf):
    x, y = datasets.load_diabetes(return_X_y=True)
    x, y = standardised(x), standardised(y)
    batches = tf.data.Dataset.from_tensor_slices((x, y)).batch(64)
    weights, bias = tf.Variable(tf.zeros([10, 1])), tf.Variable(0.0)

    @tf.function
    def train_epoch(data, rate):
        total, count = 0.0, 0.0
        for features, targets in data:
            with tf.GradientTape() as tape:
                predictions = tf.squeeze(tf.matmul(features, weights), axis=1) + bias
                loss = tf.reduce_mean(tf.square(predictions - targets))
            for variable, slope in zip((weights, bias), tape.gradient(loss, [weights, bias])):
                variable.assign_sub(rate * slope)
            total += loss
            count += 1
        return total / count

    w, b = np.zeros(10), 0.0
    for epoch in range(10):
        rate, losses = 0.05 * 0.9**epoch, []
        for features, targets in zip(chunks(x, 64), chunks(y, 64)):
            error = features @ w + b - targets
            losses.append(np.mean(error**2))
            w, b = w - rate * 2 * error @ features / len(error), b - rate * 2 * error.mean()
        loss = train_epoch(batches, tf.constant(rate))
        assert float(loss) == pytest.approx(np.mean(losses), rel=1e-4)

    assert loss < 0.51 and f"{loss:.1f}" == "0.5"
    assert_allclose(weights.numpy()[:, 0], w, atol=1e-5)
    assert train_epoch.experimental_get_tracing_count() == 1


def test_a_module_with_lazy_layers_and_adam_learns_the_digits(tf, request):
    x, y = datasets.load_digits(return_X_y=True)
    x = (x / 16).astype(np.float32)
    tf.random.set_seed(1)
    request.addfinalizer(lambda: tf.random.set_seed(None))

    class Dense(tf.Module):
        def __init__(self, width, activation=tf.identity):
            super().__init__()
            self.width, self.activation, self.kernel = width, activation, None

        def __call__(self, inputs):
            if self.kernel is None:
                self.kernel = tf.Variable(
                    tf.random.normal([inputs.shape[-1], self.width], stddev=0.1)
                )
                self.bias = tf.Variable(tf.zeros([self.width]))
            return self.activation(inputs @ self.kernel + self.bias)

    class Network(tf.Module):
        def __init__(self):
            super().__init__()
            self.layers = [Dense(32, tf.nn.relu), Dense(10)]

        @tf.function
        def __call__(self, inputs, training=False):
            hidden = self.layers[0](inputs)
            if training:
                hidden = tf.nn.dropout(hidden, rate=0.1)
            return self.layers[1](hidden)

    model = Network()
    assert model(x[:1]).shape == (1, 10)
    assert sorted(tuple(v.shape) for v in model.trainable_variables) == [
        (10,),
        (32,),
        (32, 10),
        (64, 32),
    ]
    slots = [[tf.Variable(tf.zeros_like(v)) for _ in range(2)] for v in model.trainable_variables]
    clock = tf.Variable(0.0, trainable=False)

    @tf.function
    def step(features, labels):
        with tf.GradientTape() as tape:
            logits = model(features, training=True)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        slopes, _ = tf.clip_by_global_norm(tape.gradient(loss, model.trainable_variables), 5.0)
        clock.assign_add(1.0)
        rate = 0.02 * tf.sqrt(1 - tf.pow(0.999, clock)) / (1 - 0.9**clock)
        for variable, slope, (mean, power) in zip(model.trainable_variables, slopes, slots):
            mean.assign(0.9 * mean + 0.1 * slope)
            power.assign(0.999 * power + 0.001 * tf.square(slope))
            variable.assign_sub(rate * mean / (tf.sqrt(power) + 1e-7))
        return loss

    batches = tf.data.Dataset.from_tensor_slices((x[:1500], y[:1500])).shuffle(1500).batch(100)
    for _ in range(30):
        if np.mean([step(features, labels) for features, labels in batches]) < 0.15:
            break
    else:
        pytest.fail("the loss never fell below the threshold")

    assert np.mean(np.argmax(model(x[1500:]), axis=1) == y[1500:]) > 0.83


def test_a_persistent_tape_differentiates_a_traced_branch_twice(tf):
    weight = tf.Variable([1.0, 2.0])

    @tf.function
    def slopes(steep):
        with tf.GradientTape(persistent=True) as tape:
            if steep:
                loss = tf.reduce_sum(weight * weight)
            else:
                loss = tf.reduce_sum(weight * 0.5)
        return tf.stack([tape.gradient(loss, weight), tape.gradient(loss, weight)])

    assert slopes(tf.constant(True)).numpy().tolist() == [[2.0, 4.0]] * 2
    assert slopes(tf.constant(False)).numpy().tolist() == [[0.5, 0.5]] * 2


def test_a_variable_in_a_map_is_updated_once_per_element_in_order(tf):
    total = tf.Variable(0, dtype=tf.int64)
    dataset = tf.data.Dataset.range(1000).map(lambda x: total.assign_add(x)).take(300)
    assert values(dataset) == list(itertools.accumulate(range(300)))
    assert total.numpy() == sum(range(300))


def test_a_gradient_taken_in_a_map_is_that_of_its_own_element(tf):
    weights = tf.Variable([1.0, -2.0, 3.0])
    rows = np.random.default_rng(1).integers(-4, 5, (200, 3)).astype(np.float32)

    def gradient(row):
        with tf.GradientTape() as tape:
            loss = tf.square(tf.reduce_sum(weights * row))
        return tape.gradient(loss, weights)

    expected = 2 * (rows @ [1, -2, 3])[:, None] * rows
    assert values(tf.data.Dataset.from_tensor_slices(rows).map(gradient)) == expected.tolist()


def test_a_value_read_from_a_variable_survives_later_updates(tf):
    start = np.array([1.0, 2.0], np.float32)
    variable = tf.Variable(start)

    @tf.function
    def step():
        before = variable.read_value()
        variable.assign_add([10.0, 10.0])
        return before, variable.read_value()

    snapshot, first, second = variable.numpy(), step(), step()
    assert [part.numpy().tolist() for part in first + second] == [
        [1, 2],
        [11, 12],
        [11, 12],
        [21, 22],
    ]
    assert snapshot.tolist() == start.tolist() == [1, 2]
