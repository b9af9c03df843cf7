"""Cardinality is exact where that costs no I/O and no run of user code, and is never wrong."""

import itertools

import numpy as np
import pytest

INT64_MAX = 2**63 - 1


ENOUGH = 500


def row(name, build, *expected):
    return pytest.param(build, *expected, id=name)


def beyond(name, build, *expected):
    return pytest.param(build, *expected, id=name, marks=pytest.mark.beyond)


def count(dataset):
    """Counts by iteration, giving up at ENOUGH."""
    return sum(1 for _ in itertools.islice(dataset, ENOUGH))


def below(D, limit):
    return D.range(10).filter(lambda x: x < limit)


def promised(tf, dataset, length):
    return dataset.apply(tf.data.experimental.assert_cardinality(length))


FINITE = [
    row("range counting down", lambda tf, D: D.range(10, 0, -3), 4),
    row("range stepping away from its stop", lambda tf, D: D.range(0, 5, -1), 0),
    row(
        "slices of a dict",
        lambda tf, D: D.from_tensor_slices({"x": np.ones((6, 2)), "y": np.arange(6)}),
        6,
    ),
    row(
        "map shuffle cache prefetch",
        lambda tf, D: D.range(7).map(lambda x: x + 10).shuffle(3).cache().prefetch(2),
        7,
    ),
    row("batch keeps the remainder", lambda tf, D: D.range(10).batch(3), 4),
    row(
        "padded batch drops the remainder",
        lambda tf, D: D.range(10).map(tf.range).padded_batch(4, drop_remainder=True),
        2,
    ),
    row("take past the end", lambda tf, D: D.range(3).take(10), 3),
    row("take minus one takes all", lambda tf, D: D.range(6).take(-1), 6),
    row("skip past the end", lambda tf, D: D.range(3).skip(10), 0),
    row("empty repeated forever", lambda tf, D: D.range(0).repeat(), 0),
    row("filter repeated zero times", lambda tf, D: below(D, 7).repeat(0), 0),
    row("last shard is shorter", lambda tf, D: D.range(10).shard(3, 2), 3),
    row(
        "strided whole windows",
        lambda tf, D: D.range(10).window(3, shift=2, stride=2, drop_remainder=True),
        3,
    ),
    row(
        "zip stops at the shortest",
        lambda tf, D: D.zip((D.range(8), D.range(2).repeat(), D.range(5))),
        5,
    ),
    row("concatenate then repeat", lambda tf, D: D.range(3).concatenate(D.range(4)).repeat(2), 14),
    row(
        "unbatch of whole batches",
        lambda tf, D: D.range(10).batch(3, drop_remainder=True).unbatch(),
        9,
    ),
    row("promise flows through batch", lambda tf, D: promised(tf, below(D, 7), 7).batch(2), 4),
    beyond("unbatch undoes an uneven batch", lambda tf, D: D.range(10).batch(3).unbatch(), 10),
    beyond(
        "unbatch after an elementwise map",
        lambda tf, D: D.range(10).batch(4).map(lambda b: b * 2).unbatch(),
        10,
    ),
    beyond("rebatch", lambda tf, D: D.range(10).batch(3).rebatch(2), 5),
    beyond(
        "flat map to a fixed repeat",
        lambda tf, D: D.range(4).flat_map(lambda x: D.from_tensors(x).repeat(3)),
        12,
    ),
    beyond(
        "interleave of fixed ranges",
        lambda tf, D: D.range(5).interleave(lambda x: D.range(2), cycle_length=2),
        10,
    ),
    beyond(
        "sliding windows batched",
        lambda tf, D: (
            D.range(10).window(3, shift=1, drop_remainder=True).flat_map(lambda w: w.batch(3))
        ),
        8,
    ),
    beyond(
        "sampling drains every input",
        lambda tf, D: D.sample_from_datasets([D.range(6), D.range(4)], seed=1),
        10,
    ),
    beyond(
        "finite choices among endless inputs",
        lambda tf, D: D.choose_from_datasets(
            [D.range(3).repeat(), D.range(4).repeat()], D.range(2).repeat(3)
        ),
        6,
    ),
    beyond("take nothing from a filter", lambda tf, D: below(D, 7).take(0), 0),
    beyond("filter of nothing", lambda tf, D: D.range(0).filter(lambda x: x < 7), 0),
    beyond("any negative take takes all", lambda tf, D: D.range(10).take(-5), 10),
    beyond("skip all of an endless input", lambda tf, D: D.range(5).repeat().skip(-1), 0),
    beyond(
        "range that stops at the largest integer",
        lambda tf, D: D.range(INT64_MAX - 3, INT64_MAX),
        3,
    ),
    beyond(
        "take from more than int64 can count", lambda tf, D: D.range(2**40).repeat(2**40).take(5), 5
    ),
]


INFINITE = -1


ENDLESS = [
    row("repeat then batch and skip", lambda tf, D: D.range(3).repeat().batch(2).skip(4)),
    row("filter repeated", lambda tf, D: below(D, 7).repeat()),
    row("enumerated counter", lambda tf, D: D.counter(5, 2).enumerate()),
    row(
        "filter followed by an endless tail",
        lambda tf, D: below(D, 7).concatenate(D.range(2).repeat()),
    ),
    beyond(
        "flat map of an endless input",
        lambda tf, D: D.range(3).repeat().flat_map(lambda x: D.range(2)),
    ),
]


UNKNOWN = -2


UNKNOWABLE = [
    row("filter", lambda tf, D: below(D, 7), [7]),
    row("take from a filter", lambda tf, D: below(D, 2).take(5), [2]),
    row(
        "generator",
        lambda tf, D: D.from_generator(
            lambda: range(4), output_signature=tf.TensorSpec([], tf.int64)
        ),
        [4],
    ),
    row(
        "take while on an endless input", lambda tf, D: D.counter().take_while(lambda x: x < 5), [5]
    ),
    row(
        "flat map sized by the element",
        lambda tf, D: D.range(5).flat_map(lambda x: D.range(x)),
        [10],
    ),
    row(
        "unbatch after masking",
        lambda tf, D: D.range(10).batch(4).map(lambda b: tf.boolean_mask(b, b < 6)).unbatch(),
        [6],
    ),
    beyond("more than int64 can count", lambda tf, D: D.range(2**40).repeat(2**40), [ENOUGH]),
]


@pytest.mark.parametrize("build, length", FINITE)
def test_a_knowable_length_is_exact(tf, build, length):
    dataset = build(tf, tf.data.Dataset)
    assert count(dataset) == length
    assert int(dataset.cardinality()) == length
    assert len(dataset) == length


@pytest.mark.parametrize("build", ENDLESS)
def test_an_endless_pipeline_is_infinite(tf, build):
    dataset = build(tf, tf.data.Dataset)
    assert count(dataset) == ENOUGH
    assert int(dataset.cardinality()) == INFINITE
    with pytest.raises(TypeError, match="(?i)infinite"):
        len(dataset)


@pytest.mark.parametrize("build, counts", UNKNOWABLE)
def test_a_length_that_cannot_be_stated_is_unknown(tf, build, counts):
    dataset = build(tf, tf.data.Dataset)
    assert count(dataset) in counts
    assert int(dataset.cardinality()) == UNKNOWN
    with pytest.raises(TypeError):
        len(dataset)


def test_cardinality_is_an_int64_scalar_with_named_constants(tf):
    cardinality = tf.data.experimental.cardinality(tf.data.Dataset.range(10**15).batch(1000))
    assert cardinality.dtype == tf.int64
    assert cardinality.numpy().shape == ()
    assert cardinality.numpy() == 10**12
    assert (tf.data.INFINITE_CARDINALITY, tf.data.UNKNOWN_CARDINALITY) == (INFINITE, UNKNOWN)


def test_asking_for_the_cardinality_does_not_start_a_generator(tf):
    started = []

    def numbers():
        started.append(True)
        yield 1

    dataset = tf.data.Dataset.from_generator(numbers, output_signature=tf.TensorSpec([], tf.int32))
    assert int(dataset.batch(2).cardinality()) == UNKNOWN
    assert started == []


def test_a_promise_of_too_many_fails_after_the_real_elements(tf):
    dataset = promised(tf, below(tf.data.Dataset, 3), 5)
    assert len(dataset) == 5
    seen = []
    with pytest.raises(tf.errors.FailedPreconditionError):
        for element in dataset:
            seen.append(int(element))
    assert seen == [0, 1, 2]


def test_the_raw_map_op_has_a_length_only_when_told_to_preserve_it(tf):
    spec = {"output_types": [tf.int64], "output_shapes": [[]]}
    add_ten = tf.function(lambda x: x + 10).get_concrete_function(tf.TensorSpec([], tf.int64))
    source = tf.raw_ops.RangeDataset(start=0, stop=5, step=1, **spec)

    def cardinality(**flags):
        mapped = tf.raw_ops.MapDataset(
            input_dataset=source, other_arguments=[], f=add_ten, **spec, **flags
        )
        return int(tf.raw_ops.DatasetCardinality(input_dataset=mapped))

    assert cardinality() == UNKNOWN
    assert cardinality(preserve_cardinality=True) == 5
