"""What an experimenter waits for: start-up, tracing, one call. Each gives seconds."""

import os
import subprocess
import sys
import timeit

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Start-up is timed with cached bytecode.


def best(action, number):
    return min(timeit.repeat(action, number=number, repeat=3)) / number


def twenty_ops(x):
    for _ in range(10):
        x = x * 0.5 + 1.0
    return x


def first_element(tf):
    program = (
        f"import {tf.__name__} as tf; next(iter(tf.data.Dataset.range(2).map(lambda x: x + 10)))"
    )
    return best(
        lambda: subprocess.run([sys.executable, "-c", program], check=True, capture_output=True), 1
    )


def trace(tf):
    spec = tf.TensorSpec([8], tf.float32)
    return best(lambda: tf.function(twenty_ops).get_concrete_function(spec), 20)


def function_call(tf):
    function, x = tf.function(twenty_ops), tf.ones([8])
    return best(lambda: function(x), 2000)


def eager_ops(tf):
    x = tf.ones([8])
    return best(lambda: twenty_ops(x), 300)


def build_and_run(tf):
    return best(lambda: list(tf.data.Dataset.range(10).map(lambda x: x + 10).batch(3)), 20)


MEASURES = [first_element, trace, function_call, eager_ops, build_and_run]
