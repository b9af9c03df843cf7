"""Programs on which vectorising could show through."""

import contextlib
import threading
import tracemalloc

import numpy as np
from helpers import plain, values


def outcomes(tf, dataset, limit=5000):
    """What each next() gives: the element, or the class of the error it raised."""
    iterator, seen = dataset.as_numpy_iterator(), []
    for _ in range(limit):
        try:
            seen.append(plain(next(iterator)))
        except StopIteration:
            break
        except tf.errors.OpError as error:
            seen.append(type(error))
    return seen


PATIENCE = 20


MB = 2**20


@contextlib.contextmanager
def traced_memory():
    """Yields a function giving the (current, peak) bytes held by Python and NumPy."""
    tracemalloc.start()
    try:
        yield tracemalloc.get_traced_memory
    finally:
        tracemalloc.stop()


def test_a_failing_element_raises_in_its_place_and_the_stream_goes_on(tf):
    dataset = tf.data.Dataset.range(1500).map(lambda x: 10**6 // (x - 1111))
    expected = [
        tf.errors.InvalidArgumentError if x == 1111 else 10**6 // (x - 1111) for x in range(1500)
    ]
    assert outcomes(tf, dataset) == expected


def test_ignore_errors_drops_only_the_failing_elements(tf):
    indices = np.arange(1200) % 5
    indices[[0, 63, 64, 700, 1199]] = [5, -1, 99, -5, 5]
    table = tf.constant([10, 20, 30, 40, 50])
    dataset = tf.data.Dataset.from_tensor_slices(indices).map(lambda i: tf.gather(table, i))
    assert values(dataset.ignore_errors()) == [10 * (i + 1) for i in indices if 0 <= i < 5]


def test_take_that_stops_before_a_failing_element_never_raises(tf):
    dataset = tf.data.Dataset.range(2000).map(lambda x: 5000 // (301 - x))
    expected = [5000 // (301 - x) for x in range(301)]
    assert values(dataset.take(301)) == expected
    assert values(dataset.take(301).repeat(2).batch(301)) == [expected, expected]


def test_a_failure_that_ends_a_batch_costs_that_batch_and_no_other(tf):
    dataset = tf.data.Dataset.range(10).map(lambda x: x + 0 * (1 // (x - 5))).batch(3)
    assert outcomes(tf, dataset) == [[0, 1, 2], tf.errors.InvalidArgumentError, [6, 7, 8], [9]]


def test_shapes_may_depend_on_the_data(tf):
    def multiples_of_three(n):
        steps = tf.range(n % 8)
        kept = tf.boolean_mask(steps, steps % 3 == 0)
        return kept, tf.size(kept), tf.reduce_sum(steps)

    lengths = [n % 8 for n in range(400)]
    expected = [(list(range(0, n, 3)), (n + 2) // 3, sum(range(n))) for n in lengths]
    assert values(tf.data.Dataset.range(400).map(multiples_of_three)) == expected


def test_an_element_broadcasts_against_constants_of_higher_rank(tf):
    grid = np.arange(16).reshape(4, 4)
    captured = tf.constant(grid)

    def mix(scalar, row):
        return (
            scalar + captured,
            row * captured,
            row - scalar,
            tf.where(scalar % 2 == 0, row, captured),
        )

    for count in (1, 4, 300):
        rows = np.arange(count * 4).reshape(count, 4)
        dataset = tf.data.Dataset.from_tensor_slices((np.arange(count), rows)).map(mix)
        expected = [
            (s + grid, r * grid, r - s, np.where(s % 2 == 0, r, grid)) for s, r in enumerate(rows)
        ]
        assert values(dataset) == [plain(element) for element in expected]


def test_axes_and_shapes_refer_to_one_element(tf):
    data = np.random.default_rng(0).permutation(200 * 6).reshape(200, 2, 3)

    def describe(x):
        return (
            tf.reduce_sum(x),
            tf.reduce_max(x, axis=-2),
            tf.reduce_sum(x, axis=[]),
            tf.argmax(x),
            tf.reshape(x, [-1, 2]),
            tf.transpose(x),
            tf.squeeze(x[:1]),
            tf.shape(x),
            tf.rank(x),
        )

    expected = [
        plain(
            (x.sum(), x.max(-2), x, x.argmax(0), x.reshape(-1, 2), x.T, x[0], np.array([2, 3]), 2)
        )
        for x in data
    ]
    assert values(tf.data.Dataset.from_tensor_slices(data).map(describe)) == expected


def test_elements_of_size_zero_are_still_elements(tf):
    def summarise(x):
        return tf.reshape(x, [-1]), tf.reduce_sum(x, axis=0), tf.reduce_max(x)

    dataset = tf.data.Dataset.from_tensor_slices(np.zeros((150, 0, 3), np.float32))
    assert values(dataset.map(summarise)) == [([], [0, 0, 0], -np.inf)] * 150
    assert [batch.shape for batch in dataset.batch(100).as_numpy_iterator()] == [
        (100, 0, 3),
        (50, 0, 3),
    ]


def test_side_effects_of_two_maps_alternate_and_stop_at_take(tf):
    log = []

    def noting(stage):
        def note(x):
            log.append((stage, int(x)))
            return x

        return lambda x: tf.py_function(note, [x], tf.int64)

    dataset = tf.data.Dataset.range(1000).map(noting("first")).map(noting("second")).take(70)
    assert values(dataset) == list(range(70))
    assert log == [(stage, x) for x in range(70) for stage in ("first", "second")]


def test_random_ops_are_drawn_for_each_element_and_each_call(tf):
    def draw(_):
        first = tf.random.uniform([], dtype=tf.float64)
        return first, tf.random.uniform([], dtype=tf.float64), first - first

    first, second, difference = zip(*values(tf.data.Dataset.range(500).map(draw)))
    assert len(set(first + second)) == 1000
    assert set(difference) == {0}


def test_a_filter_that_never_passes_again_does_not_hold_back_what_passed(tf):
    dataset = tf.data.Dataset.range(10**15).map(lambda x: x * 2)
    dataset = dataset.filter(lambda y: y < 10)
    assert values(dataset.map(lambda y: y + 1).take(5)) == [1, 3, 5, 7, 9]


def test_a_generator_may_wait_for_the_consumer_to_see_each_element(tf):
    seen, starved = threading.Semaphore(0), []

    def lockstep():
        for x in range(40):
            yield x
            if not seen.acquire(timeout=PATIENCE):
                starved.append(x)
                return

    dataset = tf.data.Dataset.from_generator(lockstep, output_signature=tf.TensorSpec((), tf.int64))
    received = []
    for element in dataset.map(lambda x: x * 3):
        received.append(int(element))
        seen.release()
    assert not starved
    assert received == list(range(0, 120, 3))


def test_a_big_intermediate_between_small_ends_is_not_held_for_many_elements(tf):
    def spread_and_shrink(x):
        return tf.reduce_max(tf.ones([5 * MB], tf.float32) * tf.cast(x, tf.float32))

    with traced_memory() as memory:
        assert values(tf.data.Dataset.range(64).map(spread_and_shrink)) == list(range(64))
        assert memory()[1] < 300 * MB
