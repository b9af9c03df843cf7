"""Whole programs that save, cache, resume and distribute."""

import re
import subprocess
import sys
from pydoc_data.topics import topics

import numpy as np
import pytest
from helpers import values


def add_ten(x):
    return x + 10


def prose(count, *names):
    lines = (line.strip() for name in names for line in topics[name].splitlines())
    kept = [line for line in lines if line.isascii() and re.search("[A-Za-z]", line)]
    assert len(kept) >= count
    return kept[:count]


@pytest.mark.own_api
def test_a_pipeline_runs_in_a_process_without_its_source(tf, tmp_path):
    table = tf.constant([5, 7, 11], tf.int64)
    tf.save(tf.data.Dataset.range(3).map(lambda i: {"p": table[i] * 2}), tmp_path / "primes.mtf")
    program = "import minitf, sys; print([int(e['p']) for e in minitf.load(sys.argv[1])])"
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "primes.mtf"])
    assert printed.strip() == b"[10, 14, 22]"


@pytest.mark.own_api
def test_a_cut_file_is_refused_by_name(tf, tmp_path):
    path = tmp_path / "add.mtf"
    tf.save(tf.ConcreteFunction(add_ten, tf.TensorSpec([], tf.int64)), path)
    assert tf.load(path)(1).numpy() == 11
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(tf.errors.DataLossError, match="add.mtf"):
        tf.load(path)


@pytest.mark.own_api
def test_dask_workers_yield_what_one_process_yields(tf):
    from distributed import Client

    ds = tf.data.Dataset.range(50_000).map(lambda x: x * 3).filter(lambda x: x % 2 == 0)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        assert values(ds.distribute(client)) == list(range(0, 150_000, 6))


def test_cache_and_snapshot_outlive_the_source_file(tf, tmp_path):
    lines = prose(40, "types")
    source = tmp_path / "corpus.txt"

    def measured():
        text = tf.data.TextLineDataset(str(source))
        return text.map(
            lambda line: {"text": tf.strings.upper(line), "size": tf.strings.length(line)}
        )

    expected = [{"text": line.upper().encode(), "size": len(line)} for line in lines]
    source.write_text("\n".join(lines))
    snapshot = measured().snapshot(str(tmp_path / "snapshot"), shard_func=lambda _: np.int64(0))
    for _ in range(2):
        assert list(measured().cache(str(tmp_path / "cache")).as_numpy_iterator()) == expected
        assert list(snapshot.as_numpy_iterator()) == expected
        source.unlink(missing_ok=True)
    with pytest.raises(tf.errors.NotFoundError, match="corpus.txt"):
        list(measured())


def test_an_interrupted_run_resumes_from_its_latest_checkpoint(tf, tmp_path):
    def start():
        batches = tf.data.Dataset.range(60).shuffle(20, seed=5).map(lambda x: x * x).batch(5)
        state = tf.train.Checkpoint(
            step=tf.Variable(0), total=tf.Variable(0, dtype=tf.int64), batches=iter(batches)
        )
        manager = tf.train.CheckpointManager(state, str(tmp_path), max_to_keep=2)
        state.restore(manager.latest_checkpoint)
        return state, manager

    def run(state, manager, stop):
        seen = []
        for batch in state.batches:
            seen += batch.numpy().tolist()
            state.total.assign_add(tf.reduce_sum(batch))
            if int(state.step.assign_add(1)) % 2 == 0:
                manager.save()
            if state.step == stop:
                break
        return seen

    before = run(*start(), stop=7)
    state, manager = start()
    assert int(state.step) == 6
    after = run(state, manager, stop=-1)

    assert after[:5] == before[30:]
    assert sorted(before[:30] + after) == [x * x for x in range(60)]
    assert (int(state.step), int(state.total)) == (12, sum(x * x for x in range(60)))
    assert len(manager.checkpoints) == 2


def test_a_partly_read_file_cache_does_not_spoil_the_next_pass(tf, tmp_path):
    dataset = tf.data.Dataset.range(7).cache(str(tmp_path / "store"))
    assert values(dataset.take(2)) == [0, 1]
    for _ in range(2):
        assert values(dataset) == list(range(7))


def test_a_restored_iterator_resumes_a_shuffle_where_it_was_saved(tf, tmp_path):
    iterator = iter(tf.data.Dataset.range(25).shuffle(10))
    before = [int(next(iterator)) for _ in range(6)]
    checkpoint = tf.train.Checkpoint(iterator=iterator)
    saved = checkpoint.save(str(tmp_path / "state"))
    after = [int(x) for x in iterator]
    checkpoint.restore(saved)
    assert [int(x) for x in iterator] == after
    assert sorted(before + after) == list(range(25))
