"""tf.function: when it traces, what it accepts, and what it refuses."""

import dataclasses
import gc
import sys
import warnings
import weakref

import numpy as np
import pytest


def counted(tf, function, **options):
    traced = tf.function(function, **options)
    return traced, traced.experimental_get_tracing_count


def test_keyword_default_and_positional_calls_share_a_trace(tf):
    f, count = counted(tf, lambda x, scale=2, *, shift=0: x * scale + shift)
    one = tf.constant(1)
    assert [int(y) for y in (f(one), f(one, 2), f(x=one, shift=0), f(np.int32(1)))] == [2] * 4
    assert count() == 1
    assert int(f(one, shift=5)) == 7
    assert count() == 2


def test_nested_starred_and_double_starred_arguments(tf):
    @tf.function
    def f(pair, *rest, **named):
        return {
            "sum": pair[0] + pair[1]["k"] + sum(rest),
            "names": [named[k] for k in sorted(named)],
        }

    got = f((tf.constant(1), {"k": 2}), tf.constant(3), 4, b=tf.constant(6), a=tf.constant(5))
    assert (int(got["sum"]), [int(x) for x in got["names"]]) == (10, [5, 6])


def test_python_values_that_are_equal_but_of_other_types_retrace(tf):
    f = tf.function(lambda x: tf.constant(repr(x)))
    assert [f(x).numpy() for x in (2, 2.5, None, "a")] == [b"2", b"2.5", b"None", b"'a'"]


def test_reduce_retracing_relaxes_the_shapes_that_changed(tf):
    f, count = counted(tf, tf.reduce_sum, reduce_retracing=True)
    assert [float(f(tf.ones([n, 2]))) for n in range(1, 6)] == [2, 4, 6, 8, 10]
    assert count() == 2


def test_a_general_trace_serves_a_specific_call(tf):
    f, count = counted(tf, lambda x: x + 1)
    f.get_concrete_function(tf.TensorSpec([None], tf.int32))
    assert f(tf.constant([1, 2])).numpy().tolist() == [2, 3]
    assert count() == 1


def test_an_input_signature_converts_python_values_and_refuses_others(tf):
    f = tf.function(lambda x: x * 2, input_signature=[tf.TensorSpec([None], tf.float32)])
    assert f([1, 2]).numpy().tolist() == [2.0, 4.0]
    with pytest.raises(TypeError):
        f(tf.constant([1, 2]))


def test_methods_are_traced_for_each_instance_and_do_not_keep_it_alive(tf):
    class Scale:
        def __init__(self, factor):
            self.factor = factor

        @tf.function
        def __call__(self, x):
            return x * self.factor

    two, three = Scale(2), Scale(3)
    assert (int(two(tf.constant(5))), int(three(tf.constant(5)))) == (10, 15)
    gone = weakref.ref(two)
    del two
    gc.collect()
    assert gone() is None


def test_a_variable_may_be_made_on_the_first_call_only(tf):
    held = []

    @tf.function
    def count(x):
        if not held:
            held.append(tf.Variable(2 * x))
        return held[0].assign_add(1)

    assert [int(count(tf.constant(10))) for _ in range(2)] == [21, 22]
    with pytest.raises(ValueError, match="Variable"):
        tf.function(lambda: tf.Variable(1.0) + 1)()


def test_a_variable_cannot_be_made_in_a_map_function(tf):
    with pytest.raises(ValueError, match="Variable"):
        tf.data.Dataset.range(2).map(lambda x: tf.Variable(1.0) + 1)


def test_effects_keep_their_order_through_nested_calls(tf, capfd):
    v = tf.Variable(1)

    @tf.function
    def double():
        v.assign(v * 2)
        tf.print("now", v, {"k": tf.constant([1.5, 2])}, output_stream=sys.stdout)

    @tf.function
    def outer():
        v.assign_add(1)
        double()
        v.assign_add(1)
        double()

    outer()
    assert capfd.readouterr().out == "now 4 {'k': [1.5 2]}\nnow 10 {'k': [1.5 2]}\n"


def test_running_eagerly_skips_tracing(tf):
    f = tf.function(lambda: tf.executing_eagerly())
    tf.config.run_functions_eagerly(True)
    try:
        assert f() is True
    finally:
        tf.config.run_functions_eagerly(False)
    assert not f()


def test_datasets_and_iterators_are_arguments_and_results(tf):
    @tf.function
    def doubled(ds):
        return ds.map(lambda x: x * 2), len(ds)

    @tf.function
    def two_more(iterator):
        return next(iterator) + iterator.get_next()

    ds, length = doubled(tf.data.Dataset.range(5))
    iterator = iter(ds)
    assert (int(length), int(next(iterator)), int(two_more(iterator))) == (5, 0, 6)
    assert int(two_more(iterator)) == 14
    with pytest.raises(tf.errors.OutOfRangeError):
        two_more(iterator)


def test_python_callbacks_run_at_each_call_and_their_errors_are_tensorflows(tf):
    calls = []

    def note(x):
        calls.append(int(x))
        return np.int32(10 // int(x))

    f = tf.function(lambda x: tf.numpy_function(note, [x], tf.int32))
    assert [int(f(tf.constant(x))) for x in (2, 5)] == [5, 2]
    with pytest.raises(tf.errors.UnknownError, match="ZeroDivisionError"):
        f(tf.constant(0))
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.function(lambda: tf.numpy_function(lambda: np.float64(1), [], tf.float32))()
    assert calls == [2, 5, 0]


def test_an_assertion_is_never_pruned(tf):
    @tf.function
    def f(x):
        tf.debugging.assert_positive(x, message="too low")
        return 1

    assert int(f(tf.constant(1))) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="too low"):
        f(tf.constant(0))


def test_a_module_finds_its_variables_in_tensorflows_order(tf):
    class Pair(tf.Module):
        def __init__(self, inner=None):
            super().__init__()
            self.a_inner, self.z = inner, tf.Variable(1.0 if inner else 3.0)
            self.more = {"k": [tf.Variable(2.0 if inner else 4.0, trainable=False)]}

    outer = Pair(Pair())
    assert [float(v) for v in outer.variables] == [2, 1, 4, 3]
    assert [float(v) for v in outer.trainable_variables] == [1, 3]
    assert (outer.name, len(outer.submodules)) == ("pair", 1)


@pytest.mark.own_api
def test_constant_retracing_warns_once_and_names_the_argument(tf):
    f = tf.function(lambda x, step: x + step)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for step in range(12):
            f(tf.constant(1), step)
    assert len(caught) == 1
    assert "`step` changed from 3 to 4" in str(caught[0].message)
    assert caught[0].filename == __file__


@pytest.mark.own_api
def test_a_failed_trace_leaves_eager_mode_and_the_registry_as_they_were(tf):
    def broken(x):
        tf.cond(x > 0, lambda: x, lambda: -x)
        raise KeyError("mine")

    before = set(tf.context().list_functions())
    with pytest.raises(KeyError):
        tf.ConcreteFunction(broken, tf.int32)
    assert tf.executing_eagerly()
    assert set(tf.context().list_functions()) <= before


@pytest.mark.own_api
def test_names_go_with_their_last_holder_without_the_cycle_collector(tf):
    gc.collect()
    gc.disable()
    try:
        before = set(tf.context().list_functions())
        f = tf.function(lambda x: x if x > 0 else -x)
        ds = tf.data.Dataset.range(9).map(f).map(lambda x: x + 1).batch(2).prefetch(0)
        assert len(list(ds)) == 5
        assert set(tf.context().list_functions()) > before
        del f, ds
        assert set(tf.context().list_functions()) == before
    finally:
        gc.enable()


@pytest.mark.own_api
def test_an_error_from_a_graph_names_the_op_and_the_users_line(tf):
    @tf.function
    def f(x):
        return 1 // x

    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)FloorDiv.*return 1 // x"):
        f(tf.constant(0))


def test_a_concrete_function_takes_arguments_by_their_specs_names(tf):
    concrete = tf.function(lambda x: x + 1).get_concrete_function(tf.TensorSpec([1], name="image"))
    assert concrete(image=tf.constant([1.0])).numpy().tolist() == [2]
    assert (concrete.output_shapes, concrete.output_dtypes) == ([1], tf.float32)


def test_an_argument_must_have_the_structure_in_the_input_signature(tf):
    pick = tf.function(lambda x: x["a"], input_signature=[{"a": tf.TensorSpec([])}])
    with pytest.raises(TypeError):
        pick({"b": 1.0})


def test_print_shows_ragged_tensors_and_nested_strings(tf, capfd):
    tf.print(tf.ragged.constant([[1], [2, 3]]))
    tf.print([tf.constant("x"), "y"], tf.constant("z"), tf.TensorShape([1]))
    assert """[[1], [2, 3]]\n["x", 'y'] "z" TensorShape([1])\n""" in capfd.readouterr().err


def test_a_dataclass_keeps_attributes_that_are_not_fields(tf):
    @dataclasses.dataclass(eq=False)
    class Model:
        start: float

        def __post_init__(self):
            self.weight = tf.Variable(self.start)

    predict, one, other = tf.function(lambda model, x: model.weight * x), Model(2.0), Model(2.0)
    other.weight.assign(3.0)
    x = tf.constant(2.0)
    assert (float(predict(one, x)), float(predict(other, x))) == (4, 6)
    assert float(predict.get_concrete_function(other, x)(other, x)) == 6


def test_arguments_whose_names_would_clash_are_refused(tf):
    with pytest.raises(ValueError):
        tf.function(lambda x_1, *x: (x_1, x))(*tf.range(3))


def test_len_counts_the_rows_of_a_ragged_tensor(tf):
    assert tf.function(lambda rows: len(rows))(tf.ragged.constant([[1], []])) == 2
