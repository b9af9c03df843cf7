"""Pipelines on a real Dask cluster of two worker processes, on the loopback address."""

import gc
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from unittest import mock

import pytest
from distributed import Client

import minitf as tf
from minitf._src.runtime.tuning import CORES
from minitf.testing import check_dataset

D, PATIENCE = tf.data.Dataset, 30


@pytest.fixture(scope="module")
def client():
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as made:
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
    "empty": lambda _: D.range(0),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_two_epochs_equal_the_local_ones(client, tmp_path, name):
    local, remote = PIPELINES[name](tmp_path), PIPELINES[name](tmp_path).distribute(client)
    assert remote.cardinality() == local.cardinality()
    for _ in range(2):
        assert outcomes(remote, 600) == outcomes(local, 600)


def test_it_passes_the_general_checks(client, monkeypatch):
    monkeypatch.setattr("minitf._src.data.distribute.stage._local_client", lambda: client)
    check_dataset(D.range(40).filter(lambda x: x % 3 > 0).map(noisy).distribute(client).batch(4))


@pytest.mark.parametrize(
    ("build", "stage"),
    [
        (lambda: D.range(9).filter(lambda x: x > 1).batch(2), "BatchDataset"),
        (lambda: D.range(9).scan(0, lambda s, x: (s, x)).map(abs), "ScanDataset"),
        (
            lambda: D.range(9).map(lambda x: tf.py_function(abs, [x], tf.int64)).take(2),
            "MapDataset",
        ),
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
    ds = tf.data.Dataset.range(64).map(lambda x: tf.reduce_sum(tf.fill([500_000], x)), 2)
    expected = list(ds.batch(8).unbatch().as_numpy_iterator())
    assert spy.Thread.called or CORES == 1
    spy.reset_mock()
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with Client(processes=False, n_workers=1, **loopback) as client:  # Where the spy can see it.
        assert list(ds.batch(8).distribute(client).unbatch().as_numpy_iterator()) == expected
    assert not spy.Thread.called
