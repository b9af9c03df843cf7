"""Interrupts, forks, full disks and passing errors lose nothing."""

import gc
import subprocess
import sys
import textwrap

import pytest
from helpers import values

import minitf


def run_script(tf, folder, body, seconds=50):
    """The last line that a new process prints."""
    script = folder / "script.py"
    script.write_text(f"import {tf.__name__} as tf\n{textwrap.dedent(body)}")
    done = subprocess.run(
        [sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=seconds
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout.strip().rpartition("\n")[2]


def unprefetched(tf, dataset):
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    return dataset.with_options(options)


def test_an_interrupt_never_skips_elements_in_silence(tf, tmp_path):
    """Going on after Ctrl-C may cost the element in flight, or be refused."""
    program = """
        import signal

        def interrupt(*_):
            raise KeyboardInterrupt

        signal.signal(signal.SIGVTALRM, interrupt)
        dataset = tf.data.Dataset.range(10**9).map(lambda x: {"id": x, "twice": 2 * x})
        most_lost = 0
        for trial in range(10):
            iterator = iter(dataset)
            last = next(iterator)
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.02 + 0.007 * trial, 1)
                for last in iterator:
                    pass
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            try:
                most_lost = max(most_lost, int(next(iterator)["id"]) - int(last["id"]) - 1)
            except tf.errors.FailedPreconditionError:
                pass
        print(most_lost)
    """
    assert int(run_script(tf, tmp_path, program)) <= 1


def test_a_file_that_was_missing_once_is_read_by_the_next_cached_run(tf, tmp_path):
    names = [str(tmp_path / name) for name in (*["a.txt"] * 90, "b.txt", *["c.txt"] * 90)]

    def build():
        contents = tf.data.Dataset.from_tensor_slices(names).map(tf.io.read_file)
        return unprefetched(tf, contents.cache(str(tmp_path / "contents")))

    (tmp_path / "a.txt").write_text("A")
    (tmp_path / "c.txt").write_text("C")
    with pytest.raises(tf.errors.NotFoundError):
        values(build())
    gc.collect()
    (tmp_path / "b.txt").write_text("B")
    assert values(build()) == [*[b"A"] * 90, b"B", *[b"C"] * 90]


def test_a_memory_cache_tries_again_after_a_pass_that_stopped_at_an_error(tf, tmp_path):
    names = [str(tmp_path / name) for name in (*["a.txt"] * 90, "b.txt", *["c.txt"] * 90)]
    contents = tf.data.Dataset.from_tensor_slices(names).map(tf.io.read_file)
    dataset = unprefetched(tf, contents.cache())
    (tmp_path / "a.txt").write_text("A")
    (tmp_path / "c.txt").write_text("C")
    with pytest.raises(tf.errors.NotFoundError):
        values(dataset)
    (tmp_path / "b.txt").write_text("B")
    assert values(dataset) == [*[b"A"] * 90, b"B", *[b"C"] * 90]


@pytest.mark.beyond
def test_a_full_disk_under_a_cache_does_not_shorten_the_epoch_in_silence(tf, tmp_path):
    program = """
        import resource, signal

        rows = tf.data.Dataset.range(5000).map(lambda i: tf.fill([512], i))
        dataset = rows.cache("rows").ignore_errors()
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
        signal.alarm(10)
        try:
            print(sum(1 for _ in dataset))
        except tf.errors.OpError:
            print("raised")
    """
    assert run_script(tf, tmp_path, program) in ("5000", "raised")


@pytest.mark.beyond
def test_a_child_forked_during_a_prefetch_reads_on_or_is_refused(tf, tmp_path):
    program = """
        import os, signal, time

        def slow(x):
            time.sleep(0.4)
            return x

        numbers = tf.data.Dataset.range(4).map(lambda x: tf.py_function(slow, [x], tf.int64))
        iterator = iter(numbers.prefetch(2))
        next(iterator)
        time.sleep(0.1)
        if not (child := os.fork()):
            signal.alarm(10)
            try:
                os._exit([int(x) for x in iterator] != [1, 2, 3])
            except (tf.errors.OpError, RuntimeError):
                os._exit(0)
        print(os.waitpid(child, 0)[1], flush=True)
        os._exit(0)
    """
    assert run_script(tf, tmp_path, program) == "0"


@pytest.mark.beyond
def test_a_batch_too_large_for_memory_is_a_tf_error(tf, tmp_path):
    program = """
        import resource

        rows = tf.data.Dataset.range(3).map(tf.range).padded_batch(3, [10**13])
        resource.setrlimit(resource.RLIMIT_AS, (2**36, 2**36))
        try:
            next(iter(rows))
        except Exception as error:
            print(isinstance(error, tf.errors.ResourceExhaustedError))
    """
    assert run_script(tf, tmp_path, program) == "True"


def test_stop_iteration_in_a_scan_callback_is_not_the_end_of_the_data(tf):
    def exhausted(x):
        return next(iter(()))

    def step(state, x):
        return state, tf.numpy_function(exhausted, [x], tf.int64)

    with pytest.raises(tf.errors.InvalidArgumentError):
        iter(tf.data.Dataset.range(3).scan(0, step)).get_next()


def test_an_interrupt_while_a_chunk_becomes_elements_loses_none(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    iterator = minitf.data.Dataset.range(100).as_numpy_iterator()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("minitf._src.data.reading.streams.elements", interrupt)
        next(iterator)
    assert list(iterator) == list(range(100))
