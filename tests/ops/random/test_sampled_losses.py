"""Losses over a sample of the classes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

RNG = np.random.default_rng(0)
WEIGHTS, BIASES, INPUTS = (RNG.random(dims, np.float32) for dims in [(6, 3), 6, (2, 3)])
LABELS, SAMPLED = np.int64([[0, 4], [2, 5]]), np.int64([4, 1, 3])
SAMPLE = SAMPLED, np.full((2, 2), 0.5, np.float32), np.float32([0.2, 0.4, 0.8])
ALL = INPUTS @ WEIGHTS.T + BIASES
TRUE = np.take_along_axis(ALL, LABELS, 1) - np.log(SAMPLE[1])
OTHERS = ALL[:, SAMPLED] - np.log(SAMPLE[2])


def test_nce_loss(tf):
    found = tf.nn.nce_loss(WEIGHTS, BIASES, tf.constant(LABELS), INPUTS, 3, 6, 2, SAMPLE)
    expected = np.logaddexp(0, np.hstack([TRUE, OTHERS])).sum(1) - TRUE.mean(1)
    assert_allclose(found, expected, 1e-5)


def test_sampled_softmax_drops_a_true_class_from_the_sample(tf):
    arguments = WEIGHTS, BIASES, tf.constant(LABELS), INPUTS, 3, 6, 2, SAMPLE
    total = np.exp(TRUE).sum(1) + (np.exp(OTHERS) * [[0, 1, 1], [1, 1, 1]]).sum(1)
    assert_allclose(tf.nn.sampled_softmax_loss(*arguments), np.log(total) - TRUE.mean(1), 1e-5)


@pytest.mark.parametrize("name", ["nce_loss", "sampled_softmax_loss"])
def test_descent_makes_the_true_classes_win(tf, name):
    tf.random.set_seed(0)
    weights, labels = tf.zeros([6, 2]), tf.constant([[3], [1]], tf.int64)
    for _ in range(10):
        with tf.GradientTape() as tape:
            tape.watch(weights)
            loss = getattr(tf.nn, name)(weights, tf.zeros([6]), labels, tf.eye(2), 5, 6)
        weights -= tf.convert_to_tensor(tape.gradient(loss, weights))
    assert tf.argmax(weights).numpy().tolist() == [3, 1]
