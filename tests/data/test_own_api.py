"""What minitf adds to Dataset: counting, indexing and resuming."""

import pytest
from helpers import values

pytestmark = pytest.mark.own_api


def add_ten(x):
    return x + 10


def test_num_examples_counts_the_short_last_batch(tf):
    ds = tf.data.Dataset.range(103)
    assert ds.batch(10).map(add_ten).prefetch(1).num_examples() == 103
    assert ds.batch(10, drop_remainder=True).num_examples() == 100
    assert ds.batch(10).repeat(2).take(12).num_examples() == 113
    assert ds.filter(lambda x: x > 5).batch(10).num_examples() == tf.data.UNKNOWN_CARDINALITY


def test_exact_cardinality_counts_what_no_rule_knows(tf):
    ds = tf.data.Dataset.range(100).filter(lambda x: x % 3 == 0).batch(10)
    assert ds.cardinality() == tf.data.UNKNOWN_CARDINALITY
    assert ds.cardinality(exact=True) == 4
    assert ds.repeat().cardinality(exact=True) == tf.data.INFINITE_CARDINALITY
    assert ds.filter(lambda x: x[0] < 0).repeat().cardinality(exact=True) == 0
    with pytest.raises(TypeError, match="(?i)filter"):
        len(ds)


def test_indexing_and_skipping_cost_nothing(tf):
    ds = tf.data.Dataset.range(10**15).map(add_ten).batch(2)
    assert ds[10**14].numpy().tolist() == [2 * 10**14 + 10, 2 * 10**14 + 11]
    assert ds[-1].numpy().tolist() == [10**15 + 8, 10**15 + 9]
    assert values(ds.skip(10**14).take(1)) == [[2 * 10**14 + 10, 2 * 10**14 + 11]]
    with pytest.raises(IndexError):
        ds[10**15]


def test_seeded_noise_is_new_each_pass_and_the_same_each_run(tf):
    def two_passes():
        ds = tf.data.Dataset.range(50).map(lambda _: tf.random.uniform([], seed=7))
        return values(ds), values(ds)

    first, second = two_passes()
    assert first != second
    assert two_passes() == (first, second)


def test_global_shuffle_needs_no_buffer(tf):
    small = values(tf.data.Dataset.range(1000).global_shuffle(seed=1))
    assert small != sorted(small) == list(range(1000))
    head = values(tf.data.Dataset.range(10**12).global_shuffle(seed=1).take(1000))
    assert len(set(head)) == 1000
    assert max(head) > 10**11


@pytest.mark.parametrize("stop", [0, 1, 7, 40])
def test_an_iterator_resumes_from_its_state(tf, stop):
    def build():
        ds = tf.data.Dataset.range(100).shuffle(16, seed=3).repeat(2).filter(lambda x: x % 5 > 0)
        noisy = ds.map(lambda x: tf.cast(x, tf.float32) + tf.random.uniform([], seed=4))
        return noisy.batch(4).prefetch(2)

    first = iter(build())
    for _ in range(stop):
        next(first)
    state = first.get_state()
    assert isinstance(state, bytes)
    second = iter(build())
    second.set_state(state)
    rest = [batch.numpy().tolist() for batch in first]
    assert len(rest) == 40 - stop
    assert [batch.numpy().tolist() for batch in second] == rest
