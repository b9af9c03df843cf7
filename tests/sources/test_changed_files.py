"""Small edits to files that are too large for samples to cover."""

import os
import pickle
import shutil

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import minitf as tf

D = tf.data.Dataset
NUMBERS = np.arange(300_000)


def refusal():
    return pytest.raises(tf.errors.FailedPreconditionError, match=r"numbers.* has changed")


def swapped(place):
    numbers = NUMBERS.copy()
    numbers[[place, place + 1]] = place + 1, place
    return numbers


class Table:
    def write(path, numbers, **options):
        plain = {"compression": "none", "use_dictionary": False}
        parquet.write_table(pa.table({"n": numbers}), path, **plain, **options)

    def read(path):
        return D.from_parquet(path).map(lambda row: row["n"])


class Map:
    def write(path, numbers):
        with open(path, "r+b" if path.exists() else "wb") as file:
            file.write(numbers.tobytes())

    def read(path):
        return D.from_tensor_slices(np.memmap(path, np.int64, "r"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "numbers"


def backdate(path):
    """Clocks tick too slowly for a test, and nobody edits a file that fast."""
    os.utime(path, (1e9, 1e9))


def rest(iterator):
    return np.concatenate(list(iterator))


@pytest.mark.parametrize("kind", [Table, Map])
@pytest.mark.parametrize("has_begun", [False, True])
def test_any_edit_under_a_dataset_in_use_is_an_error(kind, has_begun, path):
    kind.write(path, NUMBERS)
    backdate(path)
    iterator = kind.read(path).ignore_errors().batch(1000).as_numpy_iterator()
    if has_begun:
        next(iterator)
    kind.write(path, swapped(277_777))
    with refusal():
        rest(iterator)
    assert rest(kind.read(path).batch(10**6))[277_777] == 277_778


@pytest.mark.parametrize("kind", [Table, Map])
def test_a_copied_file_resumes_and_a_copied_dataset_reads_it(kind, path):
    kind.write(path, NUMBERS)
    backdate(path)
    next(iterator := (ds := kind.read(path).batch(1000)).as_numpy_iterator())
    state, sent = iterator.get_state(), pickle.dumps(ds)
    os.replace(shutil.copy(path, f"{path}.copy"), path)
    (resumed := kind.read(path).batch(1000).as_numpy_iterator()).set_state(state)
    assert (rest(resumed) == NUMBERS[1000:]).all()
    assert (rest(pickle.loads(sent)) == NUMBERS).all()


@pytest.mark.parametrize("kind", [Table, Map])
def test_a_small_file_may_be_touched_but_not_edited_while_in_use(kind, path):
    kind.write(path, NUMBERS[:20_000])
    ds = kind.read(path).batch(1000)
    backdate(path)
    assert (rest(ds) == NUMBERS[:20_000]).all()
    kind.write(path, swapped(9_999)[:20_000])
    with refusal():
        rest(ds)


def test_a_map_outlives_the_name_of_its_file(path):
    Map.write(path, NUMBERS)
    ds = Map.read(path).batch(10**6)
    path.rename(f"{path}.old")
    assert (rest(ds) == NUMBERS).all()
    Map.write(path, swapped(0))
    assert (rest(ds) == NUMBERS).all()


def test_a_state_sees_an_edit_anywhere_in_a_long_footer(path):
    Table.write(path, NUMBERS, row_group_size=100)
    state = iter(Table.read(path)).get_state()
    Table.write(path, swapped(149_999), row_group_size=100)
    with refusal():
        iter(Table.read(path)).set_state(state)


def test_a_state_sees_an_edit_anywhere_in_saved_elements(path, monkeypatch):
    monkeypatch.setattr("minitf._src.formats.files.stamps._END_BYTES", 32)
    monkeypatch.setattr("minitf._src.formats.files.stamps._SAMPLES", 0)
    D.from_tensor_slices(NUMBERS).save(path)
    state = iter(D.load(path)).get_state()
    D.from_tensor_slices(NUMBERS).save(path)
    iter(D.load(path)).set_state(state)
    D.from_tensor_slices(swapped(150_000)).save(path)
    with refusal():
        iter(D.load(path)).set_state(state)
