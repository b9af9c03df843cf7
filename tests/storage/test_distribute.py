"""Pipelines on a real Dask cluster of two worker processes, on the loopback address."""

import gc
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from unittest import mock

import numpy as np
import pyarrow
import pytest
from distributed import Client
from pyarrow import parquet

import minitf as tf
from minitf._src.runtime.tuning import CORES
from minitf.testing import check_dataset

D, PATIENCE = tf.data.Dataset, 30
LOOPBACK = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with Client(n_workers=2, threads_per_worker=1, **LOOPBACK) as made:
        yield made


def outcomes(ds, limit=5000):
    iterator, seen = ds.as_numpy_iterator(), []
    for _ in range(limit):
        try:
            seen.append(str(next(iterator)))
        except StopIteration:
            break
        except tf.errors.OpError as error:
            seen.append(type(error))
    return seen


def noisy(x):
    return x, tf.random.uniform([], seed=1)


def files(folder):
    for index in range(4):
        (folder / f"{index}.txt").write_text("".join(f"{index} {n}\n" for n in range(index * 9)))
    return [folder / f"{name}.txt" for name in (0, 1, "absent", 2, 3)]


def table(folder):
    parquet.write_table(pyarrow.table({"n": [*range(90), None]}), folder / "t", row_group_size=20)
    return folder / "t"


def mapped(folder):
    np.save(folder / "m.npy", np.arange(120).reshape(40, 3))
    return np.load(folder / "m.npy", mmap_mode="r")


def records(folder):
    for index in range(3):
        with tf.io.TFRecordWriter(folder / f"{index}.tfrecord") as writer:
            for n in range(7 * index):
                writer.write(f"{index} {n}")
    return sorted(folder.glob("*.tfrecord"))


def halved(x):
    return tf.numpy_function(lambda n: np.int64(90 // int(n - 13)), [x], tf.int64)


PIPELINES = {
    "errors": lambda _: D.range(500).map(lambda x: 99 // (x % 70)),
    "random after a filter": lambda _: (
        D.range(500)
        .filter(lambda x: x % 3 > 0)
        .map(noisy)
        .filter(lambda x, u: u < 0.5)
        .map(lambda x, _: noisy(x))
    ),
    "shuffle and batch": lambda _: D.range(500).map(abs).shuffle(50, seed=2).map(noisy).batch(7),
    "infinite": lambda _: D.range(9).global_shuffle(seed=1).repeat().map(noisy),
    "files": lambda folder: tf.data.TextLineDataset(files(folder)).map(noisy),
    "listed files": lambda folder: tf.data.TextLineDataset(D.list_files(files(folder)[3:], seed=1)),
    "batches of lines": lambda folder: tf.data.TextLineDataset(files(folder)).map(noisy).batch(5),
    "maps on both sides of a batch": lambda _: (
        D.range(99).filter(lambda x: x % 3 > 0).map(noisy).batch(4).map(lambda x, _: noisy(x))
    ),
    "interleaved": lambda folder: (
        D.from_tensor_slices(list(map(str, files(folder))))
        .shuffle(9, seed=3)
        .interleave(tf.data.TextLineDataset, 3, 2)
        .map(tf.strings.upper)
        .map(noisy)
        .batch(4)
    ),
    "interleaved and random within": lambda _: D.range(7).interleave(
        lambda n: D.range(n).shuffle(3, seed=4).map(noisy), 2
    ),
    "python": lambda _: D.range(60).map(halved).map(noisy).batch(7),
    "python, shuffled": lambda _: D.range(60).map(halved).global_shuffle(seed=5).map(noisy),
    "a source": lambda _: D.from_source(range(90)).global_shuffle(seed=6).map(noisy).batch(7),
    "parquet": lambda folder: D.from_parquet(table(folder)).global_shuffle(seed=7).batch(7),
    "a memory map": lambda folder: D.from_tensor_slices(mapped(folder)[::-2]).shuffle(9, seed=8),
    "records": lambda folder: (
        D.list_files(records(folder), seed=9).interleave(tf.data.TFRecordDataset, 2).batch(4)
    ),
    "indexed records": lambda folder: tf.data.TFRecordDataset(records(folder), random_access=True),
    "empty": lambda _: D.range(0),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_two_epochs_equal_the_local_ones(client, tmp_path, name):
    local, remote = PIPELINES[name](tmp_path), PIPELINES[name](tmp_path).distribute(client)
    assert remote.cardinality() == local.cardinality()
    for _ in range(2):
        assert outcomes(remote, 600) == outcomes(local, 600)


def test_it_passes_the_general_checks(client, monkeypatch):
    monkeypatch.setattr("minitf._src.data.distribute.cluster._local_client", lambda: client)
    check_dataset(D.range(40).filter(lambda x: x % 3 > 0).map(noisy).distribute(client).batch(4))


@pytest.mark.parametrize(
    ("build", "stage"),
    [
        (lambda: D.range(9).scan(0, lambda s, x: (s, x)).map(abs), "ScanDataset"),
        (lambda: D.range(9).map(tf.Variable(np.int64(0)).assign_add).take(2), "MapDataset"),
    ],
)
def test_a_stage_that_cannot_be_split_is_named(client, build, stage):
    with pytest.raises(ValueError, match=f"{stage}.*after distribute"):
        build().distribute(client)


def test_dropping_the_iterator_cancels_its_work(client):
    def pieces():
        return client.run_on_scheduler(
            lambda dask_scheduler: sum("piece" in str(key) for key in dask_scheduler.tasks)
        )

    iterator = iter(D.counter().map(abs).distribute(client))
    list(itertools.islice(iterator, 100))
    assert pieces() <= 8
    del iterator
    gc.collect()
    deadline = time.monotonic() + PATIENCE
    while pieces() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert pieces() == 0


def test_killing_a_worker_loses_and_repeats_nothing(client):
    batches = D.range(2_000_000).filter(lambda x: x % 2 == 0).distribute(client).batch(1000)
    seen = []
    for batch in batches.as_numpy_iterator():
        seen += batch.tolist()
        if len(seen) == 5000:
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
    assert seen == list(range(0, 2_000_000, 2))


def test_a_restart_loses_nothing_during_a_pass_or_before_one(client):
    ds = D.range(50_000).distribute(client).ignore_errors()
    iterator = ds.as_numpy_iterator()
    first = list(itertools.islice(iterator, 20))
    client.restart()
    assert [*first, *iterator] == list(ds.as_numpy_iterator()) == list(range(50_000))


def test_python_callbacks_run_in_other_processes_with_what_they_hold_now(client):
    shift = [0]

    def where(x):
        return tf.numpy_function(lambda n: np.array([n + shift[0], os.getpid()]), [x], tf.int64)

    ds = D.range(20).map(where).distribute(client)
    for shift[0] in (0, 5):
        numbers, processes = zip(*ds.as_numpy_iterator())
        assert list(numbers) == [n + shift[0] for n in range(20)]
        assert os.getpid() not in processes


@pytest.mark.parametrize("held", [threading.Lock, lambda: tf.Variable(1)])
def test_a_callback_that_cannot_travel_is_refused_whatever_is_ignored(client, held):
    thing = held()
    ds = D.range(3).map(lambda x: tf.numpy_function(lambda n: (thing, n)[1], [x], tf.int64))
    with pytest.raises(tf.errors.FailedPreconditionError, match="another process"):
        list(ds.distribute(client).ignore_errors())


def test_workers_read_the_file_that_a_relative_name_means_here(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lines.txt").write_text("new")
    assert outcomes(tf.data.TextLineDataset("lines.txt").distribute(client)) == ["b'new'"]


def test_a_worker_with_another_version_halts_the_pass_until_that_is_mended(client):
    iterator = D.range(3).distribute(client).ignore_errors().as_numpy_iterator()
    with (
        mock.patch.object(tf, "__version__", "9.9"),
        pytest.raises(tf.errors.FailedPreconditionError, match=r"consumer has 9\.9"),
    ):
        next(iterator)
    assert list(iterator) == [0, 1, 2]


def test_a_read_says_that_it_waits_and_gives_work_to_workers_that_join(monkeypatch):
    monkeypatch.setattr("minitf._src.data.distribute.cluster._PATIENCE_SECONDS", 0.05)
    with Client(processes=False, n_workers=0, threads_per_worker=1, **LOOPBACK) as client:
        iterator = iter(D.counter().distribute(client))
        with warnings.catch_warnings(action="error"), pytest.raises(Warning, match="no workers"):
            next(iterator)
        client.cluster.scale(4)
        client.wait_for_workers(4)
        assert [int(next(iterator)) for _ in range(3)] == [0, 1, 2]
        assert len(client.futures) > 4


def test_a_lost_cluster_is_not_the_end_of_the_data():
    with Client(processes=False, n_workers=1, timeout=1, **LOOPBACK) as client:
        iterator = iter(D.range(10**9).distribute(client).batch(10**4).ignore_errors())
        next(iterator)
        client.cluster.close()
        for _ in range(2):
            with pytest.raises((tf.errors.UnavailableError, RuntimeError), match="lost|closed"):
                list(iterator)


def test_a_plain_script_gets_a_local_cluster_and_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import minitf as tf\n"
        "print('started', flush=True)\n"
        "print(*tf.data.Dataset.range(3).distribute().as_numpy_iterator())\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.stdout == "started\n0 1 2\n", done.stderr


def test_a_closed_client_is_named_as_the_cause(client):
    with Client(client.scheduler.address, set_as_default=False) as another:
        ds = D.range(3).distribute(another)
    with pytest.raises(RuntimeError, match="closed"):
        list(ds)


def test_a_page_steps_through_the_stages_that_workers_would_run(client, tmp_path):
    tf.explore.page(D.range(3).map(lambda x: x + 5).distribute(client), tmp_path / "p.html")
    assert "MapDataset makes a chunk of 3: [5, 6, 7]" in (tmp_path / "p.html").read_text("utf-8")


def test_a_piece_starts_no_threads_of_its_own(monkeypatch):
    spy = mock.Mock(wraps=threading)
    monkeypatch.setattr("minitf._src.runtime.threads.threading", spy)
    # However quick the machine, the rows are to be worth sharing.
    monkeypatch.setattr("minitf._src.runtime.tuning.WORTH_THREADS", 0)
    monkeypatch.setenv("MINITF_NATIVE", "never")
    ds = tf.data.Dataset.range(64).map(lambda x: tf.reduce_sum(tf.fill([500_000], x)), 2)
    expected = list(ds.batch(8).unbatch().as_numpy_iterator())
    assert spy.Thread.called or CORES == 1
    spy.reset_mock()
    with Client(processes=False, n_workers=1, **LOOPBACK) as client:  # Where the spy can see it.
        assert list(ds.batch(8).distribute(client).unbatch().as_numpy_iterator()) == expected
    assert not spy.Thread.called
