"""A snapshot is never taken for that of a pipeline which would give other elements."""

import dataclasses
import functools
import operator
import subprocess
import sys
import threading

import numpy as np
import pytest

import minitf as tf
from minitf._src.data.stages.caching import FileCacheDataset
from minitf._src.data.variants import Handle

D, SHIFTS = tf.data.Dataset, [0]


def values(ds):
    return [int(x) for x in ds]


def calling(callback, folder):
    return D.range(2).map(lambda x: tf.numpy_function(callback, [x], tf.int64)).snapshot(folder)


def shifted(shift, folder):
    return D.range(3).map(lambda x: x + shift).snapshot(folder)


def test_it_is_filed_under_the_value_that_a_variable_has_when_it_is_read(tmp_path):
    shift = tf.Variable(0, dtype=tf.int64)
    ds = shifted(shift, tmp_path)
    shift.assign(100)
    assert values(ds) == [100, 101, 102]
    assert values(shifted(tf.Variable(0, dtype=tf.int64), tmp_path)) == [0, 1, 2]
    shift.assign(0)
    assert values(ds) == [0, 1, 2]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_pass_during_which_a_variable_was_assigned_is_not_kept(tmp_path):
    shift = tf.Variable(0, dtype=tf.int64)
    iterator = iter(shifted(shift, tmp_path))
    next(iterator)
    shift.assign(100)
    assert values(iterator) == [101, 102]
    assert list(tmp_path.iterdir()) == []


def test_what_the_pipeline_itself_changes_does_not_hide_its_snapshot(tmp_path):
    calls = tf.Variable(0)
    ds = D.range(3).map(lambda x: (calls.assign_add(1), x)[1]).snapshot(tmp_path)
    assert values(ds) == values(ds) == [0, 1, 2]
    assert int(calls) == 3


def test_an_iterator_resumes_in_the_file_that_it_was_reading(tmp_path):
    values(ds := shifted(tf.Variable(7, dtype=tf.int64), tmp_path))
    next(first := iter(ds))
    second = iter(shifted(tf.Variable(0, dtype=tf.int64), tmp_path))
    second.set_state(first.get_state())
    assert values(second) == [8, 9]


def test_a_state_from_when_names_were_fixed_still_fits(tmp_path):
    values(ds := shifted(tf.Variable(7, dtype=tf.int64), tmp_path))
    (file,) = tmp_path.iterdir()
    source = D(Handle.of(ds._stage.source), ds.element_spec)
    next(first := iter(source._then(FileCacheDataset, path=str(file), makes_folder=True)))
    (second := iter(ds)).set_state(first.get_state())
    assert values(second) == [8, 9]


@dataclasses.dataclass
class Settings:
    shifts: list
    lock: object = dataclasses.field(default_factory=threading.Lock)

    def add(self, x):
        return x + self.shifts[0]


def through(held, get):
    return lambda x: np.int64(x + get(held))


def cyclic(k):
    (held := [k]).append(held)
    return held


def global_list(k):
    SHIFTS[0] = k
    return lambda x: x + SHIFTS[0]


BINDINGS = {
    "list": lambda k: through([k], sum),
    "array": lambda k: through(np.full(5000, k), np.max),
    "scalar": lambda k: through(np.int32(k), int),
    "dict": lambda k: through({"a": ([k],)}, lambda held: held["a"][0][0]),
    "set": lambda k: through({k}, max),
    "tensor": lambda k: through(tf.constant(k), int),
    "variable": lambda k: through(tf.Variable(k), int),
    "callbacks": lambda k: through([lambda: k], lambda held: held[0]()),
    "object": lambda k: through(Settings([k]), lambda held: held.shifts[0]),
    "cycle": lambda k: through(cyclic(k), operator.itemgetter(0)),
    "method": lambda k: Settings([k]).add,
    "builtin method": lambda k: np.array([k, k + 1]).take,
    "partial": lambda k: functools.partial(np.add, np.array(k)),
    "global": global_list,
}


@pytest.mark.parametrize("name", BINDINGS)
def test_it_tells_what_a_callback_holds(name, tmp_path):
    for k in (1, 2, 1):
        assert values(calling(BINDINGS[name](k), tmp_path)) == [k, k + 1]
    assert len(list(tmp_path.iterdir())) == 2


def test_it_sees_a_list_that_was_changed_after_the_pipeline_was_built(tmp_path):
    ds = calling(through(held := [1], sum), tmp_path)
    assert values(ds) == [1, 2]
    held[0] = 5
    assert values(ds) == [5, 6]


def test_another_process_finds_it(tmp_path):
    program = """
import sys, numpy as np, minitf as tf
class Words:
    def __init__(self):
        self.known, self.weights = {"oak", "elm", "ash"}, np.arange(3)
WORDS = Words()
def score(x):
    print("called")
    return x + len(WORDS.known)
ds = tf.data.Dataset.range(1).map(lambda x: tf.numpy_function(score, [x], tf.int64))
print(*ds.snapshot(sys.argv[1]).as_numpy_iterator())
"""
    command = [sys.executable, "-c", program, tmp_path]
    runs = [subprocess.check_output(command, text=True) for _ in range(2)]
    assert runs == ["called\n3\n", "3\n"]
