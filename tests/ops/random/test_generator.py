"""`tf.random.Generator`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats


def draws(generator):
    return [generator.normal([3]).numpy().tolist() for _ in range(3)]


@pytest.mark.parametrize("alg", [None, "philox", 1])
def test_a_seed_settles_the_whole_stream(tf, alg):
    generator = tf.random.Generator.from_seed(7, alg)
    first = draws(generator)
    assert len(set(np.ravel(first))) == 9
    tf.random.set_seed(3)
    generator.reset_from_seed(7)
    assert draws(generator) == first != draws(tf.random.Generator.from_seed(8))


@pytest.mark.parametrize(
    ("seed", "state"),
    [(1, [1, 0, 0]), (-1, [-1, -1, -1]), (2**70 + 5, [5, 64, 0]), ([1, 2], [0, 1, 2])],
)
def test_the_state_that_a_seed_gives(tf, seed, state):
    assert_array_equal(tf.random.Generator.from_seed(seed).state.numpy(), state)


def test_the_state_says_where_the_stream_is(tf):
    generator = tf.random.Generator.from_key_counter(9, [1, 0], "philox")
    generator.uniform([2, 3])
    state = generator.state.numpy()
    assert (state.tolist(), int(generator.key)) == ([1537, 0, 9], 9)

    copy = tf.random.Generator(copy_from=generator)
    skipped = tf.random.Generator.from_state([1, 0, 9], tf.random.Algorithm.PHILOX)
    skipped.skip(6)
    rest = draws(generator)
    generator.reset(state)
    assert draws(generator) == draws(copy) == draws(skipped) == rest
    with pytest.raises(ValueError):
        generator.reset([1, 2])


def test_distributions(tf):
    generator, shape = tf.random.Generator.from_seed(0), [5000]
    for values, exact in [
        (generator.uniform(shape, 2, 5), stats.uniform(2, 3)),
        (generator.normal(shape, 1, 2), stats.norm(1, 2)),
        (generator.truncated_normal(shape), stats.truncnorm(-2, 2)),
        (generator.uniform_full_int(shape).numpy() / 2**64, stats.uniform()),
    ]:
        assert stats.kstest(np.asarray(values), exact.cdf).pvalue > 1e-3
    assert set(generator.uniform(shape, 0, 3, tf.int32).numpy()) == {0, 1, 2}
    assert generator.binomial(shape, 10.0, 0.3).numpy().mean() == pytest.approx(3, abs=0.1)


def test_children_and_seeds_are_all_different(tf):
    parent = tf.random.Generator.from_seed(0)
    values = [draws(each) for each in [*parent.split(3), *parent.split(2), parent]]
    assert len(set(np.ravel(values))) == 6 * 9
    seeds = parent.make_seeds(4)
    assert (seeds.shape, seeds.dtype) == ((2, 4), tf.int64)
    assert len({float(tf.random.stateless_normal([], seeds[:, n])) for n in range(4)}) == 4


def test_a_map_draws_in_order_and_goes_on_in_the_next_epoch(tf):
    generator, twin = (tf.random.Generator.from_seed(5) for _ in range(2))
    dataset = tf.data.Dataset.range(4).map(lambda _: generator.uniform([]))
    assert [float(x) for x in [*dataset, *dataset]] == [float(twin.uniform([])) for _ in range(8)]


def test_threads_never_get_the_same_values(tf):
    generator = tf.random.Generator.from_seed(0)
    with ThreadPoolExecutor(4) as pool:
        values = set(pool.map(lambda _: int(generator.uniform_full_int([])), range(400)))
    assert len(values) == 400


def test_the_global_generator_can_be_replaced(tf):
    original, other = tf.random.get_global_generator(), tf.random.Generator.from_seed(1)
    assert tf.random.get_global_generator() is original
    tf.random.set_global_generator(other)
    assert tf.random.get_global_generator() is other
    tf.random.set_global_generator(original)


def test_a_traced_function_goes_on_from_call_to_call(tf):
    generator, twin = (tf.random.Generator.from_seed(5) for _ in range(2))

    @tf.function
    def total(count):
        value = 0.0
        for _ in tf.range(count):
            value += generator.normal([])
        return value

    for count in (1, 3):
        assert float(total(tf.constant(count))) == sum(twin.normal([]) for _ in range(count))


def test_a_checkpoint_holds_the_state(tf, tmp_path):
    generator = tf.random.Generator.from_seed(5)
    draws(generator)
    path = tf.train.Checkpoint(generator=generator).write(str(tmp_path / "saved"))
    restored = tf.random.Generator.from_seed(0)
    tf.train.Checkpoint(generator=restored).read(path)
    assert draws(restored) == draws(generator)
