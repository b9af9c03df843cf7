"""Pipelines of a given size, to be built and read at that size and at ten times it."""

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


SIZES = {elements: 10**6, ops_in_a_function: 300, stages: 60}
