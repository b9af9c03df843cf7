"""Long pipelines, huge ranges, memory and threads."""

import contextlib
import gc
import itertools
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import values

MB = 2**20


@contextlib.contextmanager
def traced_memory():
    """Yields a function giving the (current, peak) bytes held by Python and NumPy."""
    tracemalloc.start()
    try:
        yield tracemalloc.get_traced_memory
    finally:
        tracemalloc.stop()


PATIENCE = 20


def run_script(tf, folder, source):
    script = folder / "program.py"
    script.write_text(f"import {tf.__name__} as tf\n{source}")
    return subprocess.run([sys.executable, str(script)], capture_output=True, text=True, timeout=55)


def test_hundreds_of_datasets_may_be_concatenated_one_by_one(tf):
    dataset = tf.data.Dataset.range(1)
    for start in range(1, 600):
        dataset = dataset.concatenate(tf.data.Dataset.range(start, start + 1))
    assert len(dataset) == 600
    assert values(dataset) == list(range(600))


def test_a_huge_range_is_measured_and_sampled_without_being_built(tf):
    huge = tf.data.Dataset.range(10**15)
    assert len(huge.skip(10**14).batch(7)) == -(-9 * 10**14 // 7)
    assert len(huge.shard(7, 6)) == len(range(6, 10**15, 7))
    assert values(huge.map(lambda x: x * x).skip(1000).take(2)) == [1000**2, 1001**2]
    assert values(tf.data.Dataset.range(3).take(2**62).batch(2**40)) == [[0, 1, 2]]


@pytest.mark.beyond
def test_a_length_too_big_for_int64_is_not_reported_as_another_length(tf):
    for dataset in (
        tf.data.Dataset.range(10**15).repeat(10**6),
        tf.data.Dataset.range(2**62).repeat(4),
    ):
        assert int(dataset.cardinality()) == tf.data.UNKNOWN_CARDINALITY
        assert values(dataset.take(3)) == [0, 1, 2]


def test_dropped_maps_release_what_they_captured(tf):
    def build_and_drop(fill):
        table = tf.constant(np.full(MB, fill, np.int32))
        assert values(tf.data.Dataset.range(2).map(lambda i: tf.gather(table, i))) == [fill, fill]

    build_and_drop(0)
    with traced_memory() as memory:
        for fill in range(40):
            build_and_drop(fill)
        gc.collect()
        assert memory()[0] < 40 * MB


def test_abandoned_prefetching_iterators_leave_no_threads_behind(tf):
    dataset = (
        tf.data.Dataset.range(10).repeat().map(lambda x: x + 1, num_parallel_calls=2).prefetch(2)
    )
    before = threading.active_count()
    for _ in range(100):
        assert int(next(iter(dataset))) == 1
    deadline = time.monotonic() + PATIENCE
    room_for_a_shared_pool = 40
    while (
        threading.active_count() > before + room_for_a_shared_pool and time.monotonic() < deadline
    ):
        gc.collect()
        time.sleep(0.05)
    assert threading.active_count() <= before + room_for_a_shared_pool


def test_threads_sharing_an_iterator_get_every_element_exactly_once(tf):
    iterator = iter(tf.data.Dataset.range(4000).map(lambda x: x * 2))
    start = threading.Barrier(4)

    def drain(_):
        start.wait(PATIENCE)
        return [int(element) for element in iterator]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            shares = list(pool.map(drain, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert sorted(itertools.chain(*shares)) == list(range(0, 8000, 2))
    assert all(share == sorted(share) for share in shares)


def test_a_script_exits_cleanly_while_a_prefetch_is_still_running(tf, tmp_path):
    source = """
iterator = iter(tf.data.Dataset.range(5).repeat().map(lambda x: x + 41).prefetch(3))
print(int(next(iterator)))
"""
    done = run_script(tf, tmp_path, source)
    assert (done.returncode, done.stdout.split()) == (0, ["41"])
    assert "Traceback" not in done.stderr


def test_impossible_sizes_are_refused_when_the_dataset_is_built(tf):
    dataset = tf.data.Dataset.range(6)
    for method, *arguments in [
        ("batch", 0),
        ("batch", -1),
        ("shard", 2, 2),
        ("shard", 2, -1),
        ("shuffle", 0),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            getattr(dataset, method)(*arguments)
