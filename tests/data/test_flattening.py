"""A flat_map that is flattened gives what building each inner dataset does."""

import pytest
from hypothesis import given, settings, strategies as st

import minitf as tf
from minitf._src.data.optimizer.driver import rewritten
from minitf.testing import check_dataset

D = tf.data.Dataset
HUGE = 2**63 - 1
numbers = st.sampled_from(
    ["0", "2", "-1", "x", "x % 3", "x - 2", "tf.cast(x, tf.int32)", "HUGE", "x - HUGE", "HUGE - x"]
)
steps = st.sampled_from([1, 2, -3, HUGE, -HUGE - 1])
sources = st.one_of(
    st.builds("D.from_tensors(12 // (x - {}))".format, st.sampled_from([3, 9])),
    # Slices alone would become an `unbatch`.
    st.builds("D.from_tensor_slices([x, x + 1, x + 2]).take({})".format, st.integers(1, 3)),
    st.builds("D.range({}, {}, {})".format, numbers, numbers, steps),
)
inner_datasets = st.recursive(
    sources,
    lambda inner: (
        st.builds("{}.{}({})".format, inner, st.sampled_from(["repeat", "take"]), numbers)
        | st.builds("{}.skip({})".format, inner, st.integers(0, 3))
        | st.builds("{}.enumerate({}).map(tf.add)".format, inner, st.sampled_from(["3", "x"]))
        | st.builds("{}.concatenate({})".format, inner, inner)
        | st.builds("{}.map(lambda y: x + 7 // (y % 5))".format, inner)
    ),
    max_leaves=4,
)


def is_flattened(ds):
    return "flatten_nesting" in rewritten(ds._stage)[1]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(inner_datasets, st.none() | st.tuples(st.integers(1, 4), st.integers(1, 3)))
def test_any_formula(inner, turns):
    function = eval(f"lambda x: {inner}")
    ds = D.range(6).interleave(function, *turns) if turns else D.range(6).flat_map(function)
    ds = ds.take_while(lambda y: True).take(40)  # Hides a length that an empty repeat makes wrong.
    assert is_flattened(ds)
    check_dataset(ds)


@pytest.mark.parametrize(
    "inner",
    [
        lambda x: D.from_tensors({"uneven": tf.range(x), "text": tf.as_string(x)}).repeat(x % 3),
        lambda x: D.from_tensors(tf.random.uniform([2])).repeat(3),
        lambda x: D.from_tensors(tf.zeros([2])).concatenate(D.from_tensors(tf.ones([x]))),
        lambda x: D.from_tensors(tf.ragged.range([x, 2])).repeat(2),
        lambda x: D.range(x, 4, output_type=tf.float32),
        lambda x: D.range(3).map(lambda i: (tf.roll(tf.range(4), i, 0), x)).repeat(2),
        lambda x: D.from_tensors(()).repeat(x),
        lambda x: D.from_tensor_slices([x, x]).concatenate(D.from_tensor_slices([x + 1])),
        lambda x: D.range(x).map(lambda y: (tf.random.uniform([]), x)).take(4),
        lambda x: D.from_tensors(x).repeat(3).map(lambda y: tf.random.normal([y], seed=1)),
        lambda x: (lambda own: D.range(x).map(lambda y: own[y:] // (y - 2)))(tf.range(x)),
        lambda x: D.zip(
            D.from_tensor_slices(x + tf.range(3, dtype="int64")), D.range(6 // (x - 4), 4)
        ),
    ],
)
@pytest.mark.parametrize("turns", [None, (3, 2)])
def test_any_kind_of_element(inner, turns):
    ds = (D.range(7).interleave(inner, *turns) if turns else D.range(7).flat_map(inner)).repeat(2)
    assert is_flattened(ds)
    check_dataset(ds)


@pytest.mark.parametrize(
    "inner",
    [
        lambda x: D.range(0, 9, x),
        lambda x: D.range(x).map(lambda y: (tf.random.uniform([]), x)).repeat(2),
        lambda x: (lambda large: D.range(3).map(lambda y: large[y]))(
            x + tf.range(9999, dtype="int64")
        ),
        lambda x: D.range(1).window(2, drop_remainder=True).repeat(2).flat_map(lambda w: w),
    ],
    ids=["a step that may be 0", "repeated random draws", "a large capture", "no windows"],
)
def test_what_is_left_nested(inner):
    ds = D.range(4).flat_map(inner)
    assert not is_flattened(ds)
    check_dataset(ds)


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(
        [
            "D.from_tensor_slices(x + tf.range(7, dtype='int64'))",
            "D.from_tensor_slices(tf.as_string(tf.fill([5, 2], x))).repeat(2).take(8)",
            "D.zip(D.range(6), D.from_tensor_slices(tf.fill([9], x)))",
        ]
    ),
    st.sampled_from(
        [
            "batch({0}, {3})",
            "window({0}, {1}, {2}, True).flat_map(lambda *w: D.zip(w).batch({0}))",
            "window(4, {1}, {2}, True).flat_map(lambda *w: w[-1].batch({0}, {3}))",
            "window({0}, {1}, {2}, True).flat_map(lambda *w: w[0])",
        ]
    ),
    st.tuples(st.integers(1, 4), st.integers(1, 3), st.integers(1, 3), st.booleans()),
)
def test_batches_and_windows(source, step, arguments):
    ds = D.range(4).flat_map(eval(f"lambda x: {source}.{step.format(*arguments)}"))
    assert is_flattened(ds) or not list(ds)
    check_dataset(ds)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from([1, 2, 3, 6, 7, 8, tf.data.UNKNOWN_CARDINALITY]),
    st.sampled_from([None, 0, 5, -3]),
    st.booleans(),
    st.sampled_from(["", ".take(3)", ".skip(2).map(lambda y: y + tf.random.uniform([]))"]),
    st.booleans(),
)
def test_shuffles(buffer_size, seed, reshuffles, after, takes_turns):
    source = "D.range(7).map(lambda y: tf.cast(100 * x + 60 // (y - x), tf.float32))"
    inner = eval(f"lambda x: {source}.shuffle({buffer_size}, {seed}, {reshuffles}){after}")
    outer = D.range(4, 9)
    ds = (outer.interleave(inner, 3, 2) if takes_turns else outer.flat_map(inner)).repeat(2)
    assert is_flattened(ds)
    check_dataset(ds)


@pytest.mark.parametrize(
    "after",
    [
        lambda windows: windows,
        lambda windows: windows.map(lambda w: w.reduce(tf.constant(0, "int64"), tf.add)),
        lambda windows: windows.concatenate(windows).flat_map(lambda w: w),
    ],
)
def test_windows_that_are_wanted_as_datasets_are_built(after):
    ds = D.range(3).flat_map(lambda x: after(D.range(4).window(2, 1, drop_remainder=True)))
    assert not is_flattened(ds)
    assert len(list(ds)) in (9, 36)


def test_a_global_shuffle_still_has_random_access():
    ds = D.range(5).flat_map(lambda x: D.range(3).map(lambda y: 3 * x + y)).global_shuffle(seed=1)
    assert is_flattened(ds)
    assert sorted(ds.as_numpy_iterator()) == list(range(15))
