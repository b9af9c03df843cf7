"""Memory, depth and threads. Waiting is only ever for an event, and never timed."""

import itertools
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest

import minitf as tf
from minitf.testing import check_dataset

D, MB, PATIENCE = tf.data.Dataset, 2**20, 20


def peak_bytes(dataset):
    tracemalloc.start()
    try:
        for _ in dataset:
            pass
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "big",
    [
        lambda x: tf.fill([5 * MB], tf.cast(x, tf.float32)),
        lambda x: tf.fill([5 * MB + x], tf.cast(x, tf.float32)) + 1,
    ],
    ids=["static shape", "shape known only as it runs"],
)
def test_elements_of_20_mb_stay_under_300_mb(big):
    ds = D.range(40).map(big, num_parallel_calls=tf.data.AUTOTUNE).map(lambda x: x * 2).prefetch(2)
    assert peak_bytes(ds) < 300 * MB


def test_memory_is_flat_over_a_long_epoch():
    def epoch(count):
        return (
            D.range(count)
            .map(lambda x: x * 3)
            .shuffle(1000)
            .filter(lambda x: x % 2 == 0)
            .batch(4096)
        )

    assert peak_bytes(epoch(10**7)) < 1.5 * peak_bytes(epoch(10**6))


def test_hundreds_of_stages_can_be_read_explained_resumed_and_saved():
    ds = D.range(5)
    for _ in range(200):
        ds = ds.map(lambda x: x + 1).filter(lambda x: x > 0).skip(0)
    assert list(ds.as_numpy_iterator()) == list(range(200, 205))
    assert ds.explain().count("FilterDataset") == 400
    check_dataset(ds)


def test_prefetch_reads_ahead_while_the_consumer_is_away():
    third_made = threading.Event()

    def numbers():
        for x in itertools.count():
            if x == 2:
                third_made.set()
            yield x

    iterator = iter(
        D.from_generator(numbers, output_signature=tf.TensorSpec([], tf.int32)).prefetch(2)
    )
    assert int(next(iterator)) == 0
    assert third_made.wait(PATIENCE)


def test_parallel_python_calls_overlap_and_keep_their_order():
    together = threading.Barrier(4)

    def meet(x):
        together.wait(PATIENCE)
        return x

    ds = D.range(4).map(lambda x: tf.numpy_function(meet, [x], tf.int64), num_parallel_calls=4)
    assert list(ds.as_numpy_iterator()) == [0, 1, 2, 3]


def test_a_global_shuffle_is_about_uniform():
    ds = D.range(5).global_shuffle(seed=0).repeat(2000).batch(5)
    orders = np.array(list(ds.as_numpy_iterator()))
    counts = [np.bincount(column, minlength=5) for column in orders.T]
    assert np.abs(np.array(counts) - 400).max() < 80


def test_importing_and_iterating_load_only_numpy(monkeypatch):
    monkeypatch.delenv("MINITF_NATIVE", raising=False)
    program = """
import sys
before = set(sys.modules)
import minitf as tf
list(tf.data.Dataset.range(2).map(lambda x: x + 10))
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {name for name in loaded if not name.startswith("_")} == {"minitf", "numpy"}


def test_a_filter_that_keeps_little_is_read_in_large_chunks():
    rare = D.range(10**6).filter(lambda x: x == 10**6 - 1).take(1)
    assert tf.explore.profile(rare).stages[0].chunks < 100


def test_an_interrupted_iterator_goes_on_with_the_element_that_was_in_flight():
    interrupts = [KeyboardInterrupt]

    def interrupt_once(x):
        if x == 2 and interrupts:
            raise interrupts.pop()
        return x

    iterator = iter(
        D.range(5).map(lambda x: tf.py_function(interrupt_once, [x], tf.int64)).batch(4)
    )
    with pytest.raises(KeyboardInterrupt):
        next(iterator)
    assert [batch.numpy().tolist() for batch in iterator] == [[0, 1, 2, 3], [4]]
