"""Parquet's next block is decoded on a thread, which nothing may show."""

import multiprocessing
import os
import threading

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import minitf as tf
from minitf._src.formats.arrow.ahead import one_ahead


@pytest.fixture
def batches(tmp_path, monkeypatch):
    monkeypatch.setattr("minitf._src.formats.arrow.parquet._MOST_BLOCK_ROWS", 2**14)
    parquet.write_table(pa.table({"n": np.arange(2**19)}), tmp_path / "table")
    ds = tf.data.Dataset.from_parquet(tmp_path / "table").map(lambda row: row["n"])
    return ds.batch(2**14).as_numpy_iterator


def test_an_error_waits_for_its_turn_and_a_first_look_makes_no_more():
    made = []

    def items():
        for n in range(3):
            made.append(n)
            yield n
        raise KeyError

    ahead = one_ahead(items())
    assert (next(ahead), made) == (0, [0])
    assert [next(ahead), next(ahead)] == [1, 2]
    with pytest.raises(KeyError):
        next(ahead)


def test_a_dropped_iterator_leaves_no_thread(batches):
    before, iterator = set(threading.enumerate()), batches()
    assert [next(iterator)[0] for _ in range(3)] == [0, 2**14, 2**15]
    del iterator
    assert set(threading.enumerate()) <= before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It needs fork.")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_both_sides_of_a_fork_read_on(batches):
    def read_on():
        assert (np.concatenate(list(iterator)) == np.arange(3 * 2**14, 2**19)).all()

    iterator = batches()
    for _ in range(3):
        next(iterator)
    child = multiprocessing.get_context("fork").Process(target=read_on, daemon=True)
    child.start()
    read_on()
    child.join(30)
    assert child.exitcode == 0
