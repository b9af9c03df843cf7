"""A traced function sees what Python would, or says why it cannot."""

import itertools
import sys
import threading
import types

import numpy as np
import pytest

import minitf


class Column:
    """Like a pandas Series or a torch tensor: NumPy can read it, and it can change."""

    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self.values


def at_once(*jobs):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        threads = [threading.Thread(target=job) for job in jobs]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)


def test_an_array_of_another_library_is_traced_as_a_tensor(tf):
    total, column = tf.function(lambda x: tf.reduce_sum(x["column"])), Column([1, 2, 3])
    assert int(total({"column": column})) == 6
    column.values[0] = 100
    assert int(total({"column": column})) == 105
    assert int(total({"column": Column([0, 0, 1])})) == 1
    assert total.experimental_get_tracing_count() == 1


def test_a_concrete_function_is_called_without_the_object_it_was_traced_for(tf):
    class Settings:
        gain = 4.0

    amplify, settings = tf.function(lambda settings, x: settings.gain * x), Settings()
    traced = amplify.get_concrete_function(settings, tf.TensorSpec([], tf.float32))
    assert float(traced(tf.constant(2.0))) == 8.0


def test_a_concrete_function_takes_the_tensors_of_a_nest_one_by_one(tf):
    less = tf.function(lambda pair: pair["a"] - pair["b"])
    traced = less.get_concrete_function({"b": tf.TensorSpec([]), "a": tf.TensorSpec([])})
    assert float(traced(tf.constant(5.0), tf.constant(2.0))) == 3.0


def test_function_accepts_the_older_keyword_arguments(tf):
    older = {"experimental_compile": False, "experimental_autograph_options": None}
    assert int(tf.function(lambda x: 2 * x, **older)(tf.constant(4))) == 8


@pytest.mark.parametrize("strict", [False, True])
def test_case_unpacks_a_single_result_unless_strict(tf, strict):
    pairs = [(tf.constant(True), lambda: [tf.constant(1)])]
    assert isinstance(tf.case(pairs, lambda: [tf.constant(2)], strict=strict), list) == strict


def last_item(rows):
    found = {}
    for i in rows:
        found["last"] = i
    return found["last"]


def last_attribute(rows):
    found = types.SimpleNamespace()
    for i in rows:
        found.last = {"value": i}
    return found.last["value"]


def last_variable(rows):
    for i in rows:
        last = i
    return last


@pytest.mark.parametrize("function", [last_item, last_attribute, last_variable])
@pytest.mark.parametrize("rows", [minitf.range, minitf.data.Dataset.range])
def test_what_only_a_loop_that_never_ran_sets_has_no_value(function, rows):
    last = minitf.function(lambda n: function(rows(n)))
    assert [int(last(np.int64(n))) for n in (1, 3)] == [0, 2]
    with pytest.raises(minitf.errors.InvalidArgumentError, match="never ran"):
        last(np.int64(0))


def test_a_key_that_nothing_reads_need_not_be_set():
    @minitf.function
    def total(n):
        notes, so_far = {}, 0
        for i in minitf.range(n):
            notes["last"], so_far = i, so_far + i
        return so_far

    assert [int(total(minitf.constant(n))) for n in (0, 3)] == [0, 3]


def test_reduce_may_update_its_state_in_place(tf):
    def tally(state, x):
        state["sum"] += x
        state["inner"]["count"] += 1
        return state

    start = {"sum": np.int64(0), "inner": {"count": 0}}
    end = tf.data.Dataset.range(5).reduce(start, tally)
    assert (int(end["sum"]), int(end["inner"]["count"])) == (10, 5)
    assert start == {"sum": 0, "inner": {"count": 0}}


def passed_on(numbers):
    yield from numbers


@pytest.mark.parametrize("wrap, autograph", [(passed_on, True), (lambda x: x, False)])
@pytest.mark.parametrize("given", [lambda x: x, iter])
def test_a_python_loop_over_a_dataset_is_refused_while_tracing(wrap, autograph, given):
    @minitf.function(autograph=autograph)
    def drain(numbers):
        for _ in wrap(numbers):
            pass

    with pytest.raises(TypeError, match="for x in dataset"):
        drain(given(minitf.data.Dataset.range(3)))


def test_python_may_take_a_few_elements_while_tracing(tf):
    first = tf.function(lambda numbers: [*itertools.islice(numbers, 2)], autograph=False)
    assert list(map(int, first(iter(tf.data.Dataset.range(5, 9))))) == [5, 6]


@pytest.mark.parametrize("wrap", [lambda f: f, minitf.function])
def test_scatters_and_slice_writes_from_many_threads_all_count(wrap):
    counts = minitf.Variable(minitf.zeros([50_000], minitf.int32))
    add = wrap(lambda: counts.scatter_nd_add([[0]], [1]))
    mark = wrap(lambda i: counts[i].assign(1))

    def work(start):
        for i in range(start, start + 60):
            add(), mark(np.int32(i))

    at_once(*(lambda start=start: work(start) for start in (1, 61, 121)))
    assert (int(counts[0]), counts.numpy()[1:].sum()) == (180, 180)


def test_functions_can_be_listed_while_others_are_traced():
    kept = [minitf.ConcreteFunction(lambda: 1) for _ in range(200)]
    lengths = []
    at_once(
        lambda: kept.extend(minitf.ConcreteFunction(lambda: 1) for _ in range(200)),
        lambda: lengths.extend(len(minitf.context().list_functions()) for _ in range(200)),
    )
    assert len(lengths) == 200 and min(lengths) >= 200
