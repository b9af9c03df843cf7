"""Pipelines of a given size, to be built and read at that size and at ten times it."""

import warnings

import minitf as tf


def elements(count):
    ds = tf.data.Dataset.range(count).map(lambda x: x * 3).filter(lambda x: x % 2 == 0)
    return ds.shuffle(1000).batch(256)


def ops_in_a_function(count):
    def chain(x):
        for step in range(count):
            x = x + step
        return x

    return tf.data.Dataset.range(1000).map(chain).batch(100)


def stages(count):
    ds = tf.data.Dataset.range(1000)
    for _ in range(count // 2):
        ds = ds.map(lambda x: x + 1).filter(lambda x: x > 0)
    return ds.batch(100)


def retraces(count):
    add = tf.function(lambda x, step: x + step)
    with warnings.catch_warnings(action="ignore"):  # It is told that it keeps retracing.
        # Each shape is new but empty, so that only the number of traces grows.
        sums = [tf.size(add(tf.zeros([step, 0]), step % 2)) for step in range(count)]
    return tf.data.Dataset.from_tensor_slices(sums)


def concatenations(count):
    ds = tf.data.Dataset.range(0)
    for _ in range(count):
        ds = ds.concatenate(tf.data.Dataset.range(10))
    return ds


def tensor_array_writes(count):
    @tf.function
    def filled():
        array = tf.TensorArray(tf.int32, count)
        for i in tf.range(count):
            array = array.write(i, i)
        return array.stack()

    return tf.data.Dataset.from_tensors(filled())


SIZES = {
    elements: 10**6,
    ops_in_a_function: 300,
    stages: 60,
    retraces: 200,
    concatenations: 200,
    tensor_array_writes: 2_000,
}
