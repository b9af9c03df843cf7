"""Each Dataset method on a small example, and the arguments that are refused."""

import collections
import warnings

import numpy as np
import pytest
from helpers import values


def lengths(tf, D):
    return D.from_tensor_slices([1, 4, 2, 5, 1]).map(lambda n: tf.fill([n], n))


EXAMPLES = {
    "range of another dtype": (
        lambda tf, D: D.range(1, 6, 2, output_type=tf.float32),
        [1.0, 3.0, 5.0],
    ),
    "zip by position": (lambda tf, D: D.zip(D.range(2), D.counter(5, -1)), [(0, 5), (1, 4)]),
    "list returned by a map": (lambda tf, D: D.range(1).map(lambda x: [x, [1, 2]]), [(0, [1, 2])]),
    "datasets as slices": (
        lambda tf, D: D.from_tensor_slices([D.range(2), D.range(1)]).flat_map(lambda d: d),
        [0, 1, 0],
    ),
    "rebatch by turns": (
        lambda tf, D: D.range(7).batch(4).rebatch([2, 1]),
        [[0, 1], [2], [3, 4], [5], [6]],
    ),
    "padding to a shape": (
        lambda tf, D: lengths(tf, D).take(1).padded_batch(2, 3, -1),
        [[[1, -1, -1]]],
    ),
    "buckets padded to their boundary": (
        lambda tf, D: lengths(tf, D).bucket_by_sequence_length(
            tf.size, [3, 7], [2, 2, 2], pad_to_bucket_boundary=True
        ),
        [[[1, 0], [2, 2]], [[4, 4, 4, 4, 0, 0], [5, 5, 5, 5, 5, 0]], [[1, 0]]],
    ),
    "sparse batches": (
        lambda tf, D: lengths(tf, D).take(1).sparse_batch(2, [2]).map(tf.sparse.to_dense),
        [[[1, 0]]],
    ),
    "scan with a growing state": (
        lambda tf, D: D.range(3).scan(
            tf.zeros([0], tf.int64), lambda s, x: (tf.concat([s, [x]], 0), s)
        ),
        [[], [0], [0, 1]],
    ),
    "old generator types": (
        lambda tf, D: D.from_generator(lambda: [(1, "a")], (tf.int32, tf.string), ([], [])),
        [(1, b"a")],
    ),
    "padding to a cardinality": (
        lambda tf, D: D.from_tensor_slices({"a": [7]}).apply(
            tf.data.experimental.pad_to_cardinality(2)
        ),
        [{"a": 7, "valid": True}, {"a": 0, "valid": False}],
    ),
    "a zero weight": (
        lambda tf, D: D.sample_from_datasets([D.range(2), D.range(5, 9)], [1.0, 0.0]),
        [0, 1],
    ),
    "weights from a dataset": (
        lambda tf, D: D.sample_from_datasets(
            [D.range(2), D.range(5, 9)], D.from_tensors([0.0, 1.0]).repeat(3)
        ),
        [5, 6, 7],
    ),
    "traced arguments": (
        lambda tf, D: D.range(1, 4).flat_map(lambda n: D.range(9).skip(n).take(n).batch(n)),
        [[1], [2, 3], [3, 4, 5]],
    ),
    "reduce in a map": (
        lambda tf, D: D.range(5).window(2).map(lambda w: w.reduce(np.int64(0), lambda s, x: s + x)),
        [1, 5, 4],
    ),
    "single element in a map": (
        lambda tf, D: D.range(3).window(2).map(lambda w: w.batch(9).get_single_element()),
        [[0, 1], [2]],
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(tf, name):
    build, expected = EXAMPLES[name]
    assert values(build(tf, tf.data.Dataset)) == expected


@pytest.mark.parametrize(
    ("build", "error"),
    [
        (lambda D: D.range(0, 5, 0), "InvalidArgumentError"),
        (lambda D: D.range(5).window(0), "InvalidArgumentError"),
        (lambda D: D.range(5).prefetch(-2), "InvalidArgumentError"),
        (lambda D: D.range(5).map(abs, num_parallel_calls=0), "InvalidArgumentError"),
        (lambda D: D.range(5).batch(2.0), TypeError),
        (lambda D: D.range(5).take(None), ValueError),
        (lambda D: D.range(5).take(2**63), ValueError),
        (lambda D: D.range(5).unbatch(), ValueError),
        (lambda D: D.range(5).filter(lambda x: x), ValueError),
        (lambda D: D.range(5).apply(lambda _: 3), TypeError),
        (lambda D: D.range(5).concatenate(D.from_tensors(1.0)), TypeError),
        (lambda D: D.from_tensor_slices(([1, 2], [3])), ValueError),
    ],
)
def test_bad_arguments_are_refused_when_the_dataset_is_built(tf, build, error):
    with pytest.raises(getattr(tf.errors, error) if isinstance(error, str) else error):
        build(tf.data.Dataset)


def test_uneven_shapes_fail_their_batch_and_name_the_shapes(tf):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[1\].*\[4\]|\[4\].*\[1\]"):
        values(lengths(tf, tf.data.Dataset).batch(2))


def test_rejection_resampling_reaches_the_target_shares(tf):
    skewed = tf.data.Dataset.range(6000).map(lambda x: tf.cast(x % 10 == 0, tf.int32))
    for initial in ([0.9, 0.1], None):
        even = skewed.rejection_resample(lambda x: x, [0.5, 0.5], initial, seed=1)
        counts = collections.Counter(label for label, _ in values(even))
        assert 0.4 < counts[1] / counts.total() < 0.6


def test_an_optional_says_when_an_iterator_has_ended(tf):
    iterator = iter(tf.data.Dataset.range(1))
    assert int(iterator.get_next_as_optional().get_value()) == 0
    nothing = iterator.get_next_as_optional()
    assert not nothing.has_value()
    with pytest.raises(tf.errors.InvalidArgumentError):
        nothing.get_value()


def test_tuning_options_are_accepted_and_merged(tf):
    first, second = tf.data.Options(), tf.data.Options()
    first.threading.private_threadpool_size, first.deterministic = 2, True
    second.autotune.enabled = second.deterministic = False
    options = tf.data.Dataset.range(3).with_options(first).batch(2).with_options(second).options()
    assert (options.threading.private_threadpool_size, options.deterministic) == (2, False)
    with pytest.raises(AttributeError):
        first.no_such_option = 1


def test_a_cache_is_filled_under_zip(tf):
    calls = []

    def noted(x):
        calls.append(int(x))
        return x

    cached = tf.data.Dataset.range(3).map(lambda x: tf.py_function(noted, [x], tf.int64)).cache()
    for _ in range(2):
        assert len(values(tf.data.Dataset.zip(cached, tf.data.Dataset.range(5)))) == 3
    assert calls == [0, 1, 2]


def test_raw_ops_build_a_pipeline_inside_a_graph(tf):
    scalars = {"output_types": [tf.int64], "output_shapes": [[]]}

    @tf.function
    def build(n):
        numbers = tf.raw_ops.RangeDataset(start=0, stop=n, step=1, **scalars)
        rest = tf.raw_ops.SkipDataset(input_dataset=numbers, count=1, **scalars)
        twice = tf.raw_ops.RepeatDataset(input_dataset=rest, count=2, **scalars)
        both = tf.raw_ops.ConcatenateDataset(
            input_dataset=twice, another_dataset=numbers, **scalars
        )
        return tf.raw_ops.TakeDataset(input_dataset=both, count=5, **scalars)

    variant = build(tf.constant(3, tf.int64))
    assert values(tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.int64))) == [
        1,
        2,
        1,
        2,
        0,
    ]


@pytest.mark.own_api
def test_splitting_a_reshuffling_dataset_warns_once(tf):
    def warnings_from_splitting(**how):
        ds = tf.data.Dataset.range(9).shuffle(9, **how)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            ds.take(3), ds.map(abs).skip(3), ds.skip(3).take(2), ds.take(4)
        return [str(each.message) for each in caught]

    (message,) = warnings_from_splitting()
    assert "reshuffle_each_iteration=False" in message
    assert warnings_from_splitting(reshuffle_each_iteration=False) == []


@pytest.mark.own_api
def test_debug_mode_calls_functions_as_plain_python(tf, monkeypatch):
    monkeypatch.setattr("minitf._src.data.options.debug_mode.is_on", False)
    tf.data.experimental.enable_debug_mode()
    modes = []

    def noted(x):
        modes.append(tf.executing_eagerly())
        return x + 1

    assert values(tf.data.Dataset.range(2).map(noted).filter(lambda x: x > 0).prefetch(2)) == [1, 2]
    assert modes == [False, True, True]


@pytest.mark.own_api
def test_what_lacks_random_access_or_a_length_names_the_stage(tf):
    ds = tf.data.Dataset.range(9).filter(lambda x: x > 2).map(abs).batch(2)
    for attempt in (lambda: ds[0], ds.global_shuffle):
        with pytest.raises(TypeError, match="FilterDataset"):
            attempt()
    with pytest.raises(TypeError, match=r"FilterDataset.*exact=True.*assert_cardinality"):
        len(ds)
    assert int(ds.num_examples(exact=True)) == 6
    assert int(tf.data.experimental.at(tf.data.Dataset.range(5, 9), 1)) == 6


@pytest.mark.own_api
def test_counting_skips_the_maps_that_cannot_change_the_count(tf):
    ds = tf.data.Dataset.range(9).filter(lambda x: x > 2)
    never = ds.map(lambda x: tf.py_function(pytest.fail, [x], tf.int64)).shuffle(4).batch(4)
    assert int(never.repeat(10**9).cardinality(exact=True)) == 2 * 10**9


def test_a_padding_value_of_none_covers_a_whole_dict(tf):
    rows = tf.data.Dataset.range(1, 3).map(lambda n: (tf.range(n), {"a": tf.range(n), "b": n}))
    assert values(rows.padded_batch(2, padding_values=(np.int64(-1), None))) == [
        ([[0, -1], [0, 1]], {"a": [[0, 0], [0, 1]], "b": [1, 2]})
    ]


def test_a_component_of_static_size_can_be_padded_to_a_larger_one(tf):
    pairs = tf.data.Dataset.from_tensor_slices([[1, 2]])
    assert values(pairs.padded_batch(1, np.int64(3))) == [[[1, 2, 0]]]
    with pytest.raises(ValueError, match="shape"):
        pairs.padded_batch(1, [1])


def test_a_count_may_be_a_numpy_float(tf):
    assert values(tf.data.Dataset.range(5).take(np.ceil(5 / 2))) == [0, 1, 2]


def test_a_counter_may_count_in_fractions(tf):
    assert values(tf.data.Dataset.counter(0.5, 0.25, tf.float32).take(3)) == [0.5, 0.75, 1.0]


def test_reduce_takes_a_list_for_a_tuple_state(tf):
    count, total = tf.data.Dataset.range(3).reduce((0, 0), lambda s, _: [s[0] + 1, s[1] + 2])
    assert (int(count), int(total)) == (3, 6)


@pytest.mark.parametrize("size", [2, [2, 2]])
def test_rebatching_to_a_divisor_keeps_the_size_static(tf, size):
    ds = tf.data.Dataset.range(8).batch(4, drop_remainder=True)
    assert ds.rebatch(size).element_spec.shape == [2]
    assert ds.rebatch(3).element_spec.shape.as_list() == [None]


@pytest.mark.beyond
def test_rebatching_by_turns_keeps_an_endless_dataset_infinite(tf):
    ds = tf.data.Dataset.range(3).repeat().batch(2).rebatch([1, 2])
    assert ds.cardinality() == tf.data.INFINITE_CARDINALITY
    assert values(ds.take(3)) == [[0], [1, 2], [0]]


def test_a_negative_promise_fails_at_once(tf):
    ds = tf.data.Dataset.range(3).apply(tf.data.experimental.assert_cardinality(-2))
    with pytest.raises(tf.errors.FailedPreconditionError):
        next(iter(ds))


def test_options_hold_enums_and_groups_and_a_datasets_own_are_read_only(tf):
    options, policy = tf.data.Options(), tf.data.experimental.AutoShardPolicy.OFF
    options.experimental_distribute.auto_shard_policy = policy
    options.autotune.autotune_algorithm = tf.data.experimental.AutotuneAlgorithm.HILL_CLIMB
    threading = tf.data.ThreadingOptions()
    threading.private_threadpool_size = 2
    options.threading = threading
    found = tf.data.Dataset.range(1).with_options(options).options()
    assert found.experimental_distribute.auto_shard_policy is policy
    assert found.threading.private_threadpool_size == 2
    with pytest.raises(ValueError, match="with_options"):
        found.deterministic = False


def test_a_fingerprint_tells_pipelines_apart(tf):
    one, same, other = (int(tf.data.Dataset.range(n).fingerprint()) for n in (3, 3, 4))
    assert one == same != other


@pytest.mark.own_api
@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda tf, ds: ds.range(3, output_type=tf.string), "numeric"),
        (lambda tf, ds: ds.batch(2, num_parallel_calls=0), "num_parallel_calls"),
        (lambda tf, ds: ds.group_by_window(abs, lambda _, window: window, 0), "window_size"),
        (lambda tf, ds: ds.flat_map(abs), "must return a Dataset"),
        (lambda tf, ds: ds[1:], "skip"),
        (lambda tf, ds: tf.function(lambda traced: traced[0])(ds), "outside the function"),
    ],
)
def test_misuse_names_its_cause(tf, build, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        build(tf, tf.data.Dataset.range(3))


@pytest.mark.own_api
def test_any_false_value_stops_reshuffling(tf):
    ds = tf.data.Dataset.range(30).shuffle(30, reshuffle_each_iteration=np.False_)
    assert values(ds) == values(ds)
