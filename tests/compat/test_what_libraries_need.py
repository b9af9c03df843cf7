"""Loose corners of TensorFlow's API, on which Keras and published pipelines lean."""

import pytest


def test_a_map_may_create_variables_only_once(tf):
    made = []

    def scale(x):
        if not made:
            made.append(tf.Variable(3, dtype=tf.int64))
        return x * made[0]

    assert [int(x) for x in tf.data.Dataset.range(3).map(scale)] == [0, 3, 6]
    with pytest.raises(ValueError):
        tf.data.Dataset.range(3).map(lambda x: tf.Variable(1.0) + 1)


def test_bucketize(tf):
    buckets = tf.raw_ops.Bucketize(input=[[-5, 0], [10, 11]], boundaries=[0, 10, 10.5])
    assert buckets.numpy().tolist() == [[0, 1], [2, 3]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="sorted"):
        tf.raw_ops.Bucketize(input=[1.0], boundaries=[2, 1])
